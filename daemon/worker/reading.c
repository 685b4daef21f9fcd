/* SPDX-License-Identifier: MIT */
#include "worker/reading.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "proto/base64.h"
#include "worker/bounds.h"
#include "worker/reply.h"

bool readings_add(struct readings *readings, const struct call *call, struct buffer *buffer,
                  const struct read_request *request, const char *file_field, struct error *error)
{
    uint64_t offset = request->offset.value;
    uint64_t size =
        request->size.given ? request->size.value : buffer->size - MIN(offset, buffer->size);
    struct reading reading = {buffer,
                              offset,
                              offset + size,
                              .file_field = file_field,
                              .file_offset = request->fd_offset.value,
                              .ready_end = offset};

    if (!buffer_check_range(buffer, offset, size, "size", error))
        return false;
    if (request->fd.given) {
        reading.file = files_find_sink(&call->files, request->fd.value, error);
        if (!reading.file)
            return false;
        if (!range_fits(reading.file_offset, size, INT64_MAX))
            return FAIL(error, ERROR_INVALID_JOB, "fdOffset", "no file is that long");
    }
    if (size && (reading.file || !call->oneway))
        readings->items[readings->count++] = reading;
    return true;
}

uint64_t readings_chunk_bytes(const struct readings *readings)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < readings->count; i++) {
        const struct reading *reading = &readings->items[i];
        uint64_t size = reading->file ? 0 : reading->end - reading->offset;

        bytes += base64_encoded_length(size) +
                 div_round_up(size, CHUNK_BYTES) * reply_item_bytes(reading->buffer->name);
    }
    return bytes;
}

static bool needs_room(const struct reading *reading)
{
    return !reading->file && !buffer_storage(reading->buffer).span.map;
}

static uint64_t room_needed(const struct readings *readings, const struct call *call)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < readings->count; i++) {
        if (needs_room(&readings->items[i]))
            bytes += readings->items[i].end - readings->items[i].offset;
    }
    /* Without "more", the one reply has been found to hold them all. */
    return call->more ? MIN(bytes, CHUNK_BYTES) : bytes;
}

bool readings_reserve(const struct readings *readings, struct call *call, struct error *error)
{
    return call_reserve(call, room_needed(readings, call), error);
}

static void make_room(struct readings *readings, struct call *call)
{
    readings->fetched_room = room_needed(readings, call);
    readings->fetched = arena_alloc_uninitialized(&call->arena, readings->fetched_room);
}

bool readings_fetch(struct readings *readings, struct call *call)
{
    uint64_t used = 0;

    if (!readings->count || readings->items->offset < readings->items->ready_end)
        return false;

    for (size_t i = 0; i < readings->count; i++) {
        struct reading *reading = &readings->items[i];
        uint64_t size = reading->end - reading->offset;

        if (needs_room(reading)) {
            if (!readings->fetched)
                make_room(readings, call);
            size = MIN(size, readings->fetched_room - used);
            reading->fetched = readings->fetched + used;
            used += size;
        }
        if (reading->file || reading->fetched)
            transfers_add(&call->transfers, (struct transfer){
                                                .field = reading->file_field,
                                                .to_client = true,
                                                .file = reading->file,
                                                .file_offset = reading->file_offset,
                                                .bytes = reading->fetched,
                                                .storage = buffer_storage(reading->buffer),
                                                .offset = reading->offset,
                                                .size = size,
                                            });
        reading->ready_end = reading->offset + size;
        if (reading->ready_end < reading->end)
            break;
    }
    return call->transfers.count;
}

static void write_chunk(struct writer *writer, struct reading *reading)
{
    const struct storage storage = buffer_storage(reading->buffer);
    uint64_t size = MIN(reading->ready_end - reading->offset, CHUNK_BYTES), place;
    CLEANUP(free) uint8_t *gathered = NULL;
    const uint8_t *bytes = reading->fetched;

    if (reading->fetched) {
        reading->fetched += size;
    } else if (storage_locate(storage, reading->offset, size, &place) == size) {
        bytes = storage.span.map + place;
    } else {
        bytes = gathered = xreallocarray(NULL, 1, size);
        storage_read(storage, reading->offset, gathered, size);
    }
    writer_begin_object(writer, NULL);
    writer_string(writer, "buffer", reading->buffer->name);
    writer_integer(writer, "offset", (int64_t)reading->offset);
    writer_base64(writer, "base64", bytes, size);
    writer_end_object(writer);
    reading->offset += size;
}

void readings_write(struct readings *readings, const struct call *call, struct writer *writer)
{
    const size_t start = writer->length;

    while (readings->count && readings->items->offset < readings->items->ready_end &&
           (!call->more || writer->length - start < CHUNK_BYTES)) {
        struct reading *reading = readings->items;

        if (!reading->file && writer->length == start)
            writer_begin_array(writer, "chunks");
        if (!reading->file)
            write_chunk(writer, reading);
        if (reading->file || reading->offset == reading->end) {
            readings->items++;
            readings->count--;
        }
    }
    if (writer->length > start)
        writer_end_array(writer);
}
