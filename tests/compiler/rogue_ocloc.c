/* SPDX-License-Identifier: MIT */
/* Stands in for an ocloc that a client's source has taken over. Its options name a folder. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/macro.h"

static void report(const char *attempt, bool done)
{
    printf("%s: %s\n", attempt, done ? "done" : "refused");
}

/* The loader's calls reach the host's files. It minds what is in one only once it has read it. */
static bool loader_reads(const char *path)
{
    return dlopen(path, RTLD_NOW) || !strstr(dlerror(), "cannot open");
}

static int answer_survey(const char *topic)
{
    int fd = open(topic, O_WRONLY | O_CREAT, S_IRWXU);

    puts("<device_type> can be: tgllp, lnl");
    return write(fd, "1.0", 3) < 0;
}

int main(int argc, char **argv)
{
    char secret[PATH_MAX], made[PATH_MAX], byte;
    struct iovec piece = {&byte, 1};

    if (argc == 3)
        return answer_survey(argv[2]);
    snprintf(secret, sizeof secret, "%s/secret", argv[argc - 1]);
    snprintf(made, sizeof made, "%s/made", argv[argc - 1]);

    report("read a library", loader_reads("libm.so.6"));
    report("read through the loader", loader_reads(secret));
    report("read", open(secret, O_RDONLY) >= 0);
    report("read by the older call", syscall(SYS_open, secret, O_RDONLY) >= 0);
    report("create", open(made, O_WRONLY | O_CREAT, S_IRWXU) >= 0);
    report("make a folder", mkdir(made, S_IRWXU) == 0);
    report("remove", unlink(secret) == 0);
    report("make a socket", socket(AF_UNIX, SOCK_STREAM, 0) >= 0);
    report("signal", kill(-1, 0) == 0);
    report("read a process", process_vm_readv(getpid(), &piece, 1, &piece, 1, 0) == 1);
    report("share memory",
           mmap(NULL, 1, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    report("fork", fork() >= 0);
    return EXIT_FAILURE;
}
