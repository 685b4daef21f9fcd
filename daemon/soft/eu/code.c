#include "soft/eu/code.h"

#include <string.h>

#include "base/alloc.h"
#include "soft/eu/observer.h"
#include "soft/eu/translate.h"
#include "soft/eu/vector.h"

#define MAX_BLOCK_BYTES (EU_BLOCK_INSTRUCTIONS * ISA_FULL_BYTES)

static void forget_blocks(struct eu_code *code)
{
    arena_reset(&code->arena);
    expense_finish(&code->expense);
    memset(code->buckets, 0, sizeof(code->buckets));
}

static const struct eu_vector_handlers *const vector_handlers[EU_PATH_COUNT] = {
    [EU_PATH_PORTABLE] = &eu_vector_portable,
#ifdef __x86_64__
    [EU_PATH_AVX2] = &eu_vector_avx2,
    [EU_PATH_AVX512] = &eu_vector_avx512,
#endif
};

bool eu_code_set_path(struct eu_code *code, enum eu_path path)
{
    if (path > eu_fastest_path())
        return false;
    code->target.path = path;
    code->builder.vector_handlers = vector_handlers[path];
    forget_blocks(code);
    return true;
}

void eu_code_set_observer(struct eu_code *code, struct eu_observer *observer)
{
    if (code->builder.observer || observer)
        forget_blocks(code);
    code->builder.observer = observer;
}

struct eu_code *eu_code_new(const struct hw_generation *generation)
{
    struct eu_code *code = XNEW(struct eu_code);

    code->target = (struct eu_target){.generation = generation, .grf_bytes = generation->grf_bytes};
    code->builder.target = &code->target;
    code->builder.arena = &code->arena;
    eu_code_set_path(code, eu_fastest_path());
    return code;
}

void eu_code_set_budget(struct eu_code *code, struct budget *budget)
{
    code->expense.budget = budget;
}

size_t eu_code_least_bytes(void)
{
    return sizeof(struct eu_code) + EU_CODE_STEP_BYTES;
}

void eu_code_free(struct eu_code *code)
{
    if (!code)
        return;
    arena_finish(&code->arena);
    expense_finish(&code->expense);
    free(code);
}

void eu_code_begin_dispatch(struct eu_code *code, unsigned grf_count)
{
    code->target.grf_count = MIN(grf_count, EU_MAX_GRF_COUNT);
    code->dispatch++;
}

static bool fetch(struct soft_memory *memory, uint32_t ip, uint8_t *bytes, unsigned size)
{
    return soft_heap_read(memory, SOFT_HEAP_INSTRUCTION, ip, bytes, size);
}

static bool decode(struct soft_memory *memory, uint32_t ip, uint8_t bytes[static ISA_FULL_BYTES],
                   struct isa_instruction *instruction)
{
    if (ip % ISA_COMPACT_BYTES)
        return FAIL(&memory->error, ERROR_FAULT, NULL, "a branch leads to a misaligned address");

    /* A compacted instruction can be the last thing in its mapping. */
    const bool had_refused = memory->view.has_refused;
    unsigned size = fetch(memory, ip, bytes, ISA_FULL_BYTES) ? ISA_FULL_BYTES : ISA_COMPACT_BYTES;
    bool fetched = size == ISA_FULL_BYTES || fetch(memory, ip, bytes, size);

    memory->view.has_refused = had_refused;
    return fetched &&
           isa_decode(memory->bindings.generation->isa, bytes, size, instruction, &memory->error);
}

bool eu_peek(struct soft_memory *memory, uint32_t ip, struct isa_instruction *instruction)
{
    const struct error kept = memory->error;
    uint8_t bytes[ISA_FULL_BYTES];

    if (decode(memory, ip, bytes, instruction))
        return true;
    memory->error = kept;
    return false;
}

void eu_disassemble(struct soft_memory *memory, uint32_t ip, char text[static ISA_TEXT_BYTES])
{
    struct isa_instruction instruction;

    text[0] = '\0';
    if (eu_peek(memory, ip, &instruction))
        isa_format(&instruction, text);
}

static bool translate_observed(struct eu_builder *builder, struct isa_instruction *instruction,
                               struct error *error)
{
    struct eu_observer *observer = builder->observer;
    struct eu_op *step = eu_waits(instruction) ? NULL : eu_emit(builder, instruction, NULL);

    if (!eu_translate(builder, instruction, error))
        return false;
    step = step ?: eu_emit(builder, instruction, NULL);
    step->run = observer->step;
    step->instruction = memcpy(ARENA_NEW(builder->arena, struct isa_instruction, 1), instruction,
                               sizeof(*instruction));
    step->note = observer->note(observer, builder->ip, instruction);
    return true;
}

/* Translates the instruction at builder->ip, and leaves its bytes. Returns their count, or 0. */
static unsigned translate_instruction(struct eu_builder *builder, struct soft_memory *memory,
                                      uint8_t bytes[static ISA_FULL_BYTES])
{
    struct isa_instruction instruction;
    char text[ISA_TEXT_BYTES];

    if (!decode(memory, builder->ip, bytes, &instruction))
        return 0;

    struct isa_instruction original = instruction;
    if ((builder->observer ? translate_observed : eu_translate)(builder, &instruction,
                                                                &memory->error))
        return instruction.size_bytes;
    if (original.opcode != ISA_OP_ILLEGAL) {
        isa_format(&original, text);
        error_add_context(&memory->error, "%s", text);
    }
    return 0;
}

/* A bad instruction ends the block before it, and is a Fault only once a thread gets there. */
static struct eu_block *translate_block(struct eu_code *code, struct eu_thread *thread)
{
    struct eu_builder *builder = &code->builder;
    uint8_t bytes[MAX_BLOCK_BYTES];
    unsigned size = 0;

    eu_begin_block(builder, thread->registers.control[0]);
    while (!builder->ended && builder->instructions < EU_BLOCK_INSTRUCTIONS &&
           builder->count + 1 + EU_OPS_PER_INSTRUCTION < EU_BLOCK_OPS) {
        builder->ip = thread->ip + size;
        builder->instructions++;

        unsigned length = translate_instruction(builder, thread->port->memory, bytes + size);
        if (!length)
            break;
        size += length;
    }
    if (!size)
        return NULL;
    eu_end_block(builder, thread->ip + size);

    size_t ops_bytes = builder->count * sizeof(struct eu_op);
    struct eu_block *block =
        arena_alloc_uninitialized(&code->arena, sizeof(*block) + ops_bytes + size);
    *block = (struct eu_block){
        .key = eu_block_key(thread),
        .grf_count = code->target.grf_count,
        .size_bytes = size,
        .bytes = memcpy((uint8_t *)block->ops + ops_bytes, bytes, size),
    };
    memcpy(block->ops, builder->ops, ops_bytes);
    return block;
}

static bool is_current(const struct eu_block *block, const struct eu_code *code,
                       struct eu_thread *thread)
{
    uint8_t bytes[MAX_BLOCK_BYTES];

    return block->dispatch == code->dispatch ||
           (block->grf_count == code->target.grf_count &&
            fetch(thread->port->memory, thread->ip, bytes, block->size_bytes) &&
            memcmp(bytes, block->bytes, block->size_bytes) == 0);
}

/* Takes the thread's block out of its bucket. One that is out of date is dropped. */
static struct eu_block *take_cached(struct eu_code *code, struct eu_thread *thread)
{
    struct eu_block **place = eu_code_bucket(code, thread->ip);

    while (*place && (*place)->key != eu_block_key(thread))
        place = &(*place)->next_in_bucket;

    struct eu_block *block = *place;
    if (!block)
        return NULL;
    *place = block->next_in_bucket;
    return is_current(block, code, thread) ? block : NULL;
}

static bool may_grow(struct eu_code *code)
{
    const size_t bytes = code->arena.used_bytes;
    struct error refusal;

    return bytes <= EU_CODE_MAX_BYTES &&
           expense_raise(&code->expense, bytes - bytes % EU_CODE_STEP_BYTES, &refusal);
}

struct eu_block *eu_code_find(struct eu_code *code, struct eu_thread *thread)
{
    if (!may_grow(code))
        forget_blocks(code);

    struct eu_block *block = take_cached(code, thread) ?: translate_block(code, thread);
    if (!block)
        return NULL;

    struct eu_block **bucket = eu_code_bucket(code, thread->ip);
    block->dispatch = code->dispatch;
    block->next_in_bucket = *bucket;
    *bucket = block;
    return block;
}
