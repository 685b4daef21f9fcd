/* SPDX-License-Identifier: MIT */
/* What both ends of io.zebind.compiler know about the code that passes between them. */
#pragma once

#include <ar.h>
#include <elf.h>
#include <string.h>

#include "base/macro.h"

#define COMPILER_INTERFACE "io.zebind.compiler"
#define COMPILER_COMPILE COMPILER_INTERFACE ".Compile"
#define COMPILER_LINK COMPILER_INTERFACE ".Link"
#define COMPILER_PROVIDE COMPILER_INTERFACE ".Provide"
#define COMPILER_BUILD_FAILED COMPILER_INTERFACE ".BuildFailed"
#define COMPILER_CRASHED COMPILER_INTERFACE ".CompilerCrashed"

enum {
    CODE_MAX_BYTES = 256 * MIB, /* of any one input, header or result */
    CODE_MAX_LINKED = 250,      /* objects in one call */
    CODE_MAX_CONSTANTS = 4096,
    CODE_MAX_EXTENSIONS = 128,
    CODE_MAX_EXTENSION_BYTES = 63,
};

enum code_kind {
    CODE_SOURCE,
    CODE_SPIRV,   /* also a compiled object */
    CODE_LIBRARY, /* LLVM bitcode */
    CODE_ZEBIN,   /* or an archive of them */
};

static inline enum code_kind code_kind_of(const void *bytes, size_t size)
{
    static const struct {
        const char *magic;
        enum code_kind kind;
    } kinds[] = {
        {"\x03\x02\x23\x07", CODE_SPIRV},
        {"\x07\x23\x02\x03", CODE_SPIRV},
        {"BC\xc0\xde", CODE_LIBRARY},
        {ELFMAG, CODE_ZEBIN},
        {ARMAG, CODE_ZEBIN},
    };

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        size_t length = strlen(kinds[i].magic);

        if (size >= length && memcmp(bytes, kinds[i].magic, length) == 0)
            return kinds[i].kind;
    }
    return CODE_SOURCE;
}
