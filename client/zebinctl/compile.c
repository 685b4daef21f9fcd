#include "zebinctl/compile.h"

#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "zebin/archive.h"
#include "zebinctl/interrupt.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/temporary.h"

static const char *compiler(void)
{
    const char *named = getenv("ZEBIND_OCLOC");

    if (!named || !*named)
        return "ocloc";
    /* It will run in another folder. */
    return strchr(named, '/') ? absolute_path(named) : named;
}

/* ocloc runs in the source's folder, where it looks for included files. Returns an errno. */
static int run_compiler(const struct job *job, const char *target, const char *output_folder,
                        int log_fd, int *status)
{
    const char *source = node_path(job->code);
    const char *arguments[] = {compiler(),
                               "compile",
                               "-file",
                               absolute_path(source),
                               "-device",
                               target,
                               "--format",
                               "zebin",
                               "-out_dir",
                               output_folder,
                               "-output",
                               "kernel",
                               "-output_no_suffix",
                               job->compiler_options ? "-options" : NULL,
                               job->compiler_options,
                               NULL};
    posix_spawn_file_actions_t actions;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, log_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log_fd, STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(
        &actions, dirname(arena_strndup(&process_arena, source, strlen(source))));
    int problem = posix_spawnp(&pid, arguments[0], &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!problem && waitpid(pid, status, 0) < 0 && errno == EINTR)
        kill(pid, SIGKILL);
    return problem;
}

/* ocloc's -q would silence the diagnostics too. */
static bool is_chatter(const char *line)
{
    for (const char *const *start = NAMES("\n", "Command was:", "Build succeeded", "Build failed");
         *start; start++)
        if (strncmp(line, *start, strlen(*start)) == 0)
            return true;
    return false;
}

/* ocloc calls the source by a number, as in "1:3:14: error". */
static const char *name_the_source(const char *log, const char *source)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);

    for (const char *line = log; out && *line;) {
        size_t length = strcspn(line, "\n"), digits = strspn(line, "0123456789");
        bool numbered = digits && line[digits] == ':';

        if (!is_chatter(line))
            fprintf(out, "%s%.*s\n", numbered ? source : "",
                    (int)(length - (numbered ? digits : 0)), line + (numbered ? digits : 0));
        line += length + (line[length] == '\n');
    }
    if (!out || fclose(out) != 0)
        return log;
    log = arena_strndup(&process_arena, text, size);
    free(text);
    return log;
}

static const char *read_log(struct region *log, const char *source)
{
    log->size = lseek(log->fd, 0, SEEK_END);
    char *map = region_map(log, false);
    const char *text = name_the_source(arena_strndup(&process_arena, map, log->size), source);

    region_unmap(log, map);
    region_close(log);
    return text;
}

static struct region compile(const struct job *job, const char *target)
{
    const char *source = node_path(job->code);
    struct region zebin, log = region_new(0);
    struct stat file;
    int status = 0;

    if (access(source, R_OK) < 0 || stat(source, &file) < 0)
        die_at(job->code, EXIT_SYSTEM, "cannot read %s: %s", source, strerror(errno));
    /* ocloc would fail without a word. */
    if (S_ISREG(file.st_mode) && !file.st_size)
        die_at(job->code, EXIT_INVALID_ZEBIN, "%s is empty", source);
    interrupt_defer();
    const char *folder = temporary_folder_new();
    int problem = run_compiler(job, target, folder, log.fd, &status);
    /* Later versions add a suffix even when told not to. */
    bool made =
        region_open(&zebin, arena_printf(&process_arena, "%s/kernel", folder), ZEBIN_MAX_BYTES) ||
        region_open(&zebin, arena_printf(&process_arena, "%s/kernel.bin", folder), ZEBIN_MAX_BYTES);
    temporary_folder_remove(folder);
    interrupt_resume();

    if (problem)
        die_at(job->code, EXIT_SYSTEM,
               "cannot run %s: %s; install Intel's compiler, or name it in $ZEBIND_OCLOC",
               compiler(), strerror(problem));
    const char *messages = read_log(&log, source);
    if (!options.quiet || status || !made)
        print_lines(stderr, messages);
    if (!status && made)
        return zebin;
    report_attach("compilerOutput", json_text(messages));
    die_at(job->code, EXIT_INVALID_ZEBIN, "%s could not compile %s for %s%s", compiler(), source,
           target, strstr(messages, "error:") ? "" : "; it may be too old for that product");
}

struct region job_zebin(const struct job *job, const char *target)
{
    const char *path = node_path(job->code);
    struct region zebin;

    if (job->is_source)
        return compile(job, target);
    if (!region_open(&zebin, path, ZEBIN_MAX_BYTES))
        die_at(job->code, errno == EFBIG ? EXIT_LIMIT_EXCEEDED : EXIT_SYSTEM, "cannot read %s: %s",
               path, strerror(errno));
    return zebin;
}
