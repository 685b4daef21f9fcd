/* Ranges, group sizes, regions, local ids and hints. */
#include <stdio.h>

#include "launch/group_size.h"
#include "launch/planner.h"

#define FIELD(type, offset, size) "{arg_type: " #type ", offset: " #offset ", size: " #size "},"
#define LOCAL_IDS(size) "per_thread_payload_arguments: [{arg_type: local_id, size: " #size "}], "
#define NON_UNIFORM .options = "-cl-std=CL3.0"

struct row {
    char product[16], driver[16];
    struct group_constraints constraints;
    unsigned dimensions;
    uint32_t global[3], local[3];
};

static bool read_row(FILE *table, struct row *row)
{
    struct group_constraints *it = &row->constraints;
    unsigned barriers, images, fused;

    if (fscanf(table, "%15s %15s %u %u %u %u %u %u %u %u %u %u %u %u %u %u %u", row->product,
               row->driver, &it->simd, &barriers, &it->slm_bytes, &images, &it->max_items,
               &it->subslice_threads, &it->max_slm_bytes, &fused, &row->dimensions, &row->global[0],
               &row->global[1], &row->global[2], &row->local[0], &row->local[1],
               &row->local[2]) != 17)
        return false;
    it->has_barriers = barriers;
    it->has_images = images;
    it->fused_eus = fused;
    return true;
}

/* Through the product table, so that our limits are held to Intel's as well. */
static void plan_row(const struct row *row, struct launch *launch, struct arena *arena)
{
    static struct hw_gpu gpu;
    static struct program_kernel kernel;
    struct launch_request request = {&gpu, .kernel = &kernel, .dimensions = row->dimensions,
                                     .global = {row->global[0], row->global[1], row->global[2]}};
    struct error error;

    gpu = planner_gpu(row->product);
    kernel = (struct program_kernel){
        .simd = row->constraints.simd,
        .grf_count = 128,
        .barrier_count = row->constraints.has_barriers,
        .slm_bytes = row->constraints.slm_bytes,
        .has_images = row->constraints.has_images,
    };
    assert_int_equal(launch_max_group_size(&gpu, &kernel), row->constraints.max_items);
    assert_true(launch_plan(launch, &request, arena, &error));
}

TEST(the_choice_is_that_of_intels_driver)
{
    FILE *table = popen("gzip -dc tests/launch/local-size.tsv.gz", "r");
    struct arena arena = {0};
    struct launch launch;
    struct row row;
    size_t compared = 0;

    assert_int_equal(fscanf(table, "%*[^\n]"), 0);
    while (read_row(table, &row)) {
        plan_row(&row, &launch, &arena);
        if (strcmp(row.driver, "26.27") == 0) {
            assert_memory_equal(launch.regions[0].group_size, row.local, sizeof row.local);
            compared++;
        }
    }
    arena_finish(&arena);
    assert_int_equal(pclose(table), 0);
    assert_int_equal(compared, 10360);
}

TEST(any_choice_divides_the_range_and_fits)
{
    static const uint32_t simds[] = {1, 8, 16, 32}, limits[] = {32, 56, 256, 640, 768, 1024};
    unsigned seed = 1;

    for (int round = 0; round < 5000; round++) {
        struct group_constraints constraints = {
            .simd = simds[rand_r(&seed) % ARRAY_SIZE(simds)],
            .max_items = limits[rand_r(&seed) % ARRAY_SIZE(limits)],
            .subslice_threads = 36 + rand_r(&seed) % 100,
            .slm_bytes = rand_r(&seed) % 3 ? 0 : 1 + rand_r(&seed) % 65536,
            .max_slm_bytes = 65536,
            .has_barriers = rand_r(&seed) % 3 == 0,
            .has_images = rand_r(&seed) % 2,
        };
        unsigned dimensions = 1 + rand_r(&seed) % 3;
        uint32_t global[3] = {1, 1, 1}, local[3];

        for (unsigned i = 0; i < dimensions; i++) {
            global[i] = 1 + rand_r(&seed) % 1000;
            global[i] <<= rand_r(&seed) % 2 ? 0 : rand_r(&seed) % 22;
        }
        group_size_choose(&constraints, dimensions, global, local);
        assert_in_range(local[0] * local[1] * local[2], 1, constraints.max_items);
        for (unsigned i = 0; i < 3; i++)
            assert_int_equal(global[i] % local[i], 0);
    }
}

TEST(more_registers_leave_room_for_fewer_work_items)
{
    static const struct {
        const char *target;
        uint32_t simd, grf_count, most;
    } cases[] = {
        {"dg2", 8, 256, 512},  {"dg2", 32, 256, 1024}, {"bmg", 16, 256, 512}, {"ptl", 16, 160, 768},
        {"ptl", 16, 192, 640}, {"skl", 1, 128, 56},    {"tgllp", 1, 128, 64},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct hw_gpu gpu = planner_gpu(cases[i].target);
        struct program_kernel kernel = {.simd = cases[i].simd, .grf_count = cases[i].grf_count};

        assert_int_equal(launch_max_group_size(&gpu, &kernel), cases[i].most);
    }
}

TEST(bad_ranges_are_refused)
{
    PLANNER(KERNEL("", ""));

    assert_refused("global", "one to three", .dimensions = 4);
    assert_refused("global[0]", "4294967295", .dimensions = 1, .global = {4 * GIB});
    assert_refused("offset[0]", "past 4294967295", .dimensions = 1, .global = {2},
                   .offset = {UINT32_MAX});
    assert_refused("local[1]", "at least 1", .dimensions = 2, .global = {4, 4}, .local = {4, 0});
    assert_refused("local", "has 1024 work items; the limit for kernel k on tgllp is 512",
                   .dimensions = 2, .global = {32, 32}, .local = {32, 32});
    assert_refused("local", "the limit", .dimensions = 2, .global = {1, 1},
                   .local = {4 * GIB, 4 * GIB});
    assert_refused("local", "-cl-std=CL3.0", .dimensions = 1, .global = {10}, .local = {4});
    LAUNCH(.dimensions = 1, .global = {1}, .offset = {UINT32_MAX});
}

TEST(an_empty_range_is_checked_but_has_no_regions_and_needs_no_memory)
{
    PLANNER(KERNEL("barrier_count: 1", PAYLOAD(FIELD(sync_buffer, 0, 8))));
    struct hint hints[LAUNCH_MAX_HINTS];
    const struct launch_request requests[] = {
        {.dimensions = 1},
        {.dimensions = 3, .global = {7, 0, 5}},
        {.dimensions = 2, .global = {0, 5}, .local = {4, 2}, .offset = {9, 9}},
    };

    for (size_t i = 0; i < ARRAY_SIZE(requests); i++) {
        assert_true(planner_plan(planner, requests[i]));
        assert_int_equal(planner->launch.region_count, 0);
        assert_int_equal(planner->launch.memory_bytes[LAUNCH_MEMORY_SYNC], 0);
        assert_int_equal(launch_hints(&planner->launch, &planner->arena, hints), 0);
    }
    assert_refused("local", "the limit", .dimensions = 1, .local = {4096});
}

TEST(a_required_size_is_used_and_enforced)
{
    PLANNER(KERNEL("required_work_group_size: [4, 2, 1]", ""));

    LAUNCH(.dimensions = 2, .global = {64, 64});
    assert_triple(planner->launch.regions[0].group_size, 4, 2, 1);
    assert_refused("local", "requires groups of 4x2x1, not 2x4x1", .dimensions = 2,
                   .global = {64, 64}, .local = {2, 4});
    assert_refused("global", "more dimensions", .dimensions = 1, .global = {64});
    assert_refused("global", "do not divide", .dimensions = 2, .global = {64, 3});
}

TEST(remainders_get_regions_of_their_own)
{
    PLANNER(KERNEL("", PAYLOAD(FIELD(local_size, 0, 12) FIELD(enqueued_local_size, 12, 12)
                                   FIELD(group_count, 24, 12) FIELD(global_size, 36, 8) FIELD(
                                       global_id_offset, 48, 12) FIELD(work_dimensions, 60, 4))),
            NON_UNIFORM);

    LAUNCH(.dimensions = 3, .global = {19, 7, 5}, .local = {8, 3, 2}, .offset = {1, 2, 3});
    assert_int_equal(planner->launch.region_count, 8);
    assert_triple(planner->launch.regions[5].first_group, 2, 0, 2);
    assert_triple(planner->launch.regions[5].group_count, 1, 2, 1);
    assert_int_equal(planner->launch.regions[5].last_thread_mask, low_bits(9));
    planner_write(planner, 5);
    assert_memory_equal(planner->payload,
                        ((uint32_t[]){3, 3, 1, 8, 3, 2, 3, 3, 3, 19, 7, 0, 1, 2, 3, 3}), 64);

    LAUNCH(.dimensions = 1, .global = {5}, .local = {16});
    assert_int_equal(planner->launch.region_count, 1);
    assert_triple(planner->launch.regions[0].group_size, 5, 1, 1);
}

TEST(each_lane_gets_its_ids_in_the_kernels_order)
{
    PLANNER(
        KERNEL("", LOCAL_IDS(96) "user_attributes: {intel_reqd_workgroup_walk_order: [2, 0, 1]}"));

    LAUNCH(.dimensions = 3, .global = {5, 3, 7}, .local = {5, 3, 7});
    assert_int_equal(planner->launch.regions[0].threads_per_group, 7);
    for (size_t item = 0; item < 105; item++) {
        size_t lane = item / 16 * 96 + item % 16 * 2;

        assert_payload(lane, 2, item / 7 % 5);
        assert_payload(lane + 32, 2, item / 35);
        assert_payload(lane + 64, 2, item % 7);
    }
}

TEST(packed_ids_take_a_register_for_each_work_item)
{
    PLANNER(METADATA(
        KERNEL_ENTRY("k", "simd_size: 1",
                     "per_thread_payload_arguments: [{arg_type: packed_local_ids, size: 6}]")));

    LAUNCH(.dimensions = 3, .global = {2, 3, 2}, .local = {2, 3, 2});
    assert_int_equal(planner->launch.regions[0].threads_per_group, 12);
    assert_memory_equal(planner->payload + 11 * 32, ((uint16_t[]){1, 2, 1, 0}), 8);
}

TEST(the_walker_makes_ids_where_it_can)
{
#define XYZ "user_attributes: {intel_reqd_workgroup_walk_order: [0, 1, 2]}"
    static const struct {
        const char *metadata;
        uint64_t local[3];
        const char *order; /* NULL: by the driver */
    } cases[] = {
        {KERNEL("", LOCAL_IDS(96) XYZ), {8, 4, 3}, "\0\1\2"},
        {KERNEL("", LOCAL_IDS(96) XYZ), {40, 1, 1}, NULL},
        {KERNEL("", LOCAL_IDS(96)), {40, 1, 1}, "\1\2\0"},
        {KERNEL("", LOCAL_IDS(96)), {3, 3, 1}, NULL},
        {KERNEL("", LOCAL_IDS(96)), {6, 4, 1}, NULL},
        {KERNEL("", LOCAL_IDS(96)), {4, 3, 2}, NULL},
        {KERNEL("", LOCAL_IDS(96)), {4, 3, 1}, "\0\2\1"},
        {KERNEL("", LOCAL_IDS(64)), {6, 4, 1}, NULL},
        {KERNEL("", LOCAL_IDS(64) XYZ), {8, 3, 1}, "\0\2\1"},
        {KERNEL("", LOCAL_IDS(32)), {8, 1, 1}, "\0\1\2"},
        {KERNEL("", LOCAL_IDS(32)), {8, 2, 1}, NULL},
        {KERNEL("", LOCAL_IDS(32)), {40, 1, 1}, NULL},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const uint64_t *size = cases[i].local;
        PLANNER(cases[i].metadata, .target = "dg2");

        LAUNCH(.dimensions = 3, .global = {size[0], size[1], size[2]},
               .local = {size[0], size[1], size[2]});
        assert_int_equal(planner->launch.regions[0].hardware_local_ids, cases[i].order != NULL);
        assert_int_equal(planner->launch.regions[0].per_thread_bytes == 0, cases[i].order != NULL);
        assert_memory_equal(planner->launch.regions[0].walk_order, cases[i].order ?: "\0\1\2", 3);
    }
}

TEST(assembled_code_gets_the_walkers_ids_in_any_order)
{
    for (int assembled = false; assembled <= true; assembled++) {
        PLANNER(KERNEL("inline_data_payload_size: 32", LOCAL_IDS(96)), .target = "dg2",
                .assembled = assembled);

        LAUNCH(.dimensions = 3, .global = {16, 3, 2}, .local = {16, 3, 2});
        assert_int_equal(planner->launch.regions[0].hardware_local_ids, assembled);
        assert_memory_equal(planner->launch.regions[0].walk_order, assembled ? "\0\2\1" : "\0\1\2",
                            3);

        if (assembled)
            assert_refused("local", "powers of two, not 6x3x2", .dimensions = 3,
                           .global = {6, 3, 2}, .local = {6, 3, 2});
    }
}

TEST(groups_that_wait_for_each_other_must_all_be_resident)
{
    PLANNER(KERNEL("barrier_count: 1", PAYLOAD(FIELD(sync_buffer, 0, 8))), NON_UNIFORM);

    LAUNCH(.dimensions = 1, .global = {42 * 256}, .local = {256});
    assert_payload(0, 8, MEMORY_ADDRESS(LAUNCH_MEMORY_SYNC));
    assert_refused("global", "the 43 groups of kernel k wait for each other, and only 42",
                   .dimensions = 1, .global = {43 * 256}, .local = {256});
    assert_refused("global", "only 192", .dimensions = 1, .global = {193}, .local = {1});
    assert_refused("local", "one size", .dimensions = 1, .global = {17}, .local = {16});

    /* With 15 EUs, six such groups fit in a subslice where seven did. */
    planner->gpu.topology.missing_eus = 1;
    planner->gpu.topology.withheld_subslices = 2;
    assert_refused("global", "only 24", .dimensions = 1, .global = {25 * 256}, .local = {256});
}

TEST(hints_name_the_better_size)
{
    PLANNER(KERNEL("", ""));
    struct hint hints[LAUNCH_MAX_HINTS];

    LAUNCH(.dimensions = 2, .global = {1024, 1024});
    assert_int_equal(launch_hints(&planner->launch, &planner->arena, hints), 1);
    assert_string_equal(hints[0].code, "group-size-chosen");
    assert_string_equal(hints[0].message, "a group size of 512x1 was chosen");

    LAUNCH(.dimensions = 1, .global = {1009});
    assert_int_equal(launch_hints(&planner->launch, &planner->arena, hints), 1);
    assert_contains(hints[0].message, "round that up to a multiple of 16");

    LAUNCH(.dimensions = 1, .global = {1024}, .local = {4});
    assert_int_equal(launch_hints(&planner->launch, &planner->arena, hints), 1);
    assert_string_equal(hints[0].code, "group-size-poor");
    assert_contains(hints[0].message, "groups of 4 use 25%");
    assert_triple(hints[0].local, 512, 1, 1);

    LAUNCH(.dimensions = 1, .global = {1024}, .local = {64});
    assert_int_equal(launch_hints(&planner->launch, &planner->arena, hints), 0);
    LAUNCH(.dimensions = 1, .global = {1009}, .local = {1});
    assert_int_equal(launch_hints(&planner->launch, &planner->arena, hints), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_choice_is_that_of_intels_driver),
        cmocka_unit_test(any_choice_divides_the_range_and_fits),
        cmocka_unit_test(more_registers_leave_room_for_fewer_work_items),
        cmocka_unit_test(bad_ranges_are_refused),
        cmocka_unit_test(an_empty_range_is_checked_but_has_no_regions_and_needs_no_memory),
        cmocka_unit_test(a_required_size_is_used_and_enforced),
        cmocka_unit_test(remainders_get_regions_of_their_own),
        cmocka_unit_test(each_lane_gets_its_ids_in_the_kernels_order),
        cmocka_unit_test(packed_ids_take_a_register_for_each_work_item),
        cmocka_unit_test(the_walker_makes_ids_where_it_can),
        cmocka_unit_test(assembled_code_gets_the_walkers_ids_in_any_order),
        cmocka_unit_test(groups_that_wait_for_each_other_must_all_be_resident),
        cmocka_unit_test(hints_name_the_better_size),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
