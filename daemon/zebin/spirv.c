/* Finds what kernels use that .ze_info has no words for, in the SPIR-V that they were made from.
 * It is optional, so SPIR-V that we cannot follow is passed over. */
#include <string.h>

#include "base/alloc.h"
#include "zebin/decoder.h"

#define SPIRV_MAGIC 0x07230203
#define SYNC_BUFFER_SINCE_MINOR 22
#define GLOBAL_BARRIER "global_barrier"

enum {
    HEADER_WORDS = 5,
    HEADER_ID_BOUND = 3,
    MAX_IDS = 1 << 22, /* SPIR-V's own limit */
    MAX_CALLS = 1 << 22,
};

enum opcode {
    OP_NAME = 5,
    OP_ENTRY_POINT = 15,
    OP_CONSTANT = 43,
    OP_CONSTANT_NULL = 46,
    OP_FUNCTION = 54,
    OP_FUNCTION_END = 56,
    OP_FUNCTION_CALL = 57,
    OP_IMAGE_SAMPLE_EXPLICIT_LOD = 88,
    OP_CONTROL_BARRIER = 224,
    OP_LABEL = 248,
    OP_GROUP_FIRST = 259,
    OP_GROUP_LAST = 271,
    OP_ENQUEUE_FIRST = 291,
    OP_ENQUEUE_LAST = 303,
    OP_NON_UNIFORM_FIRST = 333,
    OP_NON_UNIFORM_LAST = 366,
    OP_EXTENSIONS_FIRST = 4096,
    OP_VME_FIRST = 5699,
    OP_VME_LAST = 5816,
    OP_ATOMIC_FLOAT_MIN = 5614,
    OP_ATOMIC_FLOAT_MAX = 5615,
    OP_ATOMIC_FLOAT_ADD = 6035,
};

enum scope {
    SCOPE_WORK_GROUP = 2
};

struct instruction {
    const uint8_t *bytes;
    size_t words;
    enum opcode opcode;
};

struct module {
    const uint8_t *bytes;
    size_t words;

    /* One more than the module has: the last stands in for any id that is out of range. */
    struct id {
        uint32_t first_call; /* of this function: 1 + an index of `calls`, or 0 */
        uint8_t refusal;
        uint8_t uses; /* a mask of enum kernel_use */
        bool is_work_group, has_body, is_pending;
    } * ids;
    uint32_t id_bound;

    struct call {
        uint32_t caller, next;
    } * calls;
    size_t call_count;
};

static uint32_t word_at(const uint8_t *bytes, size_t index)
{
    uint32_t word;

    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

static uint32_t operand(const struct instruction *instruction, size_t index)
{
    return index < instruction->words ? word_at(instruction->bytes, index) : 0;
}

/* A string that runs to the instruction's end, or "". */
static const char *text_operand(const struct instruction *instruction, size_t index)
{
    const char *text = (const char *)instruction->bytes + index * sizeof(uint32_t);

    if (index >= instruction->words ||
        !memchr(text, '\0', (instruction->words - index) * sizeof(uint32_t)))
        return "";
    return text;
}

static struct id *id_operand(const struct module *module, const struct instruction *instruction,
                             size_t index)
{
    return &module->ids[MIN(operand(instruction, index), module->id_bound)];
}

/* Start with a zeroed instruction. */
static bool next_instruction(const struct module *module, struct instruction *instruction)
{
    size_t at = instruction->bytes
                    ? (instruction->bytes - module->bytes) / sizeof(uint32_t) + instruction->words
                    : HEADER_WORDS;

    if (at >= module->words)
        return false;

    uint32_t first = word_at(module->bytes, at);
    *instruction =
        (struct instruction){module->bytes + at * sizeof first, first >> 16, (uint16_t)first};
    return instruction->words && range_fits(at, instruction->words, module->words);
}

static enum refusal check_instruction(const struct instruction *instruction)
{
    enum opcode opcode = instruction->opcode;

    if (opcode >= OP_ENQUEUE_FIRST && opcode <= OP_ENQUEUE_LAST)
        return REFUSAL_DEVICE_ENQUEUE;
    return opcode >= OP_VME_FIRST && opcode <= OP_VME_LAST ? REFUSAL_VME : REFUSAL_NONE;
}

/* Most of what extensions add works across a sub-group. */
static unsigned uses_of(const struct module *module, const struct instruction *instruction)
{
    switch ((unsigned)instruction->opcode) {
    case OP_IMAGE_SAMPLE_EXPLICIT_LOD:
        return KERNEL_USES_SAMPLING;
    case OP_CONTROL_BARRIER:
        return id_operand(module, instruction, 1)->is_work_group ? KERNEL_USES_BARRIERS
                                                                 : KERNEL_USES_GROUP_FUNCTIONS;
    case OP_GROUP_FIRST ... OP_GROUP_LAST:
    case OP_NON_UNIFORM_FIRST ... OP_NON_UNIFORM_LAST:
        return KERNEL_USES_GROUP_FUNCTIONS;
    case OP_ATOMIC_FLOAT_MIN:
    case OP_ATOMIC_FLOAT_MAX:
    case OP_ATOMIC_FLOAT_ADD:
        return 0;
    default:
        return instruction->opcode >= OP_EXTENSIONS_FIRST ? KERNEL_USES_GROUP_FUNCTIONS : 0;
    }
}

static void add_call(struct module *module, struct id *callee, const struct id *caller)
{
    *XAPPEND(module->calls, module->call_count) =
        (struct call){caller - module->ids, callee->first_call};
    callee->first_call = module->call_count;
}

static void scan(struct module *module, bool lacks_sync_buffer)
{
    struct id *function = NULL;

    for (struct instruction it = {0};
         next_instruction(module, &it) && module->call_count < MAX_CALLS;) {
        if (it.opcode == OP_NAME && lacks_sync_buffer) {
            const char *name = text_operand(&it, 2);

            if (strcmp(name, GLOBAL_BARRIER) == 0 || strcmp(name, "_Z14" GLOBAL_BARRIER "v") == 0)
                id_operand(module, &it, 1)->refusal = REFUSAL_OLD_GLOBAL_BARRIER;
        } else if (it.opcode == OP_CONSTANT || it.opcode == OP_CONSTANT_NULL) {
            id_operand(module, &it, 2)->is_work_group = operand(&it, 3) == SCOPE_WORK_GROUP;
        } else if (it.opcode == OP_FUNCTION) {
            function = id_operand(module, &it, 2);
        } else if (function && it.opcode == OP_FUNCTION_CALL) {
            add_call(module, id_operand(module, &it, 3), function);
        } else if (function && it.opcode == OP_LABEL) {
            function->has_body = true;
        } else if (function && it.opcode == OP_FUNCTION_END) {
            /* It is one of the compiler's own, or another program's, and could do anything. */
            if (!function->has_body)
                function->uses |= KERNEL_USES_GROUP_FUNCTIONS | KERNEL_USES_SAMPLING;
        } else if (function) {
            function->refusal = function->refusal ?: check_instruction(&it);
            function->uses |= uses_of(module, &it);
        }
    }
}

static void spread_to_callers(struct module *module)
{
    CLEANUP(free) uint32_t *pending = XNEW_ARRAY(uint32_t, module->id_bound + 1);
    size_t count = 0;

    for (uint32_t id = 0; id <= module->id_bound; id++) {
        module->ids[id].is_pending = module->ids[id].refusal || module->ids[id].uses;
        if (module->ids[id].is_pending)
            pending[count++] = id;
    }
    while (count && module->calls) {
        struct id *callee = &module->ids[pending[--count]];

        callee->is_pending = false;
        for (uint32_t link = callee->first_call; link; link = module->calls[link - 1].next) {
            struct id *caller = &module->ids[module->calls[link - 1].caller];
            const bool learns =
                (callee->refusal && !caller->refusal) || callee->uses & ~caller->uses;

            caller->refusal = caller->refusal ?: callee->refusal;
            caller->uses |= callee->uses;
            if (learns && !caller->is_pending) {
                caller->is_pending = true;
                pending[count++] = caller - module->ids;
            }
        }
    }
}

static void describe_entry_points(struct decoder *decoder, const struct module *module)
{
    for (struct instruction it = {0}; next_instruction(module, &it) && it.opcode != OP_FUNCTION;) {
        const struct id *function = id_operand(module, &it, 2);

        decoder->kernel =
            it.opcode == OP_ENTRY_POINT ? decoder_find_kernel(decoder, text_operand(&it, 3)) : NULL;
        if (decoder->kernel)
            decoder->kernel->ruled_out_uses = ~(unsigned)function->uses;
        if (decoder->kernel && function->refusal)
            decoder_refuse_feature(decoder, function->refusal, "in its SPIR-V");
    }
    decoder->kernel = NULL;
}

bool decode_spirv(struct decoder *decoder)
{
    const struct object_section *section = object_find(&decoder->object, SHT_ZE_SPIRV, NULL);

    if (!section || section->size < HEADER_WORDS * sizeof(uint32_t) ||
        word_at(section->bytes, 0) != SPIRV_MAGIC)
        return true;

    struct module module = {.bytes = section->bytes, .words = section->size / sizeof(uint32_t)};
    bool lacks_sync_buffer =
        decoder->program->version_minor < SYNC_BUFFER_SINCE_MINOR &&
        memmem(section->bytes, section->size, GLOBAL_BARRIER, strlen(GLOBAL_BARRIER));

    module.id_bound = word_at(module.bytes, HEADER_ID_BOUND);
    if (module.id_bound > MAX_IDS)
        return true;

    /* A call takes less here than its instruction does. */
    if (!decoder_reserve(decoder, (module.id_bound + 1) * sizeof(struct id) + section->size))
        return false;
    module.ids = XNEW_ARRAY(struct id, module.id_bound + 1);
    scan(&module, lacks_sync_buffer);
    spread_to_callers(&module);
    describe_entry_points(decoder, &module);
    free(module.calls);
    free(module.ids);
    return true;
}
