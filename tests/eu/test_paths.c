/* The vector operations against the general path, on random instructions and registers. */
#include <math.h>
#include <string.h>

#include "soft/eu/code.h"
#include "soft/eu/general.h"
#include "soft/eu/lane.h"
#include "soft/eu/operand.h"
#include "soft/eu/translate.h"
#include "support/unit.h"

enum {
    ROUNDS = 60000,
    GRF_COUNT = 16,
    MAX_SEQUENCE = 6,
    THREADS = 2, /* in a gang, each with its own registers and lanes */
};

static uint64_t seed;

static uint64_t random_bits(void)
{
    seed ^= seed << 13;
    seed ^= seed >> 7;
    seed ^= seed << 17;
    return seed;
}

static unsigned below(unsigned limit)
{
    return (random_bits() >> 16) % limit;
}

static bool one_in(unsigned count)
{
    return below(count) == 0;
}

#define PICK(...)                                        \
    ({                                                   \
        static const unsigned choices[] = {__VA_ARGS__}; \
        choices[below(ARRAY_SIZE(choices))];             \
    })

/* Often at an edge, whichever type it is read as. */
static uint32_t random_dword(void)
{
    static const float floats[] = {0,       0.5F,    1,        1.5F,     2.5F,      255.5F,
                                   65504,   65520,   0x1p-14F, 0x1p-25F, 0x1p-126F, 0x1p-140F,
                                   0x1p31F, 0x1p32F, INFINITY, NAN};
    float value = one_in(2) ? floats[below(ARRAY_SIZE(floats))]
                            : ldexpf((float)below(1 << 24), (int)below(40) - 36);
    uint32_t bits;

    memcpy(&bits, &value, sizeof(bits));
    switch (below(4)) {
    case 0:
        return bits | below(2) << 31;
    case 1:
        return PICK(0, 1U << 7, 1U << 15, 1U << 16, 1U << 31, 31, 64) + below(3) - 1;
    default:
        return random_bits();
    }
}

static void fill(void *memory, size_t size)
{
    for (size_t offset = 0; offset < size; offset += sizeof(uint32_t)) {
        uint32_t value = random_dword();

        memcpy((uint8_t *)memory + offset, &value, sizeof(value));
    }
}

static enum isa_type random_type(bool is_float)
{
    if (is_float)
        return PICK(ISA_TYPE_F, ISA_TYPE_F, ISA_TYPE_F, ISA_TYPE_HF, ISA_TYPE_HF, ISA_TYPE_DF,
                    ISA_TYPE_DF, ISA_TYPE_BF);
    return one_in(2) ? PICK(ISA_TYPE_D, ISA_TYPE_UD) : ISA_TYPE_UB + below(8);
}

static struct isa_operand random_operand(enum isa_type type, bool is_source)
{
    struct isa_operand operand = {
        .file = one_in(3) ? PICK(ISA_FILE_IMMEDIATE, ISA_FILE_IMMEDIATE, ISA_FILE_ACCUMULATOR,
                                 ISA_FILE_ACCUMULATOR, ISA_FILE_INDIRECT)
                          : ISA_FILE_GRF,
        .type = type,
        .number = below(8),
        .byte = one_in(3) ? below(32) / eu_type_bytes(type) * eu_type_bytes(type) : 0,
        .region = {PICK(1, 1, 1, 1, 2, 2, 4), 1, 0},
        .address_word = below(4),
        .immediate =
            (random_dword() | (uint64_t)random_dword() << 32) & low_bits(isa_type_bits(type)),
    };

    if (operand.file == ISA_FILE_ACCUMULATOR)
        operand.number %= 2;
    if (!is_source) {
        operand.file = operand.file == ISA_FILE_IMMEDIATE ? ISA_FILE_NULL : operand.file;
        return operand;
    }
    if (operand.file == ISA_FILE_IMMEDIATE && one_in(8))
        operand.type = eu_type_is_float(type) ? ISA_TYPE_VF : PICK(ISA_TYPE_V, ISA_TYPE_UV);
    if (one_in(4))
        operand.region.vertical = 0;
    else if (one_in(8))
        operand.region = (struct isa_region){PICK(0, 1, 4, 8), PICK(1, 2, 4), PICK(0, 1, 2)};
    operand.address_per_row = one_in(2);
    operand.negate = one_in(5);
    operand.absolute = one_in(8);
    return operand;
}

static unsigned source_count(enum isa_opcode opcode)
{
    switch (opcode) {
    case ISA_OP_MOV:
    case ISA_OP_NOT:
    case ISA_OP_LZD ... ISA_OP_CBIT:
    case ISA_OP_FRC ... ISA_OP_RNDZ:
        return 1;
    case ISA_OP_CSEL:
    case ISA_OP_BFN:
    case ISA_OP_BFE:
    case ISA_OP_BFI2:
    case ISA_OP_ADD3:
    case ISA_OP_MAD:
    case ISA_OP_DP4A:
    case ISA_OP_MADM:
        return 3;
    default:
        return 2;
    }
}

static struct isa_instruction random_instruction(bool is_float)
{
    enum isa_opcode opcode = one_in(4) ? PICK(ISA_OP_MOV, ISA_OP_MOV, ISA_OP_MOV, ISA_OP_MOV,
                                              ISA_OP_MOV, ISA_OP_MAD, ISA_OP_SHL, ISA_OP_DP4A)
                                       : ISA_OP_MOV + below(ISA_OP_RNDZ - ISA_OP_MOV + 1);
    unsigned lanes = 1 << below(6);
    bool compares = opcode == ISA_OP_CMP || opcode == ISA_OP_CSEL;
    enum isa_type usual = random_type(is_float);
    struct isa_instruction instruction = {
        .opcode = opcode,
        .lanes = lanes,
        .first_lane = below(EU_MAX_LANES / lanes) * lanes,
        .no_mask = one_in(3),
        .saturate = one_in(8),
        .writes_accumulator = one_in(opcode >= ISA_OP_ADDC && opcode <= ISA_OP_MACH ? 2 : 30),
        .predicate = one_in(3) ? PICK(ISA_PREDICATE_LANE, ISA_PREDICATE_LANE, ISA_PREDICATE_ANY,
                                      ISA_PREDICATE_ALL_VERTICAL)
                               : ISA_PREDICATE_NONE,
        .predicate_group = PICK(0, 2, 16),
        .predicate_inverted = one_in(2),
        .condition = compares || one_in(opcode == ISA_OP_SEL ? 2 : 5) ? ISA_CONDITION_EQ + below(6)
                                                                      : ISA_CONDITION_NONE,
        .flag = below(2) * 2,
        .source_count = source_count(opcode),
    };

    if (opcode == ISA_OP_MATH)
        instruction.math = one_in(4) ? ISA_MATH_FDIV + below(5) : ISA_MATH_INV + below(7);
    else if (opcode == ISA_OP_BFN)
        instruction.truth_table = one_in(2) ? below(256) : PICK(0x96, 0xd8);
    instruction.dst = random_operand(
        one_in(opcode == ISA_OP_MOV ? 2 : 5) ? random_type(one_in(2)) : usual, false);
    for (unsigned i = 0; i < instruction.source_count; i++)
        instruction.src[i] = random_operand(one_in(4) ? random_type(is_float) : usual, true);
    return instruction;
}

/* Turns two instructions into the pair with which compilers multiply dwords, or nearly so. */
static void make_product(struct isa_instruction *mul, struct isa_instruction *finish)
{
    *finish = (struct isa_instruction){
        .opcode = PICK(ISA_OP_MACH, ISA_OP_MACL),
        .lanes = PICK(1, 8, 8, 16),
        .first_lane = PICK(0, 0, 16),
        .no_mask = one_in(3),
        .writes_accumulator = one_in(2),
        .source_count = 2,
        .dst = {ISA_FILE_GRF, ISA_TYPE_D, below(8), .region = {1, 1, 0}},
        .src = {random_operand(PICK(ISA_TYPE_D, ISA_TYPE_UD), true),
                random_operand(PICK(ISA_TYPE_D, ISA_TYPE_UD), true)},
    };
    *mul = *finish;
    mul->opcode = ISA_OP_MUL;
    mul->first_lane = PICK(0, 0, 16);
    mul->no_mask = one_in(2);
    mul->predicate = one_in(3) ? ISA_PREDICATE_LANE : ISA_PREDICATE_NONE;
    mul->writes_accumulator = false;
    mul->dst.file = ISA_FILE_ACCUMULATOR;
    mul->dst.number = 0;
    mul->src[1].type = ISA_TYPE_UW;
    mul->src[1].immediate &= UINT16_MAX;
    mul->src[1].region.vertical *= one_in(8) ? 1 : 2;
}

/* The two instructions with which compilers fill f0 if any lane is active, or nearly so. Those
 * that follow are predicated on it. */
static void make_flag_of_lanes(struct isa_instruction *sequence, unsigned count)
{
    const struct isa_operand same = {ISA_FILE_GRF, ISA_TYPE_UW, .region = {0, 1, 0}};
    enum isa_type type = PICK(ISA_TYPE_UW, ISA_TYPE_UD);

    for (unsigned i = 1; i < count; i++) {
        sequence[i].no_mask = !one_in(4);
        sequence[i].predicate = PICK(ISA_PREDICATE_LANE, ISA_PREDICATE_ANY);
        sequence[i].predicate_group = 16;
        sequence[i].predicate_inverted = one_in(8);
    }
    sequence[0] = (struct isa_instruction){
        .opcode = ISA_OP_CMP,
        .lanes = PICK(8, 16, 16, 32),
        .condition = ISA_CONDITION_EQ,
        .source_count = 2,
        .dst = {ISA_FILE_NULL, ISA_TYPE_UW, .region = {1, 1, 0}},
        .src = {same, same},
    };
    if (one_in(3))
        return;
    sequence[1] = (struct isa_instruction){
        .opcode = ISA_OP_MOV,
        .lanes = 1,
        .no_mask = true,
        .predicate = ISA_PREDICATE_ANY,
        .predicate_group = PICK(16, 16, 32),
        .source_count = 1,
        .dst = {ISA_FILE_FLAG, type, .region = {1, 1, 0}},
        .src = {{ISA_FILE_IMMEDIATE, type, .immediate = low_bits(isa_type_bits(type)) - one_in(8)}},
    };
}

static void make_macro(struct isa_instruction *instruction)
{
    struct isa_operand *operands[] = {&instruction->dst, &instruction->src[0], &instruction->src[1],
                                      &instruction->src[2]};

    instruction->opcode = PICK(ISA_OP_MADM, ISA_OP_MATH);
    instruction->math = PICK(ISA_MATH_INVM, ISA_MATH_RSQRTM);
    instruction->condition =
        instruction->opcode == ISA_OP_MATH ? ISA_CONDITION_EARLY_OUT : ISA_CONDITION_NONE;
    instruction->source_count = instruction->opcode == ISA_OP_MADM   ? 3
                                : instruction->math == ISA_MATH_INVM ? 2
                                                                     : 1;
    instruction->lanes = MIN(instruction->lanes, PICK(4, 4, 8, 16));
    for (unsigned i = 0; i < ARRAY_SIZE(operands); i++)
        *operands[i] = (struct isa_operand){ISA_FILE_GRF,
                                            ISA_TYPE_DF,
                                            below(8),
                                            .region = {1, 1, 0},
                                            .negate = i && one_in(2),
                                            .macro = ISA_MACRO_NOMME + below(3)};
}

static void make_dpas(struct isa_instruction *instruction, unsigned lanes)
{
    bool is_float = one_in(2);
    enum isa_type sums = is_float ? ISA_TYPE_F : PICK(ISA_TYPE_D, ISA_TYPE_UD);
    enum isa_type words = PICK(ISA_TYPE_HF, ISA_TYPE_BF);

    *instruction = (struct isa_instruction){
        .opcode = ISA_OP_DPAS,
        .lanes = lanes,
        .no_mask = one_in(2),
        .source_count = 3,
        .dpas = {.depth = PICK(1, 4, 8, 8), .repeat = 1 + below(8)},
        .dst = {ISA_FILE_GRF, sums, .number = below(8)},
        .src = {{one_in(4) ? ISA_FILE_NULL : ISA_FILE_GRF, sums, .number = below(8)}},
    };
    for (unsigned i = 1; i < 3; i++)
        instruction->src[i] = (struct isa_operand){
            ISA_FILE_GRF, is_float ? words : PICK(ISA_TYPE_B, ISA_TYPE_UB), .number = below(8)};
}

/* Only the last can make a NaN, so that no later one computes with its bits. */
static unsigned random_sequence(struct isa_instruction sequence[static MAX_SEQUENCE],
                                unsigned grf_bytes)
{
    unsigned count = one_in(3) ? 1 + below(MAX_SEQUENCE) : 1;

    for (unsigned i = 0; i < count; i++) {
        do
            sequence[i] = random_instruction(i == count - 1 && one_in(2));
        while (i < count - 1 &&
               (eu_type_is_float(sequence[i].dst.type) || !eu_has_integer_form(&sequence[i])));
    }
    if (count > 2 && one_in(4))
        make_flag_of_lanes(sequence, count);
    if (one_in(20))
        make_macro(&sequence[count - 1]);
    else if (one_in(30))
        make_dpas(&sequence[count - 1], grf_bytes / sizeof(uint32_t));
    for (unsigned i = 0, next; (next = i + 1 + below(2)) < count && !one_in(3); i = next + 1)
        make_product(&sequence[i], &sequence[next]);
    return count;
}

static uint32_t random_control(void)
{
    uint32_t modes = EU_CONTROL_DENORMALS | EU_CONTROL_ROUNDING | EU_CONTROL_ROUNDS_TO_INTEGER;

    return one_in(2) ? EU_CONTROL_DENORMALS : random_bits() & modes;
}

static void randomise(struct eu_thread *thread, uint32_t control)
{
    struct eu_registers *registers = &thread->registers;

    eu_thread_reset(thread,
                    &(struct eu_start){
                        .lanes = one_in(3) ? random_bits() << PICK(0, 0, 0, 16, 32) : UINT32_MAX,
                        .control = control,
                    });
    fill(registers->grf + below(8) * 64, 256);
    fill(registers->accumulators, 128);
    fill(registers->accumulators_high, 64);
    fill(registers->flags, sizeof(registers->flags));
    if (one_in(2))
        registers->flags[0] = PICK(0, UINT16_MAX);
    for (unsigned i = 0; i < ARRAY_SIZE(registers->address); i++)
        registers->address[i] = below(32) * 8;
}

/* From the threads' ip, which is an index. False if an instruction is refused, or faults. */
static bool run_block(struct eu_code *code, struct eu_thread *threads, unsigned thread_count,
                      const struct isa_instruction *sequence, unsigned count)
{
    static struct soft_memory memory;
    static struct soft_port port = {.memory = &memory};
    struct eu_builder *builder = &code->builder;
    struct eu_gang gang = {0};
    struct eu_muster muster = eu_muster_begin(&gang);

    arena_reset(&code->arena);
    eu_begin_block(builder, threads->registers.control[0]);
    for (builder->ip = threads->ip; builder->ip < count; builder->ip++) {
        struct isa_instruction copy = sequence[builder->ip];

        copy.size_bytes = 1;
        if (!eu_translate(builder, &copy, &memory.error))
            return false;
    }
    eu_end_block(builder, count);
    for (struct eu_thread *thread = threads; thread < threads + thread_count; thread++) {
        thread->target = &code->target;
        thread->port = &port;
        thread->stop = EU_STOP_BUDGET;
        thread->budget = MAX_SEQUENCE;
        eu_muster_add(&muster, thread);
    }
    eu_muster_end(&muster, &gang);
    builder->ops->run(&gang, builder->ops);
    return !gang.has_faulted;
}

static bool run(struct eu_code *code, struct eu_thread threads[static THREADS],
                const struct isa_instruction *sequence, unsigned count)
{
    threads->ip = 0;
    bool ran = run_block(code, threads, THREADS, sequence, count);

    for (unsigned i = 0; i < THREADS; i++) {
        while (ran && threads[i].ip < count)
            ran = run_block(code, &threads[i], 1, sequence, count);
    }
    return ran;
}

/* Which NaN an operation gives is up to the host. */
static bool are_both_nan(const uint8_t *a, const uint8_t *b, size_t offset, enum isa_type type)
{
    uint64_t x = 0, y = 0;

    if (!eu_type_is_float(type))
        return false;
    offset = align_down(offset, eu_type_bytes(type));
    memcpy(&x, a + offset, eu_type_bytes(type));
    memcpy(&y, b + offset, eu_type_bytes(type));
    return isnan(eu_float_value(x, type, 0)) && isnan(eu_float_value(y, type, 0));
}

static void expect_same(const struct eu_thread *expected, const struct eu_thread *actual,
                        unsigned start, unsigned size, const struct isa_instruction *sequence,
                        unsigned count)
{
    const uint8_t *a = (const uint8_t *)&expected->registers,
                  *b = (const uint8_t *)&actual->registers;
    char text[ISA_TEXT_BYTES];

    if (memcmp(a + start, b + start, size) == 0)
        return;
    for (unsigned offset = start; offset < start + size; offset++) {
        if (a[offset] == b[offset] || are_both_nan(a, b, offset, sequence[count - 1].dst.type))
            continue;
        for (unsigned i = 0; i < count; i++) {
            isa_format(&sequence[i], text);
            print_error("%s\n", text);
        }
        fail_msg("with cr0 %#x, byte %u of the registers is %#x, not %#x",
                 expected->registers.control[0], offset, b[offset], a[offset]);
    }
}

static void expect_same_registers(const struct eu_thread *expected, const struct eu_thread *actual,
                                  const struct isa_instruction *sequence, unsigned count)
{
    expect_same(expected, actual, EU_OFFSET(grf), GRF_COUNT * EU_MAX_GRF_BYTES, sequence, count);
    expect_same(expected, actual, EU_OFFSET(accumulators),
                EU_OFFSET(masks) - EU_OFFSET(accumulators), sequence, count);
    assert_int_equal(
        memcmp(expected->macro_exponents, actual->macro_exponents, sizeof(actual->macro_exponents)),
        0);
}

static void copy_registers(struct eu_thread *to, const struct eu_thread *from)
{
    memcpy(to->macro_exponents, from->macro_exponents, sizeof(to->macro_exponents));
    memcpy(to->registers.grf, from->registers.grf, GRF_COUNT * EU_MAX_GRF_BYTES);
    memcpy(eu_at(to, EU_OFFSET(accumulators)), from->registers.accumulators,
           sizeof(struct eu_registers) - EU_OFFSET(accumulators));
}

static void compare_with_general_path(enum eu_path path, const char *target)
{
    static struct eu_thread expected[THREADS], actual[THREADS];
    const struct hw_generation *generation = hw_product_by_target(target)->generation;
    struct eu_code *general = eu_code_new(generation), *fast = eu_code_new(generation);
    bool is_available = eu_code_set_path(fast, path);
    unsigned compared = 0; /* rounds that took different paths */

    seed = 1 + path * 1000 + generation->isa;
    eu_code_set_path(general, EU_PATH_GENERAL);
    eu_code_begin_dispatch(general, GRF_COUNT);
    eu_code_begin_dispatch(fast, GRF_COUNT);
    for (unsigned round = 0; is_available && round < ROUNDS; round++) {
        struct isa_instruction sequence[MAX_SEQUENCE];
        unsigned count = random_sequence(sequence, generation->grf_bytes);
        uint32_t control = random_control();

        for (unsigned i = 0; i < THREADS; i++) {
            randomise(&expected[i], control);
            copy_registers(&actual[i], &expected[i]);
        }
        if (!run(general, expected, sequence, count))
            continue;
        assert_true(run(fast, actual, sequence, count));
        for (unsigned i = 0; i < THREADS; i++)
            expect_same_registers(&expected[i], &actual[i], sequence, count);
        compared += fast->builder.ops->run != general->builder.ops->run;
    }
    eu_code_free(general);
    eu_code_free(fast);
    if (!is_available)
        skip();
    assert_true(compared > ROUNDS / 8);
}

TEST(portable_path_equals_general_path)
{
    compare_with_general_path(EU_PATH_PORTABLE, "tgllp");
    compare_with_general_path(EU_PATH_PORTABLE, "bmg");
}

TEST(avx2_path_equals_general_path)
{
    compare_with_general_path(EU_PATH_AVX2, "tgllp");
    compare_with_general_path(EU_PATH_AVX2, "bmg");
}

TEST(avx512_path_equals_general_path)
{
    compare_with_general_path(EU_PATH_AVX512, "tgllp");
    compare_with_general_path(EU_PATH_AVX512, "bmg");
}

/* Far more arguments than random instructions have, since a wrong rounding would be rare. */
TEST(series_round_as_the_c_library_does)
{
    static struct eu_thread threads[THREADS];
    struct eu_code *code = eu_code_new(hw_product_by_target("bmg")->generation);
    struct isa_instruction math = {
        .opcode = ISA_OP_MATH,
        .lanes = EU_MAX_LANES,
        .source_count = 1,
        .dst = {ISA_FILE_GRF, ISA_TYPE_F, 2, .region = {1, 1, 0}},
        .src = {{ISA_FILE_GRF, ISA_TYPE_F, 0, .region = {1, 1, 0}}},
    };

    seed = 1;
    eu_code_begin_dispatch(code, GRF_COUNT);
    for (unsigned round = 0; round < ROUNDS; round++) {
        float arguments[EU_MAX_LANES], results[EU_MAX_LANES];

        math.math = PICK(ISA_MATH_EXP, ISA_MATH_LOG);
        for (unsigned lane = 0; lane < EU_MAX_LANES; lane++)
            arguments[lane] = ldexpf((float)below(1 << 24), (int)below(16) - 32) *
                              (math.math == ISA_MATH_EXP && one_in(2) ? -1.0F : 1.0F);
        eu_code_set_path(code, EU_PATH_PORTABLE + round * eu_fastest_path() / ROUNDS);
        eu_thread_reset(threads,
                        &(struct eu_start){.lanes = UINT32_MAX, .control = EU_CONTROL_DENORMALS});
        memcpy(threads->registers.grf, arguments, sizeof(arguments));
        assert_true(run_block(code, threads, 1, &math, 1));
        for (unsigned lane = 0; lane < EU_MAX_LANES; lane++)
            results[lane] = eu_math(math.math, arguments[lane], 0);
        assert_memory_equal(threads->registers.grf + sizeof(arguments), results, sizeof(results));
    }
    eu_code_free(code);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(portable_path_equals_general_path),
        cmocka_unit_test(avx2_path_equals_general_path),
        cmocka_unit_test(avx512_path_equals_general_path),
        cmocka_unit_test(series_round_as_the_c_library_does),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
