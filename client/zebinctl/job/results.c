#include "zebinctl/job/results.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "zebinctl/process_arena.h"

/* A float's place among all floats of its width; neighbours differ by one. */
static long double ordinal(const struct scalar_type *type, const uint8_t *bytes)
{
    uint64_t bits = 0, sign = UINT64_C(1) << (8 * type->size - 1);

    if (type->kind != SCALAR_FLOAT)
        return scalar_load(type, bytes);
    memcpy(&bits, bytes, type->size);
    return bits & sign ? -(long double)(bits ^ sign) : bits;
}

static bool agrees(const struct buffer *buffer, const uint8_t *got, const uint8_t *wanted)
{
    const struct scalar_type *type = buffer->type.scalar;
    const struct tolerance *tolerance = &buffer->tolerance;

    if (memcmp(got, wanted, type->size) == 0)
        return true;
    long double a = scalar_load(type, got), b = scalar_load(type, wanted);
    if (!isfinite(a) || !isfinite(b))
        return isnan(a) && isnan(b);
    return fabsl(a - b) <= tolerance->absolute + tolerance->relative * fabsl(b) ||
           fabsl(ordinal(type, got) - ordinal(type, wanted)) <= tolerance->ulps;
}

static struct shape shape_of_scalars(const struct buffer *buffer)
{
    struct shape shape = buffer->result_shape;

    if (buffer->type.lanes > 1)
        shape.extents[shape.rank++] = buffer->type.lanes;
    return shape;
}

static const char *describe_difference(const struct buffer *buffer, uint64_t index,
                                       const uint8_t *got, const uint8_t *wanted,
                                       const char *preposition)
{
    struct shape shape = shape_of_scalars(buffer);
    uint64_t offset = element_scalar_offset(buffer->type, index);
    char got_text[SCALAR_TEXT_BYTES], wanted_text[SCALAR_TEXT_BYTES];
    const char *place = "";

    for (unsigned axis = 0; axis < shape.rank; axis++) {
        place = arena_printf(&process_arena, "[%" PRIu64 "]%s", index % shape_along(&shape, axis),
                             place);
        index /= shape_along(&shape, axis);
    }
    scalar_format(buffer->type.scalar, got + offset, got_text);
    scalar_format(buffer->type.scalar, wanted + offset, wanted_text);
    return arena_printf(&process_arena, "%s%s is %s, %s %s", buffer->name, place, got_text,
                        preposition, wanted_text);
}

const char *result_differ(const struct buffer *buffer, const struct region *other,
                          const char *preposition)
{
    uint64_t count = shape_count(&buffer->result_shape), scalars = count * buffer->type.lanes,
             wrong = 0;
    uint8_t *got = region_map(&buffer->result, false), *wanted = region_map(other, false);
    const char *first = NULL;

    for (uint64_t i = 0; i < scalars; i++) {
        uint64_t offset = element_scalar_offset(buffer->type, i);

        if (!agrees(buffer, got + offset, wanted + offset) && wrong++ == 0)
            first = describe_difference(buffer, i, got, wanted, preposition);
    }
    region_unmap(&buffer->result, got);
    region_unmap(other, wanted);
    if (!wrong)
        return NULL;
    return arena_printf(&process_arena, "%s (%" PRIu64 " of %" PRIu64 " values differ)", first,
                        wrong, scalars);
}

const char *result_compare(struct buffer *buffer)
{
    if (!buffer->expected.kind)
        return NULL;

    const struct region *expected =
        contents_produce(&buffer->expected, buffer->type, shape_count(&buffer->result_shape));
    const char *difference = result_differ(buffer, expected, "expected");

    contents_drop(&buffer->expected);
    return difference;
}

void result_print(const struct buffer *buffer)
{
    unsigned lanes = buffer->type.lanes;
    uint64_t row = shape_along(&buffer->result_shape, 0) * lanes;
    uint64_t scalars = shape_count(&buffer->result_shape) * lanes;
    uint8_t *bytes = region_map(&buffer->result, false);

    progress_clear();
    printf("%s:", printable(buffer->name));
    for (uint64_t i = 0; i < scalars; i++) {
        char text[SCALAR_TEXT_BYTES];

        scalar_format(buffer->type.scalar, bytes + element_scalar_offset(buffer->type, i), text);
        if (buffer->result_shape.rank > 1 && i % row == 0)
            fputs("\n ", stdout);
        putchar(i % lanes ? ',' : ' ');
        fputs(text, stdout);
    }
    putchar('\n');
    region_unmap(&buffer->result, bytes);
}

static void print_nested(const struct buffer *buffer, const uint64_t *extents, unsigned rank,
                         const uint8_t *bytes, uint64_t *index)
{
    if (rank == 0) {
        const uint8_t *scalar = bytes + element_scalar_offset(buffer->type, (*index)++);
        char text[SCALAR_TEXT_BYTES];

        scalar_format(buffer->type.scalar, scalar, text);
        if (!isfinite(scalar_load(buffer->type.scalar, scalar)))
            printf("\"%s\"", text);
        else /* Many readers take "-0" as an integer, and lose its sign. */
            fputs(strcmp(text, "-0") == 0 ? "-0.0" : text, stdout);
        return;
    }
    for (uint64_t i = 0; i < *extents; i++) {
        fputs(i ? ", " : "[", stdout);
        print_nested(buffer, extents + 1, rank - 1, bytes, index);
    }
    putchar(']');
}

void result_print_json(const struct buffer *buffer)
{
    struct shape shape = shape_of_scalars(buffer);
    uint8_t *bytes = region_map(&buffer->result, false);

    print_nested(buffer, shape.extents, shape.rank, bytes, &(uint64_t){0});
    region_unmap(&buffer->result, bytes);
}
