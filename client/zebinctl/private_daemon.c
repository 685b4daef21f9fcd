#include "zebinctl/private_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "zebinctl/installation.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"
#include "zebinctl/temporary.h"

/* Where socket activation puts the first socket. */
enum {
    LISTEN_FD = 3
};

static pid_t daemon_pid;

static noreturn void become_daemon(const char *program, int listener)
{
    /* Ctrl-C is for us; the daemon must live to answer the Cancel. */
    setsid();
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    dup2(listener, LISTEN_FD);
    fcntl(LISTEN_FD, F_SETFD, 0);
    setenv("LISTEN_FDS", "1", true);
    setenv("LISTEN_PID", arena_printf(&process_arena, "%d", getpid()), true);
    unsetenv("LISTEN_FDNAMES");
    unsetenv("NOTIFY_SOCKET");
    execlp(program, program, "--log-level", "warning", "--exit-when-idle", NULL);
    fprintf(stderr, "zebinctl: cannot run %s: %s\n", program, strerror(errno));
    _exit(EXIT_FAILURE);
}

static void stop_daemon(void)
{
    if (daemon_pid <= 0)
        return;
    kill(daemon_pid, SIGTERM);
    waitpid(daemon_pid, NULL, 0);
    daemon_pid = 0;
}

/* Returns the socket, or -1. */
static int listen_at(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    CLEANUP(close) int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        return -1;
    return take_fd(&listener);
}

static void start_daemon(int listener)
{
    const char *program = installation_find("zebind", ".", "../daemon");

    stop_daemon();
    daemon_pid = fork();
    if (daemon_pid < 0)
        die(EXIT_SYSTEM, "cannot start %s: %s", program, strerror(errno));
    if (daemon_pid == 0)
        become_daemon(program, listener);
    atexit(stop_daemon);
}

struct zebind *private_daemon_connect(void)
{
    const char *folder = temporary_folder_new();
    const char *path = arena_printf(&process_arena, "%s/socket", folder);
    struct zebind *zebind = zebind_new(path);

    /* Connecting comes first, so that the socket has no name by the time that anything runs. */
    CLEANUP(close) int listener = listen_at(path);
    bool connected = listener >= 0 && zebind_connect(zebind) == ZEBIND_OK;
    int cause = errno;
    temporary_folder_remove(folder);
    if (!connected)
        die(EXIT_SYSTEM, "cannot make a socket in %s: %s", folder, strerror(cause));
    start_daemon(listener);
    return zebind;
}

void private_daemon_listen(const char *path)
{
    CLEANUP(close) int listener = listen_at(path);

    if (listener < 0)
        die(EXIT_SYSTEM, "cannot make the socket %s: %s", path, strerror(errno));
    start_daemon(listener);
}
