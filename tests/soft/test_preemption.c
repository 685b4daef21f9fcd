/* SPDX-License-Identifier: MIT */
/* Where a batch stops when it is asked to, and that it goes on with nothing lost or done twice. */
#include "batch.h"

#include <pthread.h>

#define GROUPS 100
#define MARK (ARRAY_SIZE(batch_memory.data) - 1)

/* Each group adds 1 to its own qword of the data, and waits until the next qword is not 0.
 * Assembled with "iga64 -p xehpg". */
static const uint32_t kernel[][4] = {
    {0x80000069, 0x02058220, 0x01000024, 0x00030003}, /* shl r2, group, 3 */
    {0x80000040, 0x02058220, 0x02000204, 0x00403000}, /* add r2, r2, ADDRESS_OF(data) */
    {0x80000061, 0x02254220, 0x00000000, 0x00000000}, /* mov r2.1, 0 */
    {0x80000031, 0x00000000, 0xfb100214, 0x00000000}, /* atomic_iinc [r2] */
    {0x80000040, 0x02058220, 0x01000204, 0x00080008}, /* add r2, r2, 8 */
    {0x80000031, 0x040c0000, 0xfb140214, 0x00000000}, /* again: atomic_load r4, [r2] */
    {0x80000070, 0x00018220, 0x11000404, 0x00000000}, /* cmp (eq)f0, r4, 0 */
    {0x81000020, 0x00004000, 0x00000000, 0xffffffe0}, /* (f0) jmpi again */
    {0x80000031, 0x00000004, 0x30207f0c, 0x00000000}, /* send {EOT} */
};

static uint64_t *const data = batch_memory.data;
static atomic_bool request;

static void set_level(enum hw_preemption level, bool mask)
{
    uint32_t value;

    hw_cs_chicken1_pack(batch.isa, &value,
                        &(struct hw_cs_chicken1){.preemption = level, .preemption_mask = mask});
    EMIT(mi_load_register_imm, .register_offset = HW_REGISTER_CS_CHICKEN1, .data = value);
}

/* No group has to wait, and the batch is asked to stop all the time. */
static void begin(enum hw_preemption level)
{
    batch_begin("dg2");
    soft_gpu_allow_preemption(batch.gpu, &request);
    request = true;
    memcpy(batch_memory.heap, kernel, sizeof(kernel));
    for (size_t i = 0; i <= GROUPS; i++)
        data[i] = 1;

    set_level(level, true);
    EMIT(pipeline_select, .pipeline = HW_PIPELINE_GPGPU, .pipeline_mask = true);
    EMIT(cfe_state, .max_threads = 512);
    EMIT(state_base_address, .instruction_modify = true, .instruction_base = ADDRESS_OF(heap),
         .instruction_pages_modify = true, .instruction_pages = 1);
}

static void walk(void)
{
    struct hw_walker_parts parts = hw_walker_parts(batch.isa);
    uint32_t *command = batch.next;

    EMIT(compute_walker, .simd = 1, .right_mask = 1, .end_x = GROUPS, .end_y = 1, .end_z = 1);
    hw_interface_descriptor_pack(batch.isa, command + parts.descriptor,
                                 &(struct hw_interface_descriptor){.threads = 1});
    hw_post_sync_pack(batch.isa, command + parts.post_syncs[0],
                      &(struct hw_post_sync){HW_POST_SYNC_WRITE_DATA, .data = 1,
                                             .address = ADDRESS_OF(data) + MARK * sizeof(*data)});
}

static bool resume(void)
{
    return soft_gpu_resume(batch.gpu, &batch.cancel, &batch.fault);
}

static void expect_preemption(bool completed)
{
    assert_false(completed);
    assert_true(batch.fault.preempted);
}

/* The first `count` groups have reached that value, and the others are one short of it. */
static void expect_groups(size_t count, uint64_t value)
{
    for (size_t i = 0; i < GROUPS; i++)
        assert_int_equal(data[i], i < count ? value : value - 1);
}

TEST(a_walker_stops_between_groups_and_runs_each_once)
{
    begin(HW_PREEMPTION_THREAD_GROUP);
    walk();
    walk();
    for (size_t step = 0; step < 2 * GROUPS; step++) {
        expect_preemption(step ? resume() : batch_run());
        expect_groups(step % GROUPS + 1, 2 + step / GROUPS);
        assert_int_equal(data[MARK], step >= GROUPS - 1);
    }
    assert_true(resume());
    expect_groups(GROUPS, 3);
}

TEST(a_batch_that_is_not_asked_again_runs_to_its_end)
{
    begin(HW_PREEMPTION_MID_THREAD);
    walk();
    expect_preemption(batch_run());
    request = false;
    assert_true(resume());
    expect_groups(GROUPS, 2);
}

TEST(a_new_batch_forgets_the_preempted_one)
{
    begin(HW_PREEMPTION_THREAD_GROUP);
    walk();
    expect_preemption(batch_run());
    data[0] = 1;
    request = false;
    walk();
    assert_true(batch_run());
    expect_groups(GROUPS, 2);
}

TEST(at_the_command_level_a_walker_runs_whole)
{
    begin(HW_PREEMPTION_COMMAND);
    set_level(HW_PREEMPTION_THREAD_GROUP, false);
    walk();
    walk();
    expect_preemption(batch_run());
    expect_groups(GROUPS, 2);
    expect_preemption(resume());
    expect_groups(GROUPS, 3);
}

TEST(nothing_stops_while_arbitration_is_off)
{
    begin(HW_PREEMPTION_THREAD_GROUP);
    EMIT(mi_arb_on_off, .enable = false);
    EMIT(mi_arb_check, .pre_parser_disable = false);
    walk();
    EMIT(mi_arb_on_off, .enable = true);
    EMIT(mi_arb_check, .pre_parser_disable = false);
    walk();
    expect_preemption(batch_run());
    expect_groups(GROUPS, 2);
}

TEST(a_group_still_gets_the_groups_that_it_waits_for)
{
    begin(HW_PREEMPTION_THREAD_GROUP);
    data[1] = data[2] = 0;
    walk();
    expect_preemption(batch_run());
    assert_true(data[1] == 1 && data[2] == 1 && !data[MARK]);

    request = false;
    assert_true(resume());
    data[1]++;
    data[2]++;
    expect_groups(GROUPS, 2);
}

TEST(a_semaphore_wait_stops_and_waits_again)
{
    enum {
        EQUAL = 4
    };

    begin(HW_PREEMPTION_COMMAND);
    EMIT(mi_semaphore_wait, .compare_operation = EQUAL, .data = 7, .address = ADDRESS_OF(data));
    expect_preemption(batch_run());
    expect_preemption(resume());
    data[0] = 7;
    assert_true(resume());
}

static void *keep_asking(void *stop)
{
    while (!*(atomic_bool *)stop) {
        request = !request;
        usleep(20);
    }
    return NULL;
}

TEST(requests_that_come_and_go_lose_no_group)
{
    atomic_bool stop = false;
    pthread_t asker;

    begin(HW_PREEMPTION_THREAD_GROUP);
    assert_int_equal(pthread_create(&asker, NULL, keep_asking, &stop), 0);
    for (int round = 0; round < 200; round++) {
        walk();
        for (bool completed = batch_run(); !completed && batch.fault.preempted;)
            completed = resume();
    }
    stop = true;
    pthread_join(asker, NULL);
    expect_groups(GROUPS, 201);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walker_stops_between_groups_and_runs_each_once),
        cmocka_unit_test(a_batch_that_is_not_asked_again_runs_to_its_end),
        cmocka_unit_test(a_new_batch_forgets_the_preempted_one),
        cmocka_unit_test(at_the_command_level_a_walker_runs_whole),
        cmocka_unit_test(nothing_stops_while_arbitration_is_off),
        cmocka_unit_test(a_group_still_gets_the_groups_that_it_waits_for),
        cmocka_unit_test(a_semaphore_wait_stops_and_waits_again),
        cmocka_unit_test(requests_that_come_and_go_lose_no_group),
    };

    return cmocka_run_group_tests(tests, NULL, batch_tear_down);
}
