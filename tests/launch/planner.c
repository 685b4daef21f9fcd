#include "launch/planner.h"

#include "base/alloc.h"

struct hw_gpu planner_gpu(const char *target)
{
    const struct hw_product *product = hw_product_by_target(target);

    return (struct hw_gpu){
        .product = product, .topology = product->topology, .max_buffer_bytes = 16 * GIB};
}

struct planner *planner_new(const struct blueprint *blueprint)
{
    struct planner *planner = XNEW(struct planner);

    planner->gpu = planner_gpu(blueprint->target ?: "tgllp");
    planner->program = forge_program(blueprint);
    return planner;
}

void planner_free(struct planner *planner)
{
    program_free(planner->program);
    arena_finish(&planner->arena);
    free(planner->payload);
    free(planner);
}

bool planner_plan(struct planner *planner, struct launch_request request)
{
    request.gpu = &planner->gpu;
    request.program = planner->program;
    request.kernel = &planner->program->kernels[0];
    if (!request.dimensions)
        request.dimensions = request.global[0] = 1;
    if (!launch_plan(&planner->launch, &request, &planner->arena, &planner->error))
        return false;
    for (size_t i = 0; i < LAUNCH_MEMORY_COUNT; i++)
        planner->launch.memory[i].address = MEMORY_ADDRESS(i);
    return true;
}

/* It is written over two different fillings, to show that no byte is left as it was. */
void planner_write(struct planner *planner, size_t region)
{
    size_t size = planner->launch.regions[region].payload_bytes;
    uint8_t *copies[2];

    for (int i = 0; i < 2; i++) {
        struct launch_placement placement = {
            .payload = {PAYLOAD_ADDRESS, size, copies[i] = memset(xcalloc(size, 1), -i, size)},
            .inline_data = planner->inline_data,
            .surface_offset = SURFACE_OFFSET,
            .sampler_offset = SAMPLER_OFFSET,
        };

        launch_write_payload(&planner->launch, &planner->launch.regions[region], &placement);
    }
    assert_memory_equal(copies[0], copies[1], size);
    free(copies[1]);
    free(planner->payload);
    planner->payload = copies[0];
}

void planner_launch(struct planner *planner, struct launch_request request)
{
    if (planner_plan(planner, request))
        planner_write(planner, 0);
    else
        fail_msg("%s", planner->error.message);
}

uint64_t planner_number(const struct planner *planner, size_t offset, size_t size)
{
    uint64_t number = 0;

    memcpy(&number, planner->payload + offset, size);
    return number;
}
