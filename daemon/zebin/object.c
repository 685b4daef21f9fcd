#include "zebin/object.h"

#include <string.h>

#include "base/alloc.h"

enum note_type {
    NOTE_PRODUCT_FAMILY = 1,
    NOTE_CORE_FAMILY = 2,
    NOTE_IP_VERSION = 6,
    NOTE_IMPLICIT_ARGUMENTS_VERSION = 8,
};

#define DAMAGED(error, ...) \
    FAIL(error, ERROR_INVALID_ZEBIN, NULL, "the zebin is damaged: " __VA_ARGS__)

const char *object_name(const struct object *object, size_t table, size_t offset)
{
    if (table >= object->section_count)
        return NULL;

    const struct object_section *strings = &object->sections[table];
    if (strings->type != SHT_STRTAB || offset >= strings->size)
        return NULL;

    const uint8_t *name = strings->bytes + offset;
    size_t room = MIN(strings->size - offset, ZEBIN_MAX_NAME_BYTES + 1);
    return memchr(name, '\0', room) ? (const char *)name : NULL;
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
        };
    }
    return true;
}

static bool name_sections(struct object *object, size_t table, struct error *error)
{
    object->sections[0].name = "";
    for (size_t i = 1; i < object->section_count; i++) {
        Elf64_Shdr header;

        if (!read_section_header(object, i, &header, error))
            return false;
        object->sections[i].name = object_name(object, table, header.sh_name);
        if (!object->sections[i].name)
            return DAMAGED(error, "section %zu has no name of at most %d bytes", i,
                           ZEBIN_MAX_NAME_BYTES);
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

    const struct object_section *notes = object_find(object, SHT_NOTE, ".note.intelgt.compat");
    return !notes || read_notes(object, notes, error);
}

void object_close(struct object *object)
{
    elf_end(object->elf);
    free(object->sections);
    *object = (struct object){0};
}
