#include "soft/eu/lanewise.h"

#include <string.h>

#include "soft/eu/gang.h"
#include "soft/eu/operand.h"

struct eu_lane_places {
    unsigned size;
    uint16_t address_offset;
    uint16_t run_bytes; /* of all the lanes, if they follow one another from one address; else 0 */
    uint16_t
        offsets[EU_MAX_LANES]; /* in struct eu_registers; if indirect, from the lane's address */
    uint8_t address_words[EU_MAX_LANES];
};

static uint16_t lane_address(const struct eu_thread *thread, const struct eu_lane_places *places,
                             unsigned lane)
{
    return thread->registers.address[places->address_words[lane]] + places->address_offset;
}

static ALWAYS_INLINE bool move_lanes(struct eu_thread *thread, const struct eu_op *op,
                                     unsigned size, bool is_indirect, bool is_gather)
{
    const struct eu_lane_places *places = op->places;
    unsigned limit = thread->target->grf_count * thread->target->grf_bytes - size;
    unsigned pitch = is_gather ? MAX(size, sizeof(uint32_t)) : op->src[1];
    uint8_t *packed = eu_at(thread, is_gather ? op->dst : op->src[0]);

    /* A private array whose index is the same in all lanes. */
    if (is_indirect && places->run_bytes && pitch == size &&
        eu_op_enabled(thread, op) == op->lanes) {
        unsigned offset = lane_address(thread, places, 0);
        uint8_t *run = eu_at(thread, EU_OFFSET(grf));

        if (offset + places->run_bytes - size <= limit) {
            memcpy(is_gather ? packed : run + offset, is_gather ? run + offset : packed,
                   places->run_bytes);
            return true;
        }
    }

    EU_FOR_EACH_LANE(lane, eu_op_enabled(thread, op)) {
        unsigned offset = places->offsets[lane];
        uint64_t value = 0;

        if (is_indirect) {
            offset += lane_address(thread, places, lane);
            if (UNLIKELY(offset > limit))
                return eu_fail_indirect(thread, offset);
            offset += EU_OFFSET(grf);
        }
        memcpy(&value, is_gather ? eu_at(thread, offset) : packed + lane * pitch, size);
        memcpy(is_gather ? packed + lane * pitch : eu_at(thread, offset), &value,
               is_gather ? pitch : size);
    }
    return true;
}

static ALWAYS_INLINE bool run(struct eu_thread *thread, const struct eu_op *op, bool is_indirect,
                              bool is_gather)
{
    unsigned size = op->places->size;
    bool moved = size == 4   ? move_lanes(thread, op, 4, is_indirect, is_gather)
                 : size == 8 ? move_lanes(thread, op, 8, is_indirect, is_gather)
                 : size == 2 ? move_lanes(thread, op, 2, is_indirect, is_gather)
                             : move_lanes(thread, op, 1, is_indirect, is_gather);

    return moved || eu_halt(thread, op, EU_STOP_FAULT);
}

EU_HANDLER(run_gather)
{
    return run(thread, op, false, true);
}

EU_HANDLER(run_indirect_gather)
{
    return run(thread, op, true, true);
}

EU_HANDLER(run_scatter)
{
    return run(thread, op, false, false);
}

EU_HANDLER(run_indirect_scatter)
{
    return run(thread, op, true, false);
}

EU_HANDLER(run_constants)
{
    memcpy(eu_at(thread, op->dst), op->constants, EU_MAX_LANES * sizeof(uint32_t));
    return true;
}

static struct eu_op *emit(struct eu_builder *builder, const struct isa_instruction *instruction,
                          const struct isa_operand *operand, eu_handler *direct,
                          eu_handler *indirect)
{
    struct eu_lane_places *places = ARENA_NEW(builder->arena, struct eu_lane_places, 1);
    bool is_indirect = operand->file == ISA_FILE_INDIRECT;
    unsigned start = is_indirect ? 0 : eu_operand_offset(builder->target, operand);
    struct eu_op *op = eu_emit(builder, instruction, is_indirect ? indirect : direct);

    places->size = eu_type_bytes(operand->type);
    places->address_offset = operand->address_offset;
    places->run_bytes = instruction->lanes > 1 ? instruction->lanes * places->size : 0;
    for (unsigned lane = 0; lane < instruction->lanes; lane++) {
        unsigned row = is_indirect && operand->address_per_row ? lane / operand->region.width : 0;

        places->address_words[lane] = operand->address_word + row;
        places->offsets[lane] =
            start +
            places->size * eu_region_element(operand->region, lane - row * operand->region.width);
        if (row || places->offsets[lane] != lane * places->size)
            places->run_bytes = 0;
    }
    op->places = places;
    return op;
}

struct eu_op *eu_emit_gather(struct eu_builder *builder, const struct isa_instruction *instruction,
                             const struct isa_operand *source)
{
    if (source->file != ISA_FILE_IMMEDIATE)
        return emit(builder, instruction, source, run_gather, run_indirect_gather);

    uint32_t *constants = ARENA_NEW(builder->arena, uint32_t, EU_MAX_LANES);
    struct eu_op *op = eu_emit(builder, instruction, run_constants);

    for (unsigned lane = 0; lane < EU_MAX_LANES; lane++)
        constants[lane] = eu_immediate_element(source, lane);
    op->constants = constants;
    return op;
}

struct eu_op *eu_emit_scatter(struct eu_builder *builder, const struct isa_instruction *instruction,
                              const struct isa_operand *dst, unsigned offset, unsigned pitch)
{
    struct eu_op *op = emit(builder, instruction, dst, run_scatter, run_indirect_scatter);

    op->src[0] = offset;
    op->src[1] = pitch;
    return op;
}
