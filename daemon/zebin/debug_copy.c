/* SPDX-License-Identifier: MIT */
#include "zebin/debug_copy.h"

#include <string.h>

#include "base/alloc.h"
#include "zebin/layout.h"
#include "zebin/source.h"

/* libdw gets no others: some would have it open files, or inflate without bounds. */
static const char *const debug_sections[] = {".debug_abbrev", ".debug_info", ".debug_line",
                                             ".debug_str"};

static bool is_debug_section(const struct object_section *section)
{
    for (size_t i = 0; i < ARRAY_SIZE(debug_sections); i++) {
        if (section->bytes && strcmp(section->name, debug_sections[i]) == 0)
            return true;
    }
    return false;
}

/* Each section starts at 0. The compiler's symbols for them are no help: they all claim to be in a
 * section of debug information, and some have lost their names. */
static void relocate(const struct object *object, const struct object_section *table,
                     uint8_t *bytes, uint64_t size)
{
    const struct object_section *symbols = object_find(object, SHT_SYMTAB, NULL);
    const size_t entry_size = table->type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);

    for (size_t at = 0; symbols && range_fits(at, entry_size, table->size); at += entry_size) {
        Elf64_Rela entry = {0};
        Elf64_Sym symbol;
        uint64_t value = 0;

        memcpy(&entry, table->bytes + at, entry_size);
        const size_t width = ELF64_R_TYPE(entry.r_info) == RELOCATION_ADDRESS ? sizeof(uint64_t)
                             : ELF64_R_TYPE(entry.r_info) == RELOCATION_ADDRESS_LOW
                                 ? sizeof(uint32_t)
                                 : 0;
        if (!range_fits(entry.r_offset, width, size) ||
            ELF64_R_SYM(entry.r_info) >= symbols->size / sizeof symbol)
            continue;
        memcpy(&symbol, symbols->bytes + ELF64_R_SYM(entry.r_info) * sizeof symbol, sizeof symbol);
        if (table->type == SHT_REL)
            memcpy(&value, bytes + entry.r_offset, width);
        value += symbol.st_value + entry.r_addend;
        memcpy(bytes + entry.r_offset, &value, width);
    }
}

uint8_t *debug_copy_new(const struct object *object, const uint8_t *original, size_t size)
{
    uint8_t *copy = memcpy(xreallocarray(NULL, size, 1), original, size);
    uint64_t budget = SOURCE_MAX_DEBUG_BYTES;
    Elf64_Ehdr header;

    for (size_t i = 0; i < object->section_count; i++) {
        const struct object_section *table = &object->sections[i];

        if ((table->type != SHT_REL && table->type != SHT_RELA) ||
            table->info >= object->section_count || table->size > budget)
            continue;

        const struct object_section *target = &object->sections[table->info];
        budget -= table->size;
        if (is_debug_section(target))
            relocate(object, table, copy + (target->bytes - original), target->size);
    }

    /* Sections may overlap anything, so the headers are put back last. */
    memcpy(&header, original, sizeof header);
    for (size_t i = 0; i < object->section_count; i++) {
        const size_t at = header.e_shoff + i * sizeof(Elf64_Shdr);
        Elf64_Shdr section;

        memcpy(&section, original + at, sizeof section);
        section.sh_flags = 0;
        if (i && i != header.e_shstrndx && !is_debug_section(&object->sections[i]))
            section.sh_type = SHT_NOBITS;
        memcpy(copy + at, &section, sizeof section);
    }
    memcpy(copy, &header, sizeof header);
    return copy;
}
