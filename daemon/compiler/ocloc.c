/* SPDX-License-Identifier: MIT */
#include "compiler/ocloc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/log.h"
#include "proto/code.h"
#include "sandbox/compiler.h"

#define LOADER_NAME "ld-linux-x86-64.so.2"

enum {
    CHANNEL_FD = STDERR_FILENO + 1,
    MAX_EXTENSIONS_BYTES = CODE_MAX_EXTENSIONS * (CODE_MAX_EXTENSION_BYTES + sizeof ",+"),
    MAX_COMMAND_BYTES = OCLOC_MAX_OPTIONS_BYTES + MAX_EXTENSIONS_BYTES + 16 * KIB,
    MAX_ARGUMENTS = ARRAY_SIZE((struct ocloc_command){0}.arguments),
};

void ocloc_add(struct ocloc_command *command, const char *const *arguments)
{
    for (; *arguments; arguments++)
        command->arguments[command->argument_count++] = *arguments;
}

/* The arguments come with a NUL after each. Returns only on failure. */
static void execute_when_told(char **argv, size_t count, char **environment)
{
    static char text[MAX_COMMAND_BYTES];
    size_t length = 0;

    for (ssize_t size; (size = read(CHANNEL_FD, text + length, sizeof text - 1 - length)) > 0;)
        length += size;
    for (size_t at = 0; at < length && count < MAX_ARGUMENTS; at += strlen(text + at) + 1)
        argv[count++] = text + at;
    close(CHANNEL_FD);
    if (length)
        execve(argv[0], argv, environment);
}

/* A compiler from another release of the system may need that release's C library, and so its
 * loader. */
static _Noreturn void become_ocloc(struct control_toolchain toolchain, int channel, int log_fd)
{
    static char *argv[MAX_ARGUMENTS + 1];
    char *loader = xasprintf("%s/" LOADER_NAME, toolchain.libraries);
    char *environment[] = {xasprintf("LD_LIBRARY_PATH=%s", toolchain.libraries),
                           "TMPDIR=" TEMPORARY_FOLDER, NULL};
    size_t count = 0;
    int listener;

    if (*toolchain.libraries && access(loader, X_OK) == 0)
        argv[count++] = loader;
    argv[count++] = toolchain.ocloc;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(log_fd, fd);
    dup2(channel, CHANNEL_FD);
    closefrom(CHANNEL_FD + 1);

    /* The parent could not open this once we are undumpable, where /proc hides such processes. */
    int statm_fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (chdir("/") == 0 && sandbox_ocloc(toolchain.ocloc, toolchain.libraries, &listener) &&
        control_send(CHANNEL_FD, (struct control_packet){0}, listener) &&
        control_send(CHANNEL_FD, (struct control_packet){0}, statm_fd))
        execute_when_told(argv, count, *toolchain.libraries ? environment : environment + 1);
    dprintf(STDERR_FILENO, "cannot execute %s: %m\n", argv[0]);
    _exit(EXIT_FAILURE);
}

/* Returns whether there may be more. */
static bool read_log(struct ocloc *ocloc)
{
    char bytes[16 * KIB];
    ssize_t size = read(ocloc->log_fd, bytes, sizeof bytes);
    size_t room = OCLOC_MAX_LOG_BYTES - ocloc->log.length;

    if (size <= 0) {
        close(take_fd(&ocloc->log_fd));
        return false;
    }
    writer_raw(&ocloc->log, bytes, MIN((size_t)size, room));
    return true;
}

/* Its memory is watched, so that the error can say why it ended. The limit here is for when the
 * watcher is held up. */
static bool set_limits(const struct ocloc *ocloc, uint64_t max_memory_bytes)
{
    rlim_t data_bytes = 2 * max_memory_bytes + GIB;
    struct rlimit data, size;

    if (getrlimit(RLIMIT_DATA, &data) < 0 || getrlimit(RLIMIT_FSIZE, &size) < 0)
        return false;
    data.rlim_cur = data.rlim_max = MIN(data.rlim_max, data_bytes);
    size.rlim_cur = size.rlim_max = MIN(size.rlim_max, CODE_MAX_BYTES + 1);
    return prlimit(ocloc->pid, RLIMIT_DATA, &data, NULL) == 0 &&
           prlimit(ocloc->pid, RLIMIT_FSIZE, &size, NULL) == 0;
}

static bool fork_child(struct ocloc *ocloc, const struct control_toolchain *toolchain)
{
    int channel[2], log[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) < 0)
        return false;
    CLEANUP(close) int childs_channel = channel[1];
    ocloc->channel = channel[0];

    if (pipe2(log, O_CLOEXEC) < 0)
        return false;
    CLEANUP(close) int childs_log = log[1];
    ocloc->log_fd = log[0];

    ocloc->pid = fork();
    if (ocloc->pid == 0)
        become_ocloc(*toolchain, childs_channel, childs_log);
    ocloc->pidfd = ocloc->pid > 0 ? pidfd_open(ocloc->pid, 0) : -1;
    return ocloc->pidfd >= 0;
}

bool ocloc_start(struct ocloc *ocloc, const struct control_toolchain *toolchain,
                 uint64_t max_memory_bytes)
{
    struct control_packet packet;

    *ocloc =
        (struct ocloc){.pidfd = -1, .channel = -1, .listener = -1, .statm_fd = -1, .log_fd = -1};
    ocloc->result_fd = memfd_create("ocloc-result", MFD_CLOEXEC);
    if (ocloc->result_fd < 0 || !fork_child(ocloc, toolchain)) {
        log_error("cannot start a process for ocloc: %m");
        return false;
    }
    ocloc->trap.pid = ocloc->pid;

    if (!control_receive(ocloc->channel, &packet, &ocloc->listener) ||
        !control_receive(ocloc->channel, &packet, &ocloc->statm_fd)) {
        read_log(ocloc);
        dprintf(STDERR_FILENO, "%.*s", (int)ocloc->log.length, ocloc->log.bytes ?: "");
        return false;
    }
    if (!set_limits(ocloc, max_memory_bytes)) {
        log_error("cannot set ocloc's resource limits: %m");
        return false;
    }
    return true;
}

/* If the child has died, ocloc_wait() says so. */
void ocloc_execute(struct ocloc *ocloc, const struct ocloc_command *command)
{
    ocloc->command = command;
    for (size_t i = 0; i < command->argument_count; i++) {
        if (write(ocloc->channel, command->arguments[i], strlen(command->arguments[i]) + 1) < 0)
            break;
    }
    close(take_fd(&ocloc->channel));
}

/* The first file that a program opens is a library, and the loader opens them all with the same
 * instruction. After a miss, it asks whether the directory exists. */
static bool is_loaders(struct ocloc *ocloc)
{
    const struct trap *trap = &ocloc->trap;

    if (!trap->opens)
        return trap->path[0] == '/' &&
               strncmp(trap->path, ocloc->last_library, strlen(trap->path)) == 0;
    ocloc->loader = ocloc->loader ?: trap->instruction;
    if (trap->instruction != ocloc->loader)
        return false;
    memcpy(ocloc->last_library, trap->path, sizeof trap->path);
    return true;
}

/* Its other outputs, such as dumps, cannot be made, and it does without them. */
static int find_own_file(const struct ocloc *ocloc)
{
    const struct ocloc_command *command = ocloc->command;
    const struct trap *trap = &ocloc->trap;

    if ((trap->open_flags & O_ACCMODE) != O_RDONLY) {
        for (size_t i = 0; i < ARRAY_SIZE(command->result_names); i++) {
            if (command->result_names[i] && strcmp(trap->path, command->result_names[i]) == 0)
                return ocloc->result_fd;
        }
        return -1;
    }
    for (size_t i = 0; i < command->input_count; i++) {
        if (strcmp(trap->path, command->inputs[i].name) == 0)
            return command->inputs[i].fd;
    }
    return -1;
}

/* Clang opens headers with O_CLOEXEC. ocloc opens its own files without, and those include files of
 * settings that it would take from the working directory. */
static enum ocloc_event sort_trap(struct ocloc *ocloc)
{
    const struct trap *trap = &ocloc->trap;

    if (is_loaders(ocloc)) {
        trap_let_through(trap);
        return OCLOC_AT_WORK;
    }
    ocloc->last_library[0] = '\0';
    if (temporaries_answer(&ocloc->temporaries, trap))
        return OCLOC_AT_WORK;
    if (!trap->opens || trap->open_flags == (O_RDONLY | O_CLOEXEC))
        return OCLOC_WANTS_HEADER;

    int fd = find_own_file(ocloc);
    if (fd >= 0)
        trap_give_file(trap, fd);
    else
        trap_fail(trap, ENOENT);
    return OCLOC_AT_WORK;
}

static void reap(struct ocloc *ocloc)
{
    waitpid(ocloc->pid, &ocloc->status, 0);
    close(take_fd(&ocloc->pidfd));
}

enum ocloc_event ocloc_wait(struct ocloc *ocloc, int socket, int timeout_ms)
{
    struct pollfd fds[] = {
        {.fd = ocloc->log_fd, .events = POLLIN},
        {.fd = ocloc->pidfd, .events = POLLIN},
        {.fd = ocloc->listener, .events = POLLIN},
        {.fd = socket},
    };
    const struct pollfd *log = &fds[0], *process = &fds[1], *listener = &fds[2];

    poll(fds, ARRAY_SIZE(fds), timeout_ms);
    if (log->revents)
        read_log(ocloc);
    if (process->revents) {
        while (ocloc->log_fd >= 0 && read_log(ocloc))
            continue;
        reap(ocloc);
        return OCLOC_EXITED;
    }
    if (listener->revents & POLLHUP)
        close(take_fd(&ocloc->listener));
    else if (listener->revents && trap_receive(&ocloc->trap, ocloc->listener))
        return sort_trap(ocloc);
    return OCLOC_AT_WORK;
}

bool ocloc_run_alone(struct ocloc *ocloc, const struct control_toolchain *toolchain,
                     const struct ocloc_command *command)
{
    if (!ocloc_start(ocloc, toolchain, GIB))
        return false;
    ocloc_execute(ocloc, command);
    for (enum ocloc_event event; (event = ocloc_wait(ocloc, -1, -1)) != OCLOC_EXITED;) {
        if (event == OCLOC_WANTS_HEADER)
            trap_fail(&ocloc->trap, ENOENT);
    }
    return true;
}

uint64_t ocloc_result_bytes(const struct ocloc *ocloc)
{
    struct stat status;

    return fstat(ocloc->result_fd, &status) == 0 ? status.st_size : 0;
}

/* statm has pages: all that are mapped, those that are resident, and those of them in files. */
uint64_t ocloc_memory_bytes(const struct ocloc *ocloc)
{
    char text[128] = "", *next = text;
    uint64_t pages[3];

    if (pread(ocloc->statm_fd, text, sizeof text - 1, 0) < 0)
        return 0;
    for (size_t i = 0; i < ARRAY_SIZE(pages); i++)
        pages[i] = strtoull(next, &next, 10);
    return (pages[1] - pages[2]) * getpagesize() + ocloc_result_bytes(ocloc) +
           temporaries_bytes(&ocloc->temporaries);
}

void ocloc_finish(struct ocloc *ocloc)
{
    const int fds[] = {ocloc->result_fd, ocloc->channel, ocloc->listener, ocloc->statm_fd,
                       ocloc->log_fd};

    if (ocloc->pidfd >= 0) {
        pidfd_send_signal(ocloc->pidfd, SIGKILL, NULL, 0);
        reap(ocloc);
    }
    for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
        close_at_exit(&fds[i]);
    temporaries_finish(&ocloc->temporaries);
    writer_finish(&ocloc->log);
}
