#include "rig.h"

#include <string.h>

#include "base/alloc.h"

#define CODE_ADDRESS GIB
#define ADDRESS_BITS 48

struct rig *rig_new(const struct hw_generation *generation)
{
    struct rig *rig = aligned_alloc(alignof(struct rig), sizeof(*rig));

    memset(rig, 0, sizeof(*rig));
    rig->instructions = xcalloc(RIG_CODE_BYTES, 1);
    rig->slm = xcalloc(RIG_SLM_BYTES, 1);
    rig->code = eu_code_new(generation);
    rig->space = soft_space_new();
    soft_space_map(rig->space, (struct gpu_span){CODE_ADDRESS, RIG_CODE_BYTES, rig->instructions},
                   true);
    soft_view_init(&rig->memory.view, rig->space, ADDRESS_BITS);
    soft_view_enter(&rig->memory.view);
    rig->memory.bindings.generation = generation;
    rig->memory.bindings.heaps[SOFT_HEAP_INSTRUCTION] =
        (struct soft_heap){CODE_ADDRESS, RIG_CODE_BYTES};
    return rig;
}

void rig_free(struct rig *rig)
{
    soft_view_leave(&rig->memory.view);
    soft_view_finish(&rig->memory.view);
    soft_space_free(rig->space);
    eu_code_free(rig->code);
    free(rig->instructions);
    free(rig->slm);
    free(rig);
}

enum eu_stop rig_run(struct rig *rig, unsigned grf_count, uint32_t lanes, unsigned budget)
{
    rig->shared = (struct soft_shared){
        .slm = rig->slm,
        .slm_bytes = RIG_SLM_BYTES,
        .thread_count = 1,
        .barrier_count = 1,
    };
    rig->port = (struct soft_port){.memory = &rig->memory, .shared = &rig->shared};
    soft_memory_forget(&rig->memory);
    eu_code_begin_dispatch(rig->code, grf_count);
    eu_thread_reset(&rig->thread, &(struct eu_start){.lanes = lanes});
    return eu_thread_run(&rig->thread, rig->code, &rig->port, budget);
}
