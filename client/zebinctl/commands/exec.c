/* SPDX-License-Identifier: MIT */
/* Runs a program whose OpenCL loader finds our driver and no other. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "zebinctl/commands/commands.h"
#include "zebinctl/installation.h"
#include "zebinctl/options.h"
#include "zebinctl/private_daemon.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"
#include "zebinctl/session.h"
#include "zebinctl/temporary.h"

#define DRIVER "libzebind-opencl.so.1"

/* As a shell has them. */
enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNALLED = 128,
};

static const char *folder;

static void remove_folder(void)
{
    temporary_folder_remove(folder);
}

/* A folder of .icd files is the one setting that both Khronos's loader and ocl-icd understand. */
static void select_driver(void)
{
    const char *path = arena_printf(&process_arena, "%s/zebind.icd", folder);
    FILE *file = fopen(path, "we");

    if (!file || fprintf(file, "%s\n", installation_find(DRIVER, ZEBIND_LIBDIR, "opencl")) < 0 ||
        fclose(file) != 0)
        die(EXIT_SYSTEM, "cannot write %s: %s", path, strerror(errno));
    setenv("OCL_ICD_VENDORS", arena_printf(&process_arena, "%s/", folder), true);
    unsetenv("OCL_ICD_FILENAMES");
}

/* The driver could only offer no device, so a missing daemon or device is reported here. */
static void select_device(void)
{
    if (options.private_daemon) {
        options.socket = arena_printf(&process_arena, "%s/socket", folder);
        private_daemon_listen(options.socket);
        options.private_daemon = false;
    }
    if (options.socket)
        setenv("ZEBIND_SOCKET",
               options.socket[0] == '@' ? options.socket : absolute_path(options.socket), true);
    if (options.device)
        setenv("ZEBIND_DEVICE", options.device, true);

    const char *wanted = getenv("ZEBIND_DEVICE");
    session_choose_device(session_open(), wanted && *wanted ? wanted : NULL);
}

static noreturn void become_program(const sigset_t *mask)
{
    signal(SIGXFSZ, SIG_DFL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(options.operands[0], options.operands);

    const int cause = errno;
    fprintf(stderr, "zebinctl: cannot run %s: %s\n", printable(options.operands[0]),
            strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static int run_program(void)
{
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t set, before;
    siginfo_t received;
    int status;

    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_SIZE(awaited); i++)
        sigaddset(&set, awaited[i]);
    sigprocmask(SIG_BLOCK, &set, &before);
    signal(SIGCHLD, SIG_DFL);

    const pid_t child = fork();
    if (child < 0)
        die(EXIT_SYSTEM, "cannot start %s: %s", options.operands[0], strerror(errno));
    if (child == 0)
        become_program(&before);
    while (waitpid(child, &status, WNOHANG) == 0) {
        /* What the terminal sends has reached the program too. */
        if (sigwaitinfo(&set, &received) > 0 && received.si_signo != SIGCHLD &&
            received.si_code != SI_KERNEL)
            kill(child, received.si_signo);
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNALLED + WTERMSIG(status);
}

void command_exec(void)
{
    folder = temporary_folder_new();
    atexit(remove_folder);
    select_driver();
    select_device();
    exit(run_program());
}
