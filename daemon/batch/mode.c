/* Which lasting state a launch needs. */
#include "batch/emit.h"
#include "hw/encoding.h"

static enum hw_l1_policy l1_policy(const struct hw_generation *generation,
                                   const struct program *program)
{
    static const enum hw_l1_policy policies[] = {
        [L1_CACHE_WRITE_BYPASS] = HW_L1_WRITE_BYPASS,
        [L1_CACHE_UNCACHED] = HW_L1_UNCACHED,
        [L1_CACHE_WRITE_BACK] = HW_L1_WRITE_BACK,
        [L1_CACHE_WRITE_THROUGH] = HW_L1_WRITE_THROUGH,
        [L1_CACHE_WRITE_STREAMING] = HW_L1_WRITE_STREAMING,
    };

    if (generation->has_lsc && program->l1_cache_policy != L1_CACHE_DEFAULT)
        return policies[program->l1_cache_policy];
    return generation->l1_write_back ? HW_L1_WRITE_BACK : HW_L1_WRITE_BYPASS;
}

static enum hw_scheduling scheduling(const struct hw_generation *generation,
                                     const struct program_kernel *kernel)
{
    static const enum hw_scheduling asked[] = {
        [THREAD_SCHEDULING_AGE_BASED] = HW_SCHEDULING_OLDEST_FIRST,
        [THREAD_SCHEDULING_ROUND_ROBIN] = HW_SCHEDULING_ROUND_ROBIN,
        [THREAD_SCHEDULING_ROUND_ROBIN_STALL] = HW_SCHEDULING_ROUND_ROBIN_ON_STALL,
    };

    if (kernel->thread_scheduling != THREAD_SCHEDULING_DEFAULT)
        return asked[kernel->thread_scheduling];
    if (kernel->independent_forward_progress && generation->commands.progress_by_round_robin)
        return HW_SCHEDULING_ROUND_ROBIN;
    return HW_SCHEDULING_ROUND_ROBIN_ON_STALL;
}

/* For the register that generations before Xe2 have. */
static enum hw_preemption preemption(const struct hw_generation *generation,
                                     const struct program_kernel *kernel)
{
    /* Groups that wait for each other never drain unless all of them are dispatched. */
    if (!generation->can_preempt || kernel->has_sync_buffer ||
        (kernel->has_image_fence && generation->workarounds & HW_WA_IMAGE_FENCE))
        return HW_PREEMPTION_COMMAND;
    return HW_PREEMPTION_THREAD_GROUP;
}

static bool leaves_a_thread_unpaired(const struct launch *launch)
{
    for (size_t i = 0; i < launch->region_count; i++) {
        const struct launch_region *region = &launch->regions[i];
        uint32_t items = region->group_size[0] * region->group_size[1] * region->group_size[2];

        if ((items > 1 ? items : region->group_count[0]) % 2)
            return true;
    }
    return false;
}

static bool unfused(const struct hw_generation *generation, const struct launch *launch)
{
    const struct program_kernel *kernel = launch->request.kernel;

    if (kernel->has_dpas && generation->workarounds & HW_WA_UNFUSE_ODD_DPAS &&
        leaves_a_thread_unpaired(launch))
        return true;
    return generation->has_fused_eus && kernel->disable_eu_fusion;
}

struct batch_mode choose_mode(const struct launch *launch, const struct batch_mode *old)
{
    const struct hw_generation *generation = launch->request.gpu->product->generation;
    const struct program_kernel *kernel = launch->request.kernel;
    struct batch_mode mode = {
        .l1_policy = l1_policy(generation, launch->request.program),
        .preemption = preemption(generation, kernel),
        .scheduling = scheduling(generation, kernel),
        .slm = launch->slm_bytes && generation->commands.has_slm_in_l3,
        .large_grf = kernel->grf_count > HW_DEFAULT_GRF_COUNT && !generation->has_variable_grf,
        .systolic = kernel->has_dpas && generation->commands.has_systolic_mode,
        .unfused = unfused(generation, launch),
        .cooperative = kernel->has_sync_buffer,
    };
    bool needs_scratch = launch->scratch_bytes[0] || launch->scratch_bytes[1];

    /* Scratch stays set up through launches that have none. */
    for (unsigned slot = 0; slot < SCRATCH_SLOTS; slot++) {
        if (launch->scratch_bytes[slot]) {
            mode.scratch_bytes[slot] = launch->scratch_bytes[slot];
            mode.scratch_address[slot] = launch->memory[LAUNCH_MEMORY_SCRATCH + slot].address;
        } else if (old && !needs_scratch) {
            mode.scratch_bytes[slot] = old->scratch_bytes[slot];
            mode.scratch_address[slot] = old->scratch_address[slot];
        }
    }
    return mode;
}

bool same_mode(const struct batch_mode *a, const struct batch_mode *b)
{
    return !CHANGED(a, b, scratch_address) && !CHANGED(a, b, scratch_bytes) &&
           a->l1_policy == b->l1_policy && a->preemption == b->preemption &&
           a->scheduling == b->scheduling && a->slm == b->slm && a->large_grf == b->large_grf &&
           a->systolic == b->systolic && a->unfused == b->unfused &&
           a->cooperative == b->cooperative;
}
