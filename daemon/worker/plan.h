/* Dispatches, with their names resolved, as launches. */
#pragma once

#include "worker/session.h"

/* Where a call's names lead. */
struct scope {
    struct session *session;
    const struct hw_gpu *gpu;
    struct module *module;   /* the call's own, if it has one */
    struct registry buffers; /* the call's own */
    struct arena *arena;
};

/* A buffer or a module that a plan needs. */
struct use {
    struct entry *entry;
    struct use *next;
};

struct plan {
    struct launch **launches;
    size_t count;
    struct use *buffers, *modules;
    struct memory *memory[LAUNCH_MEMORY_COUNT];
    uint64_t batch_bytes; /* that hold any one of the launches */
};

struct placed_hint {
    struct hint hint;
    struct count dispatch;
    unsigned dimensions;
};

struct hint_list {
    struct placed_hint *items;
    size_t count;
};

/* For a job with no zebin: makes its "program", if it has one, the scope's module. */
bool scope_use_program(struct scope *scope, const struct job_request *job, struct error *error);

/* An InvalidJob's field is within the call. Apart from `memory`, a plan is in the scope's arena. */
bool plan_dispatches(struct plan *plan, struct scope *scope, const struct job_request *job,
                     struct error *error);

/* Makes a plan that shares the launches of `base` which the job's changes leave alone. */
bool plan_changes(struct plan *plan, const struct plan *base, struct scope *scope,
                  const struct job_request *job, struct error *error);

/* These are about the launches that are not those of `base`, which may be NULL. The first sets the
 * sizes of zeroed spans to the scratch and so on that they need; the second gives them that memory;
 * the third does both, with the session's. */
void plan_measure(struct plan *plan, const struct plan *base,
                  struct gpu_span spans[LAUNCH_MEMORY_COUNT]);
void plan_assign_memory(struct plan *plan, const struct plan *base,
                        const struct gpu_span spans[LAUNCH_MEMORY_COUNT]);
bool plan_provide_memory(struct plan *plan, const struct plan *base, struct session *session,
                         struct error *error);
void plan_finish(struct plan *plan);

/* Those of `program`, which may be NULL, then those of each launch; at most MAX_HINTS. */
struct hint_list plan_hints(const struct plan *plan, const struct program *program,
                            struct arena *arena);
