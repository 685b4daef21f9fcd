/* A GPU address space: our own list of what is bound, mirrored into the software GPU's. */
#include <string.h>

#include "node.h"

uint64_t plain_address(uint64_t address)
{
    return address & low_bits(48);
}

struct soft_space *space_soft(struct space *space)
{
    if (!space->soft && !settings.is_null)
        space->soft = soft_space_new();
    return space->soft;
}

static void add(struct space *space, struct binding binding)
{
    if (space->count == space->capacity) {
        space->capacity += 64;
        space->bindings = xreallocarray(space->bindings, space->capacity, sizeof(binding));
    }
    space->bindings[space->count++] = binding;
    buffer_hold(binding.buffer);
    if (space_soft(space))
        soft_space_map(space->soft, binding.span, !binding.read_only);
}

static void add_part(struct space *space, struct binding whole, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    whole.span =
        (struct gpu_span){start, end - start, whole.span.map + (start - whole.span.address)};
    add(space, whole);
}

void space_unbind(struct space *space, uint64_t address, uint64_t size)
{
    for (size_t i = space->count; i--;) {
        struct binding old = space->bindings[i];
        uint64_t old_end = old.span.address + old.span.size;

        if (old.span.address >= address + size || old_end <= address)
            continue;
        space->bindings[i] = space->bindings[--space->count];
        if (space->soft)
            soft_space_unmap(space->soft, old.span.address, old.span.size);
        add_part(space, old, old.span.address, address);
        add_part(space, old, address + size, old_end);
        buffer_drop(old.buffer);
    }
}

void space_bind(struct space *space, struct binding binding)
{
    space_unbind(space, binding.span.address, binding.span.size);
    add(space, binding);
}

const struct binding *space_find(const struct space *space, uint64_t address, uint64_t size)
{
    for (size_t i = 0; i < space->count; i++) {
        const struct gpu_span *span = &space->bindings[i].span;

        if (range_fits(address - span->address, size, span->size))
            return &space->bindings[i];
    }
    return NULL;
}

bool space_store(const struct space *space, uint64_t address, const void *data, size_t size)
{
    address = plain_address(address);

    const struct binding *binding = space_find(space, address, size);
    if (binding)
        memcpy(binding->span.map + (address - binding->span.address), data, size);
    return binding;
}

void space_finish(struct space *space)
{
    space_unbind(space, 0, UINT64_MAX);
    if (space->soft)
        soft_space_free(space->soft);
    free(space->bindings);
    *space = (struct space){0};
}
