/* A zebin as an ELF object: its sections, with their bounds checked, and its notes. */
#pragma once

#include <libelf.h>

#include "zebin/archive.h"

#define ZEBIN_MAX_NAME_BYTES 4096

/* ELF numbers that Intel's compiler adds. */
#define EM_INTEL_GRAPHICS 205
#define SHT_ZE_SPIRV 0xff000009U
#define SHT_ZE_INFO 0xff000011U
#define SHT_ZE_MISC 0xff000014U

struct object_section {
    const char *name;
    uint32_t type;
    uint32_t link, info;
    const uint8_t *bytes; /* of no alignment; NULL for SHT_NOBITS */
    uint64_t size;
};

struct object {
    Elf *elf;
    struct object_section *sections;
    size_t section_count;
    struct hw_code_target target;
    uint32_t implicit_arguments_version;
};

/* The bytes are borrowed, and have passed is_zebin(). Close the object even if this fails. */
bool object_open(struct object *object, const uint8_t *bytes, size_t size, struct error *error);
void object_close(struct object *object);

static inline void object_close_at_exit(struct object *object)
{
    object_close(object);
}

/* The first section of a type, and of a name unless that is NULL. */
const struct object_section *object_find(const struct object *object, uint32_t type,
                                         const char *name);

/* NULL unless a whole name of at most ZEBIN_MAX_NAME_BYTES is there. */
const char *object_name(const struct object *object, size_t table, size_t offset);
