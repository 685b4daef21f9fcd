/* SPDX-License-Identifier: MIT */
#include "soft/check/territory.h"

#include "base/search.h"
#include "soft/message/window.h"

static const struct soft_private *private_space_at(const struct soft_watch *watch, uint64_t address)
{
    for (unsigned i = 0; i < SOFT_PRIVATE_SPACES; i++) {
        if (address - watch->private_spaces[i].address < watch->private_spaces[i].size)
            return &watch->private_spaces[i];
    }
    return NULL;
}

uint64_t territory_private_bytes(const struct soft_watch *watch)
{
    uint64_t bytes = 0;

    for (unsigned i = 0; i < SOFT_PRIVATE_SPACES; i++)
        bytes += watch->private_spaces[i].used_bytes;
    return bytes;
}

bool territory_open(struct territory *territory, const struct check_thread *thread,
                    const struct soft_message *message, const struct soft_operands *operands)
{
    const struct soft_watch *watch = thread->checker->watch;
    const struct soft_bindings *bindings = &thread->checker->memory->bindings;
    struct soft_window window;

    *territory = (struct territory){thread, message->transfer.target, .limit = UINT64_MAX};
    if (territory->target == SOFT_TARGET_GENERAL) {
        /* Code reaches nothing but its payload and its scratch by 32-bit addresses. */
        territory->base = bindings->heaps[SOFT_HEAP_GENERAL].address;
        if (bindings->scratch_bytes)
            territory->private_space =
                private_space_at(watch, territory->base + bindings->scratch_offset);
    }
    if (territory->target != SOFT_TARGET_SURFACE)
        return true;

    if (!soft_window_of_surface(&window, thread->eu->port,
                                message->form == SOFT_FORM_SCRATCH_BLOCK
                                    ? soft_scratch_surface(operands)
                                    : soft_surface_named(message, operands),
                                message->transfer.access))
        return false;
    territory->base = window.base;
    territory->limit = window.limit;
    territory->private_space = private_space_at(watch, window.base);
    return true;
}

static const struct soft_range *range_at(const struct soft_ranges *ranges, uint64_t address)
{
    const struct soft_range *items = ranges->items;
    size_t next = FIRST_WHERE(i, ranges->count, items[i].span.address > address);

    return next && address - items[next - 1].span.address < items[next - 1].span.size
               ? &items[next - 1]
               : NULL;
}

static bool holds(const struct soft_range *range, const struct soft_location *location)
{
    return range &&
           range_fits(location->address - range->span.address, location->bytes, range->span.size);
}

static void find_range(struct territory *territory, const struct soft_ranges *ranges,
                       struct spot *spot)
{
    const struct soft_location *location = &spot->location;

    if (!holds(territory->recent, location))
        territory->recent = range_at(ranges, location->address);
    if (holds(territory->recent, location)) {
        spot->range = territory->recent;
        return;
    }
    for (unsigned byte = 0; byte < location->bytes; byte++)
        spot->stray_bytes |= !range_at(ranges, location->address + byte) << byte;
}

static uint8_t bytes_past(uint64_t offset, unsigned bytes, uint64_t limit)
{
    return low_bits(bytes) & ~low_bits(offset < limit ? MIN(limit - offset, bytes) : 0);
}

static void find_private(const struct territory *territory, const struct soft_private *space,
                         struct spot *spot)
{
    const struct check_thread *thread = territory->thread;
    struct soft_location *location = &spot->location;

    location->address -= space->address + thread->eu->port->thread_id * space->stride;
    location->storage =
        location->address >= space->spill_start && location->address < space->used_bytes
            ? SOFT_STORAGE_SPILL
            : SOFT_STORAGE_PRIVATE;
    location->has_home = true;
    location->home_address = 0;
    location->home_size = space->used_bytes;
    spot->stray_bytes = bytes_past(location->address, location->bytes, space->used_bytes);
    spot->private_offset = location->address;
    while (space-- > thread->checker->watch->private_spaces)
        spot->private_offset += space->used_bytes;
}

/* Addresses wrap, so one far past the end is more likely from a negative index. */
static uint64_t with_sign(uint64_t offset, unsigned bits, uint64_t limit)
{
    return offset >= limit && offset >> (bits - 1) == 1 ? offset | ~low_bits(bits) : offset;
}

void territory_find(struct territory *territory, const struct soft_piece *piece, struct spot *spot)
{
    const struct checker *checker = territory->thread->checker;
    const struct soft_watch *watch = checker->watch;
    struct soft_location *location = &spot->location;

    *spot = (struct spot){.location = {SOFT_STORAGE_GLOBAL, .bytes = piece->bytes}};
    switch (territory->target) {
    case SOFT_TARGET_SLM:
        location->storage = SOFT_STORAGE_LOCAL;
        location->address = with_sign(piece->address, TRANSFER_SLM_ADDRESS_BITS, watch->slm_bytes);
        spot->gpu_address = location->address;
        find_range(territory, &watch->local, spot);
        return;
    case SOFT_TARGET_SURFACE:
        location->address = territory->base + with_sign(piece->address, 32, territory->limit);
        location->has_home = true;
        location->home_address = territory->base;
        location->home_size = territory->limit;
        break;
    default:
        location->address =
            soft_view_plain_address(&checker->memory->view, territory->base + piece->address);
    }
    spot->gpu_address = location->address;

    const struct soft_private *space = territory->private_space;
    if (territory->target == SOFT_TARGET_SURFACE) {
        if (!space)
            find_range(territory, &watch->global, spot);
        spot->stray_bytes |= bytes_past(piece->address, piece->bytes, territory->limit);
    } else {
        find_range(territory, &watch->global, spot);
        space = spot->stray_bytes ? space ?: private_space_at(watch, location->address) : NULL;
    }
    if (spot->stray_bytes)
        spot->range = NULL;
    if (space)
        find_private(territory, space, spot);
}
