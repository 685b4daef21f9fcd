/* SPDX-License-Identifier: MIT */
/* Tasks for a client's queues, whichever way they came in: as calls, or as the ring's records. */
#pragma once

#include "worker/session.h"

/* In these, an InvalidJob's field is within the request. */

struct client_queue *submission_find_queue(const struct session *session, struct count id,
                                           struct error *error);
struct client_queue *submission_find_point(const struct session *session,
                                           const struct point_request *point, struct error *error);

/* Returns the task's sequence number, or 0. */
uint64_t submission_make(struct session *session, const struct job_request *job,
                         struct arena *arena, struct error *error);

bool submission_signal(struct session *session, const struct point_request *point,
                       struct error *error);

/* Acts on the records that ring_look() has seen, up to one that must wait for a lease. A task that
 * is refused fails its queue, since the client has counted it. This fails for a record that cannot
 * be read, or that names no queue. */
bool submission_take_records(struct session *session, struct error *error);
