/* Which devices are offered, what is said of them, and why a GPU is left out. */
#include "rig.h"

#include <string.h>

TEST(a_gpu_is_described_as_its_driver_says)
{
    static const struct {
        struct setup setup;
        unsigned subslices, eus_per_subslice, address_bits;
        uint64_t page_bytes, max_buffer_bytes;
    } cases[] = {
        {{"skl", "i915", ""}, 3, 8, 48, 4 * KIB, 16 * GIB},
        {{"skl", "i915", "address-bits=32"}, 3, 8, 32, 4 * KIB, 2 * GIB},
        {{"dg2", "i915", ""}, 32, 16, 48, 64 * KIB, 16 * GIB},
        {{"tgllp", "xe", "address-bits=47"}, 6, 16, 47, 4 * KIB, 16 * GIB},
        {{"bmg", "xe", ""}, 20, 8, 48, 4 * KIB, 16 * GIB},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct rig rig;

        rig_open(&rig, cases[i].setup, (struct device_options){0});
        assert_int_equal(rig.list.count, 1);
        assert_int_equal(rig.list.problem_count, 0);

        const struct hw_gpu *gpu = &rig.device->gpu;
        assert_string_equal(rig.device->name, "pci-0000:00:02.0");
        assert_ptr_equal(gpu->product->generation,
                         hw_product_by_target(cases[i].setup.product)->generation);
        assert_int_equal(gpu->topology.subslices, cases[i].subslices);
        assert_true(gpu->topology.max_subslices >= cases[i].subslices);
        assert_int_equal(gpu->topology.eus_per_subslice, cases[i].eus_per_subslice);
        assert_int_equal(gpu->address_bits, cases[i].address_bits);
        assert_int_equal(gpu->timestamp_hz, 19200000);
        assert_int_equal(gpu->max_buffer_bytes, cases[i].max_buffer_bytes);
        assert_int_equal(rig.device->page_bytes, cases[i].page_bytes);
        rig_close(&rig);
    }
}

TEST(scratch_and_resident_groups_follow_the_fuses)
{
    static const struct {
        struct setup setup;
        unsigned max_subslices, missing_eus, withheld_subslices;
    } cases[] = {
        {{"mtl", "i915", ""}, 8, 0, 0},
        {{"skl", "i915", "fused-eu"}, 4, 1, 0},
        /* Four compute engines share its cores. */
        {{"dg2", "xe", ""}, 32, 0, 24},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct rig rig;

        rig_open(&rig, cases[i].setup, (struct device_options){0});
        const struct hw_topology *topology = &rig.device->gpu.topology;
        assert_int_equal(topology->max_subslices, cases[i].max_subslices);
        assert_int_equal(topology->missing_eus, cases[i].missing_eus);
        assert_int_equal(topology->withheld_subslices, cases[i].withheld_subslices);
        rig_close(&rig);
    }
}

TEST(software_devices_come_last_and_only_on_request)
{
    struct rig rig;

    rig_open(&rig, *HARDWARE_SETUPS, (struct device_options){.soft_devices = SOFT_DEVICES_ON});
    assert_int_equal(rig.list.count, 1 + hw_product_count);
    for (size_t i = 0; i < rig.list.count; i++)
        assert_int_equal(rig.list.devices[i]->is_software, i > 0);
    rig_close(&rig);
}

TEST(a_gpu_that_cannot_be_used_is_explained_and_not_replaced)
{
    static const struct {
        struct setup setup;
        const char *words[2];
    } cases[] = {
        {{"skl", "i915", "no-access"},
         {"/dev/dri/renderD128: Permission denied", "group \"render\""}},
        {{"bdw", "i915", ""}, {"cannot preempt", "--allow-unpreemptible"}},
        {{"skl", "i915", "pci-id=0x0412"}, {"Haswell", "Gen7.5"}},
        {{"skl", "i915", "pci-id=0x0166"}, {"Ivy Bridge", "Gen7"}},
        {{"skl", "i915", "pci-id=0xfffe"}, {"does not know", "0xfffe"}},
        {{"pvc", "xe", ""}, {"Ponte Vecchio", "\"xe\""}},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct rig rig;

        rig_open(&rig, cases[i].setup, (struct device_options){0});
        assert_int_equal(rig.list.count, 0);
        assert_int_equal(rig.list.problem_count, 1);

        const char *problem = rig.list.problems[0];
        if (!strstr(problem, "pci-0000:00:02.0: ") || !strstr(problem, cases[i].words[0]) ||
            !strstr(problem, cases[i].words[1]))
            fail_msg("%s", problem);
        rig_close(&rig);
    }
}

TEST(gen8_works_once_it_is_allowed)
{
    struct rig rig;

    rig_start(&rig, (struct setup){"bdw", "i915", ""});
    rig_check_works(&rig);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_is_described_as_its_driver_says),
        cmocka_unit_test(scratch_and_resident_groups_follow_the_fuses),
        cmocka_unit_test(software_devices_come_last_and_only_on_request),
        cmocka_unit_test(a_gpu_that_cannot_be_used_is_explained_and_not_replaced),
        cmocka_unit_test(gen8_works_once_it_is_allowed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
