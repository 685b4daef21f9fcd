#include "fixture.h"

#include "hw/encoding.h"

struct step {
    uint32_t value, field;
};

/* Each size takes everything from just above the one before it. */
static void check_slm(const char *target, const struct step *steps, size_t count)
{
    const struct hw_generation *generation = generation_of(target);
    uint32_t previous = 0, bytes;

    assert_int_equal(hw_slm_encode(generation, 0), 0);
    assert_int_equal(hw_slm_round(generation, 0), 0);
    for (size_t i = 0; i < count; previous = steps[i++].value * KIB) {
        assert_int_equal(hw_slm_encode(generation, previous + 1), steps[i].field);
        assert_int_equal(hw_slm_encode(generation, steps[i].value * KIB), steps[i].field);
        assert_int_equal(hw_slm_round(generation, previous + 1), steps[i].value * KIB);
        assert_true(hw_slm_decode(generation, steps[i].field, &bytes));
        assert_int_equal(bytes, steps[i].value * KIB);
    }
    assert_int_equal(previous, generation->max_slm_bytes);
}

TEST(slm_sizes_at_every_boundary)
{
    static const struct step gen8[] = {{4, 1}, {8, 2}, {16, 4}, {32, 8}, {64, 16}};
    static const struct step gen9[] = {{1, 1}, {2, 2}, {4, 3}, {8, 4}, {16, 5}, {32, 6}, {64, 7}};
    static const struct step xe_hpc[] = {{1, 1},  {2, 2},  {4, 3},  {8, 4},   {16, 5},  {24, 8},
                                         {32, 6}, {48, 9}, {64, 7}, {96, 10}, {128, 11}};
    static const struct step xe3p[] = {
        {1, 1},   {2, 2},   {3, 16},  {4, 3},    {5, 17},   {6, 18},   {7, 19},   {8, 4},   {9, 20},
        {10, 21}, {11, 22}, {12, 23}, {13, 24},  {14, 25},  {15, 26},  {16, 5},   {24, 8},  {32, 6},
        {48, 9},  {64, 7},  {96, 10}, {128, 11}, {192, 12}, {256, 13}, {320, 14}, {384, 15}};
    uint32_t bytes;

    for (size_t i = 0; i < hw_product_count; i++) {
        enum hw_isa isa = hw_products[i].generation->isa;

        if (isa == HW_ISA_GEN8)
            check_slm(hw_products[i].target, gen8, ARRAY_SIZE(gen8));
        else if (isa < HW_ISA_XE_HPC)
            check_slm(hw_products[i].target, gen9, ARRAY_SIZE(gen9));
        else if (isa < HW_ISA_XE3P)
            check_slm(hw_products[i].target, xe_hpc, ARRAY_SIZE(xe_hpc));
    }
    check_slm("nvl-p", xe3p, ARRAY_SIZE(xe3p) - 3);
    check_slm("cri", xe3p, ARRAY_SIZE(xe3p));
    assert_false(hw_slm_decode(generation_of("bdw"), 3, &bytes));
    assert_false(hw_slm_decode(generation_of("dg2"), 8, &bytes));
}

TEST(preferred_slm_stops_at_what_a_subslice_has)
{
    assert_int_equal(hw_preferred_slm_encode(generation_of("dg2"), 0), 8);
    assert_int_equal(hw_preferred_slm_encode(generation_of("dg2"), 16 * KIB), 9);
    assert_int_equal(hw_preferred_slm_encode(generation_of("dg2"), 16 * KIB + 1), 10);
    assert_int_equal(hw_preferred_slm_encode(generation_of("pvc"), GIB), 13);
    assert_int_equal(hw_preferred_slm_encode(generation_of("lnl"), 0), 0);
    assert_int_equal(hw_preferred_slm_encode(generation_of("lnl"), GIB), 5);
    assert_int_equal(hw_preferred_slm_encode(generation_of("bmg"), GIB), 6);
    assert_int_equal(hw_preferred_slm_encode(generation_of("ptl"), GIB), 7);
    assert_int_equal(hw_preferred_slm_encode(generation_of("cri"), GIB), 10);
}

TEST(scratch_is_a_power_of_two_counted_from_one_kib)
{
    uint32_t bytes;

    for (size_t i = 0; i < hw_product_count; i++) {
        const struct hw_generation *generation = hw_products[i].generation;
        uint32_t previous = 0;

        assert_int_equal(hw_scratch_round(generation, 0), 0);
        for (uint32_t size = KIB; size <= generation->max_scratch_bytes; size *= 2) {
            assert_int_equal(hw_scratch_round(generation, previous + 1), size);
            assert_int_equal(hw_scratch_round(generation, size), size);
            previous = size;
        }
        assert_int_equal(previous, generation->is_heapless          ? 16 * MIB
                                   : generation->has_compute_walker ? 256 * KIB
                                                                    : 2 * MIB);
    }
    for (uint32_t field = 0; field < 12; field++) {
        assert_int_equal(hw_scratch_encode((KIB << field) / 2 + 1), field);
        assert_int_equal(hw_scratch_encode(KIB << field), field);
        assert_true(hw_scratch_decode(field, &bytes));
        assert_int_equal(bytes, KIB << field);
    }
    assert_false(hw_scratch_decode(12, &bytes));
}

/* The totals are what Intel's driver allocates for 64 KiB a thread. */
TEST(scratch_spans_every_thread_id)
{
    static const struct {
        const char *target;
        uint64_t mib;
    } totals[] = {{"icllp", 32}, {"tgllp", 48}, {"pvc", 512},
                  {"lnl", 32},   {"bmg", 160},  {"ptl", 60}};

    for (size_t i = 0; i < ARRAY_SIZE(totals); i++) {
        struct hw_gpu gpu = gpu_of(totals[i].target);

        assert_int_equal(hw_scratch_total_bytes(&gpu, 64 * KIB), totals[i].mib * MIB);
    }
}

TEST(barrier_counts_at_every_boundary)
{
    static const struct step steps[] = {{1, 1}, {2, 2}, {4, 3}, {8, 4}, {16, 5}, {24, 6}, {32, 7}};
    uint32_t previous = 0, count;

    assert_int_equal(hw_barriers_encode(0), 0);
    for (size_t i = 0; i < ARRAY_SIZE(steps); previous = steps[i++].value) {
        assert_int_equal(hw_barriers_encode(previous + 1), steps[i].field);
        assert_int_equal(hw_barriers_encode(steps[i].value), steps[i].field);
        assert_true(hw_barriers_decode(generation_of("bmg"), steps[i].field, &count));
        assert_int_equal(count, steps[i].value);
    }
    assert_false(hw_barriers_decode(generation_of("dg2"), 2, &count));
}

TEST(register_counts_at_every_boundary)
{
    static const struct step steps[] = {{32, 0},  {64, 1},  {96, 2}, {128, 3},
                                        {160, 4}, {192, 5}, {256, 7}};
    static const unsigned threads[] = {10, 10, 10, 8, 6, 5, 4};
    const struct hw_gpu ptl = gpu_of("ptl"), dg2 = gpu_of("dg2"), skl = gpu_of("skl");
    uint32_t previous = 0, count;

    for (size_t i = 0; i < ARRAY_SIZE(steps); previous = steps[i++].value) {
        assert_int_equal(hw_grf_count_encode(previous + 1), steps[i].field);
        assert_int_equal(hw_grf_count_encode(steps[i].value), steps[i].field);
        assert_true(hw_grf_count_decode(generation_of("ptl"), steps[i].field, &count));
        assert_int_equal(count, steps[i].value);
        assert_int_equal(hw_threads_per_eu(&ptl, count), threads[i]);
    }
    assert_false(hw_grf_count_decode(generation_of("ptl"), 6, &count));
    assert_int_equal(hw_threads_per_eu(&dg2, 128), 8);
    assert_int_equal(hw_threads_per_eu(&dg2, 129), 4);
    assert_int_equal(hw_threads_per_eu(&skl, 128), 7);
}

TEST(widths_and_walk_orders)
{
    uint8_t order[3];
    uint32_t lanes;

    assert_int_equal(hw_simd_encode(8), 0);
    assert_int_equal(hw_simd_encode(16), 1);
    assert_int_equal(hw_simd_encode(32), 2);
    assert_int_equal(hw_simd_encode(1), 2);
    assert_false(hw_simd_decode(3, &lanes));

    assert_int_equal(hw_walk_order_encode((uint8_t[]){1, 2, 0}), 4);
    for (uint32_t field = 0; field < 6; field++) {
        assert_true(hw_walk_order_decode(field, order));
        assert_int_equal(1 << order[0] | 1 << order[1] | 1 << order[2], 7);
        assert_int_equal(hw_walk_order_encode(order), field);
    }
    assert_false(hw_walk_order_decode(6, order));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slm_sizes_at_every_boundary),
        cmocka_unit_test(preferred_slm_stops_at_what_a_subslice_has),
        cmocka_unit_test(scratch_is_a_power_of_two_counted_from_one_kib),
        cmocka_unit_test(scratch_spans_every_thread_id),
        cmocka_unit_test(barrier_counts_at_every_boundary),
        cmocka_unit_test(register_counts_at_every_boundary),
        cmocka_unit_test(widths_and_walk_orders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
