/* SPDX-License-Identifier: MIT */
#include "worker/transfer.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/uio.h>

#include "base/alloc.h"

enum {
    QUICK_BYTES = 256 * KIB, /* to copy these takes about as long as to wake a thread */
    CALL_BYTES = 16 * MIB,   /* between two looks at `stopping` */
    CALL_ROWS = 256,
};

static bool is_on_card(const struct transfer *transfer)
{
    return !transfer->storage.span.map;
}

void transfers_add(struct transfers *transfers, struct transfer transfer)
{
    if (!transfer.size)
        return;
    if (transfer.file || is_on_card(&transfer))
        *XAPPEND(transfers->items, transfers->count) = transfer;
    else if (transfer.to_client)
        storage_read(transfer.storage, transfer.offset, transfer.bytes, transfer.size);
    else
        storage_write(transfer.storage, transfer.offset, transfer.bytes, transfer.size);
}

void transfers_drop(struct transfers *transfers)
{
    free(TAKE_POINTER(transfers->items));
    memory_release(TAKE_POINTER(transfers->window));
    transfers->count = transfers->next = transfers->moved = 0;
    transfers->slice = (struct slice){0};
}

/* NULL when all are done. */
static const struct transfer *next_transfer(const struct transfers *transfers)
{
    return transfers->next < transfers->count ? &transfers->items[transfers->next] : NULL;
}

static bool may_go_on(const struct transfers *transfers)
{
    return !transfers->stopping && !transfers->error->kind;
}

static void count_moved(struct transfers *transfers, uint64_t size)
{
    transfers->moved += size;
    if (transfers->moved == next_transfer(transfers)->size) {
        transfers->next++;
        transfers->moved = 0;
    }
}

/* The CPU's part */

/* Where the CPU finds the byte at `place` in the storage. */
static uint8_t *map_of(const struct transfers *transfers, struct storage storage, uint64_t place)
{
    uint64_t slice_address = transfers->slice.card.address;

    if (storage.span.map)
        return storage.span.map + place;
    return transfers->window->span.map + copier_lead(slice_address) +
           (storage.span.address + place - slice_address);
}

/* Moves some of the next transfer's bytes from `at` up to `end`, and returns as read() does. */
static ssize_t move_rows(const struct transfers *transfers, uint64_t at, uint64_t end)
{
    const struct transfer *transfer = next_transfer(transfers);
    struct iovec rows[CALL_ROWS];
    int count = 0;

    for (uint64_t row = at, place; row < end && count < CALL_ROWS; row += rows[count++].iov_len) {
        size_t size = storage_locate(transfer->storage, transfer->offset + row, end - row, &place);
        uint8_t *ours = map_of(transfers, transfer->storage, place);

        if (!transfer->file) {
            uint8_t *theirs = transfer->bytes + row;
            memcpy(transfer->to_client ? theirs : ours, transfer->to_client ? ours : theirs, size);
            return (ssize_t)size;
        }
        rows[count] = (struct iovec){ours, size};
    }
    return (transfer->to_client ? pwritev : preadv)(transfer->file->fd, rows, count,
                                                    (off_t)(transfer->file_offset + at));
}

static void move(const struct transfers *transfers, uint64_t size)
{
    const struct transfer *transfer = next_transfer(transfers);
    uint64_t at = transfers->moved, end = at + size;

    while (at < end && may_go_on(transfers)) {
        ssize_t moved = move_rows(transfers, at, MIN(end, at + CALL_BYTES));

        if (moved > 0)
            at += moved;
        else if (moved == 0)
            error_set(transfers->error, ERROR_INVALID_JOB, transfer->field,
                      "the file ended after %" PRIu64 " of %" PRIu64 " bytes", at, transfer->size);
        else if (errno != EINTR)
            error_set(transfers->error, ERROR_INVALID_JOB, transfer->field,
                      "cannot %s the file: %m", transfer->to_client ? "write" : "read");
    }
}

/* The CPU's step of a slice, or else all the transfers up to the next that is on a card. */
static void do_cpu_work(uv_work_t *work)
{
    struct transfers *transfers = CONTAINER_OF(work, struct transfers, work);
    const struct transfer *transfer;

    files_inspect(transfers->files);
    if (transfers->slice.size) {
        move(transfers, transfers->slice.size);
        return;
    }
    while ((transfer = next_transfer(transfers)) && !is_on_card(transfer)) {
        move(transfers, transfer->size);
        count_moved(transfers, transfer->size);
    }
}

static bool cpu_work_is_quick(const struct transfers *transfers)
{
    uint64_t bytes = transfers->slice.size;

    for (size_t i = transfers->next; i < transfers->count && !is_on_card(&transfers->items[i]); i++)
        bytes += transfers->items[i].size;
    return bytes <= QUICK_BYTES && files_are_in_memory(transfers->files);
}

static void after_thread(uv_work_t *work, int status UNUSED)
{
    struct transfers *transfers = CONTAINER_OF(work, struct transfers, work);

    transfers->state = TRANSFERS_RESTING;
    transfers->thread_done(transfers);
}

static void start_cpu_work(struct transfers *transfers)
{
    if (cpu_work_is_quick(transfers)) {
        do_cpu_work(&transfers->work);
    } else {
        transfers->state = TRANSFERS_ON_THREAD;
        uv_queue_work(transfers->loop, &transfers->work, do_cpu_work, after_thread);
    }
}

/* Slices */

/* As much of the transfer as fits in the window, padding and all. */
static struct slice cut_slice(const struct transfer *transfer, uint64_t moved)
{
    const uint64_t offset = transfer->offset + moved, left = transfer->size - moved;
    const struct hw_image *image = transfer->storage.padded;
    /* Storing a slice also overwrites its gaps. */
    const bool needs_old_bytes = transfer->to_client || (image && hw_image_is_interleaved(image));
    struct slice slice = {.next_step = needs_old_bytes ? SLICE_FETCH : SLICE_MOVE};
    uint64_t start, place;

    storage_locate(transfer->storage, offset, left, &start);
    slice.card.address = transfer->storage.span.address + start;

    const uint64_t end = start + COPIER_WINDOW_BYTES - copier_lead(slice.card.address);
    while (slice.size < left) {
        uint64_t length =
            storage_locate(transfer->storage, offset + slice.size, left - slice.size, &place);
        if (place < start || place >= end)
            break;
        length = MIN(length, end - place);
        slice.size += length;
        slice.card.size = MAX(slice.card.size, place + length - start);
    }
    return slice;
}

static void advance_slice(struct transfers *transfers)
{
    struct slice *slice = &transfers->slice;
    const enum slice_step step = slice->next_step;

    slice->next_step =
        step == SLICE_MOVE && next_transfer(transfers)->to_client ? SLICE_DONE : step + 1;
    if (step == SLICE_MOVE)
        start_cpu_work(transfers);
    else if (copier_start(transfers->copier, transfers->window, slice->card, step == SLICE_STORE,
                          transfers->error))
        transfers->state = TRANSFERS_ON_GPU;
}

/* Starts the next piece of work, now that the one before it is over. */
static void step(struct transfers *transfers)
{
    const struct transfer *transfer = next_transfer(transfers);
    struct slice *slice = &transfers->slice;

    if (!transfer || !is_on_card(transfer)) {
        start_cpu_work(transfers);
    } else if (!transfers->window) {
        transfers->window = copier_take_window(transfers->copier, transfers->error);
    } else if (!slice->size) {
        *slice = cut_slice(transfer, transfers->moved);
    } else if (slice->next_step != SLICE_DONE) {
        advance_slice(transfers);
    } else {
        count_moved(transfers, slice->size);
        *slice = (struct slice){0};
    }
}

bool transfers_advance(struct transfers *transfers)
{
    if (transfers->state == TRANSFERS_ON_GPU && task_has_ended(&transfers->copier->task))
        transfers->state = TRANSFERS_RESTING;

    while (transfers->state == TRANSFERS_RESTING) {
        bool has_work = next_transfer(transfers) || !files_are_inspected(transfers->files);

        if (!has_work || !may_go_on(transfers)) {
            transfers_drop(transfers);
            return true;
        }
        step(transfers);
    }
    return false;
}

void transfers_stop(struct transfers *transfers, const struct error *reason)
{
    transfers->stopping = true;
    if (transfers->state == TRANSFERS_ON_THREAD)
        uv_cancel((uv_req_t *)&transfers->work);
    else if (transfers->state == TRANSFERS_ON_GPU)
        queue_stop_task(transfers->copier->queue, &transfers->copier->task, reason);
}

bool transfers_wait_for_file(const struct transfers *transfers)
{
    if (transfers->state != TRANSFERS_ON_THREAD)
        return false;
    return !transfers->slice.size || next_transfer(transfers)->file;
}
