/* SPDX-License-Identifier: MIT */
/* Reads DWARF with libdw. It only describes, so what cannot be read is passed over. */
#include "zebin/source.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

#include "base/alloc.h"
#include "base/search.h"
#include "zebin/debug_copy.h"
#include "zebin/decoder.h"
#include "zebin/layout.h"

enum {
    ADDRESS_CLASS_LOCAL = 1,
    LOCAL_ADDRESS_BITS = 20, /* the compiler keeps a tag above them */
    MAX_SCOPE_DEPTH = 32,
    MAX_ENTRIES = 1 << 22,
    MAX_ROWS = 1 << 21,
    MAX_ABBREVIATIONS = 1 << 20,

    /* The most that libdw and we take for each. */
    UNIT_BYTES = 2048,
    ABBREVIATION_BYTES = 160,
    ROW_BYTES = 256,
};

/* Later versions can take a folder's name from another section, and so at any length. */
enum {
    LAST_LINE_TABLE_VERSION = 4
};

struct __attribute__((packed)) line_table_header {
    uint32_t length;
    uint16_t version;
    uint32_t header_length;
};

struct reader {
    struct decoder *decoder;
    struct row {
        struct source_line line;
        uint32_t order; /* 0 for the end of a sequence */
    } * rows;
    size_t row_count;
    size_t entry_count, abbreviation_count;
    uint64_t held_bytes;
    bool was_refused, is_too_new;
    const struct object_section *line_tables;
    uint64_t next_table; /* where the last one that was read ends */

    /* Of the unit being read. */
    struct program_kernel *kernel; /* NULL if it holds only functions */
    uint64_t base;                 /* of its section, in the code segment */
    struct local_variable variables[SOURCE_MAX_VARIABLES];
    size_t variable_count;
};

/* libdw takes its memory unseen, so the most that the next step can take is paid for first. */
static bool reserve(struct reader *reader, uint64_t bytes)
{
    struct decoder *decoder = reader->decoder;
    const uint64_t held_bytes =
        decoder->reserved_bytes + arena_held_bytes(&decoder->program->arena) + reader->held_bytes;

    reader->was_refused |= !expense_raise(decoder->expense, held_bytes + bytes, &(struct error){0});
    return !reader->was_refused;
}

static bool hold(struct reader *reader, uint64_t bytes)
{
    reader->held_bytes += bytes;
    return reserve(reader, 0);
}

/* Lines */

static const char *folder_of(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;

    return dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute)) ?: "";
}

/* As it was named to the compiler. */
static const char *keep_file_name(struct decoder *decoder, Dwarf_Die *unit, const char *path)
{
    const char *folder = folder_of(unit);
    const size_t folder_length = strlen(folder);

    if (folder_length && strncmp(path, folder, folder_length) == 0 && path[folder_length] == '/')
        path += folder_length + 1;

    const size_t length = strlen(path), kept = MIN(length, SOURCE_MAX_FILE_BYTES);
    return decoder_keep(decoder, path + length - kept, kept);
}

static bool is_within_budget(const struct reader *reader)
{
    return reader->row_count < MAX_ROWS &&
           reader->decoder->program->arena.used_bytes < PROGRAM_MAX_DECODED_BYTES;
}

/* Units could all name tables that overlap, and have libdw read the same bytes again and again. */
static bool claim_line_table(struct reader *reader, Dwarf_Die *unit,
                             struct line_table_header *header)
{
    Dwarf_Attribute attribute;
    Dwarf_Word offset;

    if (dwarf_formudata(dwarf_attr(unit, DW_AT_stmt_list, &attribute), &offset) ||
        offset < reader->next_table ||
        !range_fits(offset, sizeof *header, reader->line_tables->size))
        return false;
    memcpy(header, reader->line_tables->bytes + offset, sizeof *header);
    reader->next_table = offset + sizeof header->length + header->length;
    reader->is_too_new |= header->version > LAST_LINE_TABLE_VERSION;
    return reader->next_table <= reader->line_tables->size && !reader->is_too_new &&
           header->header_length < header->length;
}

/* Code that the compiler merged from several lines has line 0. The line before is a fair guess. */
static void read_lines(struct reader *reader, Dwarf_Die *unit)
{
    Dwarf_Lines *lines;
    Dwarf_Files *files;
    size_t line_count, file_count;
    struct line_table_header header;

    if (!claim_line_table(reader, unit, &header))
        return;

    /* Each byte may add a row, and each four a file, which has a copy of its folder's name. */
    const uint64_t file_bytes = ROW_BYTES + header.header_length + strlen(folder_of(unit));
    if (!reserve(reader, header.length * (ROW_BYTES + file_bytes / 4)))
        return;
    if (dwarf_getsrclines(unit, &lines, &line_count) ||
        dwarf_getsrcfiles(unit, &files, &file_count)) {
        hold(reader, header.length * file_bytes / 4);
        return;
    }
    hold(reader, line_count * ROW_BYTES + file_count * file_bytes);

    CLEANUP(free) const char **names = XNEW_ARRAY(const char *, file_count + 1);
    for (size_t i = 0; i < line_count && ++reader->entry_count < MAX_ENTRIES; i++) {
        Dwarf_Line *line = dwarf_onesrcline(lines, i);
        const char *path = dwarf_linesrc(line, NULL, NULL);
        Dwarf_Addr address;
        size_t file;
        int number;
        bool ends;

        if (!is_within_budget(reader))
            return;
        if (!path || dwarf_lineaddr(line, &address) || dwarf_lineno(line, &number) ||
            dwarf_lineendsequence(line, &ends) || dwarf_line_file(line, &files, &file) ||
            file >= file_count || address > PROGRAM_MAX_CODE_BYTES - reader->base ||
            (number <= 0 && !ends))
            continue;
        names[file] = names[file] ?: keep_file_name(reader->decoder, unit, path);

        const struct row row = {{reader->base + address, ends ? 0 : number, names[file]},
                                ends ? 0 : reader->row_count + 1};
        *XAPPEND(reader->rows, reader->row_count) = row;
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = left, *b = right;

    if (a->line.offset != b->line.offset)
        return a->line.offset < b->line.offset ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

static void keep_lines(struct reader *reader)
{
    struct program *program = reader->decoder->program;

    if (!reader->rows)
        return;

    struct source_line *lines = ARENA_NEW(&program->arena, struct source_line, reader->row_count);
    qsort(reader->rows, reader->row_count, sizeof *reader->rows, compare_rows);
    for (size_t i = 0; i < reader->row_count; i++)
        lines[i] = reader->rows[i].line;
    program->lines = lines;
    program->line_count = reader->row_count;
}

const struct source_line *program_find_line(const struct program *program, uint64_t code_offset)
{
    const struct source_line *lines = program->lines;
    const size_t next = FIRST_WHERE(i, program->line_count, lines[i].offset > code_offset);

    return next && lines[next - 1].number ? &lines[next - 1] : NULL;
}

/* Variables in local memory */

static void read_variable(struct reader *reader, Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    Dwarf_Word address_class, size;
    Dwarf_Die type;
    Dwarf_Block location; /* it has an older form than libdw takes for an expression */
    uint64_t address;

    if (reader->variable_count == SOURCE_MAX_VARIABLES || !is_within_budget(reader) ||
        dwarf_formudata(dwarf_attr_integrate(entry, DW_AT_address_class, &attribute),
                        &address_class) ||
        address_class != ADDRESS_CLASS_LOCAL || !dwarf_diename(entry) ||
        !dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), &type) ||
        dwarf_aggregate_size(&type, &size) || !size || size >> LOCAL_ADDRESS_BITS ||
        !dwarf_attr(entry, DW_AT_location, &attribute) || dwarf_formblock(&attribute, &location) ||
        location.length != 1 + sizeof address || location.data[0] != DW_OP_addr)
        return;
    memcpy(&address, location.data + 1, sizeof address);

    const char *name = dwarf_diename(entry);
    reader->variables[reader->variable_count++] = (struct local_variable){
        decoder_keep(reader->decoder, name, strnlen(name, DECODER_MAX_KEPT_BYTES)),
        address & low_bits(LOCAL_ADDRESS_BITS), size};
}

static void read_scope(struct reader *reader, Dwarf_Die *scope, unsigned depth)
{
    Dwarf_Die entry;

    if (depth == MAX_SCOPE_DEPTH || dwarf_child(scope, &entry))
        return;
    do {
        const int tag = dwarf_tag(&entry);

        if (tag == DW_TAG_variable)
            read_variable(reader, &entry);
        else if (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                 tag == DW_TAG_inlined_subroutine)
            read_scope(reader, &entry, depth + 1);
    } while (++reader->entry_count < MAX_ENTRIES && !dwarf_siblingof(&entry, &entry));
}

static int compare_variables(const void *left, const void *right)
{
    const struct local_variable *a = left, *b = right;

    return (a->offset > b->offset) - (a->offset < b->offset);
}

static void read_variables(struct reader *reader, Dwarf_Die *unit)
{
    struct local_variable *variables = reader->variables;
    uint32_t end = 0;

    reader->variable_count = 0;
    read_scope(reader, unit, 0);

    const size_t count = reader->variable_count;
    struct program_kernel *kernel = reader->kernel;
    if (!kernel || !count)
        return;
    qsort(variables, count, sizeof *variables, compare_variables);
    for (size_t i = 0; i < count; i++) {
        if (variables[i].offset < end)
            return;
        end = variables[i].offset + variables[i].size;
    }
    if (end > kernel->slm_bytes)
        return;
    kernel->local_variables =
        memcpy(ARENA_NEW(&reader->decoder->program->arena, struct local_variable, count), variables,
               count * sizeof *variables);
    kernel->local_variable_count = count;
}

/* Units */

static bool find_code_named(struct reader *reader, const char *name, Dwarf_Addr start)
{
    const struct program_layout *layout = reader->decoder->program->layout;

    reader->kernel = name ? decoder_find_kernel(reader->decoder, name) : NULL;
    if (reader->kernel) {
        reader->base = reader->kernel->code_offset;
        return true;
    }
    for (size_t i = 0; name && i < layout->function_count && ++reader->entry_count < MAX_ENTRIES;
         i++) {
        if (start <= layout->functions[i].offset && strcmp(layout->functions[i].name, name) == 0) {
            reader->base = layout->functions[i].offset - start;
            return true;
        }
    }
    return false;
}

/* A unit describes one section of code. A kernel or a function in it tells which. */
static bool find_code(struct reader *reader, Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr start;
    Dwarf_Die entry;

    if (dwarf_child(unit, &entry))
        return false;
    do {
        if (dwarf_tag(&entry) != DW_TAG_subprogram || dwarf_lowpc(&entry, &start))
            continue;

        const char *mangled =
            dwarf_formstring(dwarf_attr_integrate(&entry, DW_AT_linkage_name, &attribute));
        if (find_code_named(reader, mangled, start) ||
            find_code_named(reader, dwarf_diename(&entry), start))
            return true;
    } while (++reader->entry_count < MAX_ENTRIES && !dwarf_siblingof(&entry, &entry));
    return false;
}

/* libdw keeps them anew for each unit, also if all units name the same ones. */
static bool read_abbreviations(struct reader *reader, Dwarf_Die *unit)
{
    size_t length;

    for (Dwarf_Off at = 0; ++reader->abbreviation_count < MAX_ABBREVIATIONS; at += length) {
        const Dwarf_Abbrev *abbreviation = dwarf_getabbrev(unit, at, &length);

        if (!abbreviation || !hold(reader, ABBREVIATION_BYTES))
            return false;
        if (abbreviation == DWARF_END_ABBREV)
            return true;
    }
    return false;
}

static void read_units(struct reader *reader, Dwarf *dwarf)
{
    Dwarf_Off next;
    size_t header_bytes, count = 0;
    Dwarf_Die unit;

    for (Dwarf_Off at = 0; count++ <= PROGRAM_MAX_KERNELS && reader->entry_count < MAX_ENTRIES &&
                           hold(reader, UNIT_BYTES) &&
                           !dwarf_nextcu(dwarf, at, &next, &header_bytes, NULL, NULL, NULL);
         at = next) {
        if (dwarf_offdie(dwarf, at + header_bytes, &unit) && read_abbreviations(reader, &unit) &&
            find_code(reader, &unit)) {
            read_lines(reader, &unit);
            read_variables(reader, &unit);
        }
    }
    keep_lines(reader);
    free(reader->rows);
}

static void read_source(struct reader *reader, const uint8_t *original, size_t size)
{
    CLEANUP(free) uint8_t *copy = debug_copy_new(&reader->decoder->object, original, size);
    Elf *elf = elf_memory((char *)copy, size);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

    if (dwarf)
        read_units(reader, dwarf);
    dwarf_end(dwarf);
    elf_end(elf);
}

void decode_source(struct decoder *decoder)
{
    const struct object_section *lines = object_find(&decoder->object, SHT_PROGBITS, ".debug_line");
    struct reader reader = {.decoder = decoder, .line_tables = lines};
    size_t size;
    const uint8_t *original = (const uint8_t *)elf_rawfile(decoder->object.elf, &size);

    if (!lines)
        return;
    if (size > SOURCE_MAX_DEBUG_BYTES || lines->size > SOURCE_MAX_LINE_TABLE_BYTES)
        decoder_hint(decoder, "debug-information-unread",
                     "the zebin has too much debug information, so its source lines are not used");
    else if (hold(&reader, size + object_bytes_needed(original, size)))
        read_source(&reader, original, size);
    if (reader.was_refused)
        decoder_hint(decoder, "debug-information-unread",
                     "the memory limit leaves no room to read all of the zebin's source lines");
    else if (reader.is_too_new)
        decoder_hint(decoder, "debug-information-unread",
                     "the zebin's source lines are in a later format than DWARF 4");
}
