#include "launch/rig.h"

#include "base/alloc.h"

struct hw_gpu rig_gpu(const char *target)
{
    const struct hw_product *product = hw_product_by_target(target);

    return (struct hw_gpu){
        .product = product, .topology = product->topology, .max_buffer_bytes = 16 * GIB};
}

struct rig *rig_new(const struct blueprint *blueprint)
{
    struct rig *rig = XNEW(struct rig);

    rig->gpu = rig_gpu(blueprint->target ?: "tgllp");
    rig->program = forge_program(blueprint);
    return rig;
}

void rig_free(struct rig *rig)
{
    program_free(rig->program);
    arena_finish(&rig->arena);
    free(rig->payload);
    free(rig);
}

bool rig_plan(struct rig *rig, struct launch_request request)
{
    request.gpu = &rig->gpu;
    request.program = rig->program;
    request.kernel = &rig->program->kernels[0];
    if (!request.dimensions)
        request.dimensions = request.global[0] = 1;
    if (!launch_plan(&rig->launch, &request, &rig->arena, &rig->error))
        return false;
    for (size_t i = 0; i < LAUNCH_MEMORY_COUNT; i++)
        rig->launch.memory[i].address = MEMORY_ADDRESS(i);
    return true;
}

/* It is written over two different fillings, to show that no byte is left as it was. */
void rig_write(struct rig *rig, size_t region)
{
    size_t size = rig->launch.regions[region].payload_bytes;
    uint8_t *copies[2];

    for (int i = 0; i < 2; i++) {
        struct launch_placement placement = {
            .payload = {PAYLOAD_ADDRESS, size, copies[i] = memset(xcalloc(size, 1), -i, size)},
            .inline_data = rig->inline_data,
            .surface_offset = SURFACE_OFFSET,
            .sampler_offset = SAMPLER_OFFSET,
        };

        launch_write_payload(&rig->launch, &rig->launch.regions[region], &placement);
    }
    assert_memory_equal(copies[0], copies[1], size);
    free(copies[1]);
    free(rig->payload);
    rig->payload = copies[0];
}

void rig_launch(struct rig *rig, struct launch_request request)
{
    if (rig_plan(rig, request))
        rig_write(rig, 0);
    else
        fail_msg("%s", rig->error.message);
}

uint64_t rig_number(const struct rig *rig, size_t offset, size_t size)
{
    uint64_t number = 0;

    memcpy(&number, rig->payload + offset, size);
    return number;
}
