/* Windows on scratch, and accesses that fall outside a window. */
#include "soft/message/window.h"

#include <inttypes.h>
#include <string.h>

bool soft_window_of_scratch(struct soft_window *window, struct soft_port *port,
                            const struct soft_buffer *buffer, enum soft_access access)
{
    uint64_t start = port->thread_id * buffer->size;

    if (port->thread_id >= buffer->thread_count)
        return FAIL(&port->memory->error, ERROR_FAULT, NULL,
                    "thread %" PRIu32 " uses a scratch surface that has room for %" PRIu32
                    " threads",
                    port->thread_id, buffer->thread_count);

    *window = (struct soft_window){
        .base = buffer->address + start, .limit = buffer->size, .is_private = true};
    if (range_fits(start, buffer->size, buffer->direct_bytes[access])) {
        window->map = buffer->map + start;
        window->direct_bytes = buffer->size;
    }
    return true;
}

/* On hardware such a write ruins the data of a thread that runs at the same time. Here threads take
 * turns, so it could go unnoticed. */
static bool stays_in_own_scratch(const struct soft_message *message, struct soft_port *port,
                                 uint64_t address, unsigned size)
{
    uint32_t scratch_bytes = port->memory->bindings.scratch_bytes;
    uint64_t offset = address - soft_port_scratch_offset(port);

    if (message->transfer.target != SOFT_TARGET_GENERAL || message->transfer.access != SOFT_WRITE ||
        !scratch_bytes || range_fits(offset, size, scratch_bytes))
        return true;
    return FAIL(&port->memory->error, ERROR_FAULT, NULL,
                "write to offset %" PRId64 " of a thread's scratch space, which has %" PRIu32
                " bytes",
                (int64_t)offset, scratch_bytes);
}

static bool in_bounds(const struct soft_window *window, uint64_t address, unsigned size)
{
    return window->limit == UINT64_MAX || range_fits(address, size, window->limit);
}

bool soft_window_move(const struct soft_window *window, const struct soft_message *message,
                      struct soft_port *port, uint64_t address, void *data, unsigned size)
{
    struct soft_memory *memory = port->memory;

    if (message->transfer.access == SOFT_READ) {
        memset(data, 0, size);
        return !in_bounds(window, address, size) ||
               soft_view_read(&memory->view, window->base + address, data, size, &memory->error);
    }
    return stays_in_own_scratch(message, port, address, size) &&
           (!in_bounds(window, address, size) ||
            soft_view_write(&memory->view, window->base + address, data, size, &memory->error));
}

bool soft_window_locate(const struct soft_window *window, const struct soft_message *message,
                        struct soft_port *port, uint64_t address, unsigned size, uint8_t **host)
{
    struct soft_memory *memory = port->memory;

    *host = NULL;
    if (!stays_in_own_scratch(message, port, address, size))
        return false;
    if (!in_bounds(window, address, size))
        return true;
    address += window->base;
    *host = soft_view_translate(&memory->view, address, size, SOFT_WRITE_ATOMICALLY);
    return *host ||
           soft_view_fault(&memory->view, address, size, SOFT_WRITE_ATOMICALLY, &memory->error);
}
