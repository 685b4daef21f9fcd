/* Launches that are encoded once, and submitted many times. */
#pragma once

#include "batch/batch.h"
#include "core/memory.h"

struct recording {
    struct memory *memory; /* the owner's to release; NULL if nothing could be recorded */
    struct batch batch;
    struct launch *const *launches;
    size_t count;
    struct batch_slot *slots;
    bool *replaced; /* for each launch */
    bool any_replaced;
    bool needs_encoding; /* a stopped kernel may have overwritten the batch, or it is half done */
};

/* Whether we must look at what it has left in memory before another launch runs. */
static inline bool launch_ends_batch(const struct launch *launch)
{
    return launch->memory_bytes[LAUNCH_MEMORY_PRINTF] || launch->memory_bytes[LAUNCH_MEMORY_ASSERT];
}

/* It is no failure if the launches cannot be one batch. */
bool recording_make(struct recording *recording, struct launch *const *launches, size_t count,
                    struct context *context, struct arena *arena, struct error *error);

/* Readies the batch to run these in place of its own launches. False if one does not fit there. */
bool recording_cue(struct recording *recording, struct launch *const *launches,
                   struct hw_save_area save_area);
