/* SPDX-License-Identifier: MIT */
/* Convoys against one thread at a time on the general path, on random kernels and payloads. */
#include <stdio.h>
#include <string.h>

#include "random_code.h"
#include "random_kernel.h"
#include "soft/convoy/plan.h"
#include "soft/eu/code.h"
#include "soft/eu/translate.h"
#include "support/unit.h"

#define MEMORY_ADDRESS (UINT64_C(7) << 32)

enum {
    ROUNDS = 500,
    GROUPS = 5,
    ADDRESS_BITS = 48,
    MEMORY_BYTES = GROUPS * RANDOM_GROUP_THREADS * RANDOM_PART_BYTES,
};

static struct {
    struct random_kernel kernel;
    struct soft_walk walk;
    struct soft_memory memory;
    uint8_t payloads[RANDOM_GROUP_THREADS][RANDOM_PAYLOAD_END];
    uint8_t before[MEMORY_BYTES], expected[MEMORY_BYTES], bytes[MEMORY_BYTES];
    uint32_t slots[GROUPS];
    unsigned slot_count;
} rig = {.slots = {0, 1, 2, 3, 4}};

/* Each run of bytes is the same in all threads or not, and in all lanes or not. */
static void make_payloads(void)
{
    enum {
        RUN_BYTES = 64
    };

    for (unsigned byte = 0; byte < RANDOM_DATA_BYTES; byte += RUN_BYTES) {
        const bool is_shared = one_in(2), is_flat = one_in(3);

        for (unsigned thread = 0; thread < RANDOM_GROUP_THREADS; thread++) {
            uint8_t *run = rig.payloads[thread] + byte;

            fill(run, RUN_BYTES);
            for (unsigned i = sizeof(uint32_t); is_flat && i < RUN_BYTES; i++)
                run[i] = run[i - sizeof(uint32_t)];
            if (is_shared && thread)
                memcpy(run, rig.payloads[0] + byte, RUN_BYTES);
        }
    }
    for (unsigned thread = 0; thread < RANDOM_GROUP_THREADS; thread++) {
        for (uint32_t lane = 0; lane < EU_MAX_LANES; lane++)
            memcpy(rig.payloads[thread] + RANDOM_LANES_AT + lane * sizeof(lane), &lane,
                   sizeof(lane));
        memcpy(rig.payloads[thread] + RANDOM_ADDRESS_AT, &(uint64_t){MEMORY_ADDRESS},
               sizeof(uint64_t));
    }
}

static void make_walk(unsigned lanes)
{
    const unsigned grf_bytes = rig.memory.bindings.generation->grf_bytes;

    make_payloads();
    rig.walk = (struct soft_walk){
        .bindings = rig.memory.bindings,
        .group_counts = {GROUPS, 1, 1},
        .thread_count = 1 + below(RANDOM_GROUP_THREADS),
        .grf_count = RANDOM_GRF_COUNT,
        .control = random_control(),
        .payloads[0] = {rig.payloads[0] + grf_bytes, RANDOM_PAYLOAD_END - grf_bytes,
                        RANDOM_PAYLOAD_END},
    };
    for (unsigned i = 0; i < rig.walk.thread_count; i++)
        rig.walk.lanes[i] = low_bits(lanes);
    if (one_in(4))
        rig.walk.lanes[rig.walk.thread_count - 1] = low_bits(1 + below(lanes));
}

static void run_instruction(struct eu_code *code, struct eu_thread *thread)
{
    struct isa_instruction instruction =
        rig.kernel.instructions[thread->ip / ISA_FULL_BYTES].decoded;
    struct eu_builder *builder = &code->builder;
    struct eu_gang gang = {0};
    struct eu_muster muster = eu_muster_begin(&gang);

    arena_reset(&code->arena);
    eu_begin_block(builder, thread->registers.control[0]);
    builder->ip = thread->ip;
    assert_true(eu_translate(builder, &instruction, &rig.memory.error));
    eu_end_block(builder, thread->ip + ISA_FULL_BYTES);
    eu_muster_add(&muster, thread);
    eu_muster_end(&muster, &gang);
    builder->ops->run(&gang, builder->ops);
    assert_false(gang.has_faulted);
}

static void run_threads(struct eu_code *code)
{
    static struct eu_thread thread;
    struct soft_shared shared = {0};
    struct soft_port port = {.memory = &rig.memory, .shared = &shared};
    struct soft_thread_place place;

    for (uint32_t group = 0; group < GROUPS; group++) {
        for (uint32_t index = 0; index < rig.walk.thread_count; index++) {
            soft_place_thread(&place, &rig.walk, group % rig.slot_count, index);
            place.header[R0_GROUP_X] = group;
            soft_place_payload(thread.registers.grf, &place, &rig.walk, index);
            eu_thread_reset(&thread, &place.start);
            thread.target = &code->target;
            thread.port = &port;
            for (thread.stop = EU_STOP_BUDGET; thread.stop != EU_STOP_END;)
                run_instruction(code, &thread);
        }
    }
}

static void run_convoys(struct convoy *convoy, const struct plan *plan)
{
    enum convoy_status status;

    convoy_forget(convoy);
    assert_true(convoy_prepare(convoy, plan, &rig.walk, &rig.memory, rig.slots, rig.slot_count));
    convoy_begin(convoy, 0, (const uint32_t[3]){0}, GROUPS);
    while ((status = convoy_run(convoy)) == CONVOY_RUNNING)
        ;
    assert_int_equal(status, CONVOY_FINISHED);
}

static void expect_same_memory(uint64_t seed)
{
    char text[ISA_TEXT_BYTES];

    if (memcmp(rig.expected, rig.bytes, MEMORY_BYTES) == 0)
        return;
    for (size_t byte = 0; byte < MEMORY_BYTES; byte++) {
        if (rig.expected[byte] == rig.bytes[byte] ||
            are_both_nan(rig.expected, rig.bytes, byte, rig.kernel.last_type))
            continue;
        for (unsigned i = 0; i < rig.kernel.count; i++) {
            isa_format(&rig.kernel.instructions[i].decoded, text);
            print_error("%u: %s\n", i * ISA_FULL_BYTES, text);
        }
        fail_msg("from seed %#llx, byte %zu of part %zu is %#x, not %#x", (unsigned long long)seed,
                 byte % RANDOM_PART_BYTES, byte / RANDOM_PART_BYTES, rig.bytes[byte],
                 rig.expected[byte]);
    }
}

/* Returns whether convoys took the kernel. */
static bool compare_once(struct eu_code *code, struct convoy *convoy, enum eu_path path)
{
    const uint64_t seed = random_seed;
    const unsigned lanes = PICK(8, 16, 16, 32, 32);
    const char *refusal;

    make_walk(lanes);
    eu_code_set_path(code, path);
    random_kernel(&rig.kernel, code, lanes);
    eu_code_set_path(code, EU_PATH_GENERAL);

    const struct kernel kernel = {kernel_shape_of(&rig.walk), rig.kernel.instructions,
                                  rig.kernel.count};
    struct plan *plan = plan_compile(&kernel, &rig.walk, &rig.memory, path, NULL, &refusal);
    if (!plan) {
        /* Its branches are all as compilers write them. */
        assert_null(strstr(refusal, "not nested"));
        return false;
    }

    rig.slot_count = 1 + below(MIN(convoy_capacity(plan), GROUPS));
    memcpy(rig.bytes, rig.before, MEMORY_BYTES);
    run_threads(code);
    memcpy(rig.expected, rig.bytes, MEMORY_BYTES);
    memcpy(rig.bytes, rig.before, MEMORY_BYTES);
    run_convoys(convoy, plan);
    plan_free(plan);
    expect_same_memory(seed);
    return true;
}

static void compare_with_general_path(enum eu_path path, const char *target)
{
    const struct hw_generation *generation = hw_product_by_target(target)->generation;
    struct soft_space *space = soft_space_new();
    struct eu_code *code = eu_code_new(generation);
    struct convoy convoy = {0};
    unsigned taken = 0;

    random_seed = 1 + path * 1000 + generation->isa;
    fill(rig.before, MEMORY_BYTES);
    soft_space_map(space, (struct gpu_span){MEMORY_ADDRESS, MEMORY_BYTES, rig.bytes}, true);
    soft_view_init(&rig.memory.view, space, ADDRESS_BITS);
    soft_view_enter(&rig.memory.view);
    rig.memory.bindings = (struct soft_bindings){
        generation, .heaps[SOFT_HEAP_GENERAL] = {MEMORY_ADDRESS, MEMORY_BYTES}};
    soft_memory_forget(&rig.memory);
    eu_code_begin_dispatch(code, RANDOM_GRF_COUNT);
    for (unsigned round = 0; round < ROUNDS; round++)
        taken += compare_once(code, &convoy, path);

    convoy_finish(&convoy);
    eu_code_free(code);
    soft_view_leave(&rig.memory.view);
    soft_view_finish(&rig.memory.view);
    soft_space_free(space);
    assert_in_range(taken, ROUNDS / 2, ROUNDS);
}

TEST(convoys_leave_what_threads_do_on_every_path)
{
    for (enum eu_path path = EU_PATH_PORTABLE; path <= eu_fastest_path(); path++) {
        compare_with_general_path(path, "dg2");
        compare_with_general_path(path, "bmg");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convoys_leave_what_threads_do_on_every_path),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
