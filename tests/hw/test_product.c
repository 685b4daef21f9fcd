#include "fixture.h"

#include <string.h>

TEST(each_name_id_and_version_finds_its_own_product)
{
    for (const struct hw_product *p = hw_products; p < hw_products + hw_product_count; p++) {
        assert_ptr_equal(hw_product_by_target(p->target), p);
        for (const struct hw_product *q = hw_products; q < hw_products + hw_product_count; q++) {
            const struct hw_code_target other_revision = {.ip_version = p->ip_version ^ 1};

            assert_int_equal(hw_product_match(q, other_revision) == HW_MATCH_EXACT, p == q);
        }
        assert_int_equal(hw_product_by_family(p->product_family)->generation->isa,
                         p->generation->isa);
        assert_in_range(p->topology.subslices, 1, p->topology.max_subslices);
        assert_true(p->pci_ids[0]);
        for (const uint16_t *id = p->pci_ids; *id; id++) {
            assert_ptr_equal(hw_product_by_pci_id(*id), p);
            assert_null(hw_refusal_by_pci_id(*id));
        }
        if (p->also_runs)
            assert_int_equal(generation_of(p->also_runs)->isa, p->generation->isa);
    }
}

TEST(aliases_are_whole_words)
{
    assert_string_equal(hw_product_by_target("acm-g10")->target, "dg2");
    assert_string_equal(hw_product_by_target("rpl-s")->target, "adl-s");
    assert_null(hw_product_by_target("acm"));
    assert_null(hw_product_by_target("rpl-sx"));
    assert_null(hw_product_by_target(""));
    assert_null(hw_product_by_pci_id(0));
}

static enum hw_match match(const char *target, struct hw_code_target code)
{
    return hw_product_match(hw_product_by_target(target), code);
}

TEST(code_runs_on_its_product_and_named_relatives)
{
    const struct hw_code_target bmg = {.ip_version = HW_IP_VERSION(20, 1, 0)};
    const struct hw_code_target lnl = {.ip_version = HW_IP_VERSION(20, 4, 4)};
    const struct hw_code_target alchemist = {.product_family = 1270};
    const struct hw_code_target xe_lp = {.core_family = 18};

    assert_int_equal(match("bmg", bmg), HW_MATCH_EXACT);
    assert_int_equal(match("lnl", bmg), HW_MATCH_RELATIVE);
    assert_int_equal(match("bmg", lnl), HW_MATCH_NONE);
    assert_int_equal(match("ptl", bmg), HW_MATCH_NONE);
    assert_int_equal(match("dg2", alchemist), HW_MATCH_EXACT);
    assert_int_equal(match("acm-g11", alchemist), HW_MATCH_RELATIVE);
    assert_int_equal(match("mtl", alchemist), HW_MATCH_NONE);
    assert_int_equal(match("dg1", xe_lp), HW_MATCH_RELATIVE);
    assert_int_equal(match("dg2", xe_lp), HW_MATCH_NONE);
    assert_int_equal(match("skl", (struct hw_code_target){0}), HW_MATCH_NONE);
}

TEST(gen7_is_recognised_and_refused)
{
    const struct hw_refusal *ivy_bridge = hw_refusal_by_pci_id(0x0166);
    const struct hw_refusal *haswell = hw_refusal_by_pci_id(0x0a16);

    assert_string_equal(ivy_bridge->generation, "Gen7");
    assert_string_equal(haswell->generation, "Gen7.5");
    assert_non_null(strstr(haswell->reason, "zebin"));
    assert_non_null(strstr(haswell->reason, "address space"));
}

TEST(kernel_drivers_follow_the_generation)
{
    assert_int_equal(generation_of("icllp")->drivers, HW_DRIVER_I915);
    assert_int_equal(generation_of("mtl")->drivers, HW_DRIVER_I915 | HW_DRIVER_XE);
    assert_int_equal(generation_of("pvc")->drivers, 0);
    assert_int_equal(generation_of("ptl")->drivers, HW_DRIVER_XE);
    assert_false(generation_of("bdw")->can_preempt);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_name_id_and_version_finds_its_own_product),
        cmocka_unit_test(aliases_are_whole_words),
        cmocka_unit_test(code_runs_on_its_product_and_named_relatives),
        cmocka_unit_test(gen7_is_recognised_and_refused),
        cmocka_unit_test(kernel_drivers_follow_the_generation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
