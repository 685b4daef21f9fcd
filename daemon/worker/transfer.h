/* SPDX-License-Identifier: MIT */
/* Moves a call's bytes between the client's side, a file or plain memory, and where we keep them.
 *
 * The loop never waits for it. What may be slow for the CPU is done on one of libuv's threads. What
 * is on a card passes through the copier's window, a slice at a time. */
#pragma once

#include <stdatomic.h>

#include "core/storage.h"
#include "worker/copier.h"
#include "worker/files.h"

struct transfer {
    const char *field; /* to blame */
    bool to_client;

    const struct client_file *file;
    uint64_t file_offset;
    uint8_t *bytes; /* with no file */

    struct storage storage;
    uint64_t offset, size;
};

enum transfers_state {
    TRANSFERS_RESTING,
    TRANSFERS_ON_GPU,
    TRANSFERS_ON_THREAD, /* nothing that they use may be touched or freed, nor the error read */
};

struct transfers {
    /* The owner sets these. */
    uv_loop_t *loop;
    struct copier *copier;
    struct files *files;
    struct error *error;
    void (*thread_done)(struct transfers *transfers);

    enum transfers_state state;
    struct transfer *items;
    size_t count, next;
    uint64_t moved; /* of the next item */
    atomic_bool stopping;
    uv_work_t work;

    struct memory *window;
    struct slice {
        uint64_t size;        /* as the client counts; 0 between slices */
        struct gpu_span card; /* with any padding between its rows */
        enum slice_step {
            SLICE_FETCH, /* from the card to the window */
            SLICE_MOVE,  /* between the window and the client */
            SLICE_STORE, /* from the window to the card */
            SLICE_DONE,
        } next_step;
    } slice;
};

/* Between plain memory and mapped storage, the bytes move at once. */
void transfers_add(struct transfers *transfers, struct transfer transfer);

/* Learns what the files are, and makes the transfers in order. Returns false if it must be called
 * again, after `thread_done` or the queue's wake. A failure drops the rest. */
bool transfers_advance(struct transfers *transfers);

/* Has them end early, if their files let them. `reason` must last. */
void transfers_stop(struct transfers *transfers, const struct error *reason);

/* Whether a thread may be stuck for as long as a client's file likes. */
bool transfers_wait_for_file(const struct transfers *transfers);

/* Not while they are on a thread, nor on a GPU that has not been stopped. */
void transfers_drop(struct transfers *transfers);
