/* SPDX-License-Identifier: MIT */
/* The bugs that checking has found, in the user's terms: one for each kind and place. */
#pragma once

#include "core/terms.h"

enum {
    MAX_FINDINGS = 100
};

struct finding {
    enum soft_bug bug;
    const char *message;
    const char *address; /* or NULL */
    uint64_t count;
    struct source_place place;
    struct source_place other; /* with no kernel if there is none */
};

/* A zeroed one is empty. */
struct findings {
    struct finding *items;
    size_t count;
    uint64_t omitted; /* the times that bugs showed at further places */
    struct arena arena;
};

void findings_add(struct findings *findings, const struct launch *launch,
                  const struct soft_watch *watch);
uint64_t findings_bytes(const struct findings *findings);
void findings_finish(struct findings *findings);

/* "out-of-bounds", "race", "uninitialized" or "divergent-barrier". */
const char *finding_kind(const struct finding *finding);
