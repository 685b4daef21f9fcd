/* The cache of translated code, and running a thread in turns. */
#include <string.h>

#include "lone_thread.h"
#include "soft/eu/code.h"
#include "support/unit.h"

#define GRF_COUNT 128

/* Xe-LP code, from iga64. */
static const uint32_t add_1_to_r100[] = {0x00000040, 0x64058660, 0x05006404, 0x00010001};
static const uint32_t add_16_to_r100[] = {0x00000040, 0x64058660, 0x05006404, 0x00100010};
static const uint32_t jump_back_one[] = {0x80000020, 0x00004000, 0x00000000, 0xfffffff0};
static const uint32_t end_thread[] = {0x80030031, 0x00000004, 0x70207f0c, 0x00000000};

static int set_up(void **state)
{
    *state = lone_thread_new(hw_product_by_target("tgllp")->generation);
    return 0;
}

static int tear_down(void **state)
{
    lone_thread_free(*state);
    return 0;
}

static void load(struct lone_thread *lone, unsigned index, const uint32_t instruction[4])
{
    memcpy(lone->instructions + index * ISA_FULL_BYTES, instruction, ISA_FULL_BYTES);
}

static uint32_t r100(const struct lone_thread *lone)
{
    uint32_t value;

    memcpy(&value, lone->thread.registers.grf + 100 * 32, sizeof(value));
    return value;
}

TEST(a_dispatch_sees_changed_code)
{
    struct lone_thread *lone = *state;

    load(lone, 0, add_1_to_r100);
    load(lone, 1, end_thread);
    assert_int_equal(lone_thread_run(lone, GRF_COUNT, 1, 100), EU_STOP_END);
    load(lone, 0, add_16_to_r100);
    assert_int_equal(lone_thread_run(lone, GRF_COUNT, 1, 100), EU_STOP_END);
    assert_int_equal(r100(lone), 17);
}

TEST(unchanged_code_is_translated_once)
{
    struct lone_thread *lone = *state;

    load(lone, 0, add_1_to_r100);
    load(lone, 1, end_thread);
    lone_thread_run(lone, GRF_COUNT, 1, 100);

    size_t used_bytes = lone->code->arena.used_bytes;
    lone_thread_run(lone, GRF_COUNT, 1, 100);
    assert_int_equal(lone->code->arena.used_bytes, used_bytes);
    assert_int_equal(r100(lone), 2);
}

TEST(cached_code_is_checked_against_a_smaller_register_file)
{
    struct lone_thread *lone = *state;

    load(lone, 0, add_1_to_r100);
    load(lone, 1, end_thread);
    assert_int_equal(lone_thread_run(lone, GRF_COUNT, 1, 100), EU_STOP_END);
    assert_int_equal(lone_thread_run(lone, 64, 1, 100), EU_STOP_FAULT);
    assert_non_null(strstr(lone->memory.error.message, "64 registers"));
}

TEST(a_thread_goes_on_where_its_budget_ended)
{
    struct lone_thread *lone = *state;

    load(lone, 0, add_1_to_r100);
    load(lone, 1, jump_back_one);
    assert_int_equal(lone_thread_run(lone, GRF_COUNT, 1, 100), EU_STOP_BUDGET);
    assert_int_equal(r100(lone), 50);
    assert_int_equal(lone_thread_resume(lone, 20), EU_STOP_BUDGET);
    assert_int_equal(r100(lone), 60);
}

TEST(a_thread_that_spins_does_not_keep_the_others_from_running)
{
    static struct eu_thread others[2];
    struct lone_thread *lone = *state;
    struct eu_thread *threads[] = {&lone->thread, &others[0], &others[1]};

    load(lone, 0, add_1_to_r100);
    load(lone, 1, jump_back_one);
    load(lone, 2, add_16_to_r100);
    load(lone, 3, end_thread);
    lone_thread_run(lone, GRF_COUNT, 1, 2);
    for (unsigned i = 0; i < ARRAY_SIZE(others); i++) {
        eu_thread_reset(&others[i], &(struct eu_start){.ip = 2 * i * ISA_FULL_BYTES, .lanes = 1});
        others[i].port = &lone->port;
    }
    assert_true(eu_threads_run(threads, ARRAY_SIZE(threads), lone->code, 100));
    assert_int_equal(r100(lone), 51);
    assert_int_equal(others[0].stop, EU_STOP_BUDGET);
    assert_int_equal(others[1].stop, EU_STOP_END);

    /* Only the thread at fault says so. */
    others[0].ip = 4 * ISA_FULL_BYTES;
    assert_false(eu_threads_run(threads, 2, lone->code, 100));
    assert_int_equal(lone->thread.stop, EU_STOP_BUDGET);
    assert_int_equal(others[0].stop, EU_STOP_FAULT);
}

TEST(a_full_cache_is_emptied_under_a_running_thread)
{
    struct lone_thread *lone = *state;
    unsigned count = 3 * EU_BLOCK_INSTRUCTIONS;

    for (unsigned i = 0; i < count; i++)
        load(lone, i, add_1_to_r100);
    load(lone, count, end_thread);
    arena_alloc_uninitialized(&lone->code->arena, EU_CODE_MAX_BYTES - 1024);
    assert_int_equal(lone_thread_run(lone, GRF_COUNT, 1, 2 * count), EU_STOP_END);
    assert_int_equal(r100(lone), count);
    assert_true(lone->code->arena.used_bytes < MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
#define RIGGED(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)
        RIGGED(a_dispatch_sees_changed_code),
        RIGGED(unchanged_code_is_translated_once),
        RIGGED(cached_code_is_checked_against_a_smaller_register_file),
        RIGGED(a_thread_goes_on_where_its_budget_ended),
        RIGGED(a_thread_that_spins_does_not_keep_the_others_from_running),
        RIGGED(a_full_cache_is_emptied_under_a_running_thread),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
