/* The systolic matrix product: dst = src0 + src2 x src1. A row of dst is one repeat, and a column
 * one lane. src2 is stored by rows; each dword of src1 holds a run of elements from one column. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "soft/eu/chain.h"
#include "soft/eu/dpas.h"
#include "soft/eu/gang.h"
#include "soft/eu/number.h"
#include "soft/eu/operand.h"
#include "soft/eu/translate.h"
#include "soft/eu/vector.h"

enum {
    FUSED_GRF_BYTES = 32,
    MAX_COLUMNS = 16,
    MAX_INNER = EU_DPAS_MAX_DEPTH * EU_DPAS_MAX_PER_STAGE,
    MAX_PER_DWORD = 16,
    COLUMNS_AT_ONCE = 8,
    SCALED_RUN = 32, /* elements that share a scale; the next run's lie as many bytes on */
    SCALE_BIAS = 127,
    /* Elements are read a dword at a time, so past the last of them. */
    SPARE_BYTES = EU_DPAS_OPERAND_BYTES + sizeof(uint32_t),
};

typedef double doubles __attribute__((vector_size(COLUMNS_AT_ONCE * sizeof(double))));
typedef float floats __attribute__((vector_size(COLUMNS_AT_ONCE * sizeof(float))));

/* Of dst, or src0. */
static unsigned sums_bytes(const struct eu_dpas_shape *shape, enum isa_type type)
{
    return shape->rows * shape->columns * eu_type_bytes(type);
}

static unsigned columns_bytes(const struct eu_dpas_shape *shape, enum isa_type type)
{
    return div_round_up(shape->inner * isa_type_bits(type), 32) * shape->columns * sizeof(uint32_t);
}

/* Of src2. For dpasw, the first thread has that much, and the second the rest. */
static unsigned first_share_bytes(const struct isa_instruction *instruction)
{
    struct eu_dpas_shape shape = eu_dpas_shape(instruction);
    unsigned size = shape.rows * shape.inner * isa_type_bits(instruction->src[2].type) / 8;

    if (instruction->opcode == ISA_OP_DPAS)
        return size;
    return div_round_up(size, 2 * FUSED_GRF_BYTES) * FUSED_GRF_BYTES;
}

/* Every type that dpas takes is exact in a double, and so is every sum of integers that it forms.
 * The denormal modes of ordinary arithmetic do not apply. */
static void read_elements(const uint8_t *bytes, enum isa_type type, unsigned count, double *values)
{
    unsigned size = isa_type_bits(type);
    uint64_t mask = low_bits(size);
    int64_t sign = (int64_t)-eu_type_min(type);
    bool is_float = eu_type_is_float(type);

    for (unsigned i = 0; i < count; i++) {
        uint32_t bits;

        memcpy(&bits, bytes + i * size / 8, sizeof(bits));
        bits = bits >> i * size % 8 & mask;
        values[i] =
            is_float ? eu_float_value(bits, type, UINT32_MAX) : (double)((bits ^ sign) - sign);
    }
}

/* Only bf and tf32, which have a float's exponent, can be that small. */
static void flush_denormals(double *values, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        if (fabs(values[i]) < FLT_MIN)
            values[i] = copysign(0, values[i]);
    }
}

/* A float is rounded after each stage. */
static void multiply_row(const struct eu_dpas_shape *shape, const double *row,
                         double columns[][MAX_COLUMNS], bool is_float, double *sums)
{
    for (unsigned n = 0; n < shape->columns; n += COLUMNS_AT_ONCE) {
        doubles sum, column;

        memcpy(&sum, &sums[n], sizeof(sum));
        for (unsigned k = 0; k < shape->inner; k += shape->per_stage) {
            for (unsigned i = k; i < k + shape->per_stage; i++) {
                memcpy(&column, &columns[i][n], sizeof(column));
                sum += row[i] * column;
            }
            if (is_float)
                sum = __builtin_convertvector(__builtin_convertvector(sum, floats), doubles);
        }
        memcpy(&sums[n], &sum, sizeof(sum));
    }
}

static void read_columns(const uint8_t *bytes, enum isa_type type,
                         const struct eu_dpas_shape *shape, double columns[][MAX_COLUMNS])
{
    unsigned per_dword = 32 / isa_type_bits(type);
    double runs[MAX_COLUMNS * MAX_PER_DWORD] = {0};

    for (unsigned k = 0; k < shape->inner; k += per_dword) {
        read_elements(bytes, type, shape->columns * per_dword, runs);
        bytes += shape->columns * sizeof(uint32_t);
        for (unsigned i = 0; i < per_dword; i++) {
            for (unsigned n = 0; n < shape->columns; n++)
                columns[k + i][n] = runs[n * per_dword + i];
        }
    }
}

static void write_row(uint8_t *bytes, const struct isa_instruction *instruction, uint32_t enabled,
                      const double *sums)
{
    enum isa_type type = instruction->dst.type;
    bool is_float = eu_type_is_float(type);

    EU_FOR_EACH_LANE(n, enabled) {
        uint32_t bits =
            is_float ? eu_bits_from_float(sums[n], type, instruction->saturate, UINT32_MAX)
                     : eu_bits_from_integer((int64_t)sums[n], type, instruction->saturate, 0);

        if (eu_type_bytes(type) == sizeof(uint32_t))
            memcpy(bytes + n * sizeof(uint32_t), &bits, sizeof(uint32_t));
        else
            memcpy(bytes + n * sizeof(uint16_t), &bits, sizeof(uint16_t));
    }
}

static struct isa_operand scales_operand(const struct isa_scales *scales)
{
    return (struct isa_operand){ISA_FILE_GRF, .number = scales->number, .byte = scales->byte};
}

/* For element `k` of a column of src1, or of a row of src2. */
static double scale_of(struct eu_thread *thread, const struct isa_scales *scales, unsigned line,
                       unsigned k)
{
    const struct isa_operand operand = scales_operand(scales);

    if (!scales->are_present)
        return 1;

    uint8_t exponent = *eu_at(thread, eu_operand_offset(thread->target, &operand) +
                                          align_down(k, SCALED_RUN) + line);
    return exponent == UINT8_MAX ? NAN : ldexp(1, exponent - SCALE_BIAS);
}

static void apply_scales(struct eu_thread *thread, const struct isa_instruction *instruction,
                         const struct eu_dpas_shape *shape, double columns[][MAX_COLUMNS],
                         double *rows)
{
    const struct isa_scales *scales = instruction->dpas.scales;

    for (unsigned k = 0; k < shape->inner; k++) {
        for (unsigned n = 0; n < shape->columns; n++)
            columns[k][n] *= scale_of(thread, &scales[0], n, k);
    }
    for (unsigned i = 0; i < shape->rows * shape->inner; i++)
        rows[i] *= scale_of(thread, &scales[1], i / shape->inner, i % shape->inner);
}

static bool flushes_denormals(const struct eu_thread *thread)
{
    return thread->target->generation->eu.dpas_flushes_denormals &&
           !(thread->registers.control[0] & EU_CONTROL_SYSTOLIC_DENORMALS);
}

static void execute_by_lane(struct eu_thread *thread, const struct eu_op *op,
                            const uint8_t *row_bytes)
{
    const struct isa_instruction *instruction = op->instruction;
    const struct isa_operand *src = instruction->src;
    struct eu_dpas_shape shape = eu_dpas_shape(instruction);
    double columns[MAX_INNER][MAX_COLUMNS], rows[EU_DPAS_MAX_ROWS * MAX_INNER],
        sums[EU_DPAS_MAX_ROWS * MAX_COLUMNS] = {0};
    uint8_t spare[SPARE_BYTES];

    read_columns(eu_chain_source(thread, op, 1, columns_bytes(&shape, src[1].type), spare),
                 src[1].type, &shape, columns);
    read_elements(row_bytes, src[2].type, shape.rows * shape.inner, rows);
    if (src[0].file != ISA_FILE_NULL)
        read_elements(eu_chain_source(thread, op, 0, sums_bytes(&shape, src[0].type), spare),
                      src[0].type, shape.rows * shape.columns, sums);

    if (flushes_denormals(thread)) {
        flush_denormals(rows, shape.rows * shape.inner);
        for (unsigned k = 0; k < shape.inner; k++)
            flush_denormals(columns[k], shape.columns);
    }
    if (instruction->dpas.is_scaled)
        apply_scales(thread, instruction, &shape, columns, rows);

    eu_chain_advance(thread, op, sums_bytes(&shape, instruction->dst.type));
    for (unsigned m = 0; m < shape.rows; m++) {
        unsigned first = m * shape.columns;

        multiply_row(&shape, &rows[m * shape.inner], columns,
                     eu_type_is_float(instruction->dst.type), &sums[first]);
        write_row(eu_at(thread, op->dst + first * eu_type_bytes(instruction->dst.type)),
                  instruction, eu_op_enabled(thread, op), &sums[first]);
    }
}

static void execute_on_vectors(struct eu_thread *thread, const struct eu_op *op,
                               const uint8_t *rows)
{
    const struct isa_operand *src = op->instruction->src;
    const struct eu_dpas_shape shape = eu_dpas_shape(op->instruction);
    const unsigned size = sums_bytes(&shape, op->instruction->dst.type);
    uint8_t spare_sums[SPARE_BYTES], spare_columns[SPARE_BYTES];
    uint32_t results[EU_DPAS_MAX_ROWS * MAX_COLUMNS];

    op->multiply(&(struct eu_dpas_operands){
        .shape = shape,
        .row_type = src[2].type,
        .column_type = src[1].type,
        .flushes_denormals = flushes_denormals(thread),
        .rows = rows,
        .columns =
            eu_chain_source(thread, op, 1, columns_bytes(&shape, src[1].type), spare_columns),
        .sums =
            src[0].file == ISA_FILE_NULL ? NULL : eu_chain_source(thread, op, 0, size, spare_sums),
        .results = results,
    });
    eu_chain_advance(thread, op, size);
    memcpy(eu_at(thread, op->dst), results, size);
}

static void execute(struct eu_thread *thread, const struct eu_op *op, const uint8_t *rows)
{
    if (op->multiply && eu_op_enabled(thread, op) == op->lanes)
        execute_on_vectors(thread, op, rows);
    else
        execute_by_lane(thread, op, rows);
}

EU_HANDLER(run_dpas)
{
    uint8_t spare[SPARE_BYTES];

    execute(thread, op, eu_chain_source(thread, op, 2, first_share_bytes(op->instruction), spare));
    return true;
}

EU_HANDLER(run_dpasw)
{
    struct eu_pair *pair = thread->pair;
    unsigned share = first_share_bytes(op->instruction), turn = thread->exchanges % 2;
    uint8_t rows[2 * sizeof(pair->rows[0][0]) + sizeof(uint64_t)] = {0};

    if (!pair) {
        error_set(eu_error(thread), ERROR_FAULT, NULL,
                  "dpasw runs in a thread that has no partner");
        return eu_halt(thread, op, EU_STOP_FAULT);
    }
    if (pair->offers[thread->is_second] == thread->exchanges) {
        uint8_t spare[SPARE_BYTES];

        memcpy(pair->rows[thread->is_second][turn], eu_chain_source(thread, op, 2, share, spare),
               share);
        pair->offers[thread->is_second]++;
        thread->port->shared->completions++;
    }
    if (pair->offers[!thread->is_second] == thread->exchanges)
        return eu_halt(thread, op, EU_STOP_BARRIER);

    memcpy(rows, pair->rows[0][turn], share);
    memcpy(rows + share, pair->rows[1][turn], share);
    thread->exchanges++;
    execute(thread, op, rows);
    return true;
}

static bool check_types(const struct isa_instruction *instruction, struct error *error)
{
    bool is_float = eu_type_is_float(instruction->dst.type);
    unsigned dst_bits = isa_type_bits(instruction->dst.type);
    bool valid = dst_bits == 32 || (is_float && dst_bits == 16);

    for (unsigned i = 0; i < 3; i++) {
        enum isa_type type = instruction->src[i].type;
        unsigned max_bits = is_float || i == 0 ? 32 : 8;

        if (i || instruction->src[i].file != ISA_FILE_NULL)
            valid &= type != ISA_TYPE_NONE && eu_type_is_float(type) == is_float &&
                     isa_type_bits(type) <= max_bits;
    }
    return valid || FAIL(error, ERROR_FAULT, NULL, "dpas does not take these types");
}

static eu_multiplier *choose_multiplier(const struct eu_builder *builder,
                                        const struct isa_instruction *instruction)
{
    const struct isa_operand *src = instruction->src;
    const struct eu_vector_handlers *handlers = builder->vector_handlers;
    enum isa_type type = src[1].type;
    bool are_bytes =
        !eu_type_is_float(type) && isa_type_bits(type) == 8 && isa_type_bits(src[2].type) == 8;
    bool are_words = (type == ISA_TYPE_HF || type == ISA_TYPE_BF) && src[2].type == type &&
                     instruction->dst.type == ISA_TYPE_F;

    if (!handlers || !(are_bytes || are_words) || instruction->saturate ||
        instruction->dpas.is_scaled ||
        (src[0].file != ISA_FILE_NULL && src[0].type != instruction->dst.type))
        return NULL;
    if (instruction->lanes * sizeof(uint32_t) < handlers->vector_bytes)
        handlers = handlers->narrower;
    return handlers->multiply;
}

static bool check_scales(const struct eu_target *target, const struct isa_instruction *instruction,
                         struct error *error)
{
    const struct eu_dpas_shape shape = eu_dpas_shape(instruction);
    const unsigned lines[] = {shape.columns, shape.rows};

    if (instruction->dpas.is_scaled && !eu_type_is_float(instruction->dst.type))
        return FAIL(error, ERROR_FAULT, NULL, "bdpas does not take integers");
    for (unsigned i = 0; i < ARRAY_SIZE(lines); i++) {
        const struct isa_operand operand = scales_operand(&instruction->dpas.scales[i]);

        if (instruction->dpas.scales[i].are_present &&
            !eu_check_range(target, &operand, align_down(shape.inner - 1, SCALED_RUN) + lines[i],
                            error))
            return false;
    }
    return true;
}

bool eu_translate_dpas(struct eu_builder *builder, const struct isa_instruction *instruction,
                       struct error *error)
{
    struct eu_dpas_shape shape = eu_dpas_shape(instruction);
    const struct isa_operand *operands[] = {&instruction->dst, &instruction->src[0],
                                            &instruction->src[1], &instruction->src[2]};
    unsigned sizes[] = {
        sums_bytes(&shape, instruction->dst.type),
        sums_bytes(&shape, instruction->src[0].type),
        columns_bytes(&shape, instruction->src[1].type),
        first_share_bytes(instruction),
    };
    uint16_t offsets[ARRAY_SIZE(operands)] = {0};

    if (!check_types(instruction, error) || !check_scales(builder->target, instruction, error))
        return false;
    if (shape.rows > EU_DPAS_MAX_ROWS || instruction->dpas.depth > EU_DPAS_MAX_DEPTH ||
        shape.columns * sizeof(uint32_t) != builder->target->grf_bytes)
        return FAIL(error, ERROR_FAULT, NULL, "dpas does not take this size of matrix");

    for (unsigned i = 0; i < ARRAY_SIZE(operands); i++) {
        if (operands[i] == &instruction->src[0] && operands[i]->file == ISA_FILE_NULL)
            continue;
        if (!eu_check_range(builder->target, operands[i], sizes[i], error))
            return false;
        offsets[i] = eu_operand_offset(builder->target, operands[i]);
    }

    enum eu_mask mask = eu_emit_predicate(builder, instruction);
    struct eu_op *op = eu_emit_instruction(
        builder, instruction, instruction->opcode == ISA_OP_DPAS ? run_dpas : run_dpasw);
    op->mask = mask;
    op->multiply = choose_multiplier(builder, instruction);
    op->dst = offsets[0];
    memcpy(op->src, &offsets[1], sizeof(op->src));
    return true;
}
