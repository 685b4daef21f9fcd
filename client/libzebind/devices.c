/* A struct zebind_device is the daemon's JSON object for it. */
#include "libzebind/connection.h"

int zebind_list_devices(struct zebind *zebind)
{
    HOLD_CONNECTION(zebind);
    struct request request = {.method = "io.zebind.ListDevices", .parameters = json_object()};
    json_t *reply = NULL;
    int status = connection_call(zebind, request, &reply);

    if (status)
        return status;
    json_decref(zebind->devices);
    zebind->devices = reply;
    return (int)json_array_size(json_object_get(reply, "devices"));
}

const struct zebind_device *zebind_device_at(const struct zebind *zebind, size_t index)
{
    return zebind ? (const void *)member_at(zebind->devices, "devices", index) : NULL;
}

const char *zebind_device_name(const struct zebind_device *device)
{
    return member_string(device, "name") ?: "";
}

const char *zebind_device_target(const struct zebind_device *device)
{
    return member_string(device, "target") ?: "";
}

const char *zebind_device_generation(const struct zebind_device *device)
{
    return member_string(device, "generation") ?: "";
}

const char *zebind_device_driver(const struct zebind_device *device)
{
    return member_string(device, "driver") ?: "";
}

const char *zebind_device_compiler(const struct zebind_device *device)
{
    return member_string(device, "compiler");
}

const char *zebind_device_feature(const struct zebind_device *device, size_t index)
{
    return json_string_value(member_at(device, "features", index));
}

uint64_t zebind_device_max_group_size(const struct zebind_device *device)
{
    return member_integer(device, "maxGroupSize", 0);
}

uint64_t zebind_device_max_local_memory(const struct zebind_device *device)
{
    return member_integer(device, "maxLocalMemory", 0);
}

uint64_t zebind_device_max_buffer_size(const struct zebind_device *device)
{
    return member_integer(device, "maxBufferSize", 0);
}

uint64_t zebind_device_max_timeout_ms(const struct zebind_device *device)
{
    return member_integer(device, "maxTimeoutMs", 0);
}
