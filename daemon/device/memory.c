/* Device memory, whatever the backend: addresses, a pool, and imports. */
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "device/backend.h"

#define LOW_ZONE_END (4 * GIB)
/* Indexing from a null pointer faults this far. */
#define POOL_MAX_ALLOCATION_BYTES (256 * KIB)

enum {
    POOL_MAX_COUNT = 16,
    POOL_MAX_BYTES = MIB, /* nobody is charged for it */
    /* Sets the size of a gap. It is no power of two, as a wrong index so often is. */
    GAPS_PER_ZONE = 100000,
    /* Kernels take a buffer to be aligned for any type; the widest is long16. */
    IN_PLACE_ALIGNMENT = 128,
    CACHE_LINE_BYTES = 64,
};

uint64_t backend_address_limit(unsigned address_bits)
{
    /* Below bit 47, no address needs a sign extension. */
    return UINT64_C(1) << MIN(address_bits, 47);
}

static void zone_init(struct address_zone *zone, uint64_t start, uint64_t end)
{
    uint64_t share = (end - start) / GAPS_PER_ZONE;
    uint64_t alignment = share < HUGE_PAGE_BYTES ? DEVICE_LOCAL_PAGE_BYTES : HUGE_PAGE_BYTES;

    address_zone_init(zone, (struct address_range){start, end}, alignment,
                      align_up(share, alignment));
}

/* i915 keeps the top of the space for itself on some parts. */
static uint64_t usable_limit(const struct device *device)
{
    return backend_address_limit(device->gpu.address_bits) - HUGE_PAGE_BYTES;
}

uint64_t device_chosen_address_limit(const struct device *device)
{
    return usable_limit(device) > DEVICE_FIRST_CHOSEN_ADDRESS ? usable_limit(device) : 0;
}

void backend_memory_init(struct backend *backend)
{
    uint64_t limit = MIN(usable_limit(&backend->device), DEVICE_FIRST_CHOSEN_ADDRESS);
    uint64_t boundary = limit > LOW_ZONE_END ? LOW_ZONE_END : 1 * GIB;
    struct address_range chosen = {DEVICE_FIRST_CHOSEN_ADDRESS,
                                   device_chosen_address_limit(&backend->device)};

    zone_init(&backend->low_zone, DEVICE_NULL_GUARD_BYTES, boundary);
    zone_init(&backend->high_zone, boundary, limit);
    address_zone_init(&backend->chosen_zone, chosen, backend->device.page_bytes, 0);
    TAILQ_INIT(&backend->live);
    TAILQ_INIT(&backend->retired);
    TAILQ_INIT(&backend->pool);
}

static bool holds_instructions(enum device_memory_use use)
{
    return use == DEVICE_MEMORY_CODE || use == DEVICE_MEMORY_CONTROL ||
           use == DEVICE_MEMORY_ROUTINE;
}

static struct address_zone *zone_for(struct backend *backend, enum device_memory_use use)
{
    return holds_instructions(use) ? &backend->low_zone : &backend->high_zone;
}

bool device_check_address(struct device *device, uint64_t address, uint64_t size,
                          struct error *error)
{
    const struct address_zone *zone = &backend_of(device)->chosen_zone;

    if (!zone->bounds.end)
        return FAIL(error, ERROR_UNSUPPORTED, "addresses",
                    "%s has only %u address bits, so addresses cannot be chosen", device->name,
                    device->gpu.address_bits);
    if (address < zone->bounds.start || !range_fits(address, size, zone->bounds.end))
        return FAIL(error, ERROR_INVALID_JOB, "address",
                    "a buffer must lie between the addresses 0x%" PRIx64 " and 0x%" PRIx64,
                    zone->bounds.start, zone->bounds.end);
    if (address % device->page_bytes)
        return FAIL(error, ERROR_INVALID_JOB, "address",
                    "on %s an address must be a multiple of %" PRIu64, device->name,
                    device->page_bytes);
    return address_zone_has_room(zone, address, align_up(size, device->page_bytes)) ||
           FAIL(
               error, ERROR_INVALID_JOB, "address",
               "another buffer is at these addresses, or a kernel may still be using one that was");
}

/* `address` is 0 for any. */
static struct allocation *reserve(struct backend *backend, uint64_t address, uint64_t page_bytes,
                                  enum device_memory_use use, struct error *error)
{
    if (address)
        address_zone_claim(&backend->chosen_zone, address, page_bytes);
    else
        address = address_zone_allocate(zone_for(backend, use), page_bytes);
    if (!address) {
        error_set(error, ERROR_LIMIT_EXCEEDED, "deviceMemory",
                  "the address space of %s has no room for another %ju bytes", backend->device.name,
                  (uintmax_t)page_bytes);
        return NULL;
    }

    struct allocation *allocation = XNEW(struct allocation);
    allocation->use = use;
    allocation->born = backend->submission_count;
    allocation->pages = (struct gpu_span){.address = address, .size = page_bytes};
    return allocation;
}

static void unreserve(struct backend *backend, struct allocation *allocation)
{
    address_zone_free(is_at_chosen_address(allocation) ? &backend->chosen_zone
                                                       : zone_for(backend, allocation->use),
                      allocation->pages.address);
    free(allocation);
}

static void destroy(struct backend *backend, struct allocation *allocation)
{
    backend->ops->release(backend, allocation);
    if (allocation->imported.map)
        munmap(allocation->imported.map, allocation->imported.size);
    unreserve(backend, allocation);
}

static void destroy_all(struct backend *backend, struct allocation_list *list)
{
    struct allocation *next = TAILQ_FIRST(list);

    TAILQ_INIT(list);
    for (struct allocation *allocation; (allocation = next);) {
        next = TAILQ_NEXT(allocation, link);
        destroy(backend, allocation);
    }
}

static struct allocation *pool_remove(struct backend *backend, struct allocation *allocation)
{
    TAILQ_REMOVE(&backend->pool, allocation, link);
    backend->pool_count--;
    backend->pool_bytes -= allocation->pages.size;
    return allocation;
}

static struct allocation *pool_take(struct backend *backend, uint64_t page_bytes,
                                    enum device_memory_use use)
{
    struct allocation *allocation;

    TAILQ_FOREACH(allocation, &backend->pool, link) {
        if (allocation->pages.size == page_bytes && allocation->use == use)
            return pool_remove(backend, allocation);
    }
    return NULL;
}

/* The software GPU has no pool, so that it reports every use of freed memory. */
static void recycle(struct backend *backend, struct allocation *allocation)
{
    if (allocation->memory.freed)
        allocation->memory.freed(allocation->memory.owner);
    allocation->memory.freed = NULL;

    if (backend->device.is_software || allocation->imported.map || !allocation->pages.map ||
        is_at_chosen_address(allocation) || allocation->use == DEVICE_MEMORY_ROUTINE ||
        allocation->pages.size > POOL_MAX_ALLOCATION_BYTES) {
        destroy(backend, allocation);
        return;
    }

    TAILQ_INSERT_HEAD(&backend->pool, allocation, link);
    backend->pool_count++;
    backend->pool_bytes += allocation->pages.size;
    while (backend->pool_count > POOL_MAX_COUNT || backend->pool_bytes > POOL_MAX_BYTES)
        destroy(backend, pool_remove(backend, TAILQ_LAST(&backend->pool, allocation_list)));
}

static bool belongs_on_card(uint64_t page_bytes, enum device_memory_use use)
{
    if (use == DEVICE_MEMORY_BUFFER || use == DEVICE_MEMORY_CODE)
        return page_bytes > DEVICE_MAX_SMALL_BYTES;
    return use == DEVICE_MEMORY_SCRATCH;
}

static struct allocation *create(struct backend *backend, uint64_t address, uint64_t page_bytes,
                                 enum device_memory_use use, struct error *error)
{
    struct allocation *allocation = reserve(backend, address, page_bytes, use, error);
    if (!allocation)
        return NULL;

    allocation->is_local = backend->has_own_memory && belongs_on_card(page_bytes, use);
    int result = backend->ops->create(backend, allocation);
    if (result < 0) {
        unreserve(backend, allocation);
        backend_fail(backend, result, "allocate memory", error);
        return NULL;
    }
    return allocation;
}

/* Returns NULL if the backend cannot use this memory in place. */
static struct allocation *adopt(struct backend *backend, uint64_t address, struct gpu_span imported)
{
    struct error ignored;
    struct allocation *allocation =
        reserve(backend, address, imported.size, DEVICE_MEMORY_BUFFER, &ignored);
    if (!allocation)
        return NULL;

    allocation->pages.map = imported.map;
    allocation->imported = imported;
    allocation->memory.is_import = true;
    if (backend->ops->adopt(backend, allocation) < 0) {
        unreserve(backend, allocation);
        return NULL;
    }
    return allocation;
}

static bool check_size(const struct device *device, uint64_t size, struct error *error)
{
    if (size <= device->gpu.max_buffer_bytes)
        return true;
    return FAIL(error, ERROR_LIMIT_EXCEEDED, "maxBufferSize",
                "%s takes at most %ju bytes in one piece, and %ju are needed", device->name,
                (uintmax_t)device->gpu.max_buffer_bytes, (uintmax_t)size);
}

static struct device_memory *publish(struct backend *backend, struct allocation *allocation,
                                     struct gpu_span span)
{
    allocation->memory.span = span;
    TAILQ_INSERT_TAIL(&backend->live, allocation, link);
    return &allocation->memory;
}

struct device_memory *device_allocate(struct device *device, uint64_t size,
                                      enum device_memory_use use, struct error *error)
{
    struct backend *backend = backend_of(device);

    if (!check_size(device, size, error))
        return NULL;

    uint64_t padding = holds_instructions(use) ? backend->prefetch_bytes : 0;
    uint64_t page_bytes = align_up(MAX(size, 1) + padding, device->page_bytes);
    struct allocation *allocation = pool_take(backend, page_bytes, use);

    /* What lies further on in a large page is out of bounds, and this client's own anyway. */
    if (allocation)
        memset(allocation->pages.map, 0, align_up(size, HOST_PAGE_BYTES));
    else if (!(allocation = create(backend, 0, page_bytes, use, error)))
        return NULL;
    return publish(backend, allocation,
                   (struct gpu_span){allocation->pages.address, size, allocation->pages.map});
}

struct device_memory *device_allocate_at(struct device *device, uint64_t address, uint64_t size,
                                         struct error *error)
{
    struct backend *backend = backend_of(device);

    if (!check_size(device, size, error))
        return NULL;

    struct allocation *allocation =
        create(backend, address, align_up(size, device->page_bytes), DEVICE_MEMORY_BUFFER, error);
    if (!allocation)
        return NULL;
    return publish(backend, allocation, (struct gpu_span){address, size, allocation->pages.map});
}

/* A GPU writes its cache back in whole lines, over whatever the client has put there meanwhile. */
static bool shares_a_cache_line(const struct device *device, int fd, uint64_t end)
{
    struct stat file;

    return !device->is_software && end % CACHE_LINE_BYTES &&
           (fstat(fd, &file) < 0 || (uint64_t)file.st_size > end);
}

struct device_memory *device_import(struct device *device, int fd, uint64_t offset, uint64_t size,
                                    uint64_t address)
{
    struct backend *backend = backend_of(device);

    if (offset % IN_PLACE_ALIGNMENT || shares_a_cache_line(device, fd, offset + size))
        return NULL;

    uint64_t lead = offset % HOST_PAGE_BYTES;
    struct gpu_span imported = {.size = align_up(lead + size, HOST_PAGE_BYTES)};
    imported.map = mmap(NULL, imported.size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset - lead);
    if (imported.map == MAP_FAILED)
        return NULL;

    struct allocation *allocation = adopt(backend, address, imported);
    if (!allocation) {
        munmap(imported.map, imported.size);
        return NULL;
    }
    return publish(backend, allocation,
                   (struct gpu_span){allocation->pages.address + lead, size, imported.map + lead});
}

bool device_replace_import(struct device *device, struct device_memory *memory, struct error *error)
{
    struct backend *backend = backend_of(device);
    struct allocation *allocation = CONTAINER_OF(memory, struct allocation, memory);
    struct allocation fresh = {
        .use = allocation->use,
        .pages = {.address = allocation->pages.address,
                  .size = align_up(allocation->pages.size, device->page_bytes)},
    };

    int result = backend->ops->create(backend, &fresh);
    if (result < 0)
        return backend_fail(backend, result, "copy a shared buffer", error);

    allocation->pages = fresh.pages;
    allocation->handle = fresh.handle;
    memory->span.map = fresh.pages.map + (memory->span.address - fresh.pages.address);
    memory->is_import = memory->lacks_atomics = false;
    return true;
}

/* Whether a submission is pending that came between the memory's birth and its death. An import
 * waits for earlier ones too, since to unmap it makes xe stop all of our queues. */
static bool is_within_reach(const struct backend *backend, const struct allocation *allocation)
{
    const uint64_t born = allocation->imported.map ? 0 : allocation->born;
    const struct device_queue *queue;

    LIST_FOREACH(queue, &backend->queues, link) {
        if (queue->pending && queue->pending_number > born &&
            queue->pending_number <= allocation->died)
            return true;
    }
    return false;
}

void device_free(struct device *device, struct device_memory *memory)
{
    struct backend *backend = backend_of(device);

    if (!memory)
        return;

    struct allocation *allocation = CONTAINER_OF(memory, struct allocation, memory);
    TAILQ_REMOVE(&backend->live, allocation, link);
    allocation->died = backend->submission_count;
    if (is_within_reach(backend, allocation))
        TAILQ_INSERT_TAIL(&backend->retired, allocation, link);
    else
        recycle(backend, allocation);
}

void backend_memory_free_retired(struct backend *backend)
{
    struct allocation *next = TAILQ_FIRST(&backend->retired);

    for (struct allocation *allocation; (allocation = next);) {
        next = TAILQ_NEXT(allocation, link);
        if (is_within_reach(backend, allocation))
            continue;
        TAILQ_REMOVE(&backend->retired, allocation, link);
        recycle(backend, allocation);
    }
}

void backend_memory_finish(struct backend *backend)
{
    destroy_all(backend, &backend->live);
    destroy_all(backend, &backend->pool);
    address_zone_finish(&backend->low_zone);
    address_zone_finish(&backend->high_zone);
    address_zone_finish(&backend->chosen_zone);
}
