#include "zebin/object.h"

#include <string.h>

#include "base/alloc.h"

enum note_type {
    NOTE_PRODUCT_FAMILY = 1,
    NOTE_CORE_FAMILY = 2,
    NOTE_FLAGS = 3,
    NOTE_IP_VERSION = 6,
    NOTE_IMPLICIT_ARGUMENTS_VERSION = 8,
};

/* Of the flags, which are in a note or else in the ELF header. */
#define FLAG_MACHINE_IS_CORE (1U << 15)
#define FLAG_GENERATOR(flags) ((flags) >> 21 & 7)
#define GENERATOR_IGC 1

/* Names may overlap in their table, but comparing them must not take quadratic time. */
#define MAX_SECTIONS_PER_NAME 8

#define DAMAGED(error, ...) \
    FAIL(error, ERROR_INVALID_ZEBIN, NULL, "the zebin is damaged: " __VA_ARGS__)

struct object_names object_names(const struct object *object, size_t section)
{
    if (section >= object->section_count || object->sections[section].type != SHT_STRTAB)
        return (struct object_names){0};

    const char *text = (const char *)object->sections[section].bytes;
    const char *last = memrchr(text, '\0', object->sections[section].size);
    return (struct object_names){text, last ? last + 1 - text : 0};
}

const struct object_section *object_find(const struct object *object, uint32_t type,
                                         const char *name)
{
    for (size_t i = 0; i < object->section_count; i++) {
        const struct object_section *section = &object->sections[i];

        if (section->type == type && (!name || strcmp(section->name, name) == 0))
            return section;
    }
    return NULL;
}

/* libelf would open a truncated file as one with no sections, and would believe any count. */
static bool check_section_table(const Elf64_Ehdr *header, size_t size, struct error *error)
{
    if (header->e_shnum == 0 || header->e_shentsize != sizeof(Elf64_Shdr))
        return DAMAGED(error, "it has no table of sections");
    if (!range_fits(header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr), size))
        return FAIL(error, ERROR_INVALID_ZEBIN, NULL,
                    "the zebin is cut short: its table of sections lies past its %zu bytes", size);
    return true;
}

static bool read_section_header(const struct object *object, size_t index, Elf64_Shdr *header,
                                struct error *error)
{
    const void *found = elf64_getshdr(elf_getscn(object->elf, index));

    if (!found)
        return DAMAGED(error, "section %zu: %s", index, elf_errmsg(-1));
    memcpy(header, found, sizeof *header); /* it is as unaligned as the archive's member */
    return true;
}

static bool read_sections(struct object *object, const uint8_t *bytes, size_t size,
                          struct error *error)
{
    for (size_t i = 1; i < object->section_count; i++) {
        Elf64_Shdr header;

        if (!read_section_header(object, i, &header, error))
            return false;

        bool stored = header.sh_type != SHT_NOBITS;
        if (stored && !range_fits(header.sh_offset, header.sh_size, size))
            return DAMAGED(error, "section %zu lies past its %zu bytes", i, size);
        object->sections[i] = (struct object_section){
            .type = header.sh_type,
            .link = header.sh_link,
            .info = header.sh_info,
            .bytes = stored ? bytes + header.sh_offset : NULL,
            .size = header.sh_size,
            .alignment = header.sh_addralign,
        };
    }
    return true;
}

static bool name_sections(struct object *object, size_t table, struct error *error)
{
    object->section_names = object_names(object, table);
    object->sections[0].name = "";

    uint64_t budget =
        MAX_SECTIONS_PER_NAME * object->section_names.size + KIB * object->section_count;
    for (size_t i = 1; i < object->section_count; i++) {
        Elf64_Shdr header;

        if (!read_section_header(object, i, &header, error))
            return false;
        object->sections[i].name = object_name(object->section_names, header.sh_name);
        if (!object->sections[i].name)
            return DAMAGED(error, "section %zu has no name", i);
        if (__builtin_sub_overflow(budget, strlen(object->sections[i].name), &budget))
            return DAMAGED(error, "too many sections share a long name");
    }
    return true;
}

static uint32_t *note_destination(struct object *object, uint32_t type)
{
    switch (type) {
    case NOTE_PRODUCT_FAMILY:
        return &object->target.product_family;
    case NOTE_CORE_FAMILY:
        return &object->target.core_family;
    case NOTE_FLAGS:
        return &object->flags;
    case NOTE_IP_VERSION:
        return &object->target.ip_version;
    case NOTE_IMPLICIT_ARGUMENTS_VERSION:
        return &object->implicit_arguments_version;
    default:
        return NULL;
    }
}

static bool read_notes(struct object *object, const struct object_section *section,
                       struct error *error)
{
    static const char owner[] = "IntelGT";
    Elf64_Nhdr note;

    for (uint64_t at = 0; range_fits(at, sizeof note, section->size);) {
        memcpy(&note, section->bytes + at, sizeof note);

        uint64_t name = at + sizeof note;
        uint64_t description = name + align_up(note.n_namesz, sizeof(Elf64_Word));
        if (!range_fits(description, note.n_descsz, section->size))
            return DAMAGED(error, "a note runs past the end of %s", section->name);

        uint32_t *value = note_destination(object, note.n_type);
        if (value && note.n_namesz == sizeof owner && note.n_descsz == sizeof *value &&
            strncasecmp((const char *)section->bytes + name, owner, sizeof owner) == 0)
            memcpy(value, section->bytes + description, sizeof *value);
        at = description + align_up(note.n_descsz, sizeof(Elf64_Word));
    }
    return true;
}

bool object_open(struct object *object, const uint8_t *bytes, size_t size, struct error *error)
{
    Elf64_Ehdr header;

    *object = (struct object){0};
    memcpy(&header, bytes, sizeof header);
    if (!check_section_table(&header, size, error))
        return false;

    elf_version(EV_CURRENT);
    object->elf = elf_memory((char *)bytes, size); /* only ever read */
    if (!object->elf)
        return DAMAGED(error, "%s", elf_errmsg(-1));

    object->section_count = header.e_shnum;
    object->sections = XNEW_ARRAY(struct object_section, object->section_count);
    if (!read_sections(object, bytes, size, error) ||
        !name_sections(object, header.e_shstrndx, error))
        return false;

    /* The first zebins had their product here. */
    object->flags = header.e_flags;
    if (header.e_machine != EM_INTEL_GRAPHICS && header.e_flags & FLAG_MACHINE_IS_CORE)
        object->target.core_family = header.e_machine;
    else if (header.e_machine != EM_INTEL_GRAPHICS)
        object->target.product_family = header.e_machine;

    const struct object_section *notes = object_find(object, SHT_NOTE, ".note.intelgt.compat");
    return !notes || read_notes(object, notes, error);
}

bool object_is_from_compiler(const struct object *object)
{
    return FLAG_GENERATOR(object->flags) == GENERATOR_IGC;
}

size_t object_bytes_needed(const uint8_t *bytes, size_t size)
{
    const size_t libelf_section_bytes = 256;
    Elf64_Ehdr header = {0};

    memcpy(&header, bytes, MIN(size, sizeof header));
    return MIN(header.e_shnum ?: SIZE_MAX, size / sizeof(Elf64_Shdr)) *
           (sizeof(struct object_section) + libelf_section_bytes);
}

void object_close(struct object *object)
{
    elf_end(object->elf);
    free(object->sections);
    *object = (struct object){0};
}
