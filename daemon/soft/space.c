/* The page table, and how host threads that cache its entries learn of changes. */
#include "soft/space.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>

#include "base/alloc.h"
#include "base/search.h"

#define NULL_PAGE_BYTES (4 * KIB)

struct soft_space {
    pthread_mutex_t lock;
    pthread_cond_t view_moved_on;
    struct soft_mapping *mappings; /* by address */
    size_t count, capacity;
    soft_page_walker *walk; /* in place of the mappings */
    void *tables;
    struct soft_view *views;
    _Atomic uint64_t unmap_count;
    atomic_uint waiting_unmaps;
};

struct soft_space *soft_space_new(void)
{
    struct soft_space *space = XNEW(struct soft_space);

    pthread_mutex_init(&space->lock, NULL);
    pthread_cond_init(&space->view_moved_on, NULL);
    return space;
}

struct soft_space *soft_space_new_paged(soft_page_walker *walk, void *tables)
{
    struct soft_space *space = soft_space_new();

    space->walk = walk;
    space->tables = tables;
    return space;
}

void soft_space_free(struct soft_space *space)
{
    if (!space)
        return;
    pthread_cond_destroy(&space->view_moved_on);
    pthread_mutex_destroy(&space->lock);
    free(space->mappings);
    free(space);
}

static uint64_t span_end(struct gpu_span span)
{
    return span.address + span.size;
}

static size_t first_ending_after(const struct soft_space *space, uint64_t address)
{
    return FIRST_WHERE(i, space->count, span_end(space->mappings[i].span) > address);
}

static void replace_mappings(struct soft_space *space, size_t first, size_t old_count,
                             const struct soft_mapping *with, size_t new_count)
{
    size_t count = space->count - old_count + new_count;

    if (count > space->capacity) {
        space->capacity = 2 * count;
        space->mappings = xreallocarray(space->mappings, space->capacity, sizeof(*with));
    }
    memmove(&space->mappings[first + new_count], &space->mappings[first + old_count],
            (space->count - first - old_count) * sizeof(*with));
    memcpy(&space->mappings[first], with, new_count * sizeof(*with));
    space->count = count;
}

bool soft_space_map(struct soft_space *space, struct gpu_span span, bool writable)
{
    struct soft_mapping mapping = {span, writable ? SOFT_PAGE_WRITABLE : SOFT_PAGE_READ_ONLY,
                                   writable};

    if (span_end(span) <= span.address)
        return false;

    pthread_mutex_lock(&space->lock);
    size_t next = first_ending_after(space, span.address);
    bool vacant = next == space->count || space->mappings[next].span.address >= span_end(span);
    if (vacant)
        replace_mappings(space, next, 0, &mapping, 1);
    pthread_mutex_unlock(&space->lock);
    return vacant;
}

static struct soft_mapping part_of(struct soft_mapping mapping, uint64_t start, uint64_t end)
{
    uint8_t *map = mapping.span.map + (start - mapping.span.address);

    mapping.span = (struct gpu_span){start, end - start, map};
    return mapping;
}

/* Mappings that reach beyond the range keep those parts. False if nothing was mapped there. */
static bool remove_range(struct soft_space *space, uint64_t start, uint64_t end)
{
    size_t first = first_ending_after(space, start), past = first, kept_count = 0;
    struct soft_mapping kept[2];

    while (past < space->count && space->mappings[past].span.address < end)
        past++;
    if (past == first)
        return false;

    struct soft_mapping head = space->mappings[first], tail = space->mappings[past - 1];
    if (head.span.address < start)
        kept[kept_count++] = part_of(head, head.span.address, start);
    if (span_end(tail.span) > end)
        kept[kept_count++] = part_of(tail, end, span_end(tail.span));
    replace_mappings(space, first, past - first, kept, kept_count);
    return true;
}

static bool any_view_older(const struct soft_space *space, uint64_t unmap_count)
{
    for (const struct soft_view *view = space->views; view; view = view->next) {
        if (view->oldest_in_use < unmap_count)
            return true;
    }
    return false;
}

/* The lock is held. */
static void empty_views(struct soft_space *space)
{
    uint64_t unmap_count = ++space->unmap_count;

    space->waiting_unmaps++;
    while (any_view_older(space, unmap_count))
        pthread_cond_wait(&space->view_moved_on, &space->lock);
    space->waiting_unmaps--;
}

void soft_space_unmap(struct soft_space *space, uint64_t address, uint64_t size)
{
    pthread_mutex_lock(&space->lock);
    if (size && remove_range(space, address, address + MIN(size, UINT64_MAX - address)))
        empty_views(space);
    pthread_mutex_unlock(&space->lock);
}

void soft_space_invalidate(struct soft_space *space)
{
    pthread_mutex_lock(&space->lock);
    empty_views(space);
    pthread_mutex_unlock(&space->lock);
}

void soft_view_init(struct soft_view *view, struct soft_space *space, unsigned address_bits)
{
    *view = (struct soft_view){
        .space = space,
        .address_mask = low_bits(MAX(address_bits, SOFT_MIN_CANONICAL_BITS)),
        .unmap_count = &space->unmap_count,
        .oldest_in_use = UINT64_MAX,
    };
    pthread_mutex_lock(&space->lock);
    view->next = space->views;
    space->views = view;
    pthread_mutex_unlock(&space->lock);
}

void soft_view_finish(struct soft_view *view)
{
    struct soft_space *space = view->space;
    struct soft_view **link = &space->views;

    pthread_mutex_lock(&space->lock);
    while (*link != view)
        link = &(*link)->next;
    *link = view->next;
    pthread_mutex_unlock(&space->lock);
}

static void announce(struct soft_view *view, uint64_t oldest_in_use)
{
    struct soft_space *space = view->space;

    view->oldest_in_use = oldest_in_use;
    if (space->waiting_unmaps) {
        pthread_mutex_lock(&space->lock);
        pthread_cond_broadcast(&space->view_moved_on);
        pthread_mutex_unlock(&space->lock);
    }
}

/* The view announces itself before it reads the count, and an unmap counts before it reads the
 * views. So at least one of them sees the other. */
bool soft_view_enter(struct soft_view *view)
{
    view->oldest_in_use = view->seen_unmap_count;

    uint64_t unmap_count = *view->unmap_count;
    if (unmap_count == view->seen_unmap_count)
        return false;

    memset(view->recent, 0, sizeof(view->recent));
    view->seen_unmap_count = unmap_count;
    announce(view, unmap_count);
    return true;
}

void soft_view_leave(struct soft_view *view)
{
    announce(view, UINT64_MAX);
}

static bool holds(const struct soft_mapping *mapping, uint64_t address)
{
    return address - mapping->span.address < mapping->span.size;
}

static bool search_mappings(struct soft_space *space, uint64_t address,
                            struct soft_mapping *mapping)
{
    pthread_mutex_lock(&space->lock);
    size_t index = first_ending_after(space, address);
    bool found = index < space->count && holds(&space->mappings[index], address);
    if (found)
        *mapping = space->mappings[index];
    pthread_mutex_unlock(&space->lock);
    return found;
}

static bool walk_tables(struct soft_space *space, uint64_t address, struct soft_mapping *mapping)
{
    static _Alignas(NULL_PAGE_BYTES) uint8_t zeros[NULL_PAGE_BYTES];

    if (!space->walk(space->tables, address, &mapping->span, &mapping->kind))
        return false;
    if (mapping->kind == SOFT_PAGE_NULL)
        mapping->span = (struct gpu_span){align_down(address, sizeof(zeros)), sizeof(zeros), zeros};
    mapping->writable = mapping->kind == SOFT_PAGE_WRITABLE;
    return true;
}

const struct soft_mapping *soft_view_miss(struct soft_view *view, uint64_t address)
{
    struct soft_space *space = view->space;
    struct soft_mapping *entry = soft_view_entry(view, address), found;

    /* Small neighbours share an entry, and must not take turns on the lock. */
    for (size_t i = 0; i < SOFT_VIEW_VICTIMS; i++) {
        struct soft_mapping *victim = &view->recent[SOFT_VIEW_ENTRIES + i];

        if (holds(victim, address))
            return victim;
    }

    if (!(space->walk ? walk_tables : search_mappings)(space, address, &found))
        return NULL;
    if (entry->span.size)
        view->recent[SOFT_VIEW_ENTRIES + view->next_victim++ % SOFT_VIEW_VICTIMS] = *entry;
    *entry = found;
    return entry;
}

uint8_t *soft_mapping_divert(const struct soft_mapping *mapping, uint64_t offset, uint64_t size,
                             enum soft_access access)
{
    static _Thread_local _Alignas(max_align_t) uint8_t dropped[NULL_PAGE_BYTES];

    if (mapping->kind == SOFT_PAGE_NULL)
        return memset(dropped + offset, 0, size);
    if (mapping->kind == SOFT_PAGE_NO_ATOMICS && access != SOFT_WRITE_ATOMICALLY)
        return mapping->span.map + offset;
    return NULL;
}

/* How much of a range the mapping at its start holds; 0 is a Fault. */
static uint64_t first_piece(struct soft_view *view, uint64_t address, uint64_t size,
                            enum soft_access access, uint8_t **host, struct error *error)
{
    uint64_t plain = soft_view_plain_address(view, address);
    const struct soft_mapping *mapping = soft_view_find(view, plain);

    if (!mapping)
        return FAIL(error, ERROR_FAULT, NULL, "%s unmapped address 0x%" PRIx64,
                    access == SOFT_READ ? "read of" : "write to", address);

    size = MIN(size, span_end(mapping->span) - plain);
    *host = soft_view_translate(view, address, size, access);
    if (*host)
        return size;
    if (mapping->kind == SOFT_PAGE_NO_ATOMICS)
        return FAIL(error, ERROR_FAULT, NULL, "the page at address 0x%" PRIx64 " allows no atomics",
                    address);
    return FAIL(error, ERROR_FAULT, NULL, "write to read-only address 0x%" PRIx64, address);
}

/* With no `data`, it only checks. */
static bool copy_pieces(struct soft_view *view, uint64_t address, uint8_t *data, uint64_t size,
                        enum soft_access access, struct error *error)
{
    for (uint64_t done = 0, piece; done < size; done += piece) {
        uint8_t *host;

        piece = first_piece(view, address + done, size - done, access, &host, error);
        if (!piece) {
            view->has_refused = true;
            view->refused_address = address + done;
            view->refused_bytes = size - done;
            return false;
        }
        if (data && access == SOFT_WRITE)
            memcpy(host, data + done, piece);
        else if (data)
            memcpy(data + done, host, piece);
    }
    return true;
}

bool soft_view_read(struct soft_view *view, uint64_t address, void *data, uint64_t size,
                    struct error *error)
{
    return copy_pieces(view, address, data, size, SOFT_READ, error);
}

bool soft_view_write(struct soft_view *view, uint64_t address, const void *data, uint64_t size,
                     struct error *error)
{
    return copy_pieces(view, address, (void *)data, size, SOFT_WRITE, error);
}

bool soft_view_fault(struct soft_view *view, uint64_t address, uint64_t size,
                     enum soft_access access, struct error *error)
{
    return copy_pieces(view, address, NULL, size, access, error) &&
           FAIL(error, ERROR_FAULT, NULL, "access to address 0x%" PRIx64 " spans two allocations",
                address);
}
