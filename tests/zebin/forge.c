#include "zebin/forge.h"

#include <stdio.h>
#include <string.h>

#include "zebin/object.h"

#define MAX_SECTIONS 32
#define FLAGS_OF_IGC (1 << 21)

struct writer {
    FILE *file, *names;
    Elf64_Shdr headers[MAX_SECTIONS];
    const char *section_names[MAX_SECTIONS];
    size_t count;
};

static uint32_t add_name(struct writer *writer, const char *name)
{
    uint32_t offset = ftell(writer->names);

    fwrite(name, 1, strlen(name) + 1, writer->names);
    return offset;
}

static Elf64_Shdr *add_section(struct writer *writer, const char *name, uint32_t type,
                               const void *bytes, size_t size)
{
    Elf64_Shdr *header = &writer->headers[writer->count];

    writer->section_names[writer->count++] = name;
    *header = (Elf64_Shdr){
        .sh_name = add_name(writer, name),
        .sh_type = bytes ? type : SHT_NOBITS,
        .sh_offset = ftell(writer->file),
        .sh_size = size,
    };
    if (bytes)
        fwrite(bytes, 1, size, writer->file);
    return header;
}

static size_t section_index(const struct writer *writer, const char *name)
{
    for (size_t i = 1; name && i < writer->count; i++)
        if (strcmp(writer->section_names[i], name) == 0)
            return i;
    return SHN_UNDEF;
}

static void add_notes(struct writer *writer, const struct blueprint *blueprint)
{
    const struct hw_product *product = hw_product_by_target(blueprint->target ?: "tgllp");
    const struct {
        Elf64_Nhdr header;
        char owner[8];
        uint32_t value;
    } notes[] = {
        {{8, 4, 2}, "IntelGT", product->generation->core_family},
        {{8, 4, 3}, "IntelGT", FLAGS_OF_IGC},
        {{8, 4, 6}, "IntelGT", product->ip_version},
        {{8, 4, 8}, "IntelGT", blueprint->implicit_arguments_version},
    };

    add_section(writer, ".note.intelgt.compat", SHT_NOTE, notes,
                blueprint->assembled ? sizeof notes[0] : sizeof notes);
}

static void add_symbols(struct writer *writer, const struct blueprint *blueprint, size_t names)
{
    Elf64_Sym symbols[1 + ARRAY_SIZE(blueprint->symbols)] = {0};
    size_t count = 1;

    for (const struct forged_symbol *symbol = blueprint->symbols; symbol->name; symbol++)
        symbols[count++] = (Elf64_Sym){
            .st_name = add_name(writer, symbol->name),
            .st_info = ELF64_ST_INFO(STB_GLOBAL, symbol->function_size ? STT_FUNC : STT_OBJECT),
            .st_shndx = section_index(writer, symbol->section),
            .st_value = symbol->value,
            .st_size = symbol->function_size,
        };
    add_section(writer, ".symtab", SHT_SYMTAB, symbols, count * sizeof *symbols)->sh_link = names;

    for (const struct forged_relocation *it = blueprint->relocations; it->section; it++) {
        size_t index = 0;

        while (blueprint->symbols[index].name &&
               strcmp(blueprint->symbols[index].name, it->symbol) != 0)
            index++;

        Elf64_Rel entry = {it->offset, ELF64_R_INFO(index + 1, it->type)};
        add_section(writer, ".rel", SHT_REL, &entry, sizeof entry)->sh_info =
            section_index(writer, it->section);
    }
}

struct forged forge(const struct blueprint *blueprint)
{
    static const uint8_t code[FORGED_CODE_BYTES];
    Elf64_Ehdr header = {
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_REL,
        .e_machine = EM_INTEL_GRAPHICS,
        .e_version = EV_CURRENT,
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shstrndx = 1,
    };
    char *bytes, *names;
    size_t size, names_size;
    struct writer writer = {open_memstream(&bytes, &size), open_memstream(&names, &names_size),
                            .count = 1};

    fwrite(&header, sizeof header, 1, writer.file);
    add_name(&writer, "");
    Elf64_Shdr *strings = add_section(&writer, ".strtab", SHT_STRTAB, "", 0);
    add_section(&writer, ".text.k", SHT_PROGBITS, code, sizeof code);
    add_section(&writer, ".text.other", SHT_PROGBITS, code, sizeof code);
    add_section(&writer, ".ze_info", SHT_ZE_INFO, blueprint->metadata, strlen(blueprint->metadata));
    if (blueprint->options)
        add_section(&writer, ".misc.buildOptions", SHT_ZE_MISC, blueprint->options,
                    strlen(blueprint->options));
    for (const struct forged_section *section = blueprint->sections; section->name; section++)
        add_section(&writer, section->name, SHT_PROGBITS, section->bytes, section->size)
            ->sh_addralign = section->alignment;
    add_notes(&writer, blueprint);
    add_symbols(&writer, blueprint, header.e_shstrndx);

    fclose(writer.names);
    strings->sh_offset = ftell(writer.file);
    strings->sh_size = fwrite(names, 1, names_size, writer.file);
    free(names);
    header.e_shoff = ftell(writer.file);
    header.e_shnum = fwrite(writer.headers, sizeof(Elf64_Shdr), writer.count, writer.file);
    fclose(writer.file);
    return (struct forged){memcpy(bytes, &header, sizeof header), size};
}

struct program *load(const void *bytes, size_t size, struct error *error)
{
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};
    struct gpu_span segments[PROGRAM_SEGMENT_COUNT] = {
        {.address = FORGED_CODE_ADDRESS},
        {.address = FORGED_CONSTANTS_ADDRESS},
        {.address = FORGED_GLOBALS_ADDRESS},
    };

    if (!zebin_archive_open(&archive, bytes, size, error))
        return NULL;

    struct program *program = program_decode(&archive.members[0], error);
    if (!program)
        return NULL;
    for (size_t i = 0; i < PROGRAM_SEGMENT_COUNT; i++) {
        segments[i].size = program->segment_bytes[i];
        segments[i].map = arena_alloc(&program->arena, 1, segments[i].size);
    }
    program_link(program, segments);
    return program;
}

struct program *forge_and_load(const struct blueprint *blueprint, struct error *error)
{
    struct forged zebin = forge(blueprint);
    struct program *program = load(zebin.bytes, zebin.size, error);

    free(zebin.bytes);
    return program;
}

struct program *forge_program(const struct blueprint *blueprint)
{
    struct error error;
    struct program *program = forge_and_load(blueprint, &error);

    if (!program) {
        fail_msg("%s", error.message);
        abort();
    }
    return program;
}
