/* SPDX-License-Identifier: MIT */
/* Commands that run in order: checked, and holding all that they use. A command is a dispatch, or a
 * copy or a fill, which builtin.h turns into one. */
#pragma once

#include "batch/explain.h"
#include "core/module.h"
#include "core/recording.h"
#include "core/view.h"

/* The scratch and so on that lists can share, since they run one after another on one queue. It
 * holds the largest of each kind that was needed so far. */
struct workspace {
    struct memory *memory[LAUNCH_MEMORY_COUNT];
};

void workspace_trim(struct workspace *workspace);

struct command {
    struct launch launch;
    struct module *module;
    struct view *views[2]; /* that it uses, and that are none of its arguments */
};

struct list {
    unsigned references;
    struct context *context;
    struct launch **launches; /* each in a command */
    size_t count;
    uint64_t batch_bytes; /* that hold any one of them */
    bool has_global_atomics;
    bool prints;
    bool wants_save_area; /* a group of it may run for long, and can be stopped in mid-thread */

    /* The rest is private. */
    bool is_pinned;
    struct list *base; /* which has the commands that were not set */
    struct memory *memory[LAUNCH_MEMORY_COUNT];
    struct recording recording;
    struct arena arena;
    struct expense expense;
};

/* Set each command, and then close the list. */
struct list *list_new(struct context *context, size_t count);

/* The same commands as a closed list. Set those that are to differ, and then close it. */
struct list *list_derive(struct list *base);

/* Arguments that are buffers point at views' targets. The request is copied. An InvalidJob's field
 * is within the dispatch. */
struct command *list_set(struct list *list, size_t index, struct module *module,
                         const struct launch_request *request, struct error *error);

/* It can then be submitted, to the queue that has this workspace. */
bool list_close(struct list *list, struct workspace *workspace, struct error *error);

/* Encodes a closed list once, if it can be one batch, so that it is quick to submit again. */
bool list_record(struct list *list, struct error *error);

/* Zeroed memory that goes with the list. */
void *list_allocate(struct list *list, size_t size);

/* Charges the tenant for what has been allocated or recorded since the last command was set. */
bool list_charge(struct list *list, struct error *error);

/* Counts the list in, or out of, the pins of its dispatches' views and modules. */
void list_pin(struct list *list, bool pinned);

static inline struct list *list_hold(struct list *list)
{
    list->references++;
    return list;
}

/* Takes NULL too. */
void list_release(struct list *list);
DEFINE_CLEANUP(struct list *, list_release)

static inline const struct command *list_command(const struct list *list, size_t index)
{
    return CONTAINER_OF(list->launches[index], struct command, launch);
}

/* Its own or its base's; NULL if there is none. */
struct recording *list_recording(struct list *list);

/* Encodes the batch that would begin with this command, on a queue that has its save area, and
 * reads it back. Returns how many commands it holds, or 0. */
size_t list_explain(const struct list *list, size_t first, const struct explain_visitor *visitor,
                    struct error *error);
