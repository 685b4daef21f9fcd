/* Load. */
#include "worker/bounds.h"
#include "worker/intake.h"
#include "worker/methods/methods.h"
#include "worker/reply.h"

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
    if (parameter->qualifiers) {
        writer_begin_array(writer, "qualifiers");
        for (size_t i = 0; i < PARAMETER_QUALIFIER_COUNT; i++) {
            if (parameter->qualifiers >> i & 1)
                writer_string(writer, NULL, parameter_qualifier_names[i]);
        }
        writer_end_array(writer);
    }
    writer_end_object(writer);
}

static void write_kernel(struct call *call, const struct hw_gpu *gpu,
                         const struct program_kernel *kernel)
{
    struct writer *writer = &call->answer;
    const uint32_t *required = kernel->required_group_size;
    const uint64_t thread_bytes =
        kernel->private_bytes + kernel->scratch_bytes[0] + kernel->scratch_bytes[1];

    writer_begin_object(writer, NULL);
    writer_string(writer, "name", kernel->name);
    writer_integer(writer, "simd", kernel->simd);
    writer_integer(writer, "maxGroupSize", launch_max_group_size(gpu, kernel));
    if (required[0])
        writer_integers(writer, "requiredGroupSize",
                        (uint64_t[]){required[0], required[1], required[2]}, 3);
    writer_integer(writer, "localMemory", kernel->slm_bytes);
    writer_integer(writer, "privateMemory", (int64_t)(thread_bytes / MAX(kernel->simd, 1)));
    writer_integer(writer, "spill", kernel->spill_bytes);
    writer_bool(writer, "nonUniform", kernel->allows_nonuniform_groups);
    if (kernel->required_sub_group_size)
        writer_integer(writer, "requiredSubGroupSize", kernel->required_sub_group_size);
    if (kernel->attributes)
        writer_string(writer, "attributes", kernel->attributes);
    if (kernel->has_printf)
        writer_bool(writer, "prints", true);
    if (kernel->unsupported_reason) {
        writer_string(writer, "unsupported", kernel->unsupported_reason);
        writer_string(writer, "unsupportedFeature", kernel->unsupported_feature);
    }
    writer_begin_array(writer, "parameters");
    for (size_t i = 0; i < kernel->parameter_count && call_answer_may_grow(call); i++)
        write_parameter(writer, &kernel->parameters[i]);
    writer_end_array(writer);
    writer_end_object(writer);
}

static void write_module(struct call *call, const struct module *module)
{
    const struct program *program = module->program;
    struct hint_list hints = hints_of(NULL, program, &call->arena);
    struct writer *writer = &call->answer;

    varlink_begin_reply(writer);
    writer_integer(writer, "program", (int64_t)call->session->modules.last_id + 1);
    writer_string(writer, "device", module->context->device->name);
    writer_begin_array(writer, "kernels");
    for (size_t i = 0; i < program->kernel_count && call_answer_may_grow(call); i++)
        write_kernel(call, &module->context->device->gpu, &program->kernels[i]);
    writer_end_array(writer);
    if (program->segment_bytes[PROGRAM_SEGMENT_GLOBALS])
        writer_integer(writer, "globalMemory",
                       (int64_t)program->segment_bytes[PROGRAM_SEGMENT_GLOBALS]);
    reply_hints(writer, &hints);
    varlink_end_reply(writer, false);
}

static bool fetch_zebin(struct call *call, struct error *error)
{
    if (call->session->modules.count == MAX_PROGRAMS)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "programs",
                    "a connection can have %d programs; release some", MAX_PROGRAMS);
    return intake_fetch_zebin(call, call->request.load.zebin, error);
}

static bool load(struct call *call, struct error *error)
{
    call->state = intake_load_zebin(call, call->request.load.device, error);
    return call->state;
}

static bool keep_module(struct call *call, struct error *error)
{
    struct registry *modules = &call->session->modules;

    write_module(call, call->state);
    if (!call_check_answer(call, "the zebin has too many kernels", error))
        return false;
    registry_add(modules, BY_ID(++modules->last_id), TAKE_POINTER(call->state));
    return true;
}

static void drop_module(struct call *call)
{
    module_release(call->state);
}

const struct method load_method = {
    .name = "io.zebind.Load",
    .schema = &load_schema,
    .steps = {fetch_zebin, load, keep_module},
    .finish = drop_module,
};
