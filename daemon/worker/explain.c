/* Explain: a job is encoded in host memory, at example addresses, and read back as named fields. */
#include "batch/explain.h"
#include "base/alloc.h"
#include "worker/methods.h"
#include "worker/plan.h"

enum {
    EXAMPLE_ALIGNMENT = 1 * MIB,
    EXAMPLE_TIMESTAMP_HZ = 19200000,
    EXAMPLE_ADDRESS_BITS = 48,
    BATCH_BYTES = 1 * MIB,
};

struct sketch {
    struct scope scope;
    struct hw_gpu absent_gpu;
    struct module *own_module;
    uint8_t *segments[PROGRAM_SEGMENT_COUNT];
    uint64_t charged_bytes;
    uint64_t last_low_address, last_high_address;
    struct plan plan;

    struct writer *writer;
    size_t first_dispatch; /* of the batch that is being read */
};

/* Code and batches lie below 4 GiB, and all else above. */
static uint64_t example_address(struct sketch *sketch, uint64_t size, bool low)
{
    uint64_t *last = low ? &sketch->last_low_address : &sketch->last_high_address;
    uint64_t address = *last + EXAMPLE_ALIGNMENT;

    *last = align_up(address + size, EXAMPLE_ALIGNMENT);
    return address + (low ? 0 : 4 * GIB);
}

static bool begin(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct sketch *sketch = call->state = ARENA_NEW(&call->arena, struct sketch, 1);

    sketch->scope.session = call->session;
    sketch->scope.arena = &call->arena;
    sketch->writer = &call->answer;
    return !job->zebin || call_fetch_zebin(call, job->zebin, error);
}

static void finish(struct call *call)
{
    struct sketch *sketch = call->state;
    struct buffer *buffer;

    while ((buffer = registry_pop(&sketch->scope.buffers)))
        buffer_free(buffer);
    if (sketch->own_module)
        module_free(sketch->own_module);
    for (int i = 0; i < PROGRAM_SEGMENT_COUNT; i++)
        free(sketch->segments[i]);
    tenant_refund(call->session->tenant, sketch->charged_bytes);
}

/* The connection's GPU if it is one of these, or another that is here, or else a typical one. */
static const struct hw_gpu *gpu_of_product(struct sketch *sketch, const struct hw_product *product)
{
    const struct session *session = sketch->scope.session;
    const struct device *own = session->allocator.device;

    if (own && own->gpu.product == product)
        return &own->gpu;
    for (size_t i = 0; i < session->devices->count; i++) {
        if (session->devices->devices[i]->gpu.product == product)
            return &session->devices->devices[i]->gpu;
    }
    sketch->absent_gpu = (struct hw_gpu){
        .product = product,
        .topology = product->topology,
        .address_bits = EXAMPLE_ADDRESS_BITS,
        .timestamp_hz = EXAMPLE_TIMESTAMP_HZ,
        .max_buffer_bytes = tenant_limits(session->tenant)->memory_bytes,
    };
    return &sketch->absent_gpu;
}

static const struct hw_gpu *gpu_by_name(struct sketch *sketch, const char *name,
                                        struct error *error)
{
    const struct hw_product *product = hw_product_by_target(name);

    if (product)
        return gpu_of_product(sketch, product);

    const struct device *device = session_find_device(sketch->scope.session, name, error);
    return device ? &device->gpu : NULL;
}

/* The device that a Run would take; failing that, the product that the zebin is for. */
static const struct hw_gpu *
gpu_for_archive(struct sketch *sketch, const struct zebin_archive *archive, struct error *error)
{
    struct error no_device;
    const struct device *device = session_best_device(sketch->scope.session, archive, &no_device);

    if (device && zebin_archive_pick(archive, device->gpu.product))
        return &device->gpu;
    for (size_t i = 0; i < archive->member_count; i++) {
        const struct hw_product *product = zebin_target_product(&archive->members[i].target);
        if (product)
            return gpu_of_product(sketch, product);
    }
    zebin_archive_refuse(archive, NULL, error);
    return NULL;
}

static bool link_in_host_memory(struct sketch *sketch, struct program *program, struct error *error)
{
    struct gpu_span spans[PROGRAM_SEGMENT_COUNT] = {0};

    for (int i = 0; i < PROGRAM_SEGMENT_COUNT; i++) {
        uint64_t size = program->segment_bytes[i];
        if (!size)
            continue;
        if (!tenant_charge(sketch->scope.session->tenant, size, error))
            return false;
        sketch->charged_bytes += size;
        sketch->segments[i] = xcalloc(1, size);
        spans[i] = (struct gpu_span){example_address(sketch, size, i == PROGRAM_SEGMENT_CODE), size,
                                     sketch->segments[i]};
    }
    program_link(program, spans);
    return true;
}

static bool sketch_program(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct sketch *sketch = call->state;
    struct scope *scope = &sketch->scope;
    const struct device *own = call->session->allocator.device;

    if (job->device && !(scope->gpu = gpu_by_name(sketch, job->device, error)))
        return false;
    if (!job->zebin) {
        if (!scope->gpu && own)
            scope->gpu = &own->gpu;
        return scope_use_program(scope, job, error);
    }

    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};
    if (!zebin_archive_open(&archive, call->zebin.bytes, call->zebin.size, error) ||
        (!scope->gpu && !(scope->gpu = gpu_for_archive(sketch, &archive, error))))
        return false;
    scope->module = sketch->own_module =
        module_decode(&archive, scope->gpu, call->session->tenant, error);
    return scope->module && link_in_host_memory(sketch, scope->module->program, error);
}

static bool add_buffer(struct sketch *sketch, struct buffer *buffer, struct error *error)
{
    registry_add(&sketch->scope.buffers, &buffer->entry);
    if (!buffer_lay_out(buffer, sketch->scope.gpu, error))
        return false;
    buffer->target.address = example_address(sketch, buffer->target.size, false);
    return true;
}

/* A lasting buffer may be laid out for another GPU, or for none yet, so it gets a stand-in. */
static bool add_stand_ins(struct sketch *sketch, const struct dispatch_request *dispatch,
                          struct error *error)
{
    for (size_t i = 0; i < dispatch->args.count; i++) {
        const char *name = dispatch->args.items[i].buffer;
        if (!name || registry_find_name(&sketch->scope.buffers, name))
            continue;

        const struct buffer *lasting = registry_find_name(&sketch->scope.session->buffers, name);
        if (lasting && !add_buffer(sketch, buffer_new_like(lasting), error)) {
            error_nest_field(error, "args[%zu]", i);
            return false;
        }
    }
    return true;
}

static bool sketch_buffers(struct call *call, struct error *error)
{
    const struct job_request *job = &call->request.job;
    struct sketch *sketch = call->state;
    struct source data;

    for (size_t i = 0; i < job->buffers.count; i++) {
        struct buffer *buffer = call_describe_buffer(call, &job->buffers.items[i],
                                                     &sketch->scope.buffers, &data, error);
        if (!buffer || !add_buffer(sketch, buffer, error)) {
            error_nest_field(error, "buffers[%zu]", i);
            return false;
        }
    }
    for (size_t i = 0; i < job->dispatches.count; i++) {
        if (!add_stand_ins(sketch, &job->dispatches.items[i], error)) {
            error_nest_field(error, "dispatches[%zu]", i);
            return false;
        }
    }
    return true;
}

static void sketch_launch_memory(struct sketch *sketch)
{
    struct gpu_span spans[LAUNCH_MEMORY_COUNT] = {0};

    plan_measure(&sketch->plan, NULL, spans);
    for (int kind = 0; kind < LAUNCH_MEMORY_COUNT; kind++)
        spans[kind].address =
            example_address(sketch, spans[kind].size, kind >= LAUNCH_MEMORY_PRINTF);
    plan_assign_memory(&sketch->plan, NULL, spans);
}

static void begin_structure(void *context, const struct explain_item *item)
{
    struct sketch *sketch = context;
    struct writer *writer = sketch->writer;

    writer_begin_object(writer, NULL);
    writer_string(writer, "kind", explain_kind_name(item->kind));
    writer_string(writer, "name", item->name);
    writer_integer(writer, "address", (int64_t)item->address);
    if (item->launch >= 0)
        writer_integer(writer, "dispatch", (int64_t)sketch->first_dispatch + item->launch);
    writer_begin_array(writer, "fields");
}

static void write_field(void *context, const struct explain_field *field)
{
    struct writer *writer = ((struct sketch *)context)->writer;

    /* The answer is going to be refused, and need not grow. */
    if (writer->length > STREAM_MAX_MESSAGE_BYTES)
        return;
    writer_begin_object(writer, NULL);
    writer_string(writer, "name", field->name);
    writer_string(writer, "value", field->value);
    writer_end_object(writer);
}

static void end_structure(void *context)
{
    struct writer *writer = ((struct sketch *)context)->writer;

    writer_end_array(writer);
    writer_end_object(writer);
}

static void write_batches(struct sketch *sketch)
{
    const struct explain_visitor visitor = {begin_structure, write_field, end_structure, sketch};
    const struct plan *plan = &sketch->plan;
    uint64_t size = align_up(MAX(plan->batch_bytes, BATCH_BYTES), EXAMPLE_ALIGNMENT);
    CLEANUP(free) uint8_t *block = xcalloc(1, size);
    struct gpu_span memory = {example_address(sketch, size, true), size, block};
    struct batch batch;

    for (size_t next = 0;
         next < plan->count && sketch->writer->length <= STREAM_MAX_MESSAGE_BYTES;) {
        sketch->first_dispatch = next;
        batch_begin(&batch, sketch->scope.gpu, memory);
        while (next < plan->count && batch_add(&batch, plan->launches[next])) {
            if (launch_ends_batch(plan->launches[next++]))
                break;
        }
        batch_end(&batch);
        batch_explain(&batch, (const struct launch *const *)plan->launches + sketch->first_dispatch,
                      &visitor);
    }
}

static bool explain_job(struct call *call, struct error *error)
{
    struct sketch *sketch = call->state;
    struct writer *writer = sketch->writer;

    if (!sketch_program(call, error) || !sketch_buffers(call, error) ||
        !plan_dispatches(&sketch->plan, &sketch->scope, &call->request.job, error))
        return false;
    sketch_launch_memory(sketch);

    varlink_begin_reply(writer);
    writer_string(writer, "target", sketch->scope.gpu->product->target);
    writer_begin_array(writer, "structures");
    write_batches(sketch);
    writer_end_array(writer);
    varlink_end_reply(writer, false);
    return call_check_answer(call, "explain fewer dispatches at a time", error);
}

const struct method explain_method = {
    .name = "io.zebind.Explain",
    .schema = &explain_schema,
    .steps = {begin, explain_job},
    .finish = finish,
};
