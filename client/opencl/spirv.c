/* SPDX-License-Identifier: MIT */
#include "opencl/spirv.h"

#include <limits.h>
#include <string.h>

/* From the SPIR-V specification, "Binary Form". */
enum {
    MAGIC = 0x07230203,
    HEADER_WORDS = 5,
    OP_TYPE_INT = 21,
    OP_TYPE_FLOAT = 22,
    OP_SPEC_CONSTANT_TRUE = 48,
    OP_SPEC_CONSTANT_FALSE = 49,
    OP_SPEC_CONSTANT = 50,
    OP_DECORATE = 71,
    DECORATION_SPEC_ID = 1,
};

#define ANY UINT32_MAX

bool spirv_is_module(const void *bytes, size_t size)
{
    return size >= HEADER_WORDS * sizeof(uint32_t) && size % sizeof(uint32_t) == 0 &&
           memcmp(bytes, &(uint32_t){MAGIC}, sizeof(uint32_t)) == 0;
}

/* The operands of the first such instruction that begins with those of the pattern, or NULL. */
static const uint32_t *find(const uint32_t *module, size_t words, uint16_t opcode,
                            const uint32_t *pattern, size_t count)
{
    for (size_t at = HEADER_WORDS, length; at < words; at += length) {
        const uint32_t *operands = module + at + 1;
        size_t matched = 0;

        length = module[at] >> 16;
        if (!length || length > words - at)
            break;
        if ((uint16_t)module[at] != opcode || length <= count)
            continue;
        while (matched < count &&
               (pattern[matched] == ANY || pattern[matched] == operands[matched]))
            matched++;
        if (matched == count)
            return operands;
    }
    return NULL;
}

#define FIND(opcode, ...)                                                  \
    find(module, size / sizeof *module, opcode, (uint32_t[]){__VA_ARGS__}, \
         ARRAY_SIZE(((uint32_t[]){__VA_ARGS__})))

size_t spirv_constant_bytes(const uint32_t *module, size_t size, uint32_t id)
{
    const uint32_t *decoration = FIND(OP_DECORATE, ANY, DECORATION_SPEC_ID, id);

    if (!decoration || decoration[2] != id)
        return 0;

    const uint32_t target = decoration[0];
    if (FIND(OP_SPEC_CONSTANT_TRUE, ANY, target) || FIND(OP_SPEC_CONSTANT_FALSE, ANY, target))
        return 1;

    const uint32_t *constant = FIND(OP_SPEC_CONSTANT, ANY, target);
    if (!constant)
        return 0;

    const uint32_t *type =
        FIND(OP_TYPE_INT, constant[0], ANY) ?: FIND(OP_TYPE_FLOAT, constant[0], ANY);
    return type ? type[1] / CHAR_BIT : 0;
}
