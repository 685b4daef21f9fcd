/* Buffer objects, and the process's mappings of them. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "node.h"

#define ARENA_BYTES (1024 * GIB)

struct mapping {
    LIST_ENTRY(mapping) link;
    void *start;
    size_t size;
    struct buffer *buffer;
    uint64_t offset; /* in the arena */
};

static int arena_fd = -1;
static uint8_t *arena;
static uint64_t arena_used = PAGE_BYTES;
static _Atomic uint64_t local_used, visible_used;

/* The software GPU unmaps memory under the node's lock, so these have their own. */
static pthread_mutex_t mapping_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, mapping) mappings;

static void *map_directly(void *address, size_t size, int protection, int flags, int fd,
                          off_t offset)
{
    return POINTER(syscall(SYS_mmap, address, size, protection, flags, fd, offset));
}

void arena_open(void)
{
    if (arena)
        return;
    arena_fd = memfd_create("render-node", MFD_CLOEXEC);
    if (arena_fd < 0 || ftruncate(arena_fd, ARENA_BYTES) < 0)
        die("cannot make the arena: %m");
    arena = map_directly(NULL, ARENA_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE,
                         arena_fd, 0);
    if (arena == MAP_FAILED)
        die("cannot map the arena: %m");
}

int arena_duplicate(int flags)
{
    return fcntl(arena_fd, flags & O_CLOEXEC ? F_DUPFD_CLOEXEC : F_DUPFD, 0);
}

uint64_t arena_offset(const struct buffer *buffer)
{
    return buffer->memory - arena;
}

/* Unlike a look through the mapping, this leaves the holes unallocated. */
bool arena_read(const uint8_t *memory, void *data, size_t size)
{
    uint64_t offset = (uintptr_t)memory - (uintptr_t)arena;

    return offset < ARENA_BYTES && pread(arena_fd, data, size, offset) == (ssize_t)size;
}

bool local_memory_has_room(uint64_t size, bool visible)
{
    return range_fits(local_used, size, settings.local_bytes) &&
           (!visible || range_fits(visible_used, size, settings.visible_bytes));
}

static void count_local_memory(const struct buffer *buffer, int64_t sign)
{
    if (buffer->is_local)
        local_used += sign * buffer->size;
    if (buffer->is_local && buffer->is_visible)
        visible_used += sign * buffer->size;
}

int buffer_create(struct buffer model, uint32_t *handle)
{
    if (!model.is_user_memory) {
        if (!range_fits(arena_used, model.size, ARENA_BYTES))
            return -ENOMEM;
        model.memory = arena + arena_used;
        arena_used += model.size;
    }

    struct buffer *buffer = XNEW(struct buffer);
    *buffer = model;
    count_local_memory(buffer, 1);
    *handle = handle_add(HANDLE_BUFFER, buffer_hold(buffer));
    return 0;
}

struct buffer *buffer_hold(struct buffer *buffer)
{
    if (buffer)
        buffer->references++;
    return buffer;
}

void buffer_drop(struct buffer *buffer)
{
    if (!buffer || --buffer->references)
        return;
    if (!buffer->is_user_memory)
        fallocate(arena_fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, arena_offset(buffer),
                  buffer->size);
    count_local_memory(buffer, -1);
    free(buffer);
}

static int check_mapping(const struct buffer *buffer, size_t size, int flags, uint64_t offset)
{
    REQUIRE(buffer && buffer->has_offset, EINVAL);
    REQUIRE(range_fits(offset - arena_offset(buffer), size, buffer->size), EINVAL);
    REQUIRE(!settings.is_xe || (offset == arena_offset(buffer) && flags & MAP_SHARED), EINVAL);
    REQUIRE(buffer->is_visible, EFAULT); /* on hardware, SIGBUS at the first access */
    return node_is_unplugged() ? -ENODEV : 0;
}

static bool is_metered(const struct buffer *buffer)
{
    return settings.meters && buffer->may_be_local;
}

static void *map_buffer(void *address, size_t size, int protection, int flags, off_t offset)
{
    struct buffer *buffer = handle_find_by_offset(offset);
    int result = check_mapping(buffer, size, flags, offset);

    if (result < 0) {
        errno = -result;
        return MAP_FAILED;
    }

    /* What the CPU writes to its cache never reaches a GPU that does not look there. */
    if (buffer->cpu_caches && !buffer->gpu_snoops)
        flags = (flags & ~MAP_TYPE) | MAP_PRIVATE;
    if (is_metered(buffer))
        protection = PROT_NONE;

    void *start = map_directly(address, size, protection, flags, arena_fd, offset);
    if (start == MAP_FAILED)
        return start;

    struct mapping *mapping = XNEW(struct mapping);
    *mapping = (struct mapping){
        .start = start, .size = size, .buffer = buffer_hold(buffer), .offset = offset};
    pthread_mutex_lock(&mapping_lock);
    LIST_INSERT_HEAD(&mappings, mapping, link);
    pthread_mutex_unlock(&mapping_lock);
    return start;
}

EXPORT void *mmap64(void *addr, size_t len, int prot, int flags, int fd, off64_t offset)
{
    if (flags & MAP_ANONYMOUS || !is_node(fd))
        return map_directly(addr, len, prot, flags, fd, offset);

    pthread_mutex_lock(&node_lock);
    void *start = map_buffer(addr, len, prot, flags, offset);
    pthread_mutex_unlock(&node_lock);
    return start;
}

ALSO_AS(mmap64, mmap);

EXPORT int munmap(void *addr, size_t len)
{
    struct mapping *ended = NULL;

    pthread_mutex_lock(&mapping_lock);
    for (struct mapping *at = LIST_FIRST(&mappings), *next; at; at = next) {
        next = LIST_NEXT(at, link);
        if ((uintptr_t)at->start - (uintptr_t)addr < len) {
            LIST_REMOVE(at, link);
            at->link.le_next = ended;
            ended = at;
        }
    }
    pthread_mutex_unlock(&mapping_lock);

    while (ended) {
        CLEANUP(free) struct mapping *mapping = ended;

        ended = LIST_NEXT(mapping, link);
        buffer_drop(mapping->buffer);
    }
    return syscall(SYS_munmap, addr, len);
}

void *metered_bytes(const void *address)
{
    void *bytes = NULL;

    if (!settings.meters)
        return NULL;
    pthread_mutex_lock(&mapping_lock);
    for (const struct mapping *at = LIST_FIRST(&mappings); at; at = LIST_NEXT(at, link)) {
        size_t offset = (uintptr_t)address - (uintptr_t)at->start;

        if (offset < at->size && is_metered(at->buffer))
            bytes = arena + at->offset + offset;
    }
    pthread_mutex_unlock(&mapping_lock);
    return bytes;
}

bool maps_a_buffer(uint64_t pointer, uint64_t size)
{
    bool found = false;

    pthread_mutex_lock(&mapping_lock);
    for (const struct mapping *at = LIST_FIRST(&mappings); at; at = LIST_NEXT(at, link))
        found |= (uintptr_t)at->start < pointer + size && pointer < (uintptr_t)at->start + at->size;
    pthread_mutex_unlock(&mapping_lock);
    return found;
}

unsigned mapping_count(void)
{
    unsigned count = 0;

    pthread_mutex_lock(&mapping_lock);
    for (const struct mapping *at = LIST_FIRST(&mappings); at; at = LIST_NEXT(at, link))
        count++;
    pthread_mutex_unlock(&mapping_lock);
    return count;
}
