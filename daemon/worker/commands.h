/* Puts a call's dispatches, copies and fills in a list, with their names resolved. */
#pragma once

#include "worker/session.h"

/* Where a call's names lead. */
struct scope {
    struct session *session;
    struct context *context; /* the session's, but for Explain */
    struct module *module;   /* of a dispatch that names no program */
    struct registry buffers; /* the call's own */
    struct arena *arena;
    struct part *parts;   /* views that were made for one argument */
    uint64_t deadline_ns; /* for planning; 0 for none */
};

/* For each round of a loop that the client can make long. Fails with TimedOut. */
bool scope_check_time(const struct scope *scope, struct error *error);

/* For a job with no zebin: makes its "program", if it has one, the scope's module. */
bool scope_use_program(struct scope *scope, const struct job_request *job, struct error *error);

/* Explain may be about another product than a lasting buffer was laid out for, or there may be none
 * yet. Such a buffer gets a stand-in among the call's own. */
struct view *scope_view_of(struct scope *scope, const struct buffer *buffer, struct error *error);

/* Frees the call's own buffers, and releases the module. */
void scope_finish(struct scope *scope);

/* These return a list that is yet to be closed. An InvalidJob's field is within the call. */
struct list *list_of_dispatches(struct scope *scope, const struct job_request *job,
                                struct error *error);
struct list *list_of_commands(struct scope *scope, const struct job_request *job,
                              struct error *error);
struct list *list_of_changes(struct scope *scope, struct list *base, const struct job_request *job,
                             struct error *error);
