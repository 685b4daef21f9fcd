#include "worker/module.h"

#include "base/alloc.h"

struct module *module_decode(const struct zebin_archive *archive, const struct hw_gpu *gpu,
                             struct tenant *tenant, struct error *error)
{
    const struct zebin_member *member = zebin_archive_pick(archive, gpu->product);

    if (!member) {
        zebin_archive_refuse(archive, gpu->product, error);
        return NULL;
    }

    CLEANUP(program_free) struct program *program = program_decode(member, error);
    if (!program || !tenant_charge(tenant, program->arena.used_bytes, error))
        return NULL;

    struct module *module = XNEW(struct module);
    module->host_charge = program->arena.used_bytes;
    module->zebin_bytes = member->size;
    module->program = TAKE_POINTER(program);
    module->gpu = gpu;
    module->tenant = tenant;
    return module;
}

/* Only what the zebin fills takes pages. The rest stays zero. */
static bool allocate_image(struct module *module, int segment, struct error *error)
{
    uint64_t size = module->program->segment_bytes[segment];
    uint64_t charge = MIN(size, module->zebin_bytes);

    if (!tenant_charge(module->tenant, charge, error))
        return false;
    module->host_charge += charge;
    module->images[segment] = calloc(1, size);
    return module->images[segment] ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "memory", "no memory is left to link the program in");
}

bool module_place(struct module *module, struct allocator *allocator, struct error *error)
{
    struct gpu_span spans[PROGRAM_SEGMENT_COUNT] = {0};

    for (int i = 0; i < PROGRAM_SEGMENT_COUNT; i++) {
        uint64_t size = module->program->segment_bytes[i];
        if (!size)
            continue;
        module->segments[i] = memory_allocate(
            allocator, size, i == PROGRAM_SEGMENT_CODE ? DEVICE_MEMORY_CODE : DEVICE_MEMORY_BUFFER,
            0, error);
        if (!module->segments[i])
            return false;
        spans[i] = module->segments[i]->span;
        if (spans[i].map)
            continue;
        if (!allocate_image(module, i, error))
            return false;
        spans[i].map = module->images[i];
    }

    program_link(module->program, spans);
    return true;
}

void module_free(struct module *module)
{
    for (int i = 0; i < PROGRAM_SEGMENT_COUNT; i++) {
        memory_release(module->segments[i]);
        free(module->images[i]);
    }
    tenant_refund(module->tenant, module->host_charge);
    program_free(module->program);
    free(module);
}
