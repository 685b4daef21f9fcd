/* SPDX-License-Identifier: MIT */
/* The ring's records, decoded to the requests that their JSON calls would have made. */
#pragma once

#include "proto/ring.h"
#include "worker/request.h"

struct record {
    enum ring_record_kind kind;
    struct job_request submit;
    struct point_request signal;
};

/* Fails if the bytes are no record. The requests point into them, and into the arena. */
bool record_decode(struct record *record, struct blob bytes, struct arena *arena,
                   struct error *error);
