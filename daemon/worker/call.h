/* One call, from its decoding to its last reply. */
#pragma once

#include "proto/varlink.h"
#include "worker/session.h"
#include "worker/transfer.h"

struct call;

enum reply_status {
    REPLY_NOT_YET,
    REPLY_CONTINUES,
    REPLY_WAS_LAST,
};

struct method {
    const char *name;
    const struct schema *schema;

    /* Acts as soon as the call is read. `first` is the earliest that is unanswered, or NULL. */
    void (*arrive)(struct call *call, struct call *first);

    /* Taken in order, until one refuses the call. The transfers that one adds are made before the
     * next. All but the last must leave no effect that `finish` does not undo. */
    bool (*steps[3])(struct call *call, struct error *error);

    /* Writes one reply. Without this, the reply is the call's `answer`, or is empty. It may
     * instead add transfers, and is called again once they are made. */
    enum reply_status (*reply)(struct call *call, struct writer *writer);

    /* Releases the call's `state`, if it has one. */
    void (*finish)(struct call *call);

    bool is_run;
};

/* What all of a connection's calls have in common. */
struct call_setting {
    struct session *session;
    const struct method *const *methods;
    void (*thread_done)(struct transfers *transfers);
    struct arena json_arena;
};

enum call_phase {
    CALL_STEPPING, /* it has steps left, or transfers */
    CALL_ACCEPTED, /* its steps are taken, and its replies follow */
    CALL_REFUSED,  /* by a step, as it was read, or because it was stopped first */
};

struct call {
    struct session *session;
    const struct method *method; /* NULL for one that was answered or refused as it was read */
    union request request;
    bool more, oneway;

    /* What it holds. */
    size_t request_bytes;
    size_t decoded_bytes; /* that, itself and its arena */
    uint64_t early_bytes; /* by being readied before its turn */
    struct expense expense;
    uint64_t reserved_bytes; /* of that, for its replies */

    struct files files;
    struct transfers transfers;
    uint8_t *zebin_copy;
    struct expense zebin_expense;
    struct blob zebin;

    enum call_phase phase;
    unsigned next_step;
    bool retried;
    bool unknown; /* its answer is an error of org.varlink.service */
    uint64_t turn_ns;
    uint64_t wake_ns;         /* when to ask for a reply again, if nothing else happens; else 0 */
    const struct error *stop; /* why a run must end */
    void *state;
    struct task *task; /* of a run, once the queue has it */
    bool has_results;  /* to send after that task, so the next run must not start yet */
    struct writer answer;
    struct call *next;

    /* A call that is reused is zeroed up to here. */
    struct arena arena;
    struct error error;
};

/* The most that call_decode() takes meanwhile. */
uint64_t call_decoding_bytes(const struct stream_message *message, struct varlink_shape shape);

/* Fills in a call that is new, or has been finished. A bad message makes one that has failed, as
 * does a `refusal`, with which the message is not looked at. */
void call_decode(struct call *call, struct call_setting *setting, struct stream_message *message,
                 struct varlink_shape shape, const struct error *refusal);
void call_finish(struct call *call);

/* Takes the call's steps, when its turn has come. Returns false while it waits for a transfer, or
 * for a lease. */
bool call_advance(struct call *call);

/* Readies a run while earlier ones execute. If that fails, it is as if nothing had been tried. */
bool call_advance_early(struct call *call);

enum reply_status call_reply(struct call *call, struct writer *writer);

static inline bool call_is_run(const struct call *call)
{
    return call->method && call->method->is_run;
}

/* Once it has been answered; of the kind ERROR_NONE if it succeeded. */
static inline const struct error *call_failure(const struct call *call)
{
    return call->stop && call->phase != CALL_ACCEPTED ? call->stop : &call->error;
}

/* For a run. It ends with `reason`, which must last, unless it has finished. */
void call_stop(struct call *call, const struct error *reason);

/* For methods. */

/* For a run. Before its turn, this is as if that came now. */
uint64_t call_deadline_ns(const struct call *call);

/* Frees the copy of a zebin that came in a file. */
void call_drop_zebin(struct call *call);

/* Pays for so many more bytes, which its replies will need. */
bool call_reserve(struct call *call, uint64_t bytes, struct error *error);

/* Ask this as `answer` grows. Once it is false, call_check_answer() fails. */
bool call_answer_may_grow(struct call *call);

/* Fails if `answer` is too long to send, or to pay for. */
bool call_check_answer(struct call *call, const char *advice, struct error *error);
