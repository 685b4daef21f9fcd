/* The descriptors that came with a call. Unless one is a memfd, anything done to it may block for
 * as long as its file system likes: fstat and close too. So that is left to libuv's threads. */
#pragma once

#include <stdatomic.h>

#include "proto/stream.h"
#include "worker/buffer.h"

struct client_file {
    int fd;
    bool in_memory;
    bool regular;
    uint64_t size;
};

/* The Bytes of a request: in the message, or else in a file. */
struct source {
    const uint8_t *bytes;
    const struct client_file *file;
    uint64_t offset, size;
};

struct transfer {
    const char *field; /* to blame */
    const struct client_file *file;
    uint64_t file_offset;
    bool to_file;

    uint8_t *bytes; /* or else */
    struct buffer *buffer;
    uint64_t offset, size;
};

struct files {
    struct client_file *items;
    size_t count;
    bool inspected;

    struct transfer *transfers;
    size_t transfer_count;

    bool busy; /* on a thread; nothing that it uses may be touched or freed */
    atomic_bool stopping;
    void (*done)(struct files *files);
    struct error *error;
    uv_work_t work;
};

/* Takes the message's descriptors. */
void files_init(struct files *files, struct stream_message *message);
void files_finish(struct files *files, uv_loop_t *loop);

/* In these, an InvalidJob's field is "fd", "offset" or "size". */
bool files_find_source(const struct files *files, const struct bytes_request *request,
                       struct source *source, struct error *error);
const struct client_file *files_find_sink(const struct files *files, uint64_t index,
                                          struct error *error);
bool files_check_shareable(const struct client_file *file, struct error *error);

void files_add_transfer(struct files *files, struct transfer transfer);
void files_drop_transfers(struct files *files);

static inline bool files_have_work(const struct files *files)
{
    return files->transfer_count || (files->count && !files->inspected);
}

/* Learns what each file is, if that is not known yet, and makes the transfers. This is done at
 * once if it is sure to be quick. Else `busy` is set until `done` is called. Either way, a failure
 * is put in `error`, which is not otherwise touched. */
void files_work(struct files *files, uv_loop_t *loop, void (*done)(struct files *files),
                struct error *error);

/* Has the work end early, if its file lets it. */
void files_stop(struct files *files);
