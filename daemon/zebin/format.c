#include "zebin/format.h"

#include <ar.h>
#include <string.h>

#include "zebin/object.h"

/* ELF types of the containers that Intel's tools made before today's zebin. */
enum {
    ET_OPENCL_SOURCE = 0xff01,
    ET_OPENCL_EXECUTABLE = 0xff04,
    ET_OPENCL_DEBUG = 0xff05,
    ET_EARLY_ZEBIN_FIRST = 0xff11,
    ET_ZEBIN_EXECUTABLE = 0xff12,
    ET_EARLY_ZEBIN_LAST = 0xff13,
};

#define FROM_SOURCE OCLOC_COMMAND("TARGET")
#define FROM_SPIRV "ocloc compile -spirv_input -file KERNEL.spv -device TARGET --format zebin"
#define FROM_LLVM "ocloc compile -llvm_input -file KERNEL.bc -device TARGET --format zebin"

struct other_format {
    const char *magic;
    const char *what;
    const char *command;
};

static const struct other_format patch_tokens = {"CTNI", "a patch-token binary", FROM_SOURCE};
static const struct other_format utf16 = {"\xff\xfe", "UTF-16 text, such as OpenCL source",
                                          FROM_SOURCE};
static const struct other_format source = {NULL, "text, such as OpenCL source", FROM_SOURCE};
static const struct other_format intermediate = {NULL, "an OpenCL object or library", FROM_SOURCE};
static const struct other_format early = {NULL, "the output of too old a compiler", FROM_SOURCE};
static const struct other_format narrow = {NULL, "a 32-bit binary", FROM_SOURCE " -64"};
static const struct other_format foreign = {NULL, "an ELF file for another machine", FROM_SOURCE};
static const struct other_format truncated = {NULL, "an ELF file that is cut short", FROM_SOURCE};
static const struct other_format empty = {NULL, "an empty file", FROM_SOURCE};
static const struct other_format unknown = {NULL, "a file of an unknown format", FROM_SOURCE};

static const struct other_format *const formats_by_magic[] = {
    &(const struct other_format){"\x03\x02\x23\x07", "SPIR-V", FROM_SPIRV},
    &(const struct other_format){"\x07\x23\x02\x03", "SPIR-V", FROM_SPIRV},
    &(const struct other_format){"BC\xc0\xde", "LLVM bitcode", FROM_LLVM},
    &(const struct other_format){"\xde\xc0\x17\x0b", "LLVM bitcode", FROM_LLVM},
    &utf16,
    &patch_tokens,
};

static bool starts_with(const uint8_t *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

/* NULL for a zebin. The fields that it reads lie alike in both ELF classes. */
static const struct other_format *identify_elf(const uint8_t *bytes, size_t size)
{
    Elf64_Ehdr header;

    if (size < sizeof header)
        return &truncated;
    memcpy(&header, bytes, sizeof header);
    if (header.e_type == ET_OPENCL_EXECUTABLE)
        return &patch_tokens;
    if (header.e_type >= ET_OPENCL_SOURCE && header.e_type <= ET_OPENCL_DEBUG)
        return &intermediate;

    bool is_for_gpu = header.e_machine == EM_INTEL_GRAPHICS ||
                      header.e_type == ET_ZEBIN_EXECUTABLE ||
                      (header.e_machine == EM_NONE && header.e_type == ET_REL);
    if (!is_for_gpu || header.e_ident[EI_DATA] != ELFDATA2LSB) {
        bool is_early =
            header.e_type >= ET_EARLY_ZEBIN_FIRST && header.e_type <= ET_EARLY_ZEBIN_LAST;
        return is_early ? &early : &foreign;
    }
    return header.e_ident[EI_CLASS] == ELFCLASS64 ? NULL : &narrow;
}

static bool looks_like_text(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < MIN(size, KIB); i++)
        if (bytes[i] < ' ' && (bytes[i] < '\t' || bytes[i] > '\r'))
            return false;
    return true;
}

static const struct other_format *identify(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return &empty;
    if (starts_with(bytes, size, ELFMAG))
        return identify_elf(bytes, size);
    for (size_t i = 0; i < ARRAY_SIZE(formats_by_magic); i++)
        if (starts_with(bytes, size, formats_by_magic[i]->magic))
            return formats_by_magic[i];
    return looks_like_text(bytes, size) ? &source : &unknown;
}

bool is_binary_kernel(const uint8_t *bytes, size_t size)
{
    const struct other_format *format = identify(bytes, size);

    if (starts_with(bytes, size, ARMAG))
        return true;
    return format != &source && format != &utf16 && format != &empty && format != &unknown;
}

bool is_zebin(const uint8_t *bytes, size_t size)
{
    return !identify(bytes, size);
}

void refuse_other_format(const uint8_t *bytes, size_t size, struct error *error)
{
    const struct other_format *format = identify(bytes, size) ?: &unknown;

    error_set(error, ERROR_INVALID_ZEBIN, NULL, "this is not a zebin but %s; make one with: %s",
              format->what, format->command);
}
