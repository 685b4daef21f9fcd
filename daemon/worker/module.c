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
    module->metadata_charge = program->arena.used_bytes;
    module->program = TAKE_POINTER(program);
    module->gpu = gpu;
    module->tenant = tenant;
    return module;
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
    }

    program_link(module->program, spans);
    return true;
}

void module_free(struct module *module)
{
    for (int i = 0; i < PROGRAM_SEGMENT_COUNT; i++)
        memory_release(module->segments[i]);
    tenant_refund(module->tenant, module->metadata_charge);
    program_free(module->program);
    free(module);
}
