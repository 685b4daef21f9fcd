#include "lone_thread.h"

#include <string.h>

#include "base/alloc.h"

#define CODE_ADDRESS GIB
#define ADDRESS_BITS 48

struct lone_thread *lone_thread_new(const struct hw_generation *generation)
{
    struct lone_thread *lone = aligned_alloc(alignof(struct lone_thread), sizeof(*lone));

    memset(lone, 0, sizeof(*lone));
    lone->instructions = xcalloc(LONE_THREAD_CODE_BYTES, 1);
    lone->slm = xcalloc(LONE_THREAD_SLM_BYTES, 1);
    lone->code = eu_code_new(generation);
    lone->space = soft_space_new();
    soft_space_map(lone->space,
                   (struct gpu_span){CODE_ADDRESS, LONE_THREAD_CODE_BYTES, lone->instructions},
                   true);
    soft_view_init(&lone->memory.view, lone->space, ADDRESS_BITS);
    soft_view_enter(&lone->memory.view);
    lone->memory.bindings.generation = generation;
    lone->memory.bindings.heaps[SOFT_HEAP_INSTRUCTION] =
        (struct soft_heap){CODE_ADDRESS, LONE_THREAD_CODE_BYTES};
    return lone;
}

void lone_thread_free(struct lone_thread *lone)
{
    soft_view_leave(&lone->memory.view);
    soft_view_finish(&lone->memory.view);
    soft_space_free(lone->space);
    eu_code_free(lone->code);
    free(lone->instructions);
    free(lone->slm);
    free(lone);
}

enum eu_stop lone_thread_run(struct lone_thread *lone, unsigned grf_count, uint32_t lanes,
                             unsigned budget)
{
    lone->shared = (struct soft_shared){
        .slm = lone->slm,
        .slm_bytes = LONE_THREAD_SLM_BYTES,
        .thread_count = 1,
        .barrier_count = 1,
    };
    lone->port = (struct soft_port){.memory = &lone->memory, .shared = &lone->shared};
    soft_memory_forget(&lone->memory);
    eu_code_begin_dispatch(lone->code, grf_count);
    eu_thread_reset(&lone->thread, &(struct eu_start){.lanes = lanes});
    return lone_thread_resume(lone, budget);
}

enum eu_stop lone_thread_resume(struct lone_thread *lone, unsigned budget)
{
    lone->thread.port = &lone->port;
    eu_threads_run(&(struct eu_thread *){&lone->thread}, 1, lone->code, (int)budget);
    return lone->thread.stop;
}
