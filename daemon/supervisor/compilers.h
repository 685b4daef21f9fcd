/* SPDX-License-Identifier: MIT */
/* The compilers: which there are, as a survey finds, and the processes that run them for clients.
 */
#pragma once

#include "supervisor/client.h"
#include "supervisor/process.h"

enum {
    COMPILERS_SURVEY_TIMEOUT_MS = 20000,
    /* A compiler keeps its own time. It is killed if it is still there this much later. */
    COMPILERS_GRACE_MS = 5000,
};

struct compilers;

struct compilers_callbacks {
    void (*surveyed)(struct compilers *compilers);
};

struct compilers {
    const struct compilers_callbacks *callbacks;
    uv_loop_t *loop;
    struct control_setup setup;

    bool known; /* a survey has ended */
    struct control_survey found;
    int routines_fd; /* sealed; -1 if it found none */

    TAILQ_HEAD(, compile) list; /* in order of arrival, with the surveys */
};

void compilers_init(struct compilers *compilers, uv_loop_t *loop,
                    const struct compilers_callbacks *callbacks);
void compilers_finish(struct compilers *compilers);

/* What was found before holds until the survey has ended. */
void compilers_survey(struct compilers *compilers, const struct config *config,
                      const struct control_setup *setup);

/* Starts a compiler for the client, or has it wait its turn. Returns the socket on which the worker
 * is to pass the client's, or -1. */
int compilers_open(struct compilers *compilers, struct client *client, uint64_t product);

/* Ends those of a client that is about to end; with NULL, the survey. */
void compilers_cancel(struct compilers *compilers, const struct client *client);

/* Takes waitpid()'s news of any process, and ignores what is not its own. */
void compilers_note_exit(struct compilers *compilers, pid_t pid, int status);
