/* Messages that end with a NUL, and their descriptors, over a Unix socket. Nothing here blocks,
 * exits or raises SIGPIPE; waiting for the socket is the caller's job. */
#pragma once

#include "proto/writer.h"

enum {
    STREAM_MAX_MESSAGE_BYTES = 16 * MIB,
    STREAM_MAX_FDS = 253, /* for one message; also the most that one sendmsg can carry */
};

struct stream {
    int fd;
    struct writer output; /* whole messages, each with its NUL, for stream_flush() */

    /* The rest is private. */
    size_t sent_bytes;
    struct stream_fds *outgoing, *incoming;
    char *input;
    size_t input_capacity, input_start, input_searched, input_end;
    size_t input_touched, output_touched; /* of the two buffers */
    uint64_t received_bytes;
    bool input_was_full;
    bool skipping; /* to the end of a message that is too long */
};

struct stream_message {
    const char *text; /* ends with a NUL; valid until the next stream_receive() or stream_trim() */
    size_t length;
    bool too_long;     /* reported as soon as that is known; the text is empty, and is skipped */
    bool too_many_fds; /* or no room for them in this process; some are missing */
    int *fds;          /* the caller's: see stream_message_finish() */
    size_t fd_count;
};

enum stream_status {
    STREAM_OK,
    STREAM_AGAIN,  /* wait for the socket */
    STREAM_ENDED,  /* the peer has closed, or shut down that direction */
    STREAM_FAILED, /* see errno */
};

/* The stream owns the socket, which need not be in non-blocking mode. */
void stream_init(struct stream *stream, int fd);
void stream_finish(struct stream *stream);

/* Reads once. Call it only when stream_next() has nothing more, and memory stays bounded. */
enum stream_status stream_receive(struct stream *stream);
bool stream_next(struct stream *stream, struct stream_message *message);

/* Closes those of the message's descriptors that are not negative. */
void stream_message_finish(struct stream_message *message);

/* Queues a message, given without its NUL, and duplicates of `fds`. Sets errno on failure. */
bool stream_queue(struct stream *stream, const char *text, size_t length, const int *fds,
                  size_t fd_count);

/* STREAM_OK once all is sent. */
enum stream_status stream_flush(struct stream *stream);

static inline size_t stream_unsent_bytes(const struct stream *stream)
{
    return stream->output.length - stream->sent_bytes;
}

/* Frees the buffers that are empty, and shrinks the others. */
void stream_trim(struct stream *stream);

/* The memory that its buffers take, and what one stream_receive() can add to that. */
size_t stream_held_bytes(const struct stream *stream);
size_t stream_growth_bytes(const struct stream *stream);

/* What it needs for now, and so the least that stream_trim() leaves. */
size_t stream_used_bytes(const struct stream *stream);

/* Gives up on the message that has begun to come, when stream_next() has nothing more. */
void stream_skip_message(struct stream *stream);
