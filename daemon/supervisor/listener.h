/* A listening Unix socket: one that we make, or one that a service manager passes in. */
#pragma once

#include <sys/queue.h>
#include <sys/stat.h>
#include <uv.h>

#include "base/macro.h"

struct listener {
    TAILQ_ENTRY(listener) link;
    char *name;
    bool is_admin;
    int fd;

    char *own_path; /* to remove at the end, if it is still the file that we made */
    struct stat own_file;

    uv_poll_t poll;
    uv_timer_t retry;
    void (*accepted)(struct listener *listener, int fd);
};

TAILQ_HEAD(listener_list, listener);

/* The one name of a socket that many paths lead to. The caller frees it. */
char *listener_name(const char *path);

/* These add to `list`, and log the cause of a failure. A stale socket file is replaced. */
bool listeners_create(struct listener_list *list, const char *path, bool is_admin);
bool listeners_adopt_activated(struct listener_list *list);

/* `accepted` takes over each new, non-blocking descriptor. */
void listener_start(struct listener *listener, uv_loop_t *loop,
                    void (*accepted)(struct listener *, int));
void listener_close(struct listener *listener);

/* Call this after the loop has ended. */
void listeners_free(struct listener_list *list);
