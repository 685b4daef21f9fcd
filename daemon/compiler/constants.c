/* SPDX-License-Identifier: MIT */
#include "compiler/constants.h"

#include <byteswap.h>
#include <inttypes.h>

#include "base/alloc.h"

#define SPIRV_MAGIC 0x07230203

enum {
    HEADER_WORDS = 5,
    HEADER_ID_BOUND = 3,
    MAX_IDS = 1 << 22, /* SPIR-V's own limit */
    DECORATION_SPEC_ID = 1,
};

enum opcode {
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_SPEC_CONSTANT_TRUE = 48,
    OP_SPEC_CONSTANT_FALSE = 49,
    OP_SPEC_CONSTANT = 50,
    OP_DECORATE = 71,
};

struct specialiser {
    const struct constant_request *constants;
    size_t count;
    bool *used;

    /* One more than the module has: the last stands in for any id that is out of range. */
    struct id {
        uint16_t constant; /* 1 + an index of `constants`, or 0 */
        uint16_t bits;     /* of a type */
    } * ids;
    uint32_t id_bound;
};

static struct id *find_id(const struct specialiser *specialiser, uint32_t id)
{
    return &specialiser->ids[MIN(id, specialiser->id_bound)];
}

/* Of two values for one constant, the later wins. */
static void note_spec_id(const struct specialiser *specialiser, uint32_t target, uint32_t spec_id)
{
    for (size_t i = 0; i < specialiser->count; i++) {
        if (specialiser->constants[i].id.value == spec_id) {
            find_id(specialiser, target)->constant = i + 1;
            specialiser->used[i] = true;
        }
    }
}

/* The instruction has a type, a result, and for a number its default, low word first. */
static bool set_value(const struct specialiser *specialiser, uint32_t *words, size_t length,
                      struct error *error)
{
    size_t constant = find_id(specialiser, words[2])->constant;

    if (!constant)
        return true;
    int64_t value = specialiser->constants[constant - 1].value.value;
    unsigned bits = find_id(specialiser, words[1])->bits;

    if ((uint16_t)words[0] != OP_SPEC_CONSTANT) {
        words[0] = length << 16 | (value ? OP_SPEC_CONSTANT_TRUE : OP_SPEC_CONSTANT_FALSE);
        return true;
    }
    if ((uint64_t)value > low_bits(bits) && ~(uint64_t)value > low_bits(bits) / 2) {
        error_set(error, ERROR_INVALID_JOB, "value",
                  "%" PRId64 " does not fit the %u bits of specialisation constant %" PRIu64, value,
                  bits, specialiser->constants[constant - 1].id.value);
        error_nest_field(error, "constants[%zu]", constant - 1);
        return false;
    }
    for (size_t i = 0; i < 2 && 3 + i < length; i++)
        words[3 + i] = (value & low_bits(bits)) >> 32 * i;
    return true;
}

/* Decorations come before types, and types before constants. */
static bool visit(const struct specialiser *specialiser, uint32_t *words, size_t length,
                  struct error *error)
{
    if (length < 3)
        return true;

    switch ((uint16_t)words[0]) {
    case OP_DECORATE:
        if (length > 3 && words[2] == DECORATION_SPEC_ID)
            note_spec_id(specialiser, words[1], words[3]);
        return true;
    case OP_TYPE_INT:
    case OP_TYPE_FLOAT:
        find_id(specialiser, words[1])->bits = MIN(words[2], 64);
        return true;
    case OP_SPEC_CONSTANT_TRUE:
    case OP_SPEC_CONSTANT_FALSE:
    case OP_SPEC_CONSTANT:
        return set_value(specialiser, words, length, error);
    default:
        return true;
    }
}

static bool refuse_damage(size_t word, struct error *error)
{
    return FAIL(error, ERROR_INVALID_JOB, "code", "the SPIR-V is damaged or cut short at byte %zu",
                word * sizeof(uint32_t));
}

bool spirv_specialise(uint32_t *words, size_t size, const struct constant_request *constants,
                      size_t count, struct error *error)
{
    size_t word_count = size / sizeof *words;

    if (size % sizeof *words || word_count < HEADER_WORDS)
        return refuse_damage(word_count, error);
    if (words[0] != SPIRV_MAGIC) {
        for (size_t i = 0; i < word_count; i++)
            words[i] = bswap_32(words[i]);
    }

    uint32_t id_bound = MIN(words[HEADER_ID_BOUND], MAX_IDS);
    CLEANUP(free) bool *used = XNEW_ARRAY(bool, count + 1);
    CLEANUP(free) struct id *ids = XNEW_ARRAY(struct id, id_bound + 1);
    const struct specialiser specialiser = {constants, count, used, ids, id_bound};

    for (size_t at = HEADER_WORDS, length; at < word_count; at += length) {
        length = words[at] >> 16;
        if (length == 0 || length > word_count - at)
            return refuse_damage(at, error);
        if (!visit(&specialiser, words + at, length, error))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (used[i])
            continue;
        error_set(error, ERROR_INVALID_JOB, "id",
                  "the SPIR-V has no specialisation constant %" PRIu64, constants[i].id.value);
        error_nest_field(error, "constants[%zu]", i);
        return false;
    }
    return true;
}
