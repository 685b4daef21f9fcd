/* A batch read back as named fields: its commands, and the states and payloads that they name. */
#pragma once

#include "batch/batch.h"

enum explain_kind {
    EXPLAIN_COMMAND,
    EXPLAIN_STATE,
    EXPLAIN_PAYLOAD,
};

struct explain_item {
    enum explain_kind kind;
    const char *name; /* "PIPE_CONTROL", "SURFACE_STATE[1]", "CROSS_THREAD" */
    uint64_t address;
    long launch; /* its index in the batch, or -1 */
};

/* A field of a command or state is left out when it is 0. */
struct explain_field {
    const char *name;
    const char *value;
};

/* The strings last only for the call. */
struct explain_visitor {
    void (*begin)(void *context, const struct explain_item *item);
    void (*field)(void *context, const struct explain_field *field);
    void (*end)(void *context);
    void *context;
};

/* "command", "state" or "payload". */
const char *explain_kind_name(enum explain_kind kind);

/* `launches` are those that were added to the ended batch, in order. */
void batch_explain(const struct batch *batch, const struct launch *const *launches,
                   const struct explain_visitor *visitor);

/* Any driver's batch. Payloads have no layout of their own, so each walker's kernel must be known.
 */
struct explain_source {
    const struct hw_generation *generation;
    const struct gpu_span *memory;
    size_t memory_count;
    uint64_t start_address;
    const struct explain_launch {
        const struct program *program;
        const struct program_kernel *kernel;
        size_t walker_count;
    } * launches;
    size_t launch_count;
};

/* False if it meets a command that it does not know, or an address outside the memory. */
bool explain(const struct explain_source *source, const struct explain_visitor *visitor,
             struct error *error);
