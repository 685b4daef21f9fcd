/* All that a connection has a name or a number for, and its choice of a device. */
#pragma once

#include "worker/buffer.h"
#include "worker/client_queue.h"
#include "worker/copier.h"
#include "worker/registry.h"
#include "worker/ring.h"

struct session {
    struct queue_owner owner;
    struct tenant *tenant;
    const struct device_list *devices;
    struct context **contexts; /* for each of those that has been tried */

    struct context *context; /* NULL until a device is chosen */
    bool settled;            /* on that device, for good */
    struct queue *queue;     /* of runs, and of the copier */
    struct copier copier;
    struct ring ring;

    struct registry modules, buffers, prepared, queues;
    struct registry addresses; /* those buffers that are at chosen ones */
    uint64_t last_mark;
};

/* `wake` is called when session_step() may have more to do. */
void session_init(struct session *session, uv_loop_t *loop, const struct device_list *devices,
                  struct tenant *tenant, void (*wake)(struct queue_owner *owner));
bool session_step(struct session *session);

/* Ends all tasks. Once no call is left, session_finish() follows. */
void session_stop(struct session *session);
void session_finish(struct session *session);

/* By its name or its target. The connection's own comes first, and then the best. */
struct device *session_find_device(const struct session *session, const char *name,
                                   struct error *error);

/* The connection's device if it has one; else the best for the archive, which may be NULL. */
struct device *session_best_device(const struct session *session,
                                   const struct zebin_archive *archive, struct error *error);

/* Checks a call's "device", which may be NULL, against the connection's. A connection that has
 * none takes that one, or the best for `archive`, on trial: session_end_trial() must follow. */
bool session_choose_device(struct session *session, const char *name,
                           const struct zebin_archive *archive, struct error *error);

/* Keeps or gives up a device that is on trial; does nothing if there is none. */
void session_end_trial(struct session *session, bool keep);

void session_add_buffer(struct session *session, struct buffer *buffer);
void session_release_buffer(struct session *session, const char *name);

/* In these, an InvalidJob has no field yet. `others` are looked at first, and may be NULL. */
struct buffer *session_find_buffer(const struct session *session, const struct registry *others,
                                   const char *name, struct error *error);
struct module *session_find_module(const struct session *session, uint64_t id, struct error *error);
struct list *session_find_prepared(const struct session *session, uint64_t id, struct error *error);
struct client_queue *session_find_queue(const struct session *session, uint64_t id,
                                        struct error *error);

/* The buffer that was created at a chosen address and has this one, or NULL. */
struct buffer *session_find_address(const struct session *session, uint64_t address);

/* Lets go of memory that is only kept for the next task, and says whether there was any. */
bool session_trim(struct session *session);

/* What was kept for the sake of speed is no reason to refuse. Says whether to try again. */
bool session_trim_after(struct session *session, const struct error *refusal);

/* While this holds, no call or record is begun: an earlier one has to be tried again first. */
bool session_awaits_lease(const struct session *session);

uint64_t session_timeout_ms(const struct session *session, const struct job_request *job);
bool session_check_timeout(const struct session *session, const struct job_request *job,
                           struct error *error);
