/* All that a connection owns, and its choice of a device. */
#pragma once

#include "worker/buffer.h"
#include "worker/copier.h"

struct session {
    uv_loop_t *loop;
    struct tenant *tenant;
    const struct device_list *devices;
    bool *started; /* for each of those */

    struct allocator allocator; /* which has the chosen device */
    bool settled;               /* on that device, for good */
    struct executor executor;
    struct copier copier;

    struct registry modules, buffers, prepared;
    uint64_t last_module_id, last_prepared_id;
    uint64_t last_mark;

    /* The largest scratch and so on that was needed so far, for the next launch that needs some. */
    struct memory *launch_memory[LAUNCH_MEMORY_COUNT];
};

/* `wake` is called when the executor has more to do. */
void session_init(struct session *session, uv_loop_t *loop, const struct device_list *devices,
                  struct tenant *tenant, void (*wake)(struct executor *executor));
void session_stop_devices(struct session *session);
void session_finish(struct session *session);

struct device *session_find_device(const struct session *session, const char *name,
                                   struct error *error);

/* The connection's device if it has one; else the best for the archive. */
struct device *session_best_device(const struct session *session,
                                   const struct zebin_archive *archive, struct error *error);

/* Checks a call's "device", which may be NULL, against the connection's. A connection that has
 * none takes that one, or the best for `archive`, on trial: session_end_trial() must follow. */
bool session_choose_device(struct session *session, const char *name,
                           const struct zebin_archive *archive, struct error *error);

/* Keeps or gives up a device that is on trial; does nothing if there is none. */
void session_end_trial(struct session *session, bool keep);

/* In these, an InvalidJob has no field yet. `others` are looked at first, and may be NULL. */
struct buffer *session_find_buffer(const struct session *session, const struct registry *others,
                                   const char *name, struct error *error);
struct module *session_find_module(const struct session *session, uint64_t id, struct error *error);

/* The ticks come from memory that a kernel can write, so the result is only sure to be in range. */
int64_t session_ticks_to_ns(const struct session *session, uint64_t ticks);

/* Returns a new reference to at least `size` bytes. */
struct memory *session_launch_memory(struct session *session, enum launch_memory kind,
                                     uint64_t size, struct error *error);

/* Lets go of memory that is only kept for the next run, if any. The executor must be idle. */
bool session_trim(struct session *session);
