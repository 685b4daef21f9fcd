/* Control flow. Hardware keeps an instruction pointer for each lane, and a lane is active while
 * that equals the thread's. Here, lanes that part from the thread are parked in groups, each until
 * the thread gets to where the group is bound. */
#include <string.h>

#include "soft/eu/gang.h"
#include "soft/eu/operand.h"
#include "soft/eu/translate.h"

/* Added to the address of a while instruction: the place of the lanes that have left its loop. */
#define AFTER_LOOP 1

enum {
    JIP,
    UIP
};

static uint32_t *active_lanes(struct eu_thread *thread)
{
    return &thread->registers.masks[EU_MASK_ACTIVE];
}

/* No lane is in two groups and no group is empty, so there is always room. */
static inline void park(struct eu_thread *thread, uint32_t lanes, uint32_t place)
{
    unsigned i = 0;

    if (!lanes)
        return;
    *active_lanes(thread) &= ~lanes;
    while (i < thread->parked_count && thread->parked[i].place != place)
        i++;
    if (i == thread->parked_count)
        thread->parked[thread->parked_count++] = (struct eu_parked){place, lanes};
    else
        thread->parked[i].lanes |= lanes;
}

/* In a recursive function, lanes of the calls further out stay parked. */
static inline void wake(struct eu_thread *thread, uint32_t place)
{
    for (unsigned i = 0; i < thread->parked_count; i++) {
        struct eu_parked *group = &thread->parked[i];

        if (group->place != place)
            continue;
        *active_lanes(thread) |= group->lanes & thread->call_lanes;
        group->lanes &= ~thread->call_lanes;
        if (!group->lanes)
            *group = thread->parked[--thread->parked_count];
        return;
    }
}

static uint32_t next_ip(const struct eu_op *op)
{
    return op->ip + op->size_bytes;
}

static inline bool jump(struct eu_thread *thread, const struct eu_op *op, uint32_t ip)
{
    wake(thread, ip);
    return eu_leave(thread, op, ip);
}

static inline bool go_on(struct eu_thread *thread, const struct eu_op *op)
{
    wake(thread, next_ip(op));
    return true;
}

/* Around indirect calls on fused EUs, the compiler adds lanes to the dispatch mask that none of its
 * branches name. They stay active, and must not keep the thread from leaving code behind. */
static inline uint32_t steering_lanes(const struct eu_thread *thread, const struct eu_op *op)
{
    return ~thread->added_lanes | op->lanes << op->first_lane;
}

/* The active lanes that the branch is about. One with a single lane decides for them all. */
static inline uint32_t involved_lanes(struct eu_thread *thread, const struct eu_op *op)
{
    return *active_lanes(thread) &
           (op->lanes == 1 ? steering_lanes(thread, op) : op->lanes << op->first_lane);
}

static inline uint32_t taken_lanes(struct eu_thread *thread, const struct eu_op *op)
{
    uint32_t bits = eu_op_predicate(thread, op);

    return involved_lanes(thread, op) & (op->lanes == 1 ? -(bits & 1) : bits << op->first_lane);
}

/* Parks some lanes. If that leaves none, the thread goes to JIP: the next place where any may be.
 */
static inline bool part(struct eu_thread *thread, const struct eu_op *op, uint32_t lanes,
                        uint32_t place)
{
    park(thread, lanes, place);
    wake(thread, next_ip(op));
    return involved_lanes(thread, op) || jump(thread, op, op->targets[JIP]);
}

/* If any lane takes the branch the thread does too, and the others wait for it to come by again. */
static inline bool follow_any(struct eu_thread *thread, const struct eu_op *op, uint32_t taken,
                              uint32_t ip)
{
    if (!taken)
        return go_on(thread, op);
    park(thread, involved_lanes(thread, op) & ~taken, next_ip(op));
    return jump(thread, op, ip);
}

EU_HANDLER(run_jmpi)
{
    return !(eu_op_predicate(thread, op) & 1) || jump(thread, op, op->targets[JIP]);
}

EU_HANDLER(run_if)
{
    return part(thread, op, involved_lanes(thread, op) & ~taken_lanes(thread, op),
                op->targets[JIP]);
}

EU_HANDLER(run_else)
{
    return part(thread, op, involved_lanes(thread, op), op->targets[UIP]);
}

/* Also endif. */
EU_HANDLER(run_join)
{
    wake(thread, op->ip);
    return *active_lanes(thread) & steering_lanes(thread, op) ? go_on(thread, op)
                                                              : part(thread, op, 0, 0);
}

EU_HANDLER(run_while)
{
    wake(thread, op->ip);

    uint32_t taken = taken_lanes(thread, op);
    if (!taken)
        wake(thread, op->ip + AFTER_LOOP);
    return follow_any(thread, op, taken, op->targets[JIP]);
}

EU_HANDLER(run_break)
{
    return part(thread, op, taken_lanes(thread, op), op->targets[UIP] + AFTER_LOOP);
}

/* Also cont, halt and brc. */
EU_HANDLER(run_goto)
{
    uint32_t place = op->targets[UIP];

    wake(thread, op->ip);
    if (place <= op->ip)
        return follow_any(thread, op, taken_lanes(thread, op), place);
    return part(thread, op, taken_lanes(thread, op), place);
}

EU_HANDLER(run_brd)
{
    return follow_any(thread, op, taken_lanes(thread, op), op->targets[JIP]);
}

/* What call leaves in its destination, for ret. */
struct frame {
    uint32_t return_ip;
    uint32_t call_lanes;
};

/* With NoMask, a call or return is for the whole thread, even one with no active lane. */
static bool is_taken_by_thread(struct eu_thread *thread, const struct eu_op *op)
{
    return op->mask == EU_MASK_ALL && eu_op_predicate(thread, op) & op->lanes;
}

EU_HANDLER(run_call)
{
    bool by_thread = is_taken_by_thread(thread, op);
    uint32_t taken = by_thread ? *active_lanes(thread) : taken_lanes(thread, op);
    uint32_t ip = op->targets[JIP];
    struct frame frame = {next_ip(op), thread->call_lanes};

    if (!taken && !by_thread)
        return go_on(thread, op);
    memcpy(eu_at(thread, op->dst), &frame, sizeof(frame));
    park(thread, *active_lanes(thread) & ~taken, frame.return_ip);
    /* A call to the next instruction is how code learns its address, and never returns. */
    if (ip != frame.return_ip)
        thread->call_lanes = taken;
    return jump(thread, op, ip);
}

EU_HANDLER(run_ret)
{
    uint32_t taken =
        is_taken_by_thread(thread, op) ? *active_lanes(thread) : taken_lanes(thread, op);
    struct frame frame;

    memcpy(&frame, eu_at(thread, op->src[0]), sizeof(frame));
    park(thread, taken, frame.return_ip);
    thread->call_lanes &= ~taken;
    if (thread->call_lanes & steering_lanes(thread, op))
        return go_on(thread, op);
    thread->call_lanes = frame.call_lanes;
    return jump(thread, op, frame.return_ip);
}

/* Precedes a branch in single program flow, where hardware keeps no place for each lane. */
EU_HANDLER(run_check_single_flow)
{
    uint32_t taken = taken_lanes(thread, op);

    if (!taken || taken == involved_lanes(thread, op))
        return true;
    error_set(eu_error(thread), ERROR_FAULT, NULL,
              "the lanes disagree on a branch in single program flow (bit 2 of cr0.0)");
    return eu_halt(thread, op, EU_STOP_FAULT);
}

#define BRANCH(name)      \
    {                     \
        name, name##_step \
    }

static const struct {
    eu_handler *run;
    eu_step *step;
} branches[ISA_OPCODE_COUNT] = {
    [ISA_OP_JMPI] = BRANCH(run_jmpi),   [ISA_OP_BRD] = BRANCH(run_brd),
    [ISA_OP_BRC] = BRANCH(run_goto),    [ISA_OP_IF] = BRANCH(run_if),
    [ISA_OP_ELSE] = BRANCH(run_else),   [ISA_OP_ENDIF] = BRANCH(run_join),
    [ISA_OP_WHILE] = BRANCH(run_while), [ISA_OP_BREAK] = BRANCH(run_break),
    [ISA_OP_CONT] = BRANCH(run_goto),   [ISA_OP_HALT] = BRANCH(run_goto),
    [ISA_OP_GOTO] = BRANCH(run_goto),   [ISA_OP_JOIN] = BRANCH(run_join),
    [ISA_OP_CALL] = BRANCH(run_call),   [ISA_OP_CALLA] = BRANCH(run_call),
    [ISA_OP_RET] = BRANCH(run_ret),
};

/* A branch that adds a register to its targets. */
EU_HANDLER(run_computed_branch)
{
    struct eu_op branch = *op;
    uint32_t offsets[2];

    memcpy(offsets, eu_at(thread, op->src[0]), sizeof(offsets));
    branch.targets[JIP] += offsets[JIP];
    branch.targets[UIP] += offsets[UIP];
    return branches[op->opcode].step(thread, &branch);
}

bool eu_translate_branch(struct eu_builder *builder, const struct isa_instruction *instruction,
                         struct error *error)
{
    const struct eu_target *target = builder->target;
    enum isa_opcode opcode = instruction->opcode;
    bool calls = opcode == ISA_OP_CALL || opcode == ISA_OP_CALLA;
    bool has_source = instruction->source_count;
    unsigned source_dwords = opcode == ISA_OP_RET || opcode == ISA_OP_BRC ? 2 : 1;

    if (calls && !eu_check_range(target, &instruction->dst, sizeof(struct frame), error))
        return false;
    if (has_source &&
        !eu_check_range(target, &instruction->src[0], source_dwords * sizeof(uint32_t), error))
        return false;

    struct eu_bits predicate = eu_emit_predicate_bits(builder, instruction);
    uint32_t base = opcode == ISA_OP_CALLA ? 0 : builder->ip;
    uint32_t targets[] = {base + instruction->branch.jip, base + instruction->branch.uip};

    if (opcode == ISA_OP_ELSE && !instruction->branch.control)
        targets[UIP] = targets[JIP];
    if (opcode == ISA_OP_GOTO && target->generation->eu.goto_inverts_predicate &&
        instruction->predicate && instruction->branch.uip > 0)
        predicate.inverted = !predicate.inverted;
    if (builder->control & EU_CONTROL_SINGLE_FLOW && instruction->predicate &&
        opcode != ISA_OP_JMPI) {
        struct eu_op *check = eu_emit(builder, instruction, run_check_single_flow);

        check->flag = predicate.flag;
        check->inverted = predicate.inverted;
    }

    bool is_computed = has_source && opcode != ISA_OP_RET;
    struct eu_op *op =
        eu_emit(builder, instruction, is_computed ? run_computed_branch : branches[opcode].run);
    memcpy(op->targets, targets, sizeof(op->targets));
    op->opcode = opcode;
    op->src[0] = has_source ? eu_operand_offset(target, &instruction->src[0]) : 0;
    op->dst = calls ? eu_operand_offset(target, &instruction->dst) : 0;
    op->flag = predicate.flag;
    op->inverted = predicate.inverted;

    /* Threads seldom or never get past these, so what follows is left for a block of its own. */
    if (!instruction->predicate && opcode != ISA_OP_JOIN && opcode != ISA_OP_ENDIF &&
        opcode != ISA_OP_ELSE && opcode != ISA_OP_GOTO)
        eu_emit_exit(builder, next_ip(op));
    return true;
}
