#include "zebin/layout.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "zebin/decoder.h"

#define SECTION_ALIGNMENT 64

/* An EU fetches ahead of the last instruction. */
#define CODE_PREFETCH_BYTES (4 * KIB)

#define SURFACE_STATE_BYTES 64

/* In the order that they are placed. Symbols run on from the data into its zeros. */
static const struct data_section {
    const char *name;
    enum program_segment segment;
    bool holds_strings;
} data_sections[] = {
    {".data.const", .segment = PROGRAM_SEGMENT_CONSTANTS},
    {".data.global_const", .segment = PROGRAM_SEGMENT_CONSTANTS},
    {".bss.const", .segment = PROGRAM_SEGMENT_CONSTANTS},
    {".data.const.string", .segment = PROGRAM_SEGMENT_CONSTANTS, .holds_strings = true},
    {".data.global", .segment = PROGRAM_SEGMENT_GLOBALS},
    {".bss.global", .segment = PROGRAM_SEGMENT_GLOBALS},
};

/* A size of 0 marks one that we lack. */
static const struct {
    uint8_t size, shift;
} relocation_types[RELOCATION_TYPE_COUNT] = {
    [RELOCATION_ADDRESS] = {8, 0},       [RELOCATION_ADDRESS_LOW] = {4, 0},
    [RELOCATION_ADDRESS_HIGH] = {4, 32}, [RELOCATION_PER_THREAD_OFFSET] = {4, 0},
    [RELOCATION_IMMEDIATE] = {4, 0},     [RELOCATION_ADDRESS_16] = {2, 0},
};

struct linker {
    struct decoder *decoder;
    const struct object *object;
    struct program_layout *layout;
    struct section_use {
        bool loaded;
        struct program_kernel *owner; /* of code: a kernel, or the decoder's `functions` */
    } * uses;
    const struct object_section *symbols;
    struct object_names symbol_names;
};

#define DAMAGED(linker, ...) \
    FAIL((linker)->decoder->error, ERROR_INVALID_ZEBIN, NULL, "the zebin is damaged: " __VA_ARGS__)

static bool place(struct linker *linker, size_t index, enum program_segment segment,
                  uint64_t offset)
{
    const struct object_section *section = &linker->object->sections[index];
    bool is_code = segment == PROGRAM_SEGMENT_CODE;
    uint64_t limit = is_code ? PROGRAM_MAX_CODE_BYTES : PROGRAM_MAX_DATA_BYTES;

    if (!range_fits(offset, section->size, limit))
        return decoder_over_limit(linker->decoder, is_code ? "code-size" : "data-size", limit,
                                  is_code ? "bytes of code" : "bytes of constants or globals");
    linker->layout->sections[index] =
        (struct placed_section){segment, offset, section->bytes, section->size};
    linker->uses[index].loaded = true;
    linker->decoder->program->segment_bytes[segment] = offset + section->size;
    return true;
}

static bool place_code(struct linker *linker, size_t index)
{
    struct decoder *decoder = linker->decoder;
    const struct object_section *section = &linker->object->sections[index];
    uint64_t offset =
        align_up(decoder->program->segment_bytes[PROGRAM_SEGMENT_CODE], SECTION_ALIGNMENT);
    const char *suffix = section->name + strlen(".text");
    struct program_kernel *kernel = *suffix ? decoder_find_kernel(decoder, suffix + 1) : NULL;

    if (!place(linker, index, PROGRAM_SEGMENT_CODE, offset))
        return false;
    linker->uses[index].owner = &decoder->functions;
    if (!kernel || kernel->code_bytes)
        return true;
    kernel->code_offset = offset;
    kernel->code_bytes = section->size;
    linker->uses[index].owner = kernel;
    return true;
}

static bool is_code(const struct object_section *section)
{
    return section->type == SHT_PROGBITS &&
           (strcmp(section->name, ".text") == 0 ||
            strncmp(section->name, ".text.", strlen(".text.")) == 0);
}

static bool place_all_code(struct linker *linker)
{
    struct program *program = linker->decoder->program;

    for (size_t i = 0; i < linker->object->section_count; i++)
        if (is_code(&linker->object->sections[i]) && !place_code(linker, i))
            return false;
    program->segment_bytes[PROGRAM_SEGMENT_CODE] += CODE_PREFETCH_BYTES;

    for (size_t i = 0; i < program->kernel_count; i++) {
        struct program_kernel *kernel = &linker->decoder->kernels[i];

        if (!kernel->code_bytes && !kernel->unsupported_feature)
            return DAMAGED(linker, "kernel %s has no code", SHORT_NAME(kernel->name));

        /* A descriptor drops the low bits of a start address, and nGEN pads its code for that. */
        kernel->skip_local_id_bytes = align_down(kernel->skip_local_id_bytes, SECTION_ALIGNMENT);
        if (kernel->skip_local_id_bytes >= kernel->code_bytes)
            decoder_refuse(linker->decoder, kernel, "metadata",
                           "starts at offset %u, past its code", kernel->skip_local_id_bytes);
    }
    return true;
}

static bool place_data(struct linker *linker, const struct data_section *data)
{
    const uint64_t *end = &linker->decoder->program->segment_bytes[data->segment];

    for (size_t i = 0; i < linker->object->section_count; i++) {
        const struct object_section *section = &linker->object->sections[i];

        if (strcmp(section->name, data->name) != 0)
            continue;

        /* Never at 0: in a printf record, an address must not look like a type tag. */
        uint64_t offset = data->holds_strings ? align_up(*end + 1, SECTION_ALIGNMENT) : *end;
        if (is_power_of_two(section->alignment))
            offset = align_up(offset, section->alignment);
        if (!place(linker, i, data->segment, offset))
            return false;
        linker->decoder->has_strings |= data->holds_strings;
    }
    return true;
}

static bool read_symbol(const struct linker *linker, size_t index, Elf64_Sym *symbol,
                        const char **name)
{
    if (!linker->symbols || index >= linker->symbols->size / sizeof *symbol)
        return DAMAGED(linker, "there is no symbol %zu", index);
    memcpy(symbol, linker->symbols->bytes + index * sizeof *symbol, sizeof *symbol);
    *name = object_name(linker->symbol_names, symbol->st_name);
    return *name || DAMAGED(linker, "symbol %zu has no name", index);
}

static bool is_loaded(const struct linker *linker, size_t section)
{
    return section < linker->object->section_count && linker->uses[section].loaded;
}

/* Their names serve only to say where a fault was. */
static bool collect_functions(struct linker *linker)
{
    struct program_layout *layout = linker->layout;
    size_t count = linker->symbols ? linker->symbols->size / sizeof(Elf64_Sym) : 0;

    if (count > PROGRAM_MAX_SYMBOLS)
        return decoder_over_limit(linker->decoder, "symbols", PROGRAM_MAX_SYMBOLS, "symbols");
    if (!decoder_reserve(linker->decoder, count * sizeof(struct function)))
        return false;
    for (size_t i = 1; i < count; i++) {
        Elf64_Sym symbol;
        const char *name;

        if (!read_symbol(linker, i, &symbol, &name))
            return false;
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !is_loaded(linker, symbol.st_shndx) ||
            linker->uses[symbol.st_shndx].owner != &linker->decoder->functions ||
            strcmp(name, FUNCTIONS_KERNEL_NAME) == 0 || strcmp(name, "_entry") == 0)
            continue;

        const struct placed_section *section = &layout->sections[symbol.st_shndx];
        if (!range_fits(symbol.st_value, symbol.st_size, section->size))
            continue;
        *XAPPEND(layout->functions, layout->function_count) = (struct function){
            .name = decoder_keep(linker->decoder, name, strnlen(name, DECODER_MAX_KEPT_BYTES)),
            .offset = section->offset + symbol.st_value,
            .size = symbol.st_size,
        };
        if (!decoder_check_budget(linker->decoder))
            return false;
    }
    return true;
}

/* What code needs refuses only the kernels that would run it. */
static bool refuse_section(struct linker *linker, size_t section, const char *feature,
                           const char *what, const char *name)
{
    struct program_kernel *owner = linker->uses[section].owner;

    if (!owner)
        return FAIL(linker->decoder->error, ERROR_UNSUPPORTED, feature,
                    "the zebin's data needs %s '%s'", what, SHORT_NAME(name));
    /* Measuring a long name once for each of its relocations would be quadratic. */
    if (!owner->unsupported_feature)
        decoder_refuse(linker->decoder, owner, feature, "needs %s '%s'", what, SHORT_NAME(name));
    return true;
}

static uint32_t per_thread_offset(const struct program_kernel *kernel)
{
    return kernel->cross_thread_bytes - kernel->inline_bytes;
}

/* The symbols that are the runtime's to define. */
static bool resolve_builtin(struct linker *linker, struct program_kernel *owner, const char *name,
                            uint64_t *value)
{
    if (strcmp(name, "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0") == 0) {
        if (!owner->implicit_arguments &&
            (owner->has_stack_calls || owner->asks_for_implicit_arguments))
            owner->implicit_arguments = IMPLICIT_ARGUMENTS_BEFORE_PAYLOAD;
        *value = owner->implicit_arguments ? implicit_arguments_bytes(linker->decoder->program) : 0;
    } else if (strcmp(name, "__INTEL_PER_THREAD_OFF") == 0) {
        *value = per_thread_offset(owner);
    } else if (strcmp(name, "__INTEL_SURFACE_STATE_SIZE") == 0) {
        *value = SURFACE_STATE_BYTES;
    } else {
        return false;
    }
    return true;
}

static bool resolve(struct linker *linker, size_t section, const Elf64_Rela *entry,
                    struct relocation *relocation)
{
    struct program_kernel *owner = linker->uses[section].owner;
    uint64_t value = 0;
    Elf64_Sym symbol;
    const char *name;

    if (!read_symbol(linker, ELF64_R_SYM(entry->r_info), &symbol, &name))
        return false;

    relocation->target = PROGRAM_SEGMENT_COUNT;
    if (owner && ELF64_R_TYPE(entry->r_info) == RELOCATION_PER_THREAD_OFFSET) {
        value = per_thread_offset(owner);
    } else if (symbol.st_shndx == SHN_ABS) {
        value = symbol.st_value;
    } else if (symbol.st_shndx == SHN_UNDEF) {
        if (*name && !(owner && resolve_builtin(linker, owner, name, &value)))
            return refuse_section(linker, section, "undefined-symbol", "the undefined symbol",
                                  name);
    } else if (is_loaded(linker, symbol.st_shndx)) {
        const struct placed_section *home = &linker->layout->sections[symbol.st_shndx];

        if (!range_fits(home->offset, symbol.st_value,
                        linker->decoder->program->segment_bytes[home->segment]))
            return refuse_section(linker, section, "undefined-symbol",
                                  "what lies outside its section, the symbol", name);
        relocation->target = home->segment;
        value = home->offset + symbol.st_value;
    } else {
        return refuse_section(linker, section, "unknown-section",
                              "a section of an unknown kind, for the symbol", name);
    }
    relocation->addend += value;
    return true;
}

static bool add_relocation(struct linker *linker, size_t section, const Elf64_Rela *entry)
{
    struct program_layout *layout = linker->layout;
    const struct placed_section *placed = &layout->sections[section];
    uint32_t type = ELF64_R_TYPE(entry->r_info);

    if (type == RELOCATION_NONE)
        return true;
    if (type >= RELOCATION_TYPE_COUNT || !relocation_types[type].size) {
        char number[sizeof "4294967295"];

        snprintf(number, sizeof number, "%u", type);
        return refuse_section(linker, section, "relocation", "a relocation of type", number);
    }

    struct relocation relocation = {
        .offset = placed->offset + entry->r_offset,
        .segment = placed->segment,
        .size = relocation_types[type].size,
        .shift = relocation_types[type].shift,
    };
    if (!range_fits(entry->r_offset, relocation.size, placed->size))
        return DAMAGED(linker, "a relocation lies outside %s",
                       SHORT_NAME(linker->object->sections[section].name));

    /* Data holds an addend in place; code holds only a placeholder. */
    if (placed->segment != PROGRAM_SEGMENT_CODE && placed->bytes)
        memcpy(&relocation.addend, placed->bytes + entry->r_offset, relocation.size);
    relocation.addend = (relocation.addend << relocation.shift) + entry->r_addend;
    if (!resolve(linker, section, entry, &relocation))
        return false;
    *XAPPEND(layout->relocations, layout->relocation_count) = relocation;
    return true;
}

static bool read_relocations(struct linker *linker)
{
    size_t total = 0;

    for (size_t i = 0; i < linker->object->section_count; i++) {
        const struct object_section *table = &linker->object->sections[i];
        size_t entry_size = table->type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);

        if ((table->type != SHT_REL && table->type != SHT_RELA) || !is_loaded(linker, table->info))
            continue;
        total += table->size / entry_size;
        if (total > PROGRAM_MAX_RELOCATIONS)
            return decoder_over_limit(linker->decoder, "relocations", PROGRAM_MAX_RELOCATIONS,
                                      "relocations");
        if (!decoder_reserve(linker->decoder, table->size / entry_size * sizeof(struct relocation)))
            return false;
        for (size_t at = 0; range_fits(at, entry_size, table->size); at += entry_size) {
            Elf64_Rela entry = {0};

            memcpy(&entry, table->bytes + at, entry_size);
            if (!add_relocation(linker, table->info, &entry))
                return false;
        }
    }
    return true;
}

bool decode_layout(struct decoder *decoder)
{
    struct arena *arena = &decoder->program->arena;
    const struct object *object = &decoder->object;
    struct linker linker = {
        .decoder = decoder,
        .object = object,
        .layout = ARENA_NEW(arena, struct program_layout, 1),
        .uses = ARENA_NEW(&decoder->scratch, struct section_use, object->section_count),
        .symbols = object_find(object, SHT_SYMTAB, NULL),
    };

    /* Intel's driver never follows this link, so it may be unset. */
    if (linker.symbols)
        linker.symbol_names = object_names(object, linker.symbols->link);
    if (!linker.symbol_names.size)
        linker.symbol_names = object->section_names;

    decoder->program->layout = linker.layout;
    linker.layout->section_count = object->section_count;
    linker.layout->sections = ARENA_NEW(arena, struct placed_section, object->section_count);

    for (size_t i = 0; i < ARRAY_SIZE(data_sections); i++)
        if (!place_data(&linker, &data_sections[i]))
            return false;
    return place_all_code(&linker) && collect_functions(&linker) && read_relocations(&linker);
}

const uint8_t *program_unlinked_code(const struct program *program, uint32_t offset, uint32_t size)
{
    for (size_t i = 0; i < program->layout->section_count; i++) {
        const struct placed_section *section = &program->layout->sections[i];

        if (section->segment == PROGRAM_SEGMENT_CODE && section->bytes &&
            range_fits(offset - section->offset, size, section->size))
            return section->bytes + (offset - section->offset);
    }
    return NULL;
}

void program_link(struct program *program, const struct gpu_span segments[PROGRAM_SEGMENT_COUNT])
{
    const struct program_layout *layout = program->layout;

    memcpy(program->segments, segments, sizeof program->segments);
    for (size_t i = 0; i < layout->section_count; i++) {
        const struct placed_section *section = &layout->sections[i];

        if (section->bytes && section->size)
            memcpy(segments[section->segment].map + section->offset, section->bytes, section->size);
    }
    for (size_t i = 0; i < layout->relocation_count; i++) {
        const struct relocation *relocation = &layout->relocations[i];
        uint64_t value = relocation->addend;

        if (relocation->target < PROGRAM_SEGMENT_COUNT)
            value += segments[relocation->target].address;
        value >>= relocation->shift;
        memcpy(segments[relocation->segment].map + relocation->offset, &value, relocation->size);
    }
}
