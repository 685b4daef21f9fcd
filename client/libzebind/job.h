/* job.c builds a job; run.c submits it and takes its replies. */
#pragma once

#include "libzebind/bytes.h"

#define NOT_IN_MEMFD UINT64_MAX

/* The caller's memory, on its way in or out. */
struct transfer {
    json_t *description; /* a Buffer less its data, or just the name of one to read */
    const void *source;
    void *destination;
    uint64_t size;
    struct transfer *next;

    /* For one submission. */
    uint64_t memfd_offset;
    uint64_t received_bytes;
    struct zebind_job *job;
    struct call read_call; /* a large buffer that outlasts the job needs a ReadBuffer */
    bool has_read_call;
};

struct zebind_job {
    struct zebind *zebind;
    struct failure mistake;
    unsigned connection_number; /* of its program or prepared run; 0 if it has neither */
    bool replay;
    json_t *parameters;
    json_t *current; /* the dispatch, or change, that arguments go to */
    struct transfer zebin;
    int zebin_fd;
    struct transfer *buffers, *reads;

    zebind_printf_callback *on_printf;
    zebind_hint_callback *on_hint;
    zebind_finished_callback *on_finished;
    zebind_done_callback *on_done;
    void *printf_userdata, *hint_userdata, *finished_userdata, *done_userdata;

    struct call call;
    bool pending;
    bool abandoned;
    unsigned unanswered_calls;
    int memfd;
    struct failure result;
    json_t *summary;
    struct writer printed;
};

static inline const char *transfer_name(const struct transfer *transfer)
{
    return member_string(transfer->description, "name");
}

struct transfer *transfer_find(struct transfer *list, const char *name);
