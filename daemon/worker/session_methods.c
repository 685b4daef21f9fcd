/* ListDevices, Load, Release and Cancel. */
#include <inttypes.h>

#include "worker/bounds.h"
#include "worker/methods.h"
#include "worker/prepared.h"
#include "worker/reply.h"

static void write_device(struct writer *writer, const struct device *device,
                         const struct tenant_limits *limits)
{
    const struct hw_generation *generation = device->gpu.product->generation;
    const struct {
        const char *name;
        bool present;
    } features[] = {
        {"images", generation->has_images},
        {"fp64", generation->has_fp64},
        {"dpas", generation->has_dpas},
    };

    writer_begin_object(writer, NULL);
    writer_string(writer, "name", device->name);
    writer_string(writer, "target", device->gpu.product->target);
    writer_string(writer, "generation", generation->name);
    writer_string(writer, "driver", device->driver);
    writer_begin_array(writer, "features");
    for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
        if (features[i].present)
            writer_string(writer, NULL, features[i].name);
    }
    writer_end_array(writer);
    writer_integer(writer, "maxGroupSize", launch_device_max_group_size(&device->gpu));
    writer_integer(writer, "maxLocalMemory", generation->max_slm_bytes);
    writer_integer(writer, "maxBufferSize",
                   (int64_t)MIN(device->gpu.max_buffer_bytes, limits->memory_bytes));
    writer_integer(writer, "maxTimeoutMs", limits->max_timeout_ms);
    writer_end_object(writer);
}

static enum reply_status list_devices(struct call *call, struct writer *writer)
{
    const struct device_list *list = call->session->devices;

    varlink_begin_reply(writer);
    writer_begin_array(writer, "devices");
    for (size_t i = 0; i < list->count; i++)
        write_device(writer, list->devices[i], tenant_limits(call->session->tenant));
    writer_end_array(writer);
    varlink_end_reply(writer, false);
    return REPLY_WAS_LAST;
}

const struct method list_devices_method = {
    .name = "io.zebind.ListDevices",
    .schema = &empty_schema,
    .reply = list_devices,
};

static void write_parameter(struct writer *writer, const struct program_parameter *parameter)
{
    writer_begin_object(writer, NULL);
    if (parameter->name)
        writer_string(writer, "name", parameter->name);
    if (parameter->type_name)
        writer_string(writer, "typeName", parameter->type_name);
    writer_string(writer, "kind", parameter_kind_name(parameter->kind));
    if (parameter->kind == PARAMETER_VALUE && parameter->size)
        writer_integer(writer, "size", parameter->size);
    writer_end_object(writer);
}

static void write_kernel(struct writer *writer, const struct hw_gpu *gpu,
                         const struct program_kernel *kernel)
{
    const uint32_t *required = kernel->required_group_size;

    writer_begin_object(writer, NULL);
    writer_string(writer, "name", kernel->name);
    writer_integer(writer, "simd", kernel->simd);
    writer_integer(writer, "maxGroupSize", launch_max_group_size(gpu, kernel));
    if (required[0])
        writer_integers(writer, "requiredGroupSize",
                        (uint64_t[]){required[0], required[1], required[2]}, 3);
    writer_begin_array(writer, "parameters");
    for (size_t i = 0; i < kernel->parameter_count && writer->length <= STREAM_MAX_MESSAGE_BYTES;
         i++)
        write_parameter(writer, &kernel->parameters[i]);
    writer_end_array(writer);
    writer_end_object(writer);
}

static void write_module(struct call *call, const struct module *module)
{
    const struct program *program = module->program;
    struct hint_list hints = plan_hints(&(struct plan){0}, program, &call->arena);
    struct writer *writer = &call->answer;

    varlink_begin_reply(writer);
    writer_integer(writer, "program", (int64_t)module->entry.id);
    writer_string(writer, "device", call->session->allocator.device->name);
    writer_begin_array(writer, "kernels");
    for (size_t i = 0; i < program->kernel_count; i++)
        write_kernel(writer, module->gpu, &program->kernels[i]);
    writer_end_array(writer);
    reply_hints(writer, &hints);
    varlink_end_reply(writer, false);
}

static bool fetch_zebin(struct call *call, struct error *error)
{
    if (call->session->modules.count == MAX_PROGRAMS)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "programs",
                    "a connection can have %d programs; release some", MAX_PROGRAMS);
    return call_fetch_zebin(call, call->request.load.zebin, error);
}

static bool load(struct call *call, struct error *error)
{
    call->state = call_load_zebin(call, call->request.load.device, error);
    return call->state;
}

static bool keep_module(struct call *call, struct error *error)
{
    struct session *session = call->session;
    struct module *module = call->state;

    module->entry.id = session->last_module_id + 1;
    write_module(call, module);
    if (!call_check_answer(call, "the zebin has too many kernels", error))
        return false;
    session->last_module_id++;
    registry_add(&session->modules, &module->entry);
    call->state = NULL;
    return true;
}

static void drop_module(struct call *call)
{
    module_free(call->state);
}

const struct method load_method = {
    .name = "io.zebind.Load",
    .schema = &load_schema,
    .steps = {fetch_zebin, load, keep_module},
    .finish = drop_module,
};

/* Counts the prepared runs that go with this call out of their programs and buffers, or in again.
 * One that is named twice counts once. */
static void count_prepared(struct call *call, int change)
{
    const struct release_request *request = &call->request.release;
    uint64_t mark = ++call->session->last_mark;

    for (size_t i = 0; i < request->prepared.count; i++) {
        struct prepared *prepared =
            registry_find_id(&call->session->prepared, request->prepared.items[i].value);
        if (prepared->entry.mark != mark)
            prepared_count_uses(prepared, change);
        prepared->entry.mark = mark;
    }
}

static bool check_unused(const struct entry *entry, const char *list, size_t index,
                         struct error *error)
{
    if (entry && !entry->users)
        return true;
    if (entry)
        error_set(error, ERROR_INVALID_JOB, "", "a prepared run uses it; release that too");
    error_nest_field(error, "%s[%zu]", list, index);
    return false;
}

static bool check_programs_and_buffers(const struct call *call, struct error *error)
{
    const struct release_request *request = &call->request.release;

    for (size_t i = 0; i < request->programs.count; i++) {
        void *module = session_find_module(call->session, request->programs.items[i].value, error);
        if (!check_unused(module, "programs", i, error))
            return false;
    }
    for (size_t i = 0; i < request->buffers.count; i++) {
        void *buffer = session_find_buffer(call->session, NULL, request->buffers.items[i], error);
        if (!check_unused(buffer, "buffers", i, error))
            return false;
    }
    return true;
}

static bool check_release(struct call *call, struct error *error)
{
    const struct release_request *request = &call->request.release;

    for (size_t i = 0; i < request->prepared.count; i++) {
        if (!prepared_find(call->session, request->prepared.items[i].value, error))
            return check_unused(NULL, "prepared", i, error);
    }
    count_prepared(call, -1);
    bool unused = check_programs_and_buffers(call, error);
    count_prepared(call, +1);
    return unused;
}

static bool release(struct call *call, struct error *error UNUSED)
{
    const struct release_request *request = &call->request.release;
    struct session *session = call->session;
    void *object;

    for (size_t i = 0; i < request->prepared.count; i++) {
        if ((object = registry_find_id(&session->prepared, request->prepared.items[i].value))) {
            registry_remove(&session->prepared, object);
            prepared_free(object);
        }
    }
    for (size_t i = 0; i < request->programs.count; i++) {
        if ((object = registry_find_id(&session->modules, request->programs.items[i].value))) {
            registry_remove(&session->modules, object);
            module_free(object);
        }
    }
    for (size_t i = 0; i < request->buffers.count; i++) {
        if ((object = registry_find_name(&session->buffers, request->buffers.items[i]))) {
            registry_remove(&session->buffers, object);
            buffer_free(object);
        }
    }
    return true;
}

const struct method release_method = {
    .name = "io.zebind.Release",
    .schema = &release_schema,
    .steps = {check_release, release},
};

/* The connection acts on it as it is read. */
const struct method cancel_method = {
    .name = "io.zebind.Cancel",
    .schema = &empty_schema,
};
