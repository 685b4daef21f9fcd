/* SPDX-License-Identifier: MIT */
#include "opencl/transfer.h"

#include <string.h>

#define STAGE_BYTES (4 * MIB)
/* A fill copies from what it has filled, so much of which stays in the processor's cache. */
#define FILL_SOURCE_BYTES (16 * KIB)

struct zebind_place place_for_daemon(struct place place)
{
    const uint64_t offset = place.span.offset;

    if (!place.pixel_bytes)
        return (struct zebind_place){place.span.buffer, offset, place.row_pitch,
                                     .slice_pitch = place.slice_pitch};
    return (struct zebind_place){
        place.span.buffer,
        .origin = {offset % place.row_pitch / place.pixel_bytes,
                   offset % place.slice_pitch / place.row_pitch, offset / place.slice_pitch},
        .level = place.level,
    };
}

void stage_clear(struct stage *stage)
{
    zebind_queue_free(stage->queue);
    heap_free(stage->heap, &stage->block);
}

static void copy_on_host(struct place to, struct place from, struct box box)
{
    for (uint64_t slice = 0; slice < box.slices; slice++) {
        for (uint64_t row = 0; row < box.rows; row++)
            memmove(to.span.host + slice * to.slice_pitch + row * to.row_pitch,
                    from.span.host + slice * from.slice_pitch + row * from.row_pitch, box.width);
    }
}

static int copy_on_device(struct stage *stage, struct place to, struct place from, struct box box,
                          struct zebind_error *error)
{
    const struct zebind_copy copy = {
        place_for_daemon(to), place_for_daemon(from), {box.width, box.rows, box.slices}};
    const struct zebind_task task = {
        .commands = &(struct zebind_command){.copy = &copy},
        .command_count = 1,
        .timeout_ms = stage->heap->device->max_timeout_ms,
    };
    uint64_t sequence;

    if (!stage->queue && zebind_queue_create(stage->heap->connection, NULL, &stage->queue, error))
        return error->status;
    if (zebind_queue_submit(stage->queue, &task, &sequence, error) == 0 &&
        zebind_queue_wait(stage->queue, sequence, -1, error) == 0)
        return 0;
    /* A queue that has failed runs nothing more. */
    zebind_queue_free(TAKE_POINTER(stage->queue));
    return error->status;
}

static int copy_piece(struct stage *stage, struct place to, struct place from, struct box piece,
                      struct zebind_error *error)
{
    const struct place between = place_packed(stage->block.span, piece);

    if (from.span.host) {
        copy_on_host(between, from, piece);
        return copy_on_device(stage, to, between, piece, error);
    }
    if (copy_on_device(stage, between, from, piece, error) < 0)
        return error->status;
    copy_on_host(to, between, piece);
    return 0;
}

static int copy_in_pieces(struct stage *stage, struct place to, struct place from, struct box box,
                          struct zebind_error *error)
{
    struct box most = {.width = MIN(box.width, STAGE_BYTES)};

    most.rows = MIN(box.rows, STAGE_BYTES / most.width);
    most.slices = STAGE_BYTES / most.width / most.rows;
    if (!stage->block.slab &&
        heap_allocate(stage->heap, STAGE_BYTES, BLOCK_FOR_HOST, &stage->block, error) < 0)
        return error->status;

    for (uint64_t z = 0; z < box.slices; z += most.slices) {
        for (uint64_t y = 0; y < box.rows; y += most.rows) {
            for (uint64_t x = 0; x < box.width; x += most.width) {
                struct box piece = {MIN(most.width, box.width - x), MIN(most.rows, box.rows - y),
                                    MIN(most.slices, box.slices - z)};

                if (copy_piece(stage, place_at(to, x, y, z), place_at(from, x, y, z), piece, error))
                    return error->status;
            }
        }
    }
    return 0;
}

int transfer_copy(struct stage *stage, struct place to, struct place from, struct box box,
                  struct zebind_error *error)
{
    if (to.span.host && from.span.host) {
        copy_on_host(to, from, box);
        return 0;
    }
    pthread_mutex_lock(&stage->lock);
    int status = copy_in_pieces(stage, to, from, box, error);
    pthread_mutex_unlock(&stage->lock);
    return status;
}

void transfer_fill(struct place to, struct box box, const void *pattern, size_t pattern_bytes)
{
    uint8_t *first = to.span.host;

    memcpy(first, pattern, pattern_bytes);
    for (uint64_t done = pattern_bytes, step; done < box.width; done += step) {
        step = MIN(MIN(done, FILL_SOURCE_BYTES), box.width - done);
        memcpy(first + done, first, step);
    }
    /* With pitches of 0, every row is copied from the first. */
    copy_on_host(to, (struct place){.span = to.span}, box);
}
