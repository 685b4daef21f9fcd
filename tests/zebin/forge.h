/* Makes a zebin from metadata written for a test. Its kernels "k" and "other" have empty code. */
#pragma once

#include <string.h>

#include "support/unit.h"
#include "zebin/program.h"

#define FORGED_CODE_ADDRESS UINT64_C(0x10000)
#define FORGED_CONSTANTS_ADDRESS UINT64_C(0x1200000000)
#define FORGED_GLOBALS_ADDRESS UINT64_C(0x3400050000)
#define FORGED_CODE_BYTES 256

/* `environment` and `rest` are entries of a YAML flow map. */
#define KERNEL_ENTRY(name, environment, rest) \
    "- {name: " name ", execution_env: {grf_count: 128, " environment "}, " rest "}\n"
#define METADATA(entries) "version: '1.73'\nkernels:\n" entries
#define KERNEL(environment, rest) METADATA(KERNEL_ENTRY("k", "simd_size: 16, " environment, rest))
#define PAYLOAD(entries) "payload_arguments: [" entries "], "
#define TYPES(entries) "kernels_misc_info: [{name: k, args_info: [" entries "]}]\n"

/* Each list ends with a NULL name. */
struct blueprint {
    const char *metadata;
    const char *target; /* tgllp by default */
    const char *options;
    uint32_t implicit_arguments_version;
    bool assembled; /* as by nGEN, whose only note is the core */
    struct forged_section {
        const char *name;
        const void *bytes; /* NULL for zeros that are not stored */
        size_t size, alignment;
    } sections[6];
    struct forged_symbol {
        const char *name;
        const char *section; /* NULL if it is undefined */
        uint64_t value, function_size;
    } symbols[6];
    struct forged_relocation {
        const char *section;
        uint64_t offset;
        uint32_t type;
        const char *symbol;
    } relocations[10];
};

struct forged {
    uint8_t *bytes; /* to free */
    size_t size;
};

struct forged forge(const struct blueprint *blueprint);

/* Decodes the first member, and links it at the addresses above. */
struct program *load(const void *bytes, size_t size, struct error *error);
struct program *forge_and_load(const struct blueprint *blueprint, struct error *error);

/* Fails the test unless it loads. */
struct program *forge_program(const struct blueprint *blueprint);

#define assert_contains(text, part)                          \
    do {                                                     \
        if (!strstr(text, part))                             \
            fail_msg("\"%s\" lacks \"%s\"", (text), (part)); \
    } while (0)
