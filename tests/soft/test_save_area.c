/* SPDX-License-Identifier: MIT */
/* A batch stops in mid-thread only if it has all that hardware needs for that. */
#include "batch.h"

#include "hw/fixture.h"
#include "hw/save_area.h"

#define GROUPS 3
#define COUNT (1 << 20)
#define AREA_ADDRESS (64 * MIB)
#define ROUTINE_OFFSET 1024

/* Each group counts to COUNT in a register, and adds that to its own qword of the data.
 * Assembled with "iga64 -p 2". */
static const uint32_t kernel[][4] = {
    {0x80000069, 0x02058220, 0x01000014, 0x00030003}, /* shl r2, group, 3 */
    {0x80000040, 0x02058220, 0x02000204, 0x00403000}, /* add r2, r2, ADDRESS_OF(data) */
    {0x80000061, 0x02154220, 0x00000000, 0x00000000}, /* mov r2.1, 0 */
    {0x80000061, 0x04054220, 0x00000000, 0x00000000}, /* mov r4, 0 */
    {0x80000040, 0x04058220, 0x01000404, 0x00010001}, /* again: add r4, r4, 1 */
    {0x80000070, 0x00018220, 0x52000404, 0x00100000}, /* cmp (lt)f0, r4, COUNT */
    {0x84000020, 0x00004000, 0x00000000, 0xffffffe0}, /* (f0) jmpi again */
    {0x80000031, 0x00000000, 0xfb180214, 0x0000040c}, /* atomic_iadd [r2], r4 */
    {0x80000031, 0x00000004, 0x30207f0c, 0x00000000}, /* send {EOT} */
};

enum omission {
    NOTHING,
    DESCRIPTOR_BIT,
    ROUTINE_ADDRESS,
    ROUTINE_CODE,
    AREA_ADDRESS_COMMAND,
    AREA_LAST_PAGE,
    AREA_WRITABILITY,
    OMISSION_COUNT,
};

static uint64_t *const data = batch_memory.data;
static uint8_t *const routine = (uint8_t *)batch_memory.heap + ROUTINE_OFFSET;
static uint8_t area[16 * MIB];
static uint64_t area_bytes;
static atomic_bool request;

static uint32_t *walk(bool mid_thread, uint32_t groups)
{
    uint32_t *command = batch.next;

    EMIT(compute_walker, .simd = 1, .right_mask = 1, .end_x = groups, .end_y = 1, .end_z = 1);
    hw_interface_descriptor_pack(
        batch.isa, command + hw_walker_parts(batch.isa).descriptor,
        &(struct hw_interface_descriptor){.threads = 1, .mid_thread_preemption = mid_thread});
    return command;
}

/* The batch is asked to stop all the time. Returns its walker. */
static uint32_t *begin(enum omission omission, uint32_t groups)
{
    const struct hw_gpu gpu = gpu_of("lnl");

    batch_begin("lnl");
    soft_gpu_allow_preemption(batch.gpu, &request);
    request = true;
    memcpy(batch_memory.heap, kernel, sizeof(kernel));
    if (omission != ROUTINE_CODE)
        memcpy(routine, kernel, sizeof(kernel));

    area_bytes = hw_least_save_area_bytes(gpu.product->generation, &gpu.topology) -
                 (omission == AREA_LAST_PAGE ? HW_PAGE_BYTES : 0);
    assert_true(soft_space_map(batch.space, (struct gpu_span){AREA_ADDRESS, area_bytes, area},
                               omission != AREA_WRITABILITY));

    EMIT(cfe_state, .max_threads = 512);
    EMIT(state_base_address, .instruction_modify = true, .instruction_base = ADDRESS_OF(heap),
         .instruction_pages_modify = true, .instruction_pages = 1);
    if (omission != AREA_ADDRESS_COMMAND)
        EMIT(state_context_data_base_address, .address = AREA_ADDRESS);
    if (omission != ROUTINE_ADDRESS)
        EMIT(state_sip, .system_routine = ROUTINE_OFFSET);
    return walk(omission != DESCRIPTOR_BIT, groups);
}

static bool resume(void)
{
    return soft_gpu_resume(batch.gpu, &batch.cancel, &batch.fault);
}

static void run_until_preempted(uint64_t expected_of_first_group)
{
    assert_false(batch_run());
    assert_true(batch.fault.preempted);
    assert_int_equal(data[0], expected_of_first_group);
}

static void expect_each_group_once(size_t groups)
{
    for (size_t i = 0; i <= GROUPS; i++)
        assert_int_equal(data[i], i < groups ? COUNT : 0);
}

TEST(threads_stop_again_and_again_and_lose_nothing)
{
    unsigned stops = 0;

    begin(NOTHING, GROUPS);
    run_until_preempted(0);
    for (; !resume(); stops++)
        assert_true(batch.fault.preempted);
    assert_true(stops > 0);
    expect_each_group_once(GROUPS);
}

TEST(a_group_runs_to_its_end_if_anything_is_missing)
{
    for (enum omission omission = NOTHING + 1; omission < OMISSION_COUNT; omission++) {
        begin(omission, 1);
        run_until_preempted(COUNT);
    }
}

TEST(saved_threads_keep_their_walker)
{
    uint32_t *walker = begin(NOTHING, 1);

    run_until_preempted(0);
    batch.next = walker;
    walk(false, GROUPS);
    request = false;
    assert_true(resume());
    expect_each_group_once(1);
}

TEST(a_new_batch_forgets_the_saved_threads)
{
    begin(NOTHING, GROUPS);
    run_until_preempted(0);
    request = false;
    walk(true, 1);
    assert_true(batch_run());
    expect_each_group_once(1);
}

static void expect_fault_on_resuming(const char *text)
{
    assert_false(resume());
    assert_int_equal(batch.fault.error.kind, ERROR_FAULT);
    assert_non_null(strstr(batch.fault.error.message, text));
}

TEST(threads_are_lost_with_their_area_or_their_routine)
{
    begin(NOTHING, 1);
    run_until_preempted(0);
    memset(area, 0, area_bytes);
    expect_fault_on_resuming("has been overwritten");

    begin(NOTHING, 1);
    run_until_preempted(0);
    soft_space_unmap(batch.space, AREA_ADDRESS, area_bytes);
    expect_fault_on_resuming("0x4000000");

    begin(NOTHING, 1);
    run_until_preempted(0);
    memset(routine, 0, sizeof(kernel));
    expect_fault_on_resuming("system routine");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_stop_again_and_again_and_lose_nothing),
        cmocka_unit_test(a_group_runs_to_its_end_if_anything_is_missing),
        cmocka_unit_test(saved_threads_keep_their_walker),
        cmocka_unit_test(a_new_batch_forgets_the_saved_threads),
        cmocka_unit_test(threads_are_lost_with_their_area_or_their_routine),
    };

    return cmocka_run_group_tests(tests, NULL, batch_tear_down);
}
