/* A GPU address space: a list of what is bound, which the software GPU takes for its page tables.
 */
#include <string.h>

#include "node.h"

/* A GPU's threads cannot take the node's lock, since its holder may be waiting for them. */
static pthread_mutex_t walk_lock = PTHREAD_MUTEX_INITIALIZER;

uint64_t plain_address(uint64_t address)
{
    return address & low_bits(settings.gpu.address_bits);
}

bool spans_overlap(struct gpu_span a, struct gpu_span b)
{
    return a.address < b.address + b.size && b.address < a.address + a.size;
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

static bool walk(void *tables, uint64_t address, struct gpu_span *page, enum soft_page_kind *kind)
{
    const struct space *space = tables;

    pthread_mutex_lock(&walk_lock);
    const struct binding *binding = space_find(space, address, 1);
    *page = binding ? binding->span : (struct gpu_span){0};
    *kind = binding ? binding->kind : SOFT_PAGE_NULL;
    pthread_mutex_unlock(&walk_lock);
    return binding || (space->has_scratch_page && address == plain_address(address));
}

struct soft_space *space_soft(struct space *space)
{
    if (!space->soft)
        space->soft = soft_space_new_paged(walk, space);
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
    fence_hold(binding.user_fence);
}

static void add_part(struct space *space, struct binding whole, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    if (whole.span.map)
        whole.span.map += start - whole.span.address;
    whole.span.address = start;
    whole.span.size = end - start;
    add(space, whole);
}

void space_bind(struct space *space, struct binding binding)
{
    const struct gpu_span span = binding.span;
    CLEANUP(free) struct binding *removed = NULL;
    size_t removed_count = 0;

    pthread_mutex_lock(&walk_lock);
    for (size_t i = space->count; i--;) {
        struct binding old = space->bindings[i];

        if (!spans_overlap(old.span, span))
            continue;
        *XAPPEND(removed, removed_count) = old;
        space->bindings[i] = space->bindings[--space->count];
        add_part(space, old, old.span.address, span.address);
        add_part(space, old, span.address + span.size, old.span.address + old.span.size);
    }
    if (span.map || binding.kind == SOFT_PAGE_NULL)
        add(space, binding);
    pthread_mutex_unlock(&walk_lock);

    if (space->soft && (removed_count || space->has_scratch_page))
        soft_space_invalidate(space->soft);
    for (size_t i = 0; i < removed_count; i++) {
        buffer_drop(removed[i].buffer);
        fence_drop(removed[i].user_fence);
    }
}

void space_unbind(struct space *space, uint64_t address, uint64_t size)
{
    space_bind(space, (struct binding){.span = {address, size, NULL}});
}

bool space_store(const struct space *space, uint64_t address, const void *data, size_t size)
{
    address = plain_address(address);

    const struct binding *binding = space_find(space, address, size);
    if (binding && binding->span.map)
        memcpy(binding->span.map + (address - binding->span.address), data, size);
    return binding || space->has_scratch_page;
}

void space_finish(struct space *space)
{
    space_unbind(space, 0, UINT64_MAX);
    if (space->soft)
        soft_space_free(space->soft);
    free(space->bindings);
    *space = (struct space){0};
}
