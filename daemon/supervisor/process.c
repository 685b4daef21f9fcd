#include "supervisor/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "supervisor/discard.h"

enum {
    PACKETS_PER_WAKE_UP = 8,
    MAX_FLUSH_READS = 512,
    LOG_BURST_LINES = 500, /* room for a sanitizer's report */
};

/* What comes with no level is a library's complaint, or a sanitizer's. */
static enum log_level take_level(const char **text)
{
    static const enum log_level levels[] = {LOG_LEVEL_ERROR, LOG_LEVEL_WARNING, LOG_LEVEL_INFO,
                                            LOG_LEVEL_DEBUG};

    for (size_t i = 0; i < ARRAY_SIZE(levels); i++) {
        char prefix[16];
        int length = snprintf(prefix, sizeof prefix, CONTROL_LOG_PREFIX, levels[i]);

        if (strncmp(*text, prefix, length) == 0) {
            *text += length;
            return levels[i];
        }
    }
    return LOG_LEVEL_WARNING;
}

static void deliver_line(struct process *process)
{
    const char *text = process->line;

    process->line[process->line_length] = '\0';
    process->line_length = 0;

    enum log_level level = take_level(&text);
    if (*text && rate_limit_allows(&process->log_limit, uv_now(process->stderr_poll.loop),
                                   LOG_BURST_LINES, "lines from a worker"))
        process->callbacks->line(process, level, text);
}

/* This and read_stderr() read once, and return whether there may be more. */
static bool read_packet(struct process *process)
{
    struct control_packet packet;

    discard_begin();
    bool received = control_receive(process->control_fd, &packet, NULL);
    discard_end();

    if (received) {
        process->callbacks->packet(process, packet);
        return true;
    }
    /* A process that dies with a packet unread leaves an error ahead of its own last packets. */
    if (errno == ECONNRESET)
        return true;
    if (errno != EAGAIN)
        uv_poll_stop(&process->control_poll);
    return false;
}

static bool read_stderr(struct process *process)
{
    char bytes[4 * KIB];
    ssize_t size = read(process->stderr_fd, bytes, sizeof bytes);

    for (ssize_t i = 0; i < size; i++) {
        if (bytes[i] != '\n')
            process->line[process->line_length++] = bytes[i];
        if (bytes[i] == '\n' || process->line_length == sizeof process->line - 1)
            deliver_line(process);
    }
    if (size == 0)
        uv_poll_stop(&process->stderr_poll);
    return size > 0;
}

static void on_control_readable(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    struct process *process = CONTAINER_OF(poll, struct process, control_poll);

    for (int i = 0; i < PACKETS_PER_WAKE_UP && read_packet(process); i++)
        continue;
}

static void on_stderr_readable(uv_poll_t *poll, UNUSED int status, UNUSED int events)
{
    read_stderr(CONTAINER_OF(poll, struct process, stderr_poll));
}

/* The seals keep a worker from making our mapping fault. */
static struct control_page *map_page(int fd)
{
    if (fd < 0 || ftruncate(fd, sizeof(struct control_page)) < 0 ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        return NULL;

    void *page = mmap(NULL, sizeof(struct control_page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return page == MAP_FAILED ? NULL : page;
}

/* The descriptors are all above their places in the worker, where the loop's own already sit. */
static bool spawn(pid_t *pid, const char *name, int stderr_fd, int control_fd, int page_fd)
{
    char *const arguments[] = {(char *)name, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);

    /* In a group of its own, it misses the terminal's Ctrl-C, and so gets its grace period. */
    int result = posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        result = result ?: posix_spawn_file_actions_adddup2(&actions, stderr_fd, fd);
    result = result ?: posix_spawn_file_actions_adddup2(&actions, control_fd, CONTROL_SOCKET_FD);
    result = result ?: posix_spawn_file_actions_adddup2(&actions, page_fd, CONTROL_PAGE_FD);
    result = result ?: posix_spawn_file_actions_addclosefrom_np(&actions, CONTROL_FIRST_FREE_FD);
    result =
        result ?: posix_spawn(pid, "/proc/self/exe", &actions, &attributes, arguments, environ);

    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = result;
    return result == 0;
}

static void close_pair_at_exit(int (*pair)[2])
{
    close_at_exit(&(*pair)[0]);
    close_at_exit(&(*pair)[1]);
}

bool process_spawn(struct process *process, uv_loop_t *loop, const char *name,
                   const struct control_page *page, const struct process_callbacks *callbacks)
{
    CLEANUP(close_pair) int control[2] = {-1, -1};
    CLEANUP(close_pair) int output[2] = {-1, -1};
    CLEANUP(close) int page_fd = memfd_create("zebind-control", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    process->page = map_page(page_fd);
    if (!process->page)
        return false;
    memcpy(process->page, page, sizeof *page);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control) < 0 ||
        pipe2(output, O_CLOEXEC) < 0 ||
        !spawn(&process->pid, name, output[1], control[1], page_fd)) {
        munmap(process->page, sizeof *process->page);
        return false;
    }

    /* Polling makes our ends non-blocking. */
    process->callbacks = callbacks;
    process->control_fd = take_fd(&control[0]);
    process->stderr_fd = take_fd(&output[0]);
    uv_poll_init(loop, &process->control_poll, process->control_fd);
    uv_poll_init(loop, &process->stderr_poll, process->stderr_fd);
    uv_poll_start(&process->control_poll, UV_READABLE, on_control_readable);
    uv_poll_start(&process->stderr_poll, UV_READABLE, on_stderr_readable);
    return true;
}

bool process_send(struct process *process, struct control_packet packet, int fd)
{
    return control_send(process->control_fd, packet, fd);
}

void process_answer_lease(struct process *process, struct control_packet answer)
{
    struct control_page *page = process->page;

    page->lease_answer = answer;
    page->lease_answer_ns = monotonic_ns();
    page->lease_answer_count = ++process->lease_answer_count;
    shared_event_announce(&page->changed);
    if (atomic_exchange(&page->wants_wake_signal, false) && process->pid)
        kill(process->pid, CONTROL_WAKE_SIGNAL);
}

void process_hang_up(struct process *process)
{
    shutdown(process->control_fd, SHUT_WR);
}

void process_flush(struct process *process)
{
    /* A hostile worker may have passed its ends on, to a client that keeps writing. */
    for (int i = 0; i < MAX_FLUSH_READS && read_packet(process); i++)
        continue;
    for (int i = 0; i < MAX_FLUSH_READS && read_stderr(process); i++)
        continue;
    deliver_line(process);
}

static void on_stderr_closed(uv_handle_t *poll)
{
    struct process *process = CONTAINER_OF(poll, struct process, stderr_poll);

    close(process->stderr_fd);
    process->callbacks->closed(process);
}

static void on_control_closed(uv_handle_t *poll)
{
    struct process *process = CONTAINER_OF(poll, struct process, control_poll);

    discard_socket(process->control_fd);
    uv_close((uv_handle_t *)&process->stderr_poll, on_stderr_closed);
}

void process_close(struct process *process)
{
    munmap(TAKE_POINTER(process->page), sizeof *process->page);
    uv_poll_stop(&process->stderr_poll);
    uv_close((uv_handle_t *)&process->control_poll, on_control_closed);
}
