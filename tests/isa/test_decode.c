/* What a comparison with iga64 cannot show: errors, and what the decoded form normalises. */
#include <string.h>

#include "soft/isa/reader.h"
#include "support/unit.h"

struct setting {
    enum field_id field;
    uint64_t value;
};

/* Field 0 with value 0, which ends the list, is also what the instruction starts with. */
#define SETTINGS(...) ((const struct setting[]){__VA_ARGS__, {0, 0}})

enum {
    GEN_JMPI = 32,
    ADD = 64,
    MAD = 91,
    SEND = 49,
    MATH = 56,
};

static struct isa_instruction decoded;
static struct error error;

static bool decode(enum hw_isa isa, unsigned opcode, const struct layout *layout,
                   const struct setting *settings)
{
    struct reader reader = {.bits = opcode, .encoding = isa_encoding(isa), .layout = layout};

    for (; settings->field || settings->value; settings++)
        reader_set(&reader, settings->field, settings->value);
    return isa_decode(isa, (const uint8_t *)&reader.bits, ISA_FULL_BYTES, &decoded, &error);
}

static void assert_refused(bool succeeded, const char *message)
{
    assert_false(succeeded);
    assert_int_equal(error.kind, ERROR_FAULT);
    assert_string_equal(error.message + strlen("illegal instruction: "), message);
}

TEST(a_reserved_value_names_its_field)
{
    assert_refused(decode(HW_ISA_XE_LP, ADD, &xe_lp_basic, SETTINGS({FIELD_LANES, 6})),
                   "add with ExecSize 6 is reserved");
    assert_refused(decode(HW_ISA_XE_LP, ADD, &xe_lp_basic, SETTINGS({FIELD_PREDICATE, 14})),
                   "add with PredCtrl 14 is reserved");
    assert_refused(decode(HW_ISA_XE_LP, ADD, &xe_lp_basic, SETTINGS({FIELD_CONDITION, 7})),
                   "add with CondModifier 7 is reserved");
    assert_refused(decode(HW_ISA_XE_LP, ADD, &xe_lp_basic, SETTINGS({DST(TYPE), 15})),
                   "add with Dst.DataType 15 is reserved");
    assert_refused(
        decode(HW_ISA_XE2, ADD, &xe_hpc_basic, SETTINGS({DST(HORIZONTAL), 1}, {SRC1(WIDTH), 5})),
        "add with Src1.Width 5 is reserved");
}

TEST(a_generation_refuses_what_only_others_have)
{
    assert_refused(decode(HW_ISA_XE_LP, SEND, &xe_lp_send, SETTINGS({FIELD_SFID, 15})),
                   "send with SFID 15 is reserved");
    assert_refused(decode(HW_ISA_XE_HPG, MATH, &xe_lp_basic,
                          SETTINGS({FIELD_FUNCTION, ISA_MATH_INT_QUOTIENT})),
                   "math with FuncCtrl 12 is reserved");
    assert_refused(decode(HW_ISA_GEN9, MAD, &gen8_basic, SETTINGS({FIELD_ALIGN16, 0})),
                   "mad with AccessMode 0 is reserved");
    assert_refused(decode(HW_ISA_GEN9, 82, &gen8_basic, SETTINGS({FIELD_LANES, 3})),
                   "Opcode 82 is reserved");
}

TEST(code_that_ends_early_is_refused)
{
    const uint8_t code[ISA_FULL_BYTES - 1] = {ADD};

    assert_refused(isa_decode(HW_ISA_XE_LP, code, sizeof(code), &decoded, &error),
                   "cut short at 15 of 16 bytes");
}

TEST(an_old_jump_through_a_register_counts_from_the_next_instruction)
{
    assert_true(
        decode(HW_ISA_GEN9, GEN_JMPI, &gen8_basic, SETTINGS({SRC1(IN_GRF), 1}, {SRC1(NUMBER), 7})));
    assert_int_equal(decoded.source_count, 1);
    assert_int_equal(decoded.src[0].number, 7);
    assert_int_equal(decoded.branch.jip, ISA_FULL_BYTES);
}

TEST(one_align16_channel_becomes_one_lane)
{
    /* (f0.0) mad (4) r0.4.z r1.0.wzyx r2.1.r r0.0.xxxx */
    assert_true(decode(HW_ISA_GEN9, MAD, &gen9_ternary_align16,
                       SETTINGS({FIELD_ALIGN16, 1}, {FIELD_LANES, 2}, {FIELD_PREDICATE, 1},
                                {DST(BYTE), 16}, {DST(CHANNELS), 1 << 2}, {SRC0(NUMBER), 1},
                                {SRC0(CHANNELS), 3 | 2 << 2 | 1 << 4}, {SRC1(NUMBER), 2},
                                {SRC1(BYTE), 4}, {SRC1(REPLICATE), 1})));
    assert_int_equal(decoded.lanes, 1);
    assert_int_equal(decoded.first_lane, 2);
    assert_int_equal(decoded.dst.byte, 24);
    assert_int_equal(decoded.src[0].byte, 4);
    assert_int_equal(decoded.src[1].byte, 4);

    assert_refused(decode(HW_ISA_GEN9, MAD, &gen9_ternary_align16,
                          SETTINGS({FIELD_ALIGN16, 1}, {FIELD_LANES, 3}, {DST(CHANNELS), 3})),
                   "mad with Dst.ChanSel 3 is not supported in Align16");
}

TEST(any_bytes_give_an_instruction_or_an_error)
{
    unsigned short seed[3] = {1};

    for (enum hw_isa isa = HW_ISA_GEN8; isa <= HW_ISA_LATEST; isa++) {
        unsigned valid = 0;

        for (unsigned i = 0; i < 20000; i++) {
            const uint32_t code[] = {jrand48(seed), jrand48(seed), jrand48(seed), jrand48(seed)};
            char text[ISA_TEXT_BYTES];

            if (!isa_decode(isa, (const uint8_t *)code, sizeof(code), &decoded, &error)) {
                assert_non_null(strstr(error.message, "illegal instruction"));
                continue;
            }
            isa_format(&decoded, text);
            assert_in_range(strlen(text), 3, ISA_TEXT_BYTES - 2);
            valid++;
        }
        assert_true(valid > 1000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reserved_value_names_its_field),
        cmocka_unit_test(a_generation_refuses_what_only_others_have),
        cmocka_unit_test(code_that_ends_early_is_refused),
        cmocka_unit_test(an_old_jump_through_a_register_counts_from_the_next_instruction),
        cmocka_unit_test(one_align16_channel_becomes_one_lane),
        cmocka_unit_test(any_bytes_give_an_instruction_or_an_error),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
