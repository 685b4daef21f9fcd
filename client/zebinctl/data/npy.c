#include "zebinctl/data/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "zebinctl/process_arena.h"

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    LENGTH_OFFSET = MAGIC_BYTES + 2, /* after the major and minor version */
    NEWEST_VERSION = 3,
    HEADER_ALIGNMENT = 64,
    MAX_HEADER_BYTES = 64 * KIB,
};

static const char kind_letters[] = {
    [SCALAR_SIGNED] = 'i',
    [SCALAR_UNSIGNED] = 'u',
    [SCALAR_FLOAT] = 'f',
};

bool npy_recognize(const uint8_t *file, uint64_t size)
{
    return size >= MAGIC_BYTES && memcmp(file, MAGIC, MAGIC_BYTES) == 0;
}

/* The header is a Python dictionary of three entries. */
static const char *find_entry(const char *header, const char *key)
{
    const char *found = strstr(header, key);

    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ") : "";
}

static const char *parse_shape(struct shape *shape, const char *text)
{
    if (*text++ != '(')
        return "has no shape in its header";
    for (char *end; isdigit((unsigned char)*text); text = end + strspn(end, "L, ")) {
        if (shape->rank == SHAPE_MAX_RANK)
            return arena_printf(&process_arena, "has more than %d dimensions", SHAPE_MAX_RANK);
        shape->extents[shape->rank++] = strtoull(text, &end, 10);
    }
    if (shape->rank == 0)
        *shape = shape_of_count(1);
    return *text == ')' ? NULL : "has a damaged shape";
}

static const char *parse_type(struct npy *npy, const char *text)
{
    if (*text == '[')
        return "holds records; save one array of numbers";
    if (strlen(text) < 3 || !strchr("<>|=", text[0]))
        return "has no type in its header";

    char letter = text[1] == 'b' ? 'u' : text[1];
    unsigned size = strtoul(text + 2, NULL, 10);
    npy->big_endian = text[0] == '>';
    if (letter == 'c' && !npy->fortran_order) {
        letter = 'f';
        size /= 2;
        npy->shape.extents[npy->shape.rank++] = 2;
    }
    const char *kind = memchr(kind_letters, letter, sizeof kind_letters);
    npy->scalar = kind ? scalar_type_of(kind - kind_letters, size) : NULL;
    return npy->scalar ? NULL : "does not hold integers or floats of a size that kernels have";
}

const char *npy_parse(struct npy *npy, const uint8_t *file, uint64_t size)
{
    uint32_t length = 0;

    if (size < LENGTH_OFFSET + sizeof length)
        return "is cut short";
    if (file[MAGIC_BYTES] < 1 || file[MAGIC_BYTES] > NEWEST_VERSION)
        return "is of a .npy version that is not known";
    size_t length_bytes = file[MAGIC_BYTES] == 1 ? 2 : 4, start = LENGTH_OFFSET + length_bytes;
    memcpy(&length, file + LENGTH_OFFSET, length_bytes);
    if (length > MAX_HEADER_BYTES || !range_fits(start, length, size))
        return "has a damaged header";

    const char *header = arena_strndup(&process_arena, (const char *)file + start, length);
    *npy = (struct npy){
        .data_offset = start + length,
        .fortran_order = *find_entry(header, "fortran_order") == 'T',
    };
    const char *problem = parse_shape(&npy->shape, find_entry(header, "shape"))
                              ?: parse_type(npy, find_entry(header, "descr"));
    if (problem)
        return problem;
    uint64_t present = (size - npy->data_offset) / npy->scalar->size;
    if (present < shape_count(&npy->shape))
        return arena_printf(&process_arena,
                            "is cut short: it has %" PRIu64 " of %" PRIu64 " values", present,
                            shape_count(&npy->shape));
    return NULL;
}

bool npy_is_native(const struct npy *npy)
{
    return !npy->big_endian && (!npy->fortran_order || npy->shape.rank == 1);
}

long double npy_load(const struct npy *npy, const uint8_t *file, uint64_t index)
{
    unsigned size = npy->scalar->size;
    uint8_t bytes[sizeof(uint64_t)];

    if (npy->fortran_order) {
        uint64_t transposed = 0;

        for (unsigned axis = 0; axis < npy->shape.rank; axis++) {
            uint64_t extent = shape_along(&npy->shape, axis);
            transposed = transposed * extent + index % extent;
            index /= extent;
        }
        index = transposed;
    }
    for (unsigned i = 0; i < size; i++)
        bytes[npy->big_endian ? size - 1 - i : i] = file[npy->data_offset + index * size + i];
    return scalar_load(npy->scalar, bytes);
}

const char *npy_header(struct element_type type, struct shape shape, size_t *size)
{
    enum {
        START = LENGTH_OFFSET + sizeof(uint16_t)
    };
    const char *extents = "";

    if (type.lanes > 1)
        shape.extents[shape.rank++] = type.lanes;
    for (unsigned i = 0; i < shape.rank; i++)
        extents = arena_printf(&process_arena, "%s%" PRIu64 ",", extents, shape.extents[i]);
    const char *entries =
        arena_printf(&process_arena, "{'descr': '<%c%u', 'fortran_order': False, 'shape': (%s)}",
                     kind_letters[type.scalar->kind], type.scalar->size, extents);

    *size = align_up(START + strlen(entries) + 1, HEADER_ALIGNMENT);
    int length = *size - START;
    return arena_printf(&process_arena, MAGIC "%c%c%c%c%-*s\n", 1, 0, length & UINT8_MAX,
                        length >> 8, length - 1, entries);
}
