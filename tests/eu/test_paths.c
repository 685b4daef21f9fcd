/* The vector operations against the general path, on random instructions and registers. */
#include <assert.h>
#include <math.h>
#include <string.h>

#include "random_code.h"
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
    const unsigned count = one_in(3) ? 1 + below(MAX_SEQUENCE) : 1;

    assert(count);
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
}

static void copy_registers(struct eu_thread *to, const struct eu_thread *from)
{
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

    random_seed = 1 + path * 1000 + generation->isa;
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

    random_seed = 1;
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
