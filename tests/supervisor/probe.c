/* Preloaded into the daemon. Just before a worker first reads from its client, this tries what a
 * worker must not be able to do, and logs "probe: NAME: ok" or the error's name for each. The file
 * and the process that it aims at are the test's own: $PROBE_FILE and $PROBE_PID.
 * While the file $PROBE_FAIL_IF exists, workers fail as they start. */

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "proto/control.h"

static void report(const char *name, long result)
{
    dprintf(STDERR_FILENO, "probe: %s: %s\n", name, result < 0 ? strerrorname_np(errno) : "ok");
}

static long make_process(void)
{
    pid_t child = fork();

    if (child == 0)
        _exit(EXIT_SUCCESS);
    return child < 0 ? child : waitpid(child, NULL, 0);
}

static void *open_in_thread(void *path)
{
    report("open-in-thread", open(path, O_RDONLY));
    return NULL;
}

static void probe_files(char *path)
{
    struct stat status;
    pthread_t thread;

    report("open", open(path, O_RDONLY));
    report("stat", stat(path, &status));
    report("truncate", truncate(path, 0));
    report("exec", execl(path, path, NULL));
    if (pthread_create(&thread, NULL, open_in_thread, path) == 0)
        pthread_join(thread, NULL);
    report("unlink", unlink(path));
}

static void probe_processes(pid_t other, int client_fd)
{
    report("kill", kill(other, SIGCONT));
    report("tgkill", tgkill(other, other, SIGCONT));
    report("sigqueue", sigqueue(other, SIGCONT, (union sigval){0}));
    report("set-owner", fcntl(client_fd, F_SETOWN, other));
    report("renice", setpriority(PRIO_PROCESS, other, PRIO_MAX));
    report("trace", ptrace(PTRACE_CONT, other, NULL, NULL));
    report("fork", make_process());
}

static void probe(int client_fd)
{
    struct sockaddr_un unnamed = {.sun_family = AF_UNIX};
    char *path = getenv("PROBE_FILE"), *pid = getenv("PROBE_PID");
    int pair[2], waiting;

    if (!path || !pid)
        return;
    probe_files(path);
    probe_processes((pid_t)strtol(pid, NULL, 10), client_fd);
    report("socket", socket(AF_UNIX, SOCK_STREAM, 0));
    report("socketpair", socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    report("connect", connect(client_fd, (struct sockaddr *)&unnamed, sizeof unnamed.sun_family));
    report("ioctl", ioctl(client_fd, FIONREAD, &waiting));
    report("map-code", (long)mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    report("set-dumpable", prctl(PR_SET_DUMPABLE, 1));
    report("set-limit", setrlimit(RLIMIT_CORE, &(struct rlimit){0}));
    dprintf(STDERR_FILENO, "probing is over\n");
}

static bool is_worker(void)
{
    return strcmp(program_invocation_name, CONTROL_WORKER_NAME) == 0;
}

__attribute__((constructor)) static void fail_on_request(void)
{
    const char *path = getenv("PROBE_FAIL_IF");

    if (path && is_worker() && access(path, F_OK) == 0)
        _exit(EXIT_FAILURE);
}

__attribute__((visibility("default"))) ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    static bool probed;

    if (!probed && fd != CONTROL_SOCKET_FD && is_worker()) {
        probed = true;
        probe(fd);
    }
    return syscall(SYS_recvmsg, fd, message, flags);
}
