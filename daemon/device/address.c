/* A next-fit allocator over a sorted array of ranges. */
#include "device/address.h"

#include <assert.h>
#include <string.h>

#include "base/alloc.h"
#include "base/search.h"

void address_zone_init(struct address_zone *zone, struct address_range bounds, uint64_t alignment,
                       uint64_t gap_bytes)
{
    *zone = (struct address_zone){.bounds = bounds, .alignment = alignment, .gap_bytes = gap_bytes};
}

void address_zone_finish(struct address_zone *zone)
{
    free(zone->used);
    *zone = (struct address_zone){0};
}

static size_t first_used_from(const struct address_zone *zone, uint64_t address)
{
    return FIRST_WHERE(i, zone->used_count, zone->used[i].start >= address);
}

static void insert(struct address_zone *zone, size_t index, struct address_range range)
{
    if (zone->used_count == zone->used_capacity) {
        zone->used_capacity = MAX(2 * zone->used_capacity, 16);
        zone->used = xreallocarray(zone->used, zone->used_capacity, sizeof(*zone->used));
    }
    memmove(&zone->used[index + 1], &zone->used[index],
            (zone->used_count++ - index) * sizeof(*zone->used));
    zone->used[index] = range;
}

static uint64_t allocate_from(struct address_zone *zone, uint64_t from, uint64_t size)
{
    for (size_t i = first_used_from(zone, from); i <= zone->used_count; i++) {
        uint64_t hole_start = i ? zone->used[i - 1].end : zone->bounds.start;
        uint64_t hole_end = i < zone->used_count ? zone->used[i].start : zone->bounds.end;
        uint64_t start = MAX(hole_start, from) + zone->gap_bytes;

        if (range_fits(start, size + zone->gap_bytes, hole_end)) {
            zone->next = start + size;
            insert(zone, i, (struct address_range){start, start + size});
            return start;
        }
    }
    return 0;
}

uint64_t address_zone_allocate(struct address_zone *zone, uint64_t size)
{
    if (!size || size > zone->bounds.end - zone->bounds.start)
        return 0;
    size = align_up(size, zone->alignment);
    return allocate_from(zone, zone->next, size) ?: allocate_from(zone, 0, size);
}

bool address_zone_has_room(const struct address_zone *zone, uint64_t address, uint64_t size)
{
    size_t next = first_used_from(zone, address);
    uint64_t hole_start = next ? zone->used[next - 1].end : zone->bounds.start;
    uint64_t hole_end = next < zone->used_count ? zone->used[next].start : zone->bounds.end;

    return address >= hole_start && range_fits(address, size, hole_end);
}

void address_zone_claim(struct address_zone *zone, uint64_t address, uint64_t size)
{
    assert(address_zone_has_room(zone, address, size));
    insert(zone, first_used_from(zone, address), (struct address_range){address, address + size});
}

void address_zone_free(struct address_zone *zone, uint64_t address)
{
    size_t index = first_used_from(zone, address);

    assert(index < zone->used_count && zone->used[index].start == address);
    memmove(&zone->used[index], &zone->used[index + 1],
            (--zone->used_count - index) * sizeof(*zone->used));
}
