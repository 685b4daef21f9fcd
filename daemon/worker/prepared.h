/* Prepared runs: dispatches that are checked and encoded once. */
#pragma once

#include "worker/plan.h"

struct prepared {
    struct entry entry;
    struct plan plan;
    struct recording recording; /* with no memory if the launches cannot be one submission */
    struct arena arena;
    struct tenant *tenant;
};

/* An InvalidJob has no field yet. */
struct prepared *prepared_find(const struct session *session, uint64_t id, struct error *error);

/* Adds `change` to the users of each of its programs and buffers. */
void prepared_count_uses(const struct prepared *prepared, int change);
void prepared_free(struct prepared *prepared);
