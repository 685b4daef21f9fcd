/* Sections in memory, symbols and relocations. */
#include "zebin/forge.h"

#define OTHER KERNEL_ENTRY("other", "simd_size: 8", "")
#define FUNCTIONS ".text.Intel_Symbol_Table_Void_Program"

enum {
    ADDRESS = 1,
    ADDRESS_LOW,
    ADDRESS_HIGH,
    PER_THREAD_OFFSET,
    SEND = 6,
    ADDRESS_16,
};

static const uint8_t zeros[64];

static uint64_t number_at(const struct program *program, enum program_segment segment,
                          size_t offset, size_t size)
{
    uint64_t number = 0;

    memcpy(&number, program->segments[segment].map + offset, size);
    return number;
}

#define CODE(offset, size) number_at(program, PROGRAM_SEGMENT_CODE, offset, size)

TEST(relocations_write_addresses)
{
    static const uint64_t globals[] = {0, 5};
    CLEANUP(program_free)
    struct program *program = forge_program(&(struct blueprint){
        .metadata = KERNEL("", PAYLOAD("{arg_type: global_size, offset: 40, size: 4}")),
        .sections = {{".bss.global", NULL, .size = 100},
                     {".data.global", globals, .size = sizeof globals},
                     {".data.const", "abc", .size = 3},
                     {FUNCTIONS, zeros, .size = sizeof zeros}},
        .symbols = {{"table", ".data.const", .value = 1},
                    {"tail", ".data.global", .value = 20},
                    {"zeroed", ".bss.global", .value = 8},
                    {"f", FUNCTIONS, 16, 32}},
        .relocations = {{".text.k", 0, ADDRESS, "table"},
                        {".text.k", 8, ADDRESS_LOW, "tail"},
                        {".text.k", 12, ADDRESS_HIGH, "tail"},
                        {".text.k", 16, ADDRESS, "zeroed"},
                        {".text.k", 24, ADDRESS_LOW, "f"},
                        {".text.k", 28, ADDRESS_16, "table"},
                        {".text.k", 32, PER_THREAD_OFFSET, "f"},
                        {".data.global", 8, ADDRESS, "table"}},
    });
    uint64_t function = FORGED_CODE_ADDRESS + 2 * FORGED_CODE_BYTES + 16;
    uint32_t offset;

    assert_int_equal(program->segment_bytes[PROGRAM_SEGMENT_GLOBALS], 116);
    assert_memory_equal(program->segments[PROGRAM_SEGMENT_CONSTANTS].map, "abc", 3);
    assert_int_equal(CODE(0, 8), FORGED_CONSTANTS_ADDRESS + 1);
    assert_int_equal(CODE(8, 8), FORGED_GLOBALS_ADDRESS + 20);
    assert_int_equal(CODE(16, 8), FORGED_GLOBALS_ADDRESS + 24);
    assert_int_equal(CODE(24, 4), function);
    assert_int_equal(CODE(28, 4), 1);
    assert_int_equal(CODE(32, 4), 64);
    assert_int_equal(number_at(program, PROGRAM_SEGMENT_GLOBALS, 8, 8),
                     FORGED_CONSTANTS_ADDRESS + 6);

    assert_string_equal(program_locate(program, FORGED_CODE_ADDRESS + 48, &offset), "k");
    assert_int_equal(offset, 48);
    assert_string_equal(program_locate(program, function + 16, &offset), "f");
    assert_int_equal(offset, 16);
    assert_null(program_locate(program, function + 32, &offset));
    assert_null(program_locate(program, 0, &offset));
}

TEST(zeros_keep_their_alignment_after_constants_of_either_name)
{
    CLEANUP(program_free)
    struct program *program = forge_program(&(struct blueprint){
        .metadata = KERNEL("", ""),
        .sections = {{".data.global_const", "abc", .size = 3}, {".bss.const", NULL, 16, 32}},
        .symbols = {{"zeroed", .section = ".bss.const"}},
        .relocations = {{".text.k", 0, ADDRESS, "zeroed"}},
    });

    assert_memory_equal(program->segments[PROGRAM_SEGMENT_CONSTANTS].map, "abc", 3);
    assert_int_equal(CODE(0, 8), FORGED_CONSTANTS_ADDRESS + 32);
}

TEST(only_a_kernel_with_stack_calls_skips_implicit_arguments)
{
    static const char symbol[] = "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0";

    for (uint32_t version = 0; version <= 3; version++) {
        CLEANUP(program_free)
        struct program *program = forge_program(&(struct blueprint){
            .metadata = KERNEL("has_stack_calls: true", "") OTHER,
            .implicit_arguments_version = version,
            .symbols = {{.name = symbol}},
            .relocations = {{".text.k", 0, ADDRESS_LOW, symbol},
                            {".text.other", 0, ADDRESS_LOW, symbol}},
        });

        assert_int_equal(program->kernels[0].implicit_arguments, IMPLICIT_ARGUMENTS_BEFORE_PAYLOAD);
        assert_int_equal(CODE(0, 4), version ? 192 : 128);
        assert_int_equal(program->kernels[0].unsupported_feature != NULL, version == 3);
        assert_int_equal(program->kernels[1].implicit_arguments, IMPLICIT_ARGUMENTS_NONE);
        assert_int_equal(CODE(FORGED_CODE_BYTES, 4), 0);
    }
}

TEST(what_cannot_be_linked_refuses_the_kernels_that_need_it)
{
    static const struct {
        struct forged_relocation relocation;
        const char *reason;
    } cases[] = {
        {{".text.k", 0, ADDRESS, "missing"}, "undefined symbol 'missing'"},
        {{FUNCTIONS, 0, ADDRESS, "missing"}, "undefined symbol 'missing'"},
        {{".text.k", 0, SEND, "missing"}, "relocation of type '6'"},
        {{".text.k", 0, ADDRESS, "strange"}, "section of an unknown kind"},
        {{".text.k", 0, ADDRESS, "far"}, "outside its section"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        CLEANUP(program_free)
        struct program *program = forge_program(&(struct blueprint){
            .metadata = KERNEL("has_stack_calls: true", "") OTHER,
            .sections = {{FUNCTIONS, zeros, .size = sizeof zeros},
                         {".data.new", zeros, .size = sizeof zeros}},
            .symbols = {{.name = "missing"},
                        {"strange", .section = ".data.new"},
                        {"far", FUNCTIONS, .value = MIB}},
            .relocations = {cases[i].relocation},
        });

        assert_contains(program->kernels[0].unsupported_reason, cases[i].reason);
        assert_null(program->kernels[1].unsupported_reason);
    }
}

TEST(bad_links_are_refused)
{
    static const struct {
        struct forged_relocation relocation;
        const char *message;
    } cases[] = {
        {{".text.k", FORGED_CODE_BYTES - 7, ADDRESS, "near"}, "lies outside .text.k"},
        {{".text.k", UINT64_MAX - 3, ADDRESS, "near"}, "lies outside .text.k"},
        {{".text.k", 0, ADDRESS, "unlisted"}, "there is no symbol 3"},
        {{".data.const", 0, ADDRESS, "missing"}, "data needs the undefined symbol"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct blueprint blueprint = {
            .metadata = KERNEL("", ""),
            .sections = {{".data.const", zeros, .size = sizeof zeros}},
            .symbols = {{"near", .section = ".data.const"}, {.name = "missing"}},
            .relocations = {cases[i].relocation},
        };
        struct error error;

        assert_null(forge_and_load(&blueprint, &error));
        assert_contains(error.message, cases[i].message);
    }
}

TEST(zeros_of_any_size_meet_a_limit)
{
    struct blueprint blueprint = {
        .metadata = KERNEL("", ""),
        .sections = {{".data.global", zeros, .size = 8},
                     {".bss.global", NULL, .size = SIZE_MAX - 4}},
    };
    struct error error;

    assert_null(forge_and_load(&blueprint, &error));
    assert_int_equal(error.kind, ERROR_LIMIT_EXCEEDED);
    assert_string_equal(error.subject, "data-size");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(relocations_write_addresses),
        cmocka_unit_test(zeros_keep_their_alignment_after_constants_of_either_name),
        cmocka_unit_test(only_a_kernel_with_stack_calls_skips_implicit_arguments),
        cmocka_unit_test(what_cannot_be_linked_refuses_the_kernels_that_need_it),
        cmocka_unit_test(bad_links_are_refused),
        cmocka_unit_test(zeros_of_any_size_meet_a_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
