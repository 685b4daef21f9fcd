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

/* What a file is, if it is not a zebin. They are told apart by their addresses. */
static const char patch_tokens[] = "a patch-token binary";
static const char utf16[] = "UTF-16 text, such as OpenCL source";
static const char source[] = "text, such as OpenCL source";
static const char empty[] = "an empty file";
static const char unknown[] = "a file of an unknown format";

static const struct {
    const char *magic, *format;
} formats_by_magic[] = {
    {"\x03\x02\x23\x07", "SPIR-V"},
    {"\x07\x23\x02\x03", "SPIR-V"},
    {"BC\xc0\xde", "LLVM bitcode"},
    {"\xde\xc0\x17\x0b", "LLVM bitcode"},
    {"\xff\xfe", utf16},
    {"CTNI", patch_tokens},
};

static bool starts_with(const uint8_t *bytes, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(bytes, magic, strlen(magic)) == 0;
}

/* NULL for a zebin. The fields that it reads lie alike in both ELF classes. */
static const char *identify_elf(const uint8_t *bytes, size_t size)
{
    Elf64_Ehdr header;

    if (size < sizeof header)
        return "an ELF file that is cut short";
    memcpy(&header, bytes, sizeof header);
    if (header.e_type == ET_OPENCL_EXECUTABLE)
        return patch_tokens;
    if (header.e_type >= ET_OPENCL_SOURCE && header.e_type <= ET_OPENCL_DEBUG)
        return "an OpenCL object or library";

    bool is_for_gpu = header.e_machine == EM_INTEL_GRAPHICS ||
                      header.e_type == ET_ZEBIN_EXECUTABLE ||
                      (header.e_machine == EM_NONE && header.e_type == ET_REL);
    if (!is_for_gpu || header.e_ident[EI_DATA] != ELFDATA2LSB) {
        bool is_early =
            header.e_type >= ET_EARLY_ZEBIN_FIRST && header.e_type <= ET_EARLY_ZEBIN_LAST;
        return is_early ? "the output of too old a compiler" : "an ELF file for another machine";
    }
    return header.e_ident[EI_CLASS] == ELFCLASS64 ? NULL : "a 32-bit binary";
}

static bool looks_like_text(const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < MIN(size, KIB); i++)
        if (bytes[i] < ' ' && (bytes[i] < '\t' || bytes[i] > '\r'))
            return false;
    return true;
}

static const char *identify(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return empty;
    if (starts_with(bytes, size, ELFMAG))
        return identify_elf(bytes, size);
    for (size_t i = 0; i < ARRAY_SIZE(formats_by_magic); i++)
        if (starts_with(bytes, size, formats_by_magic[i].magic))
            return formats_by_magic[i].format;
    return looks_like_text(bytes, size) ? source : unknown;
}

bool is_binary_kernel(const uint8_t *bytes, size_t size)
{
    const char *format = identify(bytes, size);

    if (starts_with(bytes, size, ARMAG))
        return true;
    return format != source && format != utf16 && format != empty && format != unknown;
}

bool is_zebin(const uint8_t *bytes, size_t size)
{
    return !identify(bytes, size);
}

void refuse_other_format(const uint8_t *bytes, size_t size, struct error *error)
{
    error_set(error, ERROR_INVALID_ZEBIN, NULL,
              "this is not a zebin but %s; make one with 'zebinctl compile', or with ocloc's "
              "'--format zebin'",
              identify(bytes, size) ?: unknown);
}
