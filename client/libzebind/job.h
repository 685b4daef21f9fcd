/* job.c builds a job; message.c makes a call of it; run.c submits that and takes its replies. */
#pragma once

#include "libzebind/bytes.h"
#include "libzebind/staging.h"

enum route {
    ROUTE_INLINE, /* in the message or its replies, if there are bytes at all */
    ROUTE_COPIED, /* the daemon copies it from, or to, the staging range */
    ROUTE_SHARED, /* the staging range is the buffer itself */
};

/* The caller's memory, on its way in or out. */
struct transfer {
    json_t *description; /* a Buffer less its data, or just the name of one to read */
    const void *source;
    void *destination;
    uint64_t size;

    /* For one submission. */
    enum route route;
    uint64_t staged_at; /* from the start of the staging range */
    uint64_t received_bytes;
};

struct transfer_list {
    struct transfer *items;
    size_t count, capacity;
    json_t *indices; /* by name */
};

struct zebind_job {
    unsigned references; /* the host's, a submission's, and those of HOLD_JOB() */
    bool freed;          /* by the host, so it gets no more callbacks or results */
    struct zebind *zebind;
    struct zebind_error mistake;
    unsigned connection_number; /* of its program or prepared run; 0 if it has neither */
    bool replay;
    json_t *parameters;
    json_t *current; /* the dispatch, or change, that arguments go to */
    json_t *changes; /* those in `parameters`, by what they change */
    struct transfer zebin;
    struct descriptor *zebin_file;
    struct transfer_list buffers, reads;

    zebind_printf_callback *on_printf;
    zebind_hint_callback *on_hint;
    zebind_finished_callback *on_finished;
    zebind_finding_callback *on_finding;
    zebind_done_callback *on_done;
    void *printf_userdata, *hint_userdata, *finished_userdata, *finding_userdata, *done_userdata;

    struct call call;
    bool pending;
    struct staging staging;
    size_t next_read; /* the first that may still get chunks */
    struct zebind_error result;
    json_t *summary, *details;
    struct writer printed;
};

/* As HOLD_CONNECTION(), for zebind_job_free(). It holds the job's connection too. */
#define HOLD_JOB(job) CLEANUP(job_release) struct zebind_job *held_job = job_hold(job)
struct zebind_job *job_hold(struct zebind_job *job);
void job_release(struct zebind_job *job);
DEFINE_CLEANUP(struct zebind_job *, job_release)

static inline const char *transfer_name(const struct transfer *transfer)
{
    return member_string(transfer->description, "name");
}

struct transfer *transfer_find(const struct transfer_list *list, const char *name);
