/* A connection's calls, from when they are read until they are answered, in order. */
#pragma once

#include "worker/call.h"

struct calls {
    struct session session;
    struct call_setting setting;
    void (*wake)(struct calls *calls);

    struct call *first, *last;
    size_t count, request_bytes, decoded_bytes, held_fds;
    bool previous_failed;
    bool device_lost;

    /* The session's queue has all the calls before this one. */
    struct call *next_early;
    bool early_refused; /* so that one waits for its turn */
    uint64_t early_bytes;

    size_t abandoned;      /* calls that are answered, and still have a thread in a client's file */
    uv_timer_t turn_timer; /* for the first call */

    struct call *spare;
    size_t spare_count;
};

/* `wake` is called from the loop when calls_step() may have more to do. */
void calls_init(struct calls *calls, uv_loop_t *loop, const struct device_list *devices,
                struct tenant *tenant, const struct method *const *methods,
                void (*wake)(struct calls *calls));

/* Stops the device and drops every call. Once `closed` has been called with `data` in its handle,
 * and no call is `abandoned`, calls_finish() may follow. */
void calls_abort(struct calls *calls, uv_close_cb closed, void *data);
void calls_finish(struct calls *calls);

bool calls_is_full(const struct calls *calls);

/* Takes the message's descriptors. A Cancel or a Signal acts here. It fails, and does nothing, if
 * there is no memory to decode it in. */
bool calls_add(struct calls *calls, struct stream_message *message, struct error *error);

/* For a message that cannot be taken: `refusal` is its answer, in its turn. */
void calls_add_refused(struct calls *calls, struct stream_message *message,
                       const struct error *refusal);

/* Does a bounded piece of work, and says whether there was one. With no `output`, the client is
 * behind, and no reply is made. */
bool calls_step(struct calls *calls, struct writer *output);

/* Frees what is only kept for the next call. There must be no calls. */
void calls_trim(struct calls *calls);
