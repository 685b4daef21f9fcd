/* SPDX-License-Identifier: MIT */
#include "zebinctl/own_ocloc.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "libzebind/failure.h"
#include "proto/build_log.h"
#include "proto/code.h"
#include "zebinctl/data/file.h"
#include "zebinctl/interrupt.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/temporary.h"

bool own_ocloc_is_named(void)
{
    const char *named = getenv("ZEBIND_OCLOC");

    return named && *named;
}

static const char *program(void)
{
    const char *name = getenv("ZEBIND_OCLOC");

    if (!name || !*name)
        return "ocloc";
    /* It will run in another folder. */
    return strchr(name, '/') ? absolute_path(name) : name;
}

/* ocloc runs in the source's folder, where it looks for included files. Returns an errno. */
static int run(const char *target, const struct zebind_source *source, const char *output_folder,
               int log_fd, int *status)
{
    const bool is_spirv = code_kind_of(source->code.bytes, source->code.size) == CODE_SPIRV;
    /* clang-format off */
    const char *arguments[] = {
        program(), "compile", "-file", absolute_path(source->name), "-device", target,
        "--format", "zebin", "-out_dir", output_folder, "-output", "kernel", "-output_no_suffix",
        "-options", source->options ?: "", is_spirv ? "-spirv_input" : NULL, NULL,
    };
    /* clang-format on */
    posix_spawn_file_actions_t actions;
    pid_t pid;

    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, log_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log_fd, STDERR_FILENO);
    posix_spawn_file_actions_addchdir_np(&actions, source->folder);
    int problem = posix_spawnp(&pid, arguments[0], &actions, NULL, (char **)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!problem && waitpid(pid, status, 0) < 0 && errno == EINTR)
        kill(pid, SIGKILL);
    return problem;
}

static char *take_log(struct region *printed, const char *name)
{
    struct writer log = {0};

    printed->size = lseek(printed->fd, 0, SEEK_END);
    char *map = region_map(printed, false);
    build_log_add(&log, map, printed->size, absolute_path(name), name);
    writer_raw(&log, "", 1);
    region_unmap(printed, map);
    region_close(printed);
    return log.bytes;
}

/* Later versions add a suffix even when told not to. */
static void take_zebin(const char *folder, struct zebind_built *zebin)
{
    struct region file;

    if (!region_open(&file, arena_printf(&process_arena, "%s/kernel", folder), CODE_MAX_BYTES) &&
        !region_open(&file, arena_printf(&process_arena, "%s/kernel.bin", folder), CODE_MAX_BYTES))
        return;

    void *map = region_map(&file, false);
    zebin->bytes = memcpy(xcalloc(file.size + 1, 1), map, file.size);
    zebin->size = file.size;
    region_unmap(&file, map);
    region_close(&file);
}

int own_ocloc_build(const char *target, const struct zebind_source *source,
                    struct zebind_built *zebin, struct zebind_error *error)
{
    struct region printed = region_new(0);
    int status = 0;

    *zebin = (struct zebind_built){0};
    interrupt_defer();
    const char *folder = temporary_folder_new();
    int problem = run(target, source, folder, printed.fd, &status);
    if (!problem && !status)
        take_zebin(folder, zebin);
    temporary_folder_remove(folder);
    interrupt_resume();

    zebin->log = take_log(&printed, source->name);
    if (problem)
        return SET_FAILURE(
            error, ZEBIND_ERROR_SYSTEM,
            "cannot run %s: %s; install Intel's compiler, or name it in $ZEBIND_OCLOC", program(),
            strerror(problem));
    if (!zebin->bytes)
        return SET_FAILURE(
            error, ZEBIND_ERROR_BUILD_FAILED, "%s could not compile it for %s%s", program(), target,
            zebin->log && strstr(zebin->log, "error:") ? ""
                                                       : "; it may be too old for that product");
    return ZEBIND_OK;
}
