/* SPDX-License-Identifier: MIT */
/* The ring: a client's memfd, through which Submit and Signal go as binary records, and from which
 * the client learns how far its queues have got. docs/ring.md has the rules.
 *
 * The client can write to all of it at any time. So the worker copies a record out before it looks
 * at it, and keeps its own copy of all that it publishes. */
#pragma once

#include <stdalign.h>

#include "proto/event.h"

enum {
    RING_VERSION = 1,
    RING_RECORD_SPACE = 64 * KIB,
    RING_MAX_RECORD_BYTES = 32 * KIB,
    RING_ALIGNMENT = 8, /* of each record, and of each part of one */
    RING_SLOTS = 64,
    RING_NAME_BYTES = 16, /* with the NUL */
    RING_LINE_BYTES = 64,
};

/* How far one queue has got. `ended` is written last. */
struct ring_slot {
    alignas(RING_LINE_BYTES) _Atomic uint64_t ended;
    _Atomic uint64_t first_failed; /* or 0 */
    _Atomic uint32_t has_news;     /* such as printf, which Wait fetches */
    struct shared_event changed;
};

/* `written` and `taken` count bytes, and wrap. So does a record, at the end of `records`. */
struct ring_memory {
    alignas(RING_LINE_BYTES) _Atomic uint32_t written;
    _Atomic uint32_t client_processor;                       /* see ring_give_way() */
    alignas(RING_LINE_BYTES) _Atomic uint32_t worker_sleeps; /* until it is sent an empty message */
    _Atomic uint32_t worker_processor;
    alignas(RING_LINE_BYTES) _Atomic uint32_t taken;
    struct shared_event room;
    struct ring_slot slots[RING_SLOTS];
    alignas(4 * KIB) uint8_t records[RING_RECORD_SPACE];
};

/* Records. Their fields mean what those of the same name do in io.zebind. */

enum ring_record_kind {
    RING_SUBMIT = 1,
    RING_SIGNAL,
};

struct ring_header {
    uint32_t bytes; /* of the whole record */
    uint32_t kind;
};

/* Also all of a Signal. */
struct ring_point {
    uint64_t queue, sequence;
};

enum ring_submit_flags {
    RING_HELD = 1 << 0,
    RING_PROFILE = 1 << 1,
};

/* Its points follow, and then each command: a uint64_t for its kind, and its structure. */
struct ring_submit {
    uint64_t queue;
    uint64_t timeout_ms; /* 0 for the default */
    uint32_t flags;
    uint16_t after_count, command_count;
};

enum ring_command_kind {
    RING_DISPATCH = 1,
    RING_COPY,
    RING_FILL,
};

/* Its arguments follow. */
struct ring_dispatch {
    uint64_t program;
    uint32_t kernel; /* its index in the reply to Load */
    uint16_t dimensions, argument_count;
    uint64_t global[3], offset[3];
    uint64_t local[3]; /* all 0 to have one chosen */
};

enum ring_argument_kind {
    RING_NULL,
    RING_BUFFER,  /* a size of 0 is all from the offset on */
    RING_ADDRESS, /* in `offset` */
    RING_VALUE,   /* `size` bytes follow */
    RING_LOCAL,
    RING_SAMPLER,
};

struct ring_argument {
    uint32_t kind;
    uint8_t normalized, addressing, filter, level_filter; /* in the order of a Sampler's choices */
    union {
        struct {
            uint64_t offset, size;
        };
        struct {
            uint32_t limits_lod; /* to these, if it is not 0 */
            float min_lod, max_lod;
        };
    };
    char buffer[RING_NAME_BYTES];
};

/* What does not apply is 0. */
struct ring_place {
    char buffer[RING_NAME_BYTES];
    uint64_t offset, row_pitch, slice_pitch;
    uint64_t origin[3], level;
};

struct ring_copy {
    struct ring_place to, from;
    uint64_t size[3];
};

/* Its pattern follows. */
struct ring_fill {
    struct ring_place to;
    uint64_t size[3];
    uint64_t pattern_bytes;
};

/* Copy at most RING_RECORD_SPACE bytes to or from a position. */
void ring_store(struct ring_memory *memory, uint32_t position, const void *bytes, size_t size);
void ring_fetch(const struct ring_memory *memory, uint32_t position, void *bytes, size_t size);

/* With one processor, to spin would only keep the other side from running. */
bool ring_may_spin(void);

/* Says where the caller is running: the number of its processor, plus 1. */
void ring_note_processor(_Atomic uint32_t *ours);

/* For each turn of a spin. A busy system puts both sides on one processor, and then the other can
 * run only if we yield. To yield at other times would give a stranger a whole slice. */
void ring_give_way(_Atomic uint32_t *ours, const _Atomic uint32_t *theirs);
