#include "fixture.h"

#include "hw/layout.h"

/* The bits that have a name. None may have two, or lie beyond the layout. */
static void collect_bits(enum hw_layout_id id, enum hw_isa isa, uint32_t *bits)
{
    const struct hw_layout *layout = &hw_layouts[id];

    for (const struct hw_field *f = layout->fields; f < layout->fields + layout->field_count; f++) {
        uint64_t mask = hw_field_mask(*f);

        if (!hw_field_exists(*f, isa))
            continue;
        if (hw_field_get(*f, bits) || f->dword + f->high / 32U >= hw_layout_dwords(id, isa))
            fail_msg("%s.%s is misplaced", layout->name, f->name);
        bits[f->dword] |= mask;
        bits[f->dword + 1] |= mask >> 32;
    }
}

static void check_layout(enum hw_layout_id id, enum hw_isa isa,
                         unsigned (*repack)(enum hw_isa, uint32_t *, const uint32_t *))
{
    uint32_t bits[HW_MAX_LAYOUT_DWORDS + 1] = {0}, packed[HW_MAX_LAYOUT_DWORDS];
    unsigned length = hw_layout_dwords(id, isa);

    if (!(hw_layouts[id].generations >> isa & 1))
        return;
    collect_bits(id, isa, bits);
    assert_int_equal(repack(isa, packed, bits), length);
    if (id < HW_UNKNOWN_COMMAND) {
        assert_int_equal(hw_command_id(isa, packed[0]), id);
        assert_int_equal(hw_command_dwords(packed[0]), length);
        packed[0] ^= hw_layouts[id].opcode | (MAX(length, 2) - 2);
    }
    assert_memory_equal(packed, bits, length * sizeof(*bits));
}

#define X(id, name, ...)                                                               \
    static unsigned repack_##name(enum hw_isa isa, uint32_t *to, const uint32_t *from) \
    {                                                                                  \
        const struct hw_##name fields = hw_##name##_unpack(isa, from);                 \
                                                                                       \
        return hw_##name##_pack(isa, to, &fields);                                     \
    }
HW_LAYOUTS(X)
#undef X

TEST(fields_never_overlap_and_survive_a_round_trip)
{
    for (enum hw_isa isa = HW_ISA_GEN8; isa <= HW_ISA_LATEST; isa++) {
#define X(id, name, ...) check_layout(HW_##id, isa, repack_##name);
        HW_LAYOUTS(X)
#undef X
    }
}

TEST(a_generation_knows_only_its_own_commands)
{
    assert_int_equal(hw_command_id(HW_ISA_XE_LP, 0x7105000d), HW_GPGPU_WALKER);
    assert_int_equal(hw_command_id(HW_ISA_XE_HPG, 0x7105000d), HW_UNKNOWN_COMMAND);
    assert_int_equal(hw_command_id(HW_ISA_XE_LP, 0x72080025), HW_UNKNOWN_COMMAND);
    assert_int_equal(hw_command_id(HW_ISA_XE3P, 0x72080026), HW_UNKNOWN_COMMAND);
    assert_int_equal(hw_command_id(HW_ISA_XE3P, 0x7220003e), HW_COMPUTE_WALKER_2);
    assert_int_equal(hw_command_id(HW_ISA_XE3, 0xffffffff), HW_UNKNOWN_COMMAND);
}

/* The words are those that Intel's driver wrote for one kernel on four products. */
TEST(a_field_is_found_wherever_a_generation_keeps_it)
{
    static const struct {
        enum hw_isa isa;
        uint32_t dwords[8];
        uint32_t kernel_offset, slm_size, preferred_slm_size, grf_count;
    } cases[] = {
        {HW_ISA_GEN8, {0xfffee000, 0, 0x80000, 0, 0xc2, 0x60000, 0x220002, 4}, 0xfffee000, 2, 0, 0},
        {HW_ISA_XE_LP, {0xfffe3000, 0, 0, 0, 0xc0, 0x60000, 0x240002, 4}, 0xfffe3000, 4, 0, 0},
        {HW_ISA_XE_HPG, {0xfffc00c0, 0, 0, 0, 0x1080, 0x1c040002, 11, 0}, 0xfffc00c0, 4, 11, 0},
        {HW_ISA_XE3, {0xfffda0c0, 0, 0x0c100002, 0, 0, 0x1c040002, 0, 5}, 0xfffda0c0, 4, 5, 3},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct hw_interface_descriptor fields =
            hw_interface_descriptor_unpack(cases[i].isa, cases[i].dwords);

        assert_int_equal(fields.kernel_offset, cases[i].kernel_offset);
        assert_int_equal(fields.threads, 2);
        assert_int_equal(fields.barriers, 1);
        assert_int_equal(fields.slm_size, cases[i].slm_size);
        assert_int_equal(fields.preferred_slm_size, cases[i].preferred_slm_size);
        assert_int_equal(fields.grf_count, cases[i].grf_count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_never_overlap_and_survive_a_round_trip),
        cmocka_unit_test(a_generation_knows_only_its_own_commands),
        cmocka_unit_test(a_field_is_found_wherever_a_generation_keeps_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
