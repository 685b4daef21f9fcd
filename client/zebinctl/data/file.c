#include "zebinctl/data/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"

bool write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

        if (written < 0)
            return false;
        done += written;
    }
    return true;
}

struct region region_new(uint64_t size)
{
    int fd = memfd_create("zebinctl", MFD_CLOEXEC);

    if (fd < 0 || ftruncate(fd, size) < 0)
        die(EXIT_SYSTEM, "cannot make %s of memory: %s", format_bytes(size), strerror(errno));
    return (struct region){.fd = fd, .size = size};
}

void region_close(struct region *region)
{
    close_at_exit(&region->fd);
    region->fd = -1;
}

static bool read_stream(struct region *region, int fd, uint64_t max_size)
{
    char piece[64 * KIB];
    ssize_t size;

    *region = region_new(0);
    while ((size = TEMP_FAILURE_RETRY(read(fd, piece, sizeof piece))) > 0) {
        region->size += size;
        if (region->size > MIN(max_size, PIPE_MAX_BYTES)) {
            errno = EFBIG;
            return false;
        }
        if (!write_all(region->fd, piece, size))
            return false;
    }
    return size == 0;
}

bool region_open(struct region *region, const char *path, uint64_t max_size)
{
    static bool input_taken;
    struct stat status;

    if (strcmp(path, "-") == 0) {
        if (input_taken)
            die(EXIT_USAGE, "standard input ('-') can be read only once");
        input_taken = true;
        return read_stream(region, STDIN_FILENO, max_size);
    }
    CLEANUP(close) int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return false;
    /* Files in /proc claim to be empty. */
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return read_stream(region, fd, max_size);
    if ((uint64_t)status.st_size > max_size) {
        errno = EFBIG;
        return false;
    }
    *region = (struct region){.fd = take_fd(&fd), .size = status.st_size};
    return true;
}

/* Regions start near their file's start, so mapping from there costs nothing. */
static size_t mapped_size(const struct region *region)
{
    return MAX(region->offset + region->size, 1);
}

void *region_map(const struct region *region, bool writable)
{
    char *map = mmap(NULL, mapped_size(region), PROT_READ | (writable ? PROT_WRITE : 0),
                     writable ? MAP_SHARED : MAP_PRIVATE, region->fd, 0);

    if (map == MAP_FAILED)
        die(EXIT_SYSTEM, "cannot map %s: %s", format_bytes(region->size), strerror(errno));
    return map + region->offset;
}

void region_unmap(const struct region *region, void *map)
{
    munmap((char *)map - region->offset, mapped_size(region));
}

char *read_file(const char *path, uint64_t max_size, size_t *size)
{
    struct region region;

    if (!region_open(&region, path, max_size)) {
        if (errno == EFBIG)
            die(EXIT_LIMIT_EXCEEDED, "%s is larger than %s", path, format_bytes(max_size));
        die(EXIT_SYSTEM, "cannot read %s: %s", path, strerror(errno));
    }
    char *map = region_map(&region, false);
    char *bytes = arena_strndup(&process_arena, map, region.size);
    *size = region.size;
    region_unmap(&region, map);
    region_close(&region);
    return bytes;
}

bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');

    return dot && strcasecmp(dot, extension) == 0;
}
