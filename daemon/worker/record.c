/* SPDX-License-Identifier: MIT */
#include "worker/record.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

static_assert(HW_ADDRESSING_MIRRORED_REPEAT == 4 && HW_FILTER_LINEAR == 1, "as the ring has them");

struct reader {
    const uint8_t *next, *end;
    struct arena *arena;
    struct error *error;
};

#define REFUSE(reader, ...) FAIL((reader)->error, ERROR_INVALID_JOB, "ring", __VA_ARGS__)
#define TAKE(reader, type) ((const type *)take(reader, 1, sizeof(type)))

/* Whether so many items can follow. It keeps a count from taking more memory than its record. */
static bool has_left(struct reader *reader, uint64_t count, size_t item_bytes)
{
    return count <= (size_t)(reader->end - reader->next) / item_bytes ||
           REFUSE(reader, "a record ends too soon");
}

static const void *take(struct reader *reader, uint64_t count, size_t item_bytes)
{
    const void *items = reader->next;

    if (!has_left(reader, count, item_bytes))
        return NULL;
    reader->next += align_up(count * item_bytes, RING_ALIGNMENT);
    return items;
}

/* JSON has no larger integer, and the checks that come later count on that. */
static struct count count_of(uint64_t value)
{
    return (struct count){true, MIN(value, INT64_MAX)};
}

static struct count count_unless_zero(uint64_t value)
{
    return value ? count_of(value) : (struct count){0};
}

static struct dimensions dimensions_of(const uint64_t values[3], unsigned count)
{
    return (struct dimensions){
        .count = count,
        .values = {count_of(values[0]).value, count > 1 ? count_of(values[1]).value : 0,
                   count > 2 ? count_of(values[2]).value : 0},
    };
}

static struct dimensions dimensions_unless_zero(const uint64_t values[3], unsigned count)
{
    const bool is_given = values[0] || (count > 1 && values[1]) || (count > 2 && values[2]);

    return dimensions_of(values, is_given ? count : 0);
}

static bool read_name(struct reader *reader, const char given[RING_NAME_BYTES], const char **name)
{
    *name = given;
    return !given[RING_NAME_BYTES - 1] || REFUSE(reader, "a buffer's name does not end with a NUL");
}

static bool read_blob(struct reader *reader, uint64_t size, struct blob *blob)
{
    *blob = (struct blob){take(reader, size, 1), size};
    return blob->bytes;
}

static bool read_sampler(struct reader *reader, const struct ring_argument *given,
                         struct argument_request *argument)
{
    struct sampler_request *sampler = ARENA_NEW(reader->arena, struct sampler_request, 1);

    if (given->addressing >= HW_ADDRESSING_COUNT || given->filter >= HW_FILTER_COUNT ||
        given->level_filter >= HW_FILTER_COUNT)
        return REFUSE(reader, "there is no sampler with addressing %u and filters %u and %u",
                      given->addressing, given->filter, given->level_filter);
    *sampler = (struct sampler_request){
        {given->normalized, given->addressing, given->filter, .level_filter = given->level_filter},
        {given->limits_lod, given->min_lod},
        {given->limits_lod, given->max_lod},
    };
    argument->sampler = sampler;
    return true;
}

static bool read_argument(struct reader *reader, struct argument_request *argument)
{
    const struct ring_argument *given = TAKE(reader, struct ring_argument);

    if (!given)
        return false;
    switch (given->kind) {
    case RING_NULL:
        argument->null = true;
        return true;
    case RING_BUFFER:
        argument->offset = count_of(given->offset);
        argument->size = count_unless_zero(given->size);
        return read_name(reader, given->buffer, &argument->buffer);
    case RING_ADDRESS:
        argument->address = count_of(given->offset);
        return true;
    case RING_VALUE:
        return read_blob(reader, given->size, &argument->base64);
    case RING_LOCAL:
        argument->local = count_of(given->size);
        return true;
    case RING_SAMPLER:
        return read_sampler(reader, given, argument);
    default:
        return REFUSE(reader, "there is no argument of kind %u", given->kind);
    }
}

static bool read_dispatch(struct reader *reader, struct command_request *command)
{
    const struct ring_dispatch *given = TAKE(reader, struct ring_dispatch);

    if (!given || !has_left(reader, given->argument_count, sizeof(struct ring_argument)))
        return false;
    if (given->dimensions < 1 || given->dimensions > 3)
        return REFUSE(reader, "a dispatch cannot have %u dimensions", given->dimensions);

    struct dispatch_request *dispatch = arena_alloc_uninitialized(reader->arena, sizeof *dispatch);
    struct argument_request *arguments =
        ARENA_NEW(reader->arena, struct argument_request, given->argument_count);
    *dispatch = (struct dispatch_request){
        .program = count_of(given->program),
        .kernel_index = given->kernel,
        .global = dimensions_of(given->global, given->dimensions),
        .local = dimensions_unless_zero(given->local, given->dimensions),
        .offset = dimensions_of(given->offset, given->dimensions),
        .args = {arguments, given->argument_count},
    };
    command->dispatch = dispatch;

    for (size_t i = 0; i < dispatch->local.count; i++) {
        if (!dispatch->local.values[i])
            return REFUSE(reader, "a group cannot have a size of 0");
    }
    for (size_t i = 0; i < given->argument_count; i++) {
        if (!read_argument(reader, &arguments[i]))
            return false;
    }
    return true;
}

static bool read_place(struct reader *reader, const struct ring_place *given,
                       const struct place_request **out)
{
    struct place_request *place = ARENA_NEW(reader->arena, struct place_request, 1);

    place->offset = count_unless_zero(given->offset);
    place->row_pitch = count_unless_zero(given->row_pitch);
    place->slice_pitch = count_unless_zero(given->slice_pitch);
    place->origin = dimensions_unless_zero(given->origin, 3);
    place->level = count_unless_zero(given->level);
    *out = place;
    return read_name(reader, given->buffer, &place->buffer);
}

static bool read_copy(struct reader *reader, struct command_request *command)
{
    const struct ring_copy *given = TAKE(reader, struct ring_copy);
    struct copy_request *copy = ARENA_NEW(reader->arena, struct copy_request, 1);

    if (!given)
        return false;
    copy->size = dimensions_of(given->size, 3);
    command->copy = copy;
    return read_place(reader, &given->to, &copy->to) &&
           read_place(reader, &given->from, &copy->from);
}

static bool read_fill(struct reader *reader, struct command_request *command)
{
    const struct ring_fill *given = TAKE(reader, struct ring_fill);
    struct fill_request *fill = ARENA_NEW(reader->arena, struct fill_request, 1);

    if (!given)
        return false;
    fill->size = dimensions_of(given->size, 3);
    command->fill = fill;
    return read_place(reader, &given->to, &fill->to) &&
           read_blob(reader, given->pattern_bytes, &fill->pattern);
}

static bool read_command(struct reader *reader, struct command_request *command)
{
    const uint64_t *kind = TAKE(reader, uint64_t);

    if (!kind)
        return false;
    switch (*kind) {
    case RING_DISPATCH:
        return read_dispatch(reader, command);
    case RING_COPY:
        return read_copy(reader, command);
    case RING_FILL:
        return read_fill(reader, command);
    default:
        return REFUSE(reader, "there is no command of kind %" PRIu64, *kind);
    }
}

static bool read_point(struct reader *reader, struct point_request *point)
{
    const struct ring_point *given = TAKE(reader, struct ring_point);

    if (given)
        *point = (struct point_request){.queue = count_of(given->queue),
                                        .sequence = count_of(given->sequence)};
    return given;
}

static bool read_submit(struct reader *reader, struct job_request *job)
{
    const struct ring_submit *given = TAKE(reader, struct ring_submit);

    if (!given || !has_left(reader, given->after_count, sizeof(struct ring_point)) ||
        !has_left(reader, given->command_count, sizeof(struct ring_dispatch)))
        return false;
    if (given->flags & ~(RING_HELD | RING_PROFILE))
        return REFUSE(reader, "a task cannot have the flags 0x%x", given->flags);

    struct point_request *after =
        ARENA_NEW(reader->arena, struct point_request, given->after_count);
    struct command_request *commands =
        ARENA_NEW(reader->arena, struct command_request, given->command_count);
    *job = (struct job_request){
        .queue = count_of(given->queue),
        .commands = {commands, given->command_count},
        .after = {after, given->after_count},
        .held = given->flags & RING_HELD,
        .profile = given->flags & RING_PROFILE,
        .timeout_ms = count_unless_zero(given->timeout_ms),
    };

    for (size_t i = 0; i < given->after_count; i++) {
        if (!read_point(reader, &after[i]))
            return false;
    }
    for (size_t i = 0; i < given->command_count; i++) {
        if (!read_command(reader, &commands[i]))
            return false;
    }
    return true;
}

static bool read_record(struct reader *reader, struct record *record)
{
    const struct ring_header *header = TAKE(reader, struct ring_header);

    if (!header)
        return false;
    record->kind = header->kind;
    switch (header->kind) {
    case RING_SUBMIT:
        return read_submit(reader, &record->submit);
    case RING_SIGNAL:
        return read_point(reader, &record->signal);
    default:
        return REFUSE(reader, "there is no record of kind %u", header->kind);
    }
}

bool record_decode(struct record *record, struct blob bytes, struct arena *arena,
                   struct error *error)
{
    struct reader reader = {bytes.bytes, bytes.bytes + bytes.size, arena, error};

    return read_record(&reader, record) &&
           (reader.next == reader.end ||
            REFUSE(&reader, "a record has %td bytes too many", reader.end - reader.next));
}
