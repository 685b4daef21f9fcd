#include "worker/reply.h"

#include <inttypes.h>
#include <string.h>

#include "proto/stream.h"
#include "worker/bounds.h"

enum {
    ITEM_BYTES = 128, /* the keys, numbers and punctuation of a chunk or a hint */
};

static uint64_t text_bytes(const char *text)
{
    return strlen(text) * WRITER_MAX_EXPANSION;
}

uint64_t reply_item_bytes(const char *text)
{
    return ITEM_BYTES + text_bytes(text);
}

struct hint_list hints_of(const struct list *list, const struct program *program,
                          struct arena *arena)
{
    const size_t own = program ? program->hint_count : 0, launches = list ? list->count : 0;
    const size_t room = MIN(own + launches * LAUNCH_MAX_HINTS, MAX_HINTS);
    struct hint_list found = {.items = ARENA_NEW(arena, struct placed_hint, room)};

    for (size_t i = 0; i < own && found.count < room; i++)
        found.items[found.count++].hint = program->hints[i];
    for (size_t i = 0; i < launches && found.count < room; i++) {
        struct hint hints[LAUNCH_MAX_HINTS];
        size_t count = launch_hints(list->launches[i], arena, hints);
        for (size_t h = 0; h < count && found.count < room; h++)
            found.items[found.count++] =
                (struct placed_hint){hints[h], {true, i}, list->launches[i]->request.dimensions};
    }
    return found;
}

void reply_hints(struct writer *writer, const struct hint_list *hints)
{
    if (!hints->count)
        return;
    writer_begin_array(writer, "hints");
    for (size_t i = 0; i < hints->count; i++) {
        const struct placed_hint *placed = &hints->items[i];
        const uint32_t *local = placed->hint.local;

        writer_begin_object(writer, NULL);
        writer_string(writer, "code", placed->hint.code);
        writer_string(writer, "message", placed->hint.message);
        if (placed->dispatch.given)
            writer_integer(writer, "dispatch", (int64_t)placed->dispatch.value);
        if (local[0])
            writer_integers(writer, "local", (uint64_t[]){local[0], local[1], local[2]},
                            placed->dimensions);
        writer_end_object(writer);
    }
    writer_end_array(writer);
}

uint64_t reply_hints_bytes(const struct hint_list *hints)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < hints->count; i++) {
        const struct hint *hint = &hints->items[i].hint;
        bytes += reply_item_bytes(hint->code) + text_bytes(hint->message);
    }
    return bytes;
}

static bool is_continuation_byte(char byte)
{
    return (uint8_t)byte >> 6 == 2;
}

void reply_printf(struct writer *writer, struct printf_output *output, bool in_pieces)
{
    size_t length = output->length - output->read;

    if (!length)
        return;

    const char *text = output->text + output->read;
    if (in_pieces && length > REPLY_PRINTF_PIECE_BYTES) {
        for (length = REPLY_PRINTF_PIECE_BYTES; is_continuation_byte(text[length]);)
            length--;
    }
    writer_text(writer, "printf", text, length);
    output->read += length;
    if (output->read == output->length)
        printf_output_clear(output);
}

bool reply_check_fits(struct call *call, uint64_t bytes, struct error *error)
{
    if (bytes > STREAM_MAX_MESSAGE_BYTES - REPLY_RESERVE_BYTES)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "message-size",
                    "the reply would take %" PRIu64 " bytes, and the limit is %d; call with "
                    "\"more\", or have ReadBuffer write to a descriptor",
                    bytes + REPLY_RESERVE_BYTES, STREAM_MAX_MESSAGE_BYTES);
    return call_reserve(call, bytes, error);
}
