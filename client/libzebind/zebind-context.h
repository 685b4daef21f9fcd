/* SPDX-License-Identifier: MIT */
/* libzebind's lower layer: buffers, modules and queues on one device, for any number of threads.
 *
 * Functions that return int give 0, or a negative enum zebind_status, and then fill in `error`,
 * which may be NULL. Any thread may call any function at any time, but for two rules: an object is
 * not used while or after it is freed, and a context is freed after all that was made from it.
 * The library starts no thread. In a forked child, every call on the parent's context fails with
 * ZEBIND_ERROR_CONNECTION, and freeing its objects leaves the parent's alone. */
#ifndef ZEBIND_CONTEXT_H
#define ZEBIND_CONTEXT_H

#include "zebind.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct zebind_context;
struct zebind_buffer;
struct zebind_module;
struct zebind_queue;

struct zebind_error {
    int status;
    uint64_t sequence; /* of the task that failed; else 0 */
    int64_t command;   /* that was running; else -1 */
    char subject[128]; /* as zebind_error_subject() */
    char message[512];
};

/*
 * Contexts: a connection, and its device
 */

enum zebind_context_flags {
    /* Tasks go as JSON on the socket, as they do when the daemon has no ring that we know. */
    ZEBIND_CONTEXT_NO_RING = 1 << 0,
};

/* `socket_path` is as for zebind_new(). `device` is a name or a target, or NULL for the best. The
 * device is left asleep until the first buffer, module or queue. */
int zebind_context_open(const char *socket_path, const char *device, unsigned flags,
                        struct zebind_context **opened, struct zebind_error *error);

/* Cancels what is running. This and the other functions that free take NULL too. */
void zebind_context_free(struct zebind_context *context);

const struct zebind_device *zebind_context_device(const struct zebind_context *context);

/* As zebind_call(). It follows all the tasks that have been submitted, but not their ends. */
int zebind_context_call(struct zebind_context *context, const char *method, const char *parameters,
                        const int *fds, size_t fd_count, char **reply, struct zebind_error *error);

/*
 * Buffers and images
 */

enum zebind_buffer_flags {
    /* It is also in this process, at zebind_buffer_pointer(). A task sees what was written there
     * before it could start, and its results are there once it has ended. */
    ZEBIND_BUFFER_MAPPED = 1 << 0,
    /* Kernels find it at zebind_buffer_pointer(), so pointers to it can be stored. If it is not
     * also mapped, nothing else in this process has those addresses. */
    ZEBIND_BUFFER_ADDRESSED = 1 << 1,
    /* It starts with unspecified bytes, and a queue that checks reports their use. */
    ZEBIND_BUFFER_UNINITIALIZED = 1 << 2,
    /* No kernel makes atomic operations on it. Some GPUs cannot, on a mapped buffer; if that is
     * also addressed, they otherwise refuse every kernel that has any. */
    ZEBIND_BUFFER_NO_ATOMICS = 1 << 3,
};

struct zebind_buffer_info {
    uint64_t size; /* may be 0 for an image that is not mapped */
    unsigned flags;
    const struct zebind_image *image;   /* NULL for a plain buffer */
    const struct zebind_buffer *parent; /* with no flags: a view of its bytes from `offset` on */
    uint64_t offset;
};

/* A new buffer is zero, unless its flags say otherwise. */
int zebind_buffer_create(struct zebind_context *context, const struct zebind_buffer_info *info,
                         struct zebind_buffer **created, struct zebind_error *error);

/* Its mapping goes now. Tasks and views that use it keep the memory. It does not wait. */
void zebind_buffer_free(struct zebind_buffer *buffer);

/* NULL unless it was created mapped or addressed. */
void *zebind_buffer_pointer(const struct zebind_buffer *buffer);

/*
 * Modules: programs on the device
 */

/* Takes a zebin or an ocloc archive. */
int zebind_module_load(struct zebind_context *context, const void *zebin, size_t size,
                       struct zebind_module **loaded, struct zebind_error *error);

/* Tasks that use it keep it. It does not wait. */
void zebind_module_free(struct zebind_module *module);

/* NULL past the last. */
const struct zebind_kernel *zebind_module_kernel(const struct zebind_module *module, size_t index);

/*
 * Commands
 */

enum zebind_argument_kind {
    ZEBIND_ARGUMENT_NULL,    /* a null pointer */
    ZEBIND_ARGUMENT_BUFFER,  /* `size` bytes of `buffer` from `offset` on; a size of 0 is all */
    ZEBIND_ARGUMENT_ADDRESS, /* `pointer`, usually into a ZEBIND_BUFFER_ADDRESSED buffer */
    ZEBIND_ARGUMENT_VALUE,   /* the `size` bytes at `pointer` */
    ZEBIND_ARGUMENT_LOCAL,   /* `size` bytes of shared local memory */
    ZEBIND_ARGUMENT_SAMPLER,
};

struct zebind_argument {
    enum zebind_argument_kind kind;
    const struct zebind_buffer *buffer;
    const void *pointer;
    uint64_t offset, size;
    struct zebind_sampler sampler;
};

struct zebind_launch {
    const struct zebind_module *module;
    size_t kernel; /* its index in the module */
    unsigned dimensions;
    uint64_t global[3], offset[3];
    uint64_t local[3]; /* all 0 to have one chosen */
    const struct zebind_argument *arguments;
    size_t argument_count;
};

/* Where a box of bytes begins. A buffer has an offset, and pitches that are 0 if there are no gaps.
 * An image has an origin: a pixel, a row, and a slice or a layer; and a level. */
struct zebind_place {
    const struct zebind_buffer *buffer;
    uint64_t offset, row_pitch, slice_pitch;
    uint64_t origin[3], level;
};

/* A size is the bytes in a row, the rows, and the slices. */
struct zebind_copy {
    struct zebind_place to, from;
    uint64_t size[3];
};

struct zebind_fill {
    struct zebind_place to;
    uint64_t size[3];
    const void *pattern;
    size_t pattern_size; /* 1, 2, 4 and so on up to 128 */
};

/* Exactly one is set. */
struct zebind_command {
    const struct zebind_launch *launch;
    const struct zebind_copy *copy;
    const struct zebind_fill *fill;
};

/*
 * Queues. A queue runs its tasks in order, beside other queues, and numbers them from 1. Once one
 * has failed, all later ones are cancelled, and so are those of other queues that were to follow
 * them. To go on, make another queue.
 */

struct zebind_point {
    const struct zebind_queue *queue;
    uint64_t sequence;
};

/* Of the daemon's CLOCK_MONOTONIC. */
struct zebind_times {
    uint64_t start_ns, end_ns;
};

struct zebind_task {
    const struct zebind_command *commands; /* there may be none */
    size_t command_count;
    const struct zebind_point *after; /* tasks that must succeed first */
    size_t after_count;
    bool held;           /* until zebind_queue_signal() */
    uint64_t timeout_ms; /* from its start; 0 for the daemon's default */
    /* If not NULL, this is filled in by the time that a wait has seen the task succeed. It must
     * last until a wait has seen the task end, or the queue is freed. */
    struct zebind_times *times;
};

struct zebind_queue_info {
    /* Called from the queue's waits and submissions, one call at a time, and before a wait returns
     * for the task that printed. It may not use the queue. With NULL, the text is dropped. */
    zebind_printf_callback *on_printf;
    /* Likewise, once for each place. Unless it is NULL, the queue checks its launches, which needs
     * a software device. */
    zebind_finding_callback *on_finding;
    void *userdata;
};

/* `info` may be NULL. */
int zebind_queue_create(struct zebind_context *context, const struct zebind_queue_info *info,
                        struct zebind_queue **created, struct zebind_error *error);

/* Its tasks go on, but for those that are still held. */
void zebind_queue_free(struct zebind_queue *queue);

/* Copies the task, and sends it: there is nothing to flush. It does not wait for the daemon's
 * checks, so a task that is refused may instead fail, as a wait then says. It waits while the queue
 * is ZEBIND_QUEUE_DEPTH tasks behind, unless some task of the context is still held. */
#define ZEBIND_QUEUE_DEPTH 2048
int zebind_queue_submit(struct zebind_queue *queue, const struct zebind_task *task,
                        uint64_t *sequence, struct zebind_error *error);

/* Lets the held tasks up to this number start. */
int zebind_queue_signal(struct zebind_queue *queue, uint64_t sequence, struct zebind_error *error);

/* Returns 0 once the tasks up to this number have succeeded, the first failure among them once they
 * have ended, or ZEBIND_PENDING after the timeout. A negative timeout is none. */
#define ZEBIND_PENDING 1
int zebind_queue_wait(struct zebind_queue *queue, uint64_t sequence, int64_t timeout_ns,
                      struct zebind_error *error);

/* The number of the latest task that is known to have ended. A wait for it returns at once. */
uint64_t zebind_queue_ended(const struct zebind_queue *queue);

/* Stops the queue's tasks, and any that are yet to come. */
int zebind_queue_cancel(struct zebind_queue *queue, struct zebind_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
