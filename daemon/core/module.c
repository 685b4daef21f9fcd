#include "core/module.h"

#include "base/alloc.h"

static bool charge(struct module *module, uint64_t bytes, struct error *error)
{
    return expense_raise(&module->expense, module->expense.bytes + bytes, error);
}

/* Only what the zebin fills takes pages. The rest stays zero. */
static bool allocate_image(struct module *module, int segment, uint64_t zebin_bytes,
                           struct error *error)
{
    uint64_t size = module->program->segment_bytes[segment];

    if (!charge(module, MIN(size, zebin_bytes), error))
        return false;
    module->images[segment] = calloc(1, size);
    return module->images[segment] ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "memory", "no memory is left to link the program in");
}

static bool place(struct module *module, uint64_t zebin_bytes, struct error *error)
{
    struct gpu_span spans[PROGRAM_SEGMENT_COUNT] = {0};

    for (int i = 0; i < PROGRAM_SEGMENT_COUNT; i++) {
        uint64_t size = module->program->segment_bytes[i];
        if (!size)
            continue;
        module->segments[i] = memory_allocate(
            module->context, size,
            i == PROGRAM_SEGMENT_CODE ? DEVICE_MEMORY_CODE : DEVICE_MEMORY_BUFFER, error);
        if (!module->segments[i])
            return false;
        spans[i] = module->segments[i]->span;
        if (spans[i].map)
            continue;
        if (!allocate_image(module, i, zebin_bytes, error))
            return false;
        spans[i].map = module->images[i];
    }

    program_link(module->program, spans);
    return true;
}

struct module *module_new(struct context *context, const struct zebin_archive *archive,
                          struct error *error)
{
    const struct hw_product *product = context->device->gpu.product;
    const struct zebin_member *member = zebin_archive_pick(archive, product);

    if (!member) {
        zebin_archive_refuse(archive, product, error);
        return NULL;
    }

    struct expense decoding = tenant_new_expense(context->tenant);
    struct program *program = program_decode_within(member, &decoding, error);
    expense_finish(&decoding);
    if (!program)
        return NULL;

    CLEANUP(module_release) struct module *module = XNEW(struct module);
    *module = (struct module){
        .references = 1,
        .context = context,
        .program = program,
        .group_ns = XNEW_ARRAY(float, program->kernel_count + 1),
        .expense = tenant_new_expense(context->tenant),
    };
    if (!charge(module, sizeof *module + program_held_bytes(program), error) ||
        !place(module, member->size, error))
        return NULL;
    return TAKE_POINTER(module);
}

void module_release(struct module *module)
{
    if (!module || --module->references)
        return;
    for (int i = 0; i < PROGRAM_SEGMENT_COUNT; i++) {
        memory_release(module->segments[i]);
        free(module->images[i]);
    }
    free(module->group_ns);
    program_free(module->program);
    expense_finish(&module->expense);
    free(module);
}
