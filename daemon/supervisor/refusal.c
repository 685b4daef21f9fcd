#include "supervisor/refusal.h"

#include <errno.h>
#include <sys/queue.h>

#include "base/alloc.h"
#include "supervisor/discard.h"

struct refusal {
    TAILQ_ENTRY(refusal) link;
    int fd;
    uv_poll_t poll;
    uv_timer_t timer;
};

static TAILQ_HEAD(, refusal) lingering = TAILQ_HEAD_INITIALIZER(lingering);
static size_t lingering_count;

static void on_timer_closed(uv_handle_t *timer)
{
    free(CONTAINER_OF(timer, struct refusal, timer));
}

static void on_poll_closed(uv_handle_t *poll)
{
    uv_close((uv_handle_t *)&CONTAINER_OF(poll, struct refusal, poll)->timer, on_timer_closed);
}

static void refusal_close(struct refusal *refusal)
{
    TAILQ_REMOVE(&lingering, refusal, link);
    lingering_count--;
    uv_timer_stop(&refusal->timer);
    uv_close((uv_handle_t *)&refusal->poll, on_poll_closed);
    discard_socket(refusal->fd);
}

static void on_timeout(uv_timer_t *timer)
{
    refusal_close(CONTAINER_OF(timer, struct refusal, timer));
}

static void on_readable(uv_poll_t *poll, int status, UNUSED int events)
{
    struct refusal *refusal = CONTAINER_OF(poll, struct refusal, poll);
    char bytes[64 * KIB];

    discard_begin();
    ssize_t size = read(refusal->fd, bytes, sizeof bytes);
    discard_end();

    if (status < 0 || size == 0 || (size < 0 && errno != EAGAIN))
        refusal_close(refusal);
}

void refusal_send(uv_loop_t *loop, int fd, struct writer *reply)
{
    /* A new socket has room for one short message. */
    send(fd, reply->bytes, reply->length, MSG_NOSIGNAL);
    shutdown(fd, SHUT_WR);
    writer_finish(reply);

    if (lingering_count == REFUSAL_MAX_LINGERING)
        refusal_close(TAILQ_FIRST(&lingering));

    struct refusal *refusal = XNEW(struct refusal);
    refusal->fd = fd;
    TAILQ_INSERT_TAIL(&lingering, refusal, link);
    lingering_count++;
    uv_poll_init(loop, &refusal->poll, fd);
    uv_poll_start(&refusal->poll, UV_READABLE, on_readable);
    uv_timer_init(loop, &refusal->timer);
    uv_timer_start(&refusal->timer, on_timeout, REFUSAL_LINGER_MS, 0);
}

void refusals_close_all(void)
{
    while (!TAILQ_EMPTY(&lingering))
        refusal_close(TAILQ_FIRST(&lingering));
}
