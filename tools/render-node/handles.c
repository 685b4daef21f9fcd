/* One table of ids for every kind of object, so that an id of the wrong kind is never valid. */
#include "node.h"

static struct handle {
    enum handle_kind kind;
    void *object;
} * handles;
static size_t handle_count;
static size_t first_free = 1;

uint32_t handle_add(enum handle_kind kind, void *object)
{
    while (first_free < handle_count && handles[first_free].kind != HANDLE_FREE)
        first_free++;
    while (first_free >= handle_count)
        XAPPEND(handles, handle_count);
    handles[first_free] = (struct handle){kind, object};
    return first_free;
}

void *handle_find(uint32_t handle, enum handle_kind kind)
{
    return handle < handle_count && handles[handle].kind == kind ? handles[handle].object : NULL;
}

struct buffer *handle_find_by_offset(uint64_t offset)
{
    for (size_t i = handle_count; i--;) {
        struct buffer *buffer = handle_find(i, HANDLE_BUFFER);

        if (buffer && !buffer->is_user_memory && offset - arena_offset(buffer) < buffer->size)
            return buffer;
    }
    return NULL;
}

static void close_buffer(struct buffer *buffer)
{
    /* The kernel would pin these pages. We cannot, and the caller may unmap them next. */
    while (buffer->is_user_memory && queues_use(buffer))
        node_wait(FOREVER);
    buffer_drop(buffer);
}

int handle_close(uint32_t handle, enum handle_kind kind)
{
    void *object = handle_find(handle, kind);

    REQUIRE(object, kind == HANDLE_BUFFER || kind == HANDLE_SYNCOBJ ? EINVAL : ENOENT);
    handles[handle].kind = HANDLE_FREE;
    first_free = MIN(first_free, handle);

    if (kind == HANDLE_BUFFER) {
        close_buffer(object);
    } else if (kind == HANDLE_VM) {
        vm_close(object);
    } else if (kind == HANDLE_QUEUE) {
        queue_close(object);
    } else {
        syncobj_set(object, NULL);
        free(object);
    }
    return 0;
}

unsigned handle_close_all(void)
{
    static const enum handle_kind order[] = {HANDLE_QUEUE, HANDLE_VM, HANDLE_BUFFER,
                                             HANDLE_SYNCOBJ};
    unsigned count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(order); i++)
        for (size_t handle = 1; handle < handle_count; handle++)
            if (handles[handle].kind == order[i])
                count += handle_close(handle, order[i]) == 0;
    return count;
}
