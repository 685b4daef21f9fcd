#include "worker/reply.h"

#include <inttypes.h>
#include <string.h>

#include "proto/stream.h"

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

bool reply_check_fits(uint64_t bytes, struct error *error)
{
    return bytes <= STREAM_MAX_MESSAGE_BYTES - REPLY_RESERVE_BYTES ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "message-size",
                "the reply would take %" PRIu64 " bytes, and the limit is %d; call with \"more\", "
                "or have ReadBuffer write to a descriptor",
                bytes + REPLY_RESERVE_BYTES, STREAM_MAX_MESSAGE_BYTES);
}
