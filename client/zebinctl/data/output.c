#include "zebinctl/data/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "zebinctl/data/file.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"

enum {
    MAX_SYMBOLIC_LINKS = 40
};

struct output {
    const char *path;
    const char *temporary; /* NULL for a pipe or device, whose bytes wait in memory */
    int fd;
    struct output *volatile next;
};

static struct output *volatile outputs;

static char *copy(const char *text)
{
    return arena_strndup(&process_arena, text, strlen(text));
}

/* The file that a write to `path` would reach, even if it does not exist yet. */
static const char *resolve(const char *path)
{
    for (unsigned links = 0; links < MAX_SYMBOLIC_LINKS; links++) {
        char folder[PATH_MAX], target[PATH_MAX] = "";

        if (!realpath(dirname(copy(path)), folder))
            return NULL;
        path = arena_printf(&process_arena, "%s/%s", folder, basename(copy(path)));
        if (readlink(path, target, sizeof target - 1) < 0)
            return path;
        path = arena_printf(&process_arena, "%s/%s", target[0] == '/' ? "" : folder, target);
    }
    errno = ELOOP;
    return NULL;
}

static mode_t default_mode(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return DEFFILEMODE & ~mask;
}

static bool stage_file(struct output *output, mode_t mode)
{
    output->path = resolve(output->path);
    if (!output->path)
        return false;
    for (const struct output *other = outputs; other; other = other->next) {
        if (strcmp(other->path, output->path) == 0) {
            errno = EEXIST;
            return false;
        }
    }
    char *temporary =
        arena_printf(&process_arena, "%s/.zebinctl-XXXXXX", dirname(copy(output->path)));
    output->temporary = temporary;
    output->fd = mkostemp(temporary, O_CLOEXEC);
    if (output->fd < 0)
        return false;
    fchmod(output->fd, mode); /* some file systems have no modes */
    return true;
}

int output_stage(const char *path)
{
    struct output *output = ARENA_NEW(&process_arena, struct output, 1);
    bool standard_output = strcmp(path, "-") == 0;
    struct stat status;
    bool exists = !standard_output && stat(path, &status) == 0;

    output->path = path;
    if (exists && S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return -1;
    }
    if (exists && access(path, W_OK) < 0)
        return -1;
    if (standard_output || (exists && !S_ISREG(status.st_mode)))
        output->fd = region_new(0).fd;
    else if (!stage_file(output, exists ? status.st_mode & ACCESSPERMS : default_mode()))
        return -1;

    struct output *volatile *link = &outputs;
    while (*link)
        link = &(*link)->next;
    *link = output;
    return output->fd;
}

static bool send_to_stream(const struct output *output)
{
    struct region region = {.fd = output->fd, .size = lseek(output->fd, 0, SEEK_END)};
    CLEANUP(close)
    int fd = strcmp(output->path, "-") == 0 ? dup(STDOUT_FILENO)
                                            : open(output->path, O_WRONLY | O_CLOEXEC);

    return fd >= 0 && write_all(fd, region_map(&region, false), region.size);
}

void output_commit(void)
{
    sigset_t all, before;

    /* All that is likely to fail comes before the first rename. A close reports delayed errors. */
    flush_output();
    for (const struct output *output = outputs; output; output = output->next)
        if (output->temporary ? close(dup(output->fd)) < 0 : !send_to_stream(output))
            die(EXIT_SYSTEM, "cannot write %s: %s", output->path, strerror(errno));

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    for (; outputs; outputs = outputs->next)
        if (outputs->temporary && rename(outputs->temporary, outputs->path) < 0)
            die(EXIT_SYSTEM, "cannot write %s: %s", outputs->path, strerror(errno));
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void output_abandon(void)
{
    for (const struct output *output = outputs; output; output = output->next)
        if (output->temporary)
            unlink(output->temporary);
}
