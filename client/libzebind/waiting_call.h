/* SPDX-License-Identifier: MIT */
/* A call whose caller waits for its end. */
#pragma once

#include "libzebind/pipeline.h"

struct waiting_call {
    struct call call;
    bool pending;
    json_t *reply; /* so far; also an error's parameters */

    /* The rest is private. */
    struct zebind_error failure;
};

/* Its reply is the last one or, with `keeps_all`, an array of them. */
struct waiting_call waiting_call_new(bool keeps_all);

/* Returns its status. `reply` may be NULL. */
int waiting_call_finish(struct waiting_call *waiting, json_t **reply, struct zebind_error *failure);
