/* SPDX-License-Identifier: MIT */
/* A client's memfd as memory. Where the device cannot use it in place, kernels get a copy, a
 * mirror.
 *
 * The client, and the mirror of another buffer on the same bytes, may change the memfd at any time,
 * and a task on another queue the mirror. So only bytes that have changed are copied, either way. A
 * snapshot of what the two sides last agreed on tells which. */
#pragma once

#include "core/context.h"
#include "core/storage.h"

/* A range of a writable memfd that cannot shrink. The caller keeps `fd`. */
struct share_request {
    int fd;
    uint64_t offset, size;
    const struct hw_image *image; /* if the range holds one */
    bool no_atomics;              /* the client has promised that its kernels make none on it */
};

struct share {
    uint8_t *host; /* the client's bytes */
    uint64_t size;

    /* The rest is private. */
    struct context *context;
    struct device_memory *backing;
    LIST_ENTRY(share) link; /* in one of the context's lists, if it belongs in either */
    bool must_stay_in_place;
    bool lacks_atomics; /* that it may need */
    struct gpu_span own_mapping;
    uint8_t *snapshot; /* NULL unless it is mirrored */
    struct hw_image image;
};

/* `backing` is the range's import, or else its mirror. It must outlast the share. */
struct share *share_new(struct context *context, struct device_memory *backing,
                        const struct share_request *range, bool must_stay_in_place,
                        struct error *error);
void share_free(struct share *share);
DEFINE_CLEANUP(struct share *, share_free)

/* A kernel can reach any memory through a stored pointer, and no zebin says whether it does. So
 * these are about all of a context's shares. */

/* Mirrors those on which atomic operations would fault. Nothing may be running. */
bool shares_allow_atomics(struct context *context, struct error *error);

/* Before each batch, and at a task's end. */
void shares_refresh_mirrors(struct context *context);
void shares_write_back(struct context *context);
