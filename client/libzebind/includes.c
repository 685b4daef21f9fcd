/* SPDX-License-Identifier: MIT */
#include "libzebind/includes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "libzebind/bytes.h"
#include "proto/code.h"

/* A record has one of these for each path, and then the path with its NUL. */
struct sighting {
    uint64_t kind; /* S_IFREG, S_IFDIR or 0 */
    XXH128_hash_t contents;
};

/* Drops each "." and each "x/..": "./a/../b//c" becomes "b/c". */
static void simplify(const char *path, char simple[PATH_MAX])
{
    size_t length = 0;

    for (size_t size; *path; path += size + (path[size] == '/')) {
        size = strcspn(path, "/");
        const char *slash = memrchr(simple, '/', length);
        const char *last = slash ? slash + 1 : simple;
        bool can_go_up = length && (simple + length - last != 2 || memcmp(last, "..", 2) != 0);

        if (size == 2 && memcmp(path, "..", 2) == 0 && can_go_up) {
            length = slash ? slash - simple : 0;
        } else if (size && !(size == 1 && *path == '.') && length + size + 1 < PATH_MAX) {
            if (length)
                simple[length++] = '/';
            memcpy(simple + length, path, size);
            length += size;
        }
    }
    simple[length] = '\0';
}

/* The first header with that name; failing that, `*is_directory` if any has it for a folder. */
static const struct zebind_header *find_own_header(const struct zebind_source *source,
                                                   const char *path, bool *is_directory)
{
    const size_t folder_length = strlen(INCLUDES_OWN_FOLDER);
    char wanted[PATH_MAX], name[PATH_MAX];

    if (strncmp(path, INCLUDES_OWN_FOLDER, folder_length) == 0)
        path += folder_length + (path[folder_length] == '/');
    simplify(path, wanted);

    const size_t length = strlen(wanted);
    for (size_t i = 0; i < source->header_count; i++) {
        if ((path[0] == '/') != (source->headers[i].name[0] == '/'))
            continue;
        simplify(source->headers[i].name, name);
        if (strcmp(name, wanted) == 0)
            return &source->headers[i];
        *is_directory |= !length || (strncmp(name, wanted, length) == 0 && name[length] == '/');
    }
    return NULL;
}

/* Devices and pipes are not even opened. */
static int open_file(const char *folder, const char *path, struct include *found,
                     struct zebind_error *error)
{
    const bool in_folder = folder && path[0] != '/';
    CLEANUP(free) char *full = NULL;
    struct stat status;

    if (asprintf(&full, "%s%s%s", in_folder ? folder : "", in_folder ? "/" : "", path) < 0) {
        full = NULL;
        return OUT_OF_MEMORY(error);
    }
    if (stat(full, &status) < 0)
        return ZEBIND_OK;
    found->is_directory = S_ISDIR(status.st_mode);
    if (!S_ISREG(status.st_mode))
        return ZEBIND_OK;
    if (status.st_size > CODE_MAX_BYTES)
        return SET_FAILURE_ABOUT(error, ZEBIND_ERROR_LIMIT_EXCEEDED, "code-size",
                                 "the header %s is larger than the limit of %d bytes", full,
                                 CODE_MAX_BYTES);
    found->fd = descriptor_off_stdio(open(full, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
    if (found->fd < 0)
        return SET_FAILURE(error, ZEBIND_ERROR_SYSTEM, "cannot read the header %s: %m", full);
    return ZEBIND_OK;
}

/* Each piece's hash seeds the next. */
static bool hash_file(int fd, XXH128_hash_t *hash)
{
    char bytes[16 * KIB];
    ssize_t size;

    for (off_t at = 0; at <= CODE_MAX_BYTES; at += size) {
        memcpy(bytes, hash, sizeof *hash);
        size = TEMP_FAILURE_RETRY(pread(fd, bytes + sizeof *hash, sizeof bytes - sizeof *hash, at));
        if (size <= 0)
            return size == 0;
        *hash = XXH3_128bits(bytes, sizeof *hash + size);
    }
    errno = EFBIG;
    return false;
}

static int look(const struct zebind_source *source, const char *path, struct include *found,
                struct sighting *sighting, struct zebind_error *error)
{
    int status = open_file(source->folder, path, found, error);

    *sighting = (struct sighting){.kind = found->fd >= 0        ? S_IFREG
                                          : found->is_directory ? S_IFDIR
                                                                : 0};
    if (status || found->fd < 0 || hash_file(found->fd, &sighting->contents))
        return status;

    CLEANUP(close) int unreadable = take_fd(&found->fd);
    return SET_FAILURE(error, ZEBIND_ERROR_SYSTEM, "cannot read the header %s: %m", path);
}

/* For "#pragma once", a header must be one file by whatever path it is reached. */
static int open_own_header(struct includes *includes, const struct zebind_header *header,
                           struct include *found, struct zebind_error *error)
{
    const struct zebind_source *source = includes->source;

    includes->own_fds = includes->own_fds ?: calloc(source->header_count, sizeof(int));
    if (!includes->own_fds)
        return OUT_OF_MEMORY(error);

    int *kept = &includes->own_fds[header - source->headers];
    *kept = *kept ?: memfd_holding(header->text.bytes, header->text.size, error);
    if (*kept < 0)
        return *kept;
    found->fd = fcntl(*kept, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (found->fd < 0)
        return SET_FAILURE(error, ZEBIND_ERROR_SYSTEM, "cannot send the header %s: %m",
                           header->name);
    return ZEBIND_OK;
}

/* A source's own headers are in the cache's key, and so not in the record. */
int includes_find(struct includes *includes, const char *path, struct include *found,
                  struct zebind_error *error)
{
    struct sighting sighting;
    bool is_own_folder = false;
    const struct zebind_header *header = find_own_header(includes->source, path, &is_own_folder);

    *found = (struct include){.fd = -1, .is_directory = is_own_folder};
    if (header)
        return open_own_header(includes, header, found, error);
    if (is_own_folder)
        return ZEBIND_OK;

    int status = look(includes->source, path, found, &sighting, error);
    writer_raw(&includes->record, (const char *)&sighting, sizeof sighting);
    writer_raw(&includes->record, path, strlen(path) + 1);
    return status;
}

void includes_finish(struct includes *includes)
{
    for (size_t i = 0; includes->own_fds && i < includes->source->header_count; i++) {
        if (includes->own_fds[i] > 0)
            close(includes->own_fds[i]);
    }
    free(includes->own_fds);
    writer_finish(&includes->record);
}

bool includes_match(const struct zebind_source *source, const char *record, size_t size)
{
    for (size_t at = 0; at < size;) {
        const char *path = record + MIN(at + sizeof(struct sighting), size);
        const char *end = memchr(path, '\0', record + size - path);
        struct sighting sighting;
        struct include found = {.fd = -1};

        if (!end || look(source, path, &found, &sighting, NULL))
            return false;
        close_at_exit(&found.fd);
        if (memcmp(&sighting, record + at, sizeof sighting) != 0)
            return false;
        at = end + 1 - record;
    }
    return true;
}
