/* SPDX-License-Identifier: MIT */
/* A context with worker.zebin and a queue, over the ring or over JSON. */
#pragma once

#include <stdio.h>
#include <zebind-context.h>

#include "client/library/rig.h"

#define FOR_EVER (-1)

extern unsigned context_flags;
extern struct zebind_context *context;
extern struct zebind_module *module;
extern struct zebind_queue *queue;
extern _Thread_local struct zebind_error error;

/* cmocka's assertions are for its own thread alone. */
#define MUST(condition)                                                                          \
    do {                                                                                         \
        if (!(condition)) {                                                                      \
            fprintf(stderr, "%s:%d: not %s; latest error: %s\n", __FILE__, __LINE__, #condition, \
                    error.message);                                                              \
            abort();                                                                             \
        }                                                                                        \
    } while (0)

int set_up_with_ring(void **state);
int set_up_with_json(void **state);
int tear_down_context(void **state);

#define BOTH_WAYS(test)                                                  \
    {#test " (ring)", test, set_up_with_ring, tear_down_context, NULL},  \
    {                                                                    \
#test " (JSON)", test, set_up_with_json, tear_down_context, NULL \
    }

#define BUFFER(given)                             \
    {                                             \
        ZEBIND_ARGUMENT_BUFFER, .buffer = (given) \
    }
#define VALUE(type, given)                                                     \
    {                                                                          \
        ZEBIND_ARGUMENT_VALUE, .pointer = &(type){given}, .size = sizeof(type) \
    }

/* These last to the end of the block. */
#define LAUNCH(name, items, ...)                                                                  \
    ((struct zebind_command){                                                                     \
        .launch = &(struct zebind_launch){                                                        \
            .module = module,                                                                     \
            .kernel = kernel_index(name),                                                         \
            .dimensions = 1,                                                                      \
            .global = {items},                                                                    \
            .arguments = (struct zebind_argument[]){__VA_ARGS__},                                 \
            .argument_count =                                                                     \
                sizeof((struct zebind_argument[]){__VA_ARGS__}) / sizeof(struct zebind_argument), \
        }})
#define TASK(command, ...) \
    (&(struct zebind_task){(struct zebind_command[]){command}, .command_count = 1, __VA_ARGS__})

size_t kernel_index(const char *name);
struct zebind_buffer *new_buffer(uint64_t size, unsigned flags);
struct zebind_queue *new_queue(const struct zebind_queue_info *info);
uint64_t submit(struct zebind_queue *to, const struct zebind_task *task);

/* Submits to `queue` and waits. */
int run_task(const struct zebind_task *task);

static inline uint32_t *words_of(const struct zebind_buffer *buffer)
{
    return zebind_buffer_pointer(buffer);
}
