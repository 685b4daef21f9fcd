/* The descriptors that came with a call. Unless one is a memfd, anything done to it may block for
 * as long as its file system likes: fstat and close too. So that is left to libuv's threads. */
#pragma once

#include <uv.h>

#include "proto/stream.h"
#include "worker/request.h"

struct client_file {
    int fd;
    bool in_memory;
    bool regular, socket;
    uint64_t size;
};

/* The Bytes of a request: in the message, or else in a file. */
struct source {
    const uint8_t *bytes;
    const struct client_file *file;
    uint64_t offset, size;
};

struct files {
    struct client_file *items;
    size_t count;
    bool inspected;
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

bool files_are_in_memory(const struct files *files);

/* Learns what each file is, once, before they are used. This may block. */
void files_inspect(struct files *files);

static inline bool files_are_inspected(const struct files *files)
{
    return !files->count || files->inspected;
}
