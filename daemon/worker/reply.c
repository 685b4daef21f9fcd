#include "worker/reply.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "proto/base64.h"
#include "proto/stream.h"
#include "worker/bounds.h"

enum {
    ITEM_BYTES = 128, /* the keys, numbers and punctuation of a chunk or a hint */
};

static uint64_t text_bytes(const char *text)
{
    return strlen(text) * WRITER_MAX_EXPANSION;
}

static void write_chunk(struct writer *writer, const struct buffer *buffer, uint64_t offset,
                        uint64_t size)
{
    CLEANUP(free) uint8_t *gathered = NULL;
    uint8_t *bytes;

    if (buffer_locate(buffer, offset, size, &bytes) < size) {
        bytes = gathered = xreallocarray(NULL, 1, size);
        buffer_copy_out(buffer, offset, gathered, size);
    }
    writer_begin_object(writer, NULL);
    writer_string(writer, "buffer", buffer->name);
    writer_integer(writer, "offset", (int64_t)offset);
    writer_base64(writer, "base64", bytes, size);
    writer_end_object(writer);
}

void reply_chunks(struct writer *writer, struct readings *readings, bool all)
{
    size_t start = writer->length;

    if (!readings->count)
        return;
    writer_begin_array(writer, "chunks");
    while (readings->count && (all || writer->length - start < CHUNK_BYTES)) {
        struct reading *reading = readings->items;
        uint64_t size = MIN(reading->end - reading->offset, CHUNK_BYTES);

        write_chunk(writer, reading->buffer, reading->offset, size);
        reading->offset += size;
        if (reading->offset == reading->end)
            *readings = (struct readings){reading + 1, readings->count - 1};
    }
    writer_end_array(writer);
}

uint64_t reply_chunks_bytes(const struct readings *readings)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < readings->count; i++) {
        const struct reading *reading = &readings->items[i];
        uint64_t size = reading->end - reading->offset;

        bytes += base64_encoded_length(size) +
                 div_round_up(size, CHUNK_BYTES) * (ITEM_BYTES + text_bytes(reading->buffer->name));
    }
    return bytes;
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
        bytes += ITEM_BYTES + text_bytes(hint->code) + text_bytes(hint->message);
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
