/* A child process from the outside: its control socket, its shared page and its stderr. */
#pragma once

#include <uv.h>

#include "proto/control.h"
#include "supervisor/rate_limit.h"

struct process;

struct process_callbacks {
    void (*packet)(struct process *process, struct control_packet packet);
    void (*line)(struct process *process, enum log_level level, const char *text);
    void (*closed)(struct process *process);
};

struct process {
    pid_t pid;
    struct control_page *page;

    /* The rest is private. */
    const struct process_callbacks *callbacks;
    int control_fd, stderr_fd;
    uv_poll_t control_poll, stderr_poll;
    struct rate_limit log_limit;
    uint32_t lease_answer_count;
    size_t line_length;
    char line[LOG_MAX_MESSAGE_BYTES];
};

/* Starts this executable as `name`, with a copy of `page`. Sets errno on failure, and then needs no
 * closing. */
bool process_spawn(struct process *process, uv_loop_t *loop, const char *name,
                   const struct control_page *page, const struct process_callbacks *callbacks);

bool process_send(struct process *process, struct control_packet packet, int fd);

void process_answer_lease(struct process *process, struct control_packet answer);

/* Tells a spare to exit. */
void process_hang_up(struct process *process);

/* Delivers what a process that has exited left unread. */
void process_flush(struct process *process);
void process_close(struct process *process);
