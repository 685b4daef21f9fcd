/* SPDX-License-Identifier: MIT */
#include "opencl/device.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "libzebind/description.h"

#define MAX_DEVICES 64
/* Unless it is told otherwise, Intel's compiler works out offsets into a buffer in 32 bits. */
#define MAX_ALLOCATION_BYTES (4 * GIB - 64 * KIB)

static struct _cl_device_id found[MAX_DEVICES];
static size_t found_count;
static char *socket_path;

void debug(const char *format, ...)
{
    const char *setting = secure_getenv("ZEBIND_DEBUG");
    char message[1024], line[2 * sizeof message];
    va_list arguments;

    if (!setting || !*setting || strcmp(setting, "0") == 0)
        return;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    text_escape(line, sizeof line, message, strlen(message));
    fprintf(stderr, "zebind: %s\n", line);
}

static bool is_software(const json_t *summary)
{
    return strcmp(member_string(summary, "driver") ?: "", "soft") == 0;
}

static struct zebind_context *connect_or_say_why(const char *name)
{
    struct zebind_context *connection;
    struct zebind_error error;

    if (zebind_context_open(socket_path, name, 0, &connection, &error) < 0)
        debug("no OpenCL device: %s", error.message);
    return connection;
}

/* Takes the connection, which may be NULL. */
static void add_device(struct zebind_context *connection)
{
    if (!connection)
        return;

    cl_device_id device = &found[found_count];
    json_t *description = json_incref(context_description(connection));
    const json_t *summary = json_object_get(description, "device");
    *device = (struct _cl_device_id){
        .dispatch = &dispatch_table,
        .platform = {&dispatch_table, device},
        .description = description,
        .summary = summary,
        .images = json_object_get(description, "images"),
        .name = member_string(summary, "name"),
        .compiler = member_string(summary, "compiler"),
        .is_software = is_software(summary),
        .has_shared_atomics = member_is_true(description, "sharedAtomics"),
        .has_own_memory = (member_is_true(description, "discrete") && !is_software(summary)) ||
                          !member_is_true(description, "sharedAtomics"),
        .max_allocation =
            MIN((uint64_t)member_integer(summary, "maxBufferSize", 0), MAX_ALLOCATION_BYTES),
        .max_local_memory = member_integer(summary, "maxLocalMemory", 0),
        .max_group_size = member_integer(summary, "maxGroupSize", 0),
        .max_timeout_ms = member_integer(summary, "maxTimeoutMs", 0),
        .spare = connection,
    };
    device->max_allocation = MIN(device->max_allocation, device_number(device, "memory"));
    found_count++;
}

static void add_other_gpus(cl_device_id best)
{
    CLEANUP(free) char *text = NULL;
    struct zebind_error error;
    json_t *summary;
    size_t i;

    if (zebind_context_call(best->spare, "io.zebind.ListDevices", NULL, NULL, 0, &text, &error) <
        0) {
        debug("cannot list the devices: %s", error.message);
        return;
    }

    json_t *reply = json_loads(text, 0, NULL);
    json_array_foreach(json_object_get(reply, "devices"), i, summary) {
        const char *name = member_string(summary, "name");

        if (name && !is_software(summary) && strcmp(name, best->name) != 0 &&
            found_count < MAX_DEVICES)
            add_device(connect_or_say_why(name));
    }
    json_decref(reply);
}

static void discover(void)
{
    const char *wanted = secure_getenv("ZEBIND_DEVICE");

    if (wanted && !*wanted)
        wanted = NULL;
    pthread_atfork(NULL, NULL, objects_disown_after_fork);

    struct zebind_context *best = connect_or_say_why(wanted);
    if (!best)
        return;
    /* The program may change its environment before it makes a context. */
    socket_path = strdup(context_socket_path(best));
    if (wanted) {
        add_device(best);
    } else if (is_software(json_object_get(context_description(best), "device"))) {
        zebind_context_free(best);
        add_device(connect_or_say_why(DEFAULT_SOFTWARE_TARGET));
    } else {
        add_device(best);
        add_other_gpus(&found[0]);
    }
}

size_t devices_find(cl_device_id *devices)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, discover);
    *devices = found;
    return found_count;
}

cl_int platform_validate(cl_platform_id platform)
{
    for (size_t i = 0; i < found_count; i++) {
        if (platform == &found[i].platform)
            return CL_SUCCESS;
    }
    return CL_INVALID_PLATFORM;
}

cl_int device_validate(cl_device_id device)
{
    for (size_t i = 0; i < found_count; i++) {
        if (device == &found[i])
            return CL_SUCCESS;
    }
    return CL_INVALID_DEVICE;
}

bool member_lists(const json_t *object, const char *key, const char *word)
{
    json_t *each;
    size_t i;

    json_array_foreach(json_object_get(object, key), i, each) {
        if (strcmp(json_string_value(each) ?: "", word) == 0)
            return true;
    }
    return false;
}

bool device_has_feature(cl_device_id device, const char *feature)
{
    return member_lists(device->summary, "features", feature) ||
           json_object_get(device->summary, feature) ||
           json_object_get(device->description, feature);
}

bool device_has_mipmaps(cl_device_id device)
{
    return json_is_true(json_object_get(device->images, "levels3d"));
}

int device_connect(cl_device_id device, struct zebind_context **connection,
                   struct zebind_error *error)
{
    *connection = atomic_exchange(&device->spare, NULL);
    /* The spare may be a parent process's, or its daemon may have been restarted. */
    if (*connection && context_is_connected(*connection))
        return 0;
    zebind_context_free(TAKE_POINTER(*connection));
    return zebind_context_open(socket_path, device->name, 0, connection, error);
}

void device_keep_spare(cl_device_id device, struct zebind_context *connection)
{
    zebind_context_free(atomic_exchange(&device->spare, connection));
}
