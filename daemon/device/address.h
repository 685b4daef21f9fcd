/* Hands out GPU addresses, with unmapped gaps between them so that a stray access faults. */
#pragma once

#include "base/macro.h"

struct address_range {
    uint64_t start, end;
};

struct address_zone {
    struct address_range bounds;
    uint64_t alignment;
    uint64_t gap_bytes;
    uint64_t next; /* the search goes on from here, so a freed address stays unused for long */
    struct address_range *used; /* in order */
    size_t used_count, used_capacity;
};

/* The bounds and the gap are multiples of the alignment, which is a power of two. */
void address_zone_init(struct address_zone *zone, struct address_range bounds, uint64_t alignment,
                       uint64_t gap_bytes);
void address_zone_finish(struct address_zone *zone);

/* Returns 0 if no hole is large enough. */
uint64_t address_zone_allocate(struct address_zone *zone, uint64_t size);

/* For an address that the caller chooses. No gap is kept. */
bool address_zone_has_room(const struct address_zone *zone, uint64_t address, uint64_t size);
void address_zone_claim(struct address_zone *zone, uint64_t address, uint64_t size);

void address_zone_free(struct address_zone *zone, uint64_t address);
