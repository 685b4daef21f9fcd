/* SPDX-License-Identifier: MIT */
/* One run of ocloc, in a child process that has no file system.
 *
 * Each file that it opens is a question for us. Its libraries come from the host; its inputs, its
 * result and its temporary files are memfds; and any other path is a header, for the caller to
 * find. */
#pragma once

#include "compiler/temporary.h"
#include "proto/build_log.h"
#include "proto/control.h"
#include "proto/stream.h"

enum {
    OCLOC_MAX_LOG_BYTES = 2 * BUILD_LOG_MAX_BYTES,
    OCLOC_MAX_OPTIONS_BYTES = 64 * KIB,
};

struct ocloc_input {
    const char *name;
    int fd;
};

struct ocloc_command {
    const char *arguments[2 * STREAM_MAX_FDS + 16];
    size_t argument_count;
    struct ocloc_input inputs[STREAM_MAX_FDS];
    size_t input_count;
    const char *result_names[2]; /* of the files that it writes, these are the one to keep */
};

#define OCLOC_ADD(command, ...) ocloc_add(command, (const char *[]){__VA_ARGS__, NULL})
void ocloc_add(struct ocloc_command *command, const char *const *arguments);

struct ocloc {
    pid_t pid;
    int result_fd;
    struct writer log;
    int status;       /* waitpid()'s, once it has exited */
    struct trap trap; /* to answer, after OCLOC_WANTS_HEADER */

    /* The rest is private. */
    const struct ocloc_command *command;
    int pidfd, channel, listener, statm_fd, log_fd;
    struct temporaries temporaries;
    uint64_t loader;
    char last_library[PATH_MAX];
};

/* Forks the child and confines it. It then waits for a command, so the caller can confine itself
 * before it learns what that is. Logs the cause of a failure. ocloc_finish() must follow either
 * way. */
bool ocloc_start(struct ocloc *ocloc, const struct control_toolchain *toolchain,
                 uint64_t max_memory_bytes);

/* Borrows the command. */
void ocloc_execute(struct ocloc *ocloc, const struct ocloc_command *command);

enum ocloc_event {
    OCLOC_AT_WORK,
    OCLOC_WANTS_HEADER,
    OCLOC_EXITED,
};

/* Serves ocloc until something happens: also when `socket`, which may be -1, hangs up. */
enum ocloc_event ocloc_wait(struct ocloc *ocloc, int socket, int timeout_ms);

/* Starts it and serves it to its end, with no client: there are no headers. ocloc_finish() must
 * follow either way. */
bool ocloc_run_alone(struct ocloc *ocloc, const struct control_toolchain *toolchain,
                     const struct ocloc_command *command);

/* Memory that it has written to, and its files so far. */
uint64_t ocloc_memory_bytes(const struct ocloc *ocloc);
uint64_t ocloc_result_bytes(const struct ocloc *ocloc);

/* Kills it, if it has not exited. */
void ocloc_finish(struct ocloc *ocloc);
