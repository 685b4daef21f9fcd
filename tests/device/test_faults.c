/* Cancelling, and each thing that can go wrong in a kernel driver. rig_close() looks for leaks. */
#include "rig.h"

#include <string.h>

#include "base/alloc.h"

static struct setup with_faults(const struct setup *setup, const char *faults)
{
    return (struct setup){setup->product, setup->driver, faults};
}

/* Returns once the GPU is copying the buffer's first dword to its second, over and over. */
static struct device_memory *start_spinning(struct rig *rig)
{
    struct device_memory *buffer = rig_allocate(rig, 8, DEVICE_MEMORY_BUFFER);

    dwords_of(buffer)[0] = 1;
    rig_submit_endless_copy(rig, buffer->span.address + 4, buffer->span.address);
    while (!dwords_of(buffer)[1]) {
        uv_run(&rig->loop, UV_RUN_NOWAIT);
        usleep(100);
    }
    assert_false(rig->done);
    return buffer;
}

static enum error_kind copy_in_new_buffer(struct rig *rig)
{
    struct error error;
    struct device_memory *buffer = device_allocate(rig->device, 8, DEVICE_MEMORY_BUFFER, &error);

    return buffer ? rig_copy(rig, buffer->span.address + 4, buffer->span.address) : error.kind;
}

TEST(cancel_stops_the_work_and_keeps_the_memory)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, *setup);
        /* More often than i915 forgives a hang. */
        for (unsigned round = 0; round < 4; round++) {
            struct device_memory *buffer = start_spinning(&rig);

            device_cancel(rig.queue);
            assert_int_equal(rig_wait(&rig), ERROR_CANCELLED);
            assert_false(rig.submission.hung);

            dwords_of(buffer)[0] = 2;
            usleep(2000);
            assert_int_equal(dwords_of(buffer)[1], 1);
            assert_int_equal(rig_copy(&rig, buffer->span.address + 4, buffer->span.address),
                             ERROR_NONE);
            assert_int_equal(dwords_of(buffer)[1], 2);
        }
        rig_close(&rig);
    }
}

TEST(cancel_works_before_the_batch_has_started)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, *setup);
        uint64_t address = rig_allocate(&rig, 8, DEVICE_MEMORY_BUFFER)->span.address;
        rig_submit_endless_copy(&rig, address + 4, address);
        device_cancel(rig.queue);
        assert_int_equal(rig_wait(&rig), ERROR_CANCELLED);
        rig_check_works(&rig);
        rig_close(&rig);
    }
}

TEST(stopping_ends_the_work_without_a_call_back)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, *setup);
        device_free(rig.device, start_spinning(&rig));
        rig_close(&rig);
        assert_false(rig.done);
        assert_int_equal(node_report_count("fault") + node_report_count("timeout"), 0);
    }
}

TEST(an_interrupted_call_is_made_again)
{
    for (const struct setup *setup = HARDWARE_SETUPS; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, with_faults(setup, "eintr"));
        start_spinning(&rig);
        device_cancel(rig.queue);
        assert_int_equal(rig_wait(&rig), ERROR_CANCELLED);
        rig_check_works(&rig);
        rig_close(&rig);
    }
}

/* Returns whether the fault was reached. */
static bool survive_enomem(const struct setup *setup, unsigned nth)
{
    CLEANUP(free) char *faults = xasprintf("enomem=%u", nth);
    struct rig rig;
    struct error error;

    rig_open(&rig, with_faults(setup, faults), (struct device_options){0});
    if (!rig_try_start(&rig, 0, &error)) {
        assert_int_equal(error.kind, ERROR_LIMIT_EXCEEDED);
        assert_true(rig_try_start(&rig, 0, &error));
    }

    enum error_kind kind = copy_in_new_buffer(&rig);
    if (kind == ERROR_LIMIT_EXCEEDED)
        rig_check_works(&rig);
    else if (kind == ERROR_DEVICE_LOST) /* work that has started cannot be watched */
        assert_int_equal(node_report_count("injected: ENOMEM in export_syncobj"), 1);
    else
        assert_int_equal(kind, ERROR_NONE);
    rig_close(&rig);
    return node_report_count("injected");
}

TEST(any_allocation_may_fail_and_the_next_run_works)
{
    for (const struct setup *setup = HARDWARE_SETUPS; setup->product; setup++) {
        unsigned nth = 1;

        while (survive_enomem(setup, nth))
            nth++;
        assert_true(nth > 8);
    }
}

TEST(a_hang_is_a_fault_and_the_next_run_works)
{
    for (const struct setup *setup = HARDWARE_SETUPS; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, with_faults(setup, "hang=2"));
        rig_check_works(&rig);
        assert_int_equal(copy_in_new_buffer(&rig), ERROR_FAULT);
        assert_true(rig.submission.hung);
        rig_check_works(&rig);
        assert_false(rig.submission.hung);
        rig_close(&rig);
    }
}

TEST(after_a_ban_the_device_is_lost)
{
    for (const struct setup *setup = HARDWARE_SETUPS; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, with_faults(setup, "ban=1"));
        assert_int_equal(copy_in_new_buffer(&rig), ERROR_FAULT);
        assert_int_equal(copy_in_new_buffer(&rig), ERROR_DEVICE_LOST);
        rig_close(&rig);
    }
}

TEST(i915_bans_the_third_hang)
{
    struct rig rig;

    rig_start(&rig, (struct setup){"skl", "i915", ""});
    for (unsigned i = 0; i < 3; i++)
        assert_int_equal(rig_copy(&rig, 0, 0), ERROR_FAULT);
    assert_int_equal(copy_in_new_buffer(&rig), ERROR_DEVICE_LOST);
    rig_close(&rig);
}

TEST(an_unplugged_device_is_lost)
{
    for (const struct setup *setup = HARDWARE_SETUPS; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, with_faults(setup, "unplug=2"));
        rig_check_works(&rig);
        assert_int_equal(copy_in_new_buffer(&rig), ERROR_DEVICE_LOST);
        assert_int_equal(copy_in_new_buffer(&rig), ERROR_DEVICE_LOST);
        rig_close(&rig);
    }
}

TEST(work_that_i915_drops_is_no_success)
{
    struct rig rig;

    rig_start(&rig, (struct setup){"tgllp", "i915", "clock-speed=100"});
    uint64_t address = rig_allocate(&rig, 8, DEVICE_MEMORY_BUFFER)->span.address;
    rig_submit_endless_copy(&rig, address + 4, address);
    assert_int_equal(rig_wait(&rig), ERROR_FAULT);
    assert_non_null(strstr(rig.submission.error.message, "20 s"));
    rig_close(&rig);
}

TEST(xe_sets_no_deadline)
{
    struct rig rig;

    rig_start(&rig, (struct setup){"lnl", "xe", "clock-speed=1000"});
    start_spinning(&rig);
    usleep(120 * 1000);
    uv_run(&rig.loop, UV_RUN_NOWAIT);
    assert_false(rig.done);
    rig_close(&rig);
}

TEST(a_low_priority_reaches_the_driver_and_a_high_one_is_only_a_wish)
{
    for (const struct setup *setup = HARDWARE_SETUPS; setup->product; setup++) {
        for (int priority = -1; priority <= 1; priority += 2) {
            struct rig rig;
            struct error error;

            rig_open(&rig, *setup, (struct device_options){0});
            assert_true(rig_try_start(&rig, priority, &error));
            rig_check_works(&rig);
            rig_close(&rig);
            assert_int_equal(node_report_count("priority: -1"), priority < 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cancel_stops_the_work_and_keeps_the_memory),
        cmocka_unit_test(cancel_works_before_the_batch_has_started),
        cmocka_unit_test(stopping_ends_the_work_without_a_call_back),
        cmocka_unit_test(an_interrupted_call_is_made_again),
        cmocka_unit_test(any_allocation_may_fail_and_the_next_run_works),
        cmocka_unit_test(a_hang_is_a_fault_and_the_next_run_works),
        cmocka_unit_test(after_a_ban_the_device_is_lost),
        cmocka_unit_test(i915_bans_the_third_hang),
        cmocka_unit_test(an_unplugged_device_is_lost),
        cmocka_unit_test(work_that_i915_drops_is_no_success),
        cmocka_unit_test(xe_sets_no_deadline),
        cmocka_unit_test(a_low_priority_reaches_the_driver_and_a_high_one_is_only_a_wish),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
