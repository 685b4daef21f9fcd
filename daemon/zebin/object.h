/* A zebin as an ELF object: its sections, with their bounds checked, and its notes. */
#pragma once

#include <libelf.h>

#include "zebin/archive.h"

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
    uint64_t alignment;
};

/* A table of names, up to its last NUL. */
struct object_names {
    const char *text;
    size_t size;
};

struct object {
    Elf *elf;
    struct object_section *sections;
    size_t section_count;
    struct object_names section_names;
    struct hw_code_target target;
    uint32_t flags;
    uint32_t implicit_arguments_version;
};

/* The bytes are borrowed, and have passed is_zebin(). Close the object even if this fails. */
bool object_open(struct object *object, const uint8_t *bytes, size_t size, struct error *error);
/* About what object_open() takes. */
size_t object_bytes_needed(const uint8_t *bytes, size_t size);

void object_close(struct object *object);

static inline void object_close_at_exit(struct object *object)
{
    object_close(object);
}

/* Whether Intel's compiler says that it made the zebin. */
bool object_is_from_compiler(const struct object *object);

/* The first section of a type, and of a name unless that is NULL. */
const struct object_section *object_find(const struct object *object, uint32_t type,
                                         const char *name);

/* Empty unless that section is a table of names. */
struct object_names object_names(const struct object *object, size_t section);

/* NULL if no name starts there. It can be as long as its table. */
static inline const char *object_name(struct object_names names, size_t offset)
{
    return offset < names.size ? names.text + offset : NULL;
}
