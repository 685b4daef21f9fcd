#include "zebinctl/private_daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"
#include "zebinctl/temporary.h"

/* Where socket activation puts the first socket. */
enum {
    LISTEN_FD = 3
};

static pid_t daemon_pid;

/* Beside us when installed, or where the build tree has it; else wherever $PATH finds it. */
static const char *find_daemon(void)
{
    static const char *const places[] = {"zebind", "../daemon/zebind"};
    char self[PATH_MAX] = "";

    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return "zebind";
    const char *folder = dirname(self);
    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        const char *path = arena_printf(&process_arena, "%s/%s", folder, places[i]);

        if (access(path, X_OK) == 0)
            return path;
    }
    return "zebind";
}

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
    kill(daemon_pid, SIGTERM);
    waitpid(daemon_pid, NULL, 0);
}

struct zebind *private_daemon_connect(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    CLEANUP(close) int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const char *folder = temporary_folder_new();

    /* Connecting comes first, so that the socket has no name by the time that anything runs. */
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", folder);
    struct zebind *zebind = zebind_new(address.sun_path);
    bool connected = listener >= 0 &&
                     bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                     listen(listener, 1) == 0 && zebind_connect(zebind) == ZEBIND_OK;
    int cause = errno;
    temporary_folder_remove(folder);
    if (!connected)
        die(EXIT_SYSTEM, "cannot make a socket in %s: %s", folder, strerror(cause));

    const char *program = find_daemon();
    daemon_pid = fork();
    if (daemon_pid < 0)
        die(EXIT_SYSTEM, "cannot start %s: %s", program, strerror(errno));
    if (daemon_pid == 0)
        become_daemon(program, listener);
    atexit(stop_daemon);
    return zebind;
}
