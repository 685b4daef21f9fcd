/* SPDX-License-Identifier: MIT */
/* What tasks tell of their kernels, besides printf: where one stopped, their bugs, their counts. */
#pragma once

#include "core/findings.h"
#include "core/profile.h"

/* Start with a zeroed one. Tasks may share it. */
struct diagnosis {
    bool checks, counts; /* the owner sets these, for a software device */

    struct findings findings;
    struct profile profile;
    struct expense expense; /* for those two */

    /* Of the first Fault or timeout. It has no kernel until then. */
    struct source_place stop;
    const char *stop_address; /* or NULL */
    struct arena stop_arena;
};

static inline bool diagnosis_watches(const struct diagnosis *diagnosis)
{
    return diagnosis && (diagnosis->checks || diagnosis->counts);
}

void diagnosis_take_watch(struct diagnosis *diagnosis, const struct launch *launch,
                          const struct soft_watch *watch);

/* Adds the place to the message of a Fault or a timeout, and keeps it. `diagnosis` may be NULL. */
void diagnosis_place_error(struct diagnosis *diagnosis, const struct launch *launch,
                           const struct soft_place *place, const struct soft_location *location,
                           struct error *error);

void diagnosis_finish(struct diagnosis *diagnosis);
