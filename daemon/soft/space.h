/* The address space as one host thread sees it: every access of the GPU is translated here. */
#pragma once

#include <stdatomic.h>

#include "soft/gpu.h"

enum soft_access {
    SOFT_READ,
    SOFT_WRITE,
    SOFT_WRITE_ATOMICALLY, /* only for soft_view_translate() and soft_view_fault() */
};

struct soft_mapping {
    struct gpu_span span;
    enum soft_page_kind kind;
    bool writable; /* in every way, through the span's pointer */
};

enum {
    SOFT_VIEW_ENTRIES = 64,
    SOFT_VIEW_VICTIMS = 16,
    SOFT_VIEW_GRANULE_BITS = 16,
    SOFT_MIN_CANONICAL_BITS = 48, /* narrower spaces have no sign extension */
};

/* A translation cache. The pointers that it gives hold until the next soft_view_refresh() or
 * soft_view_leave(); unmapping waits for one of those from every view that has entered. */
struct soft_view {
    struct soft_space *space;
    uint64_t address_mask; /* drops the sign extension of a canonical address */
    struct soft_mapping recent[SOFT_VIEW_ENTRIES + SOFT_VIEW_VICTIMS];
    unsigned next_victim;
    bool has_refused; /* an access, with a Fault; its owner resets this */
    uint64_t refused_address, refused_bytes;

    const _Atomic uint64_t *unmap_count; /* the space's */
    uint64_t seen_unmap_count;
    _Atomic uint64_t oldest_in_use; /* seen_unmap_count while entered, else UINT64_MAX */
    struct soft_view *next;
};

void soft_view_init(struct soft_view *view, struct soft_space *space, unsigned address_bits);
void soft_view_finish(struct soft_view *view);

/* Entering again is a refresh. Both return true if earlier pointers are no longer valid. */
bool soft_view_enter(struct soft_view *view);
void soft_view_leave(struct soft_view *view);

static inline bool soft_view_refresh(struct soft_view *view)
{
    return atomic_load_explicit(view->unmap_count, memory_order_relaxed) !=
               view->seen_unmap_count &&
           soft_view_enter(view);
}

const struct soft_mapping *soft_view_miss(struct soft_view *view, uint64_t address);

static inline struct soft_mapping *soft_view_entry(struct soft_view *view, uint64_t address)
{
    uint64_t granule = address >> SOFT_VIEW_GRANULE_BITS;

    /* Allocations tend to start at multiples of large powers of two. */
    return &view->recent[(granule ^ granule >> 5 ^ granule >> 16) % SOFT_VIEW_ENTRIES];
}

/* The mapping that holds an address with no sign extension, or NULL. The next look-up may
 * overwrite it. */
static inline const struct soft_mapping *soft_view_find(struct soft_view *view, uint64_t address)
{
    const struct soft_mapping *entry = soft_view_entry(view, address);

    if (LIKELY(address - entry->span.address < entry->span.size))
        return entry;
    return soft_view_miss(view, address);
}

/* Without its sign extension. An address that is not canonical stays outside the space. */
static inline uint64_t soft_view_plain_address(const struct soft_view *view, uint64_t address)
{
    uint64_t extension = ~(view->address_mask >> 1);

    return (address & extension) == extension ? address & view->address_mask : address;
}

/* Where a write goes if the mapping is not simply writable, or NULL if it is refused. */
uint8_t *soft_mapping_divert(const struct soft_mapping *mapping, uint64_t offset, uint64_t size,
                             enum soft_access access);

/* The host memory behind a range, or NULL unless one mapping holds it all and allows the access. */
static inline uint8_t *soft_view_translate(struct soft_view *view, uint64_t address, uint64_t size,
                                           enum soft_access access)
{
    address = soft_view_plain_address(view, address);

    const struct soft_mapping *mapping = soft_view_find(view, address);
    if (UNLIKELY(!mapping))
        return NULL;

    uint64_t offset = address - mapping->span.address;
    if (UNLIKELY(size > mapping->span.size - offset))
        return NULL;
    if (UNLIKELY(access != SOFT_READ && !mapping->writable))
        return soft_mapping_divert(mapping, offset, size, access);
    return mapping->span.map + offset;
}

/* These also cross from one mapping into the next. Their Fault gives the first bad address. */
bool soft_view_read(struct soft_view *view, uint64_t address, void *data, uint64_t size,
                    struct error *error);
bool soft_view_write(struct soft_view *view, uint64_t address, const void *data, uint64_t size,
                     struct error *error);

/* Sets the Fault for a range that soft_view_translate() refused, and returns false. */
bool soft_view_fault(struct soft_view *view, uint64_t address, uint64_t size,
                     enum soft_access access, struct error *error);
