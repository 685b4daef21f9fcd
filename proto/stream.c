#include "proto/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

enum {
    FIRST_INPUT_BYTES = 16 * KIB,
    LARGEST_READ_BYTES = 256 * KIB,
};

/* The descriptors of one message. Incoming, `start` counts from the connection's first byte to one
 * of the message's. Outgoing, `start` and `end` are the message's bounds in the output. */
struct stream_fds {
    struct stream_fds *next;
    uint64_t start, end;
    bool incomplete;
    size_t count;
    int *fds;
};

union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(STREAM_MAX_FDS * sizeof(int))];
};

static void close_all(const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fds[i] >= 0)
            close(fds[i]);
    }
}

static void drop_first(struct stream_fds **list)
{
    struct stream_fds *first = *list;

    *list = first->next;
    close_all(first->fds, first->count);
    free(first->fds);
    free(first);
}

static struct stream_fds *last_of(struct stream_fds *list)
{
    while (list && list->next)
        list = list->next;
    return list;
}

static struct stream_fds *new_fds(size_t capacity)
{
    struct stream_fds *set = calloc(1, sizeof *set);
    int *fds = calloc(capacity, sizeof *fds);

    if (!set || !fds) {
        free(set);
        free(fds);
        return NULL;
    }
    set->fds = fds;
    return set;
}

static void append(struct stream_fds **list, struct stream_fds *set)
{
    *(*list ? &last_of(*list)->next : list) = set;
}

static enum stream_status status_from_errno(void)
{
    if (errno == EAGAIN || errno == EINTR)
        return STREAM_AGAIN;
    return errno == EPIPE || errno == ECONNRESET ? STREAM_ENDED : STREAM_FAILED;
}

void stream_init(struct stream *stream, int fd)
{
    *stream = (struct stream){.fd = fd};
}

void stream_finish(struct stream *stream)
{
    while (stream->incoming)
        drop_first(&stream->incoming);
    while (stream->outgoing)
        drop_first(&stream->outgoing);
    close_all(&stream->fd, 1);
    writer_finish(&stream->output);
    free(stream->input);
    stream_init(stream, -1);
}

static void drop_taken_input(struct stream *stream)
{
    if (!stream->input_start)
        return;
    stream->input_end -= stream->input_start;
    stream->input_searched -= stream->input_start;
    memmove(stream->input, stream->input + stream->input_start, stream->input_end);
    stream->input_start = 0;
}

/* If it cannot be moved, it is left as it is. */
static void shrink(char **bytes, size_t *capacity, size_t used)
{
    char *smaller = used ? realloc(*bytes, used + 1) : NULL;

    if (!used)
        free(*bytes);
    if (!used || smaller) {
        *bytes = smaller;
        *capacity = used ? used + 1 : 0;
    }
}

void stream_trim(struct stream *stream)
{
    drop_taken_input(stream);
    shrink(&stream->input, &stream->input_capacity, stream->input_end);
    shrink(&stream->output.bytes, &stream->output.capacity, stream->output.length);
    stream->input_touched = stream->input_end;
    stream->output_touched = stream->output.length;
}

size_t stream_held_bytes(const struct stream *stream)
{
    return stream->input_touched + MAX(stream->output_touched, stream->output.length);
}

size_t stream_used_bytes(const struct stream *stream)
{
    return stream->input_end - stream->input_start + stream->output.length;
}

/* A message that fits in one read is not worth an account. */
size_t stream_growth_bytes(const struct stream *stream)
{
    const size_t kept = stream->input_end - stream->input_start, most = kept + LARGEST_READ_BYTES;

    return kept < LARGEST_READ_BYTES ? 0 : most - MIN(most, stream->input_touched);
}

static bool make_input_room(struct stream *stream)
{
    drop_taken_input(stream);

    const size_t kept = stream->input_end;

    /* A busy peer earns longer reads. */
    bool busy = stream->input_was_full && stream->input_capacity < LARGEST_READ_BYTES;
    if (kept < stream->input_capacity && !busy)
        return true;

    size_t capacity = CLAMP(2 * stream->input_capacity, FIRST_INPUT_BYTES,
                            MAX(kept, STREAM_MAX_MESSAGE_BYTES) + LARGEST_READ_BYTES);
    char *input = realloc(stream->input, capacity);
    if (!input)
        return false;
    stream->input = input;
    stream->input_capacity = capacity;
    return true;
}

/* Where a byte of the input is, counted from the connection's first. */
static uint64_t position_of(const struct stream *stream, size_t index)
{
    return stream->received_bytes - (stream->input_end - index);
}

/* The kernel ends a read within the sendmsg that brought descriptors, so they belong to the message
 * that holds the read's last byte. */
static struct stream_fds *fds_of_last_byte(struct stream *stream)
{
    const char *nul = memrchr(stream->input, '\0', stream->input_end - 1);
    uint64_t message_start = position_of(stream, nul ? nul + 1 - stream->input : 0);
    struct stream_fds *set = last_of(stream->incoming);

    if (set && set->start >= message_start)
        return set;
    set = new_fds(STREAM_MAX_FDS);
    if (set) {
        set->start = stream->received_bytes - 1;
        append(&stream->incoming, set);
    }
    return set;
}

static bool keep_fds(struct stream *stream, struct msghdr *header)
{
    struct stream_fds *set = fds_of_last_byte(stream);

    for (struct cmsghdr *part = CMSG_FIRSTHDR(header); part; part = CMSG_NXTHDR(header, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;

        const int *fds = (const int *)CMSG_DATA(part);
        size_t count = (part->cmsg_len - CMSG_LEN(0)) / sizeof *fds;
        size_t kept = set ? MIN(count, STREAM_MAX_FDS - set->count) : 0;
        close_all(fds + kept, count - kept);
        if (set) {
            memcpy(set->fds + set->count, fds, kept * sizeof *fds);
            set->count += kept;
            set->incomplete |= kept < count;
        }
    }
    if (set && (header->msg_flags & MSG_CTRUNC))
        set->incomplete = true;
    return set;
}

enum stream_status stream_receive(struct stream *stream)
{
    if (!make_input_room(stream))
        return STREAM_FAILED;

    union control control;
    size_t room = MIN(stream->input_capacity - stream->input_end, LARGEST_READ_BYTES);
    struct msghdr header = {
        .msg_iov = &(struct iovec){stream->input + stream->input_end, room},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof control,
    };
    ssize_t size = recvmsg(stream->fd, &header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size <= 0)
        return size ? status_from_errno() : STREAM_ENDED;

    stream->input_end += size;
    stream->input_touched = MAX(stream->input_touched, stream->input_end);
    stream->received_bytes += size;
    stream->input_was_full = (size_t)size == room;
    if ((header.msg_controllen || (header.msg_flags & MSG_CTRUNC)) && !keep_fds(stream, &header))
        return STREAM_FAILED;
    return STREAM_OK;
}

/* Takes the input up to `end`, and the descriptors that came with it. */
static struct stream_message take_input(struct stream *stream, size_t end)
{
    struct stream_message message = {.text = stream->input + stream->input_start};
    struct stream_fds *set = stream->incoming;

    if (set && set->start < position_of(stream, end)) {
        message.fds = TAKE_POINTER(set->fds);
        message.fd_count = set->count;
        message.too_many_fds = set->incomplete;
        set->count = 0;
        drop_first(&stream->incoming);
    }
    stream->input_start = stream->input_searched = end;
    return message;
}

bool stream_next(struct stream *stream, struct stream_message *message)
{
    while (stream->input_searched < stream->input_end) {
        const char *nul = memchr(stream->input + stream->input_searched, '\0',
                                 stream->input_end - stream->input_searched);
        size_t end = nul ? (size_t)(nul - stream->input) : stream->input_end;
        size_t length = end - stream->input_start;
        bool was_skipping = stream->skipping;

        stream->input_searched = end;
        if (!was_skipping && length <= STREAM_MAX_MESSAGE_BYTES) {
            if (!nul)
                return false;
            *message = take_input(stream, end + 1);
            message->length = length;
            return true;
        }

        struct stream_message skipped = take_input(stream, nul ? end + 1 : end);
        stream_message_finish(&skipped);
        stream->skipping = !nul;
        if (!was_skipping) {
            *message = (struct stream_message){.text = "", .too_long = true};
            return true;
        }
    }
    return false;
}

void stream_skip_message(struct stream *stream)
{
    struct stream_message skipped = take_input(stream, stream->input_end);

    stream_message_finish(&skipped);
    stream->skipping = true;
}

void stream_message_finish(struct stream_message *message)
{
    close_all(message->fds, message->fd_count);
    free(TAKE_POINTER(message->fds));
    message->fd_count = 0;
}

static struct stream_fds *duplicate_fds(const int *fds, size_t count)
{
    struct stream_fds *set = new_fds(count);

    for (size_t i = 0; set && i < count; i++) {
        set->fds[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        if (set->fds[i] < 0) {
            int cause = errno;
            drop_first(&set);
            errno = cause;
            return NULL;
        }
        set->count++;
    }
    return set;
}

bool stream_queue(struct stream *stream, const char *text, size_t length, const int *fds,
                  size_t fd_count)
{
    if (length >= STREAM_MAX_MESSAGE_BYTES || fd_count > STREAM_MAX_FDS) {
        errno = EMSGSIZE;
        return false;
    }
    if (fd_count) {
        struct stream_fds *set = duplicate_fds(fds, fd_count);
        if (!set)
            return false;
        set->start = stream->output.length;
        set->end = set->start + length + 1;
        append(&stream->outgoing, set);
    }
    writer_raw(&stream->output, text, length);
    writer_raw(&stream->output, "", 1);
    return !stream->output.failed;
}

/* A message with descriptors gets a sendmsg of its own. */
static ssize_t send_some(struct stream *stream)
{
    struct stream_fds *set = stream->outgoing;
    char *next = stream->output.bytes + stream->sent_bytes;

    if (!set || set->start > stream->sent_bytes) {
        size_t end = set ? set->start : stream->output.length;
        return send(stream->fd, next, end - stream->sent_bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
    }

    size_t fd_bytes = set->count * sizeof(int);
    union control control = {.bytes = {0}};
    struct msghdr header = {
        .msg_iov = &(struct iovec){next, set->end - set->start},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = CMSG_SPACE(fd_bytes),
    };
    control.header.cmsg_len = CMSG_LEN(fd_bytes);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), set->fds, fd_bytes);

    ssize_t size = sendmsg(stream->fd, &header, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size > 0)
        drop_first(&stream->outgoing);
    return size;
}

/* Waits until half is sent, so that each byte moves at most once on average. */
static void forget_sent(struct stream *stream)
{
    size_t sent = stream->sent_bytes, unsent = stream_unsent_bytes(stream);

    if (!sent || sent < unsent)
        return;
    memmove(stream->output.bytes, stream->output.bytes + sent, unsent);
    for (struct stream_fds *set = stream->outgoing; set; set = set->next) {
        set->start -= sent;
        set->end -= sent;
    }
    stream->output.length = unsent;
    stream->sent_bytes = 0;
}

enum stream_status stream_flush(struct stream *stream)
{
    enum stream_status status = STREAM_OK;

    if (stream->output.failed) {
        errno = ENOMEM;
        return STREAM_FAILED;
    }
    stream->output_touched = MAX(stream->output_touched, stream->output.length);
    while (status == STREAM_OK && stream_unsent_bytes(stream)) {
        ssize_t size = send_some(stream);
        if (size < 0)
            status = status_from_errno();
        else
            stream->sent_bytes += size;
    }
    forget_sent(stream);
    return status;
}
