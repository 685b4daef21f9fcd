/* SPDX-License-Identifier: MIT */
#include "client/library/context_rig.h"

unsigned context_flags;
struct zebind_context *context;
struct zebind_module *module;
struct zebind_queue *queue;
_Thread_local struct zebind_error error;

static int set_up(void **state, unsigned flags)
{
    size_t size;

    rig_set_up_with_no_device(state);
    CLEANUP(free) void *zebin = read_file("worker.zebin", &size);
    context_flags = flags;
    MUST(!zebind_context_open(NULL, getenv("ZEBIND_DEVICE") ?: "tgllp", flags, &context, &error));
    MUST(!zebind_module_load(context, zebin, size, &module, &error));
    queue = new_queue(NULL);
    return 0;
}

int set_up_with_ring(void **state)
{
    return set_up(state, 0);
}

int set_up_with_json(void **state)
{
    return set_up(state, ZEBIND_CONTEXT_NO_RING);
}

int tear_down_context(void **state)
{
    zebind_queue_free(queue);
    zebind_module_free(module);
    zebind_context_free(context);
    return rig_tear_down(state);
}

size_t kernel_index(const char *name)
{
    size_t index = 0;

    while (strcmp(zebind_kernel_name(zebind_module_kernel(module, index)), name) != 0)
        MUST(zebind_module_kernel(module, ++index));
    return index;
}

struct zebind_buffer *new_buffer(uint64_t size, unsigned flags)
{
    const struct zebind_buffer_info info = {.size = size, .flags = flags};
    struct zebind_buffer *buffer;

    MUST(!zebind_buffer_create(context, &info, &buffer, &error));
    return buffer;
}

struct zebind_queue *new_queue(const struct zebind_queue_info *info)
{
    struct zebind_queue *made;

    MUST(!zebind_queue_create(context, info, &made, &error));
    return made;
}

uint64_t submit(struct zebind_queue *to, const struct zebind_task *task)
{
    uint64_t sequence;

    MUST(!zebind_queue_submit(to, task, &sequence, &error));
    return sequence;
}

int run_task(const struct zebind_task *task)
{
    uint64_t sequence;

    return zebind_queue_submit(queue, task, &sequence, &error)
               ?: zebind_queue_wait(queue, sequence, FOR_EVER, &error);
}
