#include "worker/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/alloc.h"

#define INVALID(error, field, ...) FAIL(error, ERROR_INVALID_JOB, field, __VA_ARGS__)

void files_init(struct files *files, struct stream_message *message)
{
    files->count = message->fd_count;
    if (files->count)
        files->items = XNEW_ARRAY(struct client_file, files->count);
    for (size_t i = 0; i < files->count; i++) {
        int fd = take_fd(&message->fds[i]);
        /* Only memory has seals, and asking for them never reaches a file system. */
        files->items[i] = (struct client_file){.fd = fd, .in_memory = fcntl(fd, F_GET_SEALS) >= 0};
    }
}

static void free_request(uv_fs_t *request)
{
    uv_fs_req_cleanup(request);
    free(request);
}

void files_finish(struct files *files, uv_loop_t *loop)
{
    for (size_t i = 0; i < files->count; i++) {
        if (files->items[i].in_memory)
            close(files->items[i].fd);
        else
            uv_fs_close(loop, XNEW(uv_fs_t), files->items[i].fd, free_request);
    }
    free(files->items);
}

static const struct client_file *find(const struct files *files, uint64_t index, bool to_write,
                                      struct error *error)
{
    if (index >= files->count) {
        error_set(error, ERROR_INVALID_JOB, "fd",
                  "there is no descriptor %" PRIu64 ": %zu came with this message", index,
                  files->count);
        return NULL;
    }

    const struct client_file *file = &files->items[index];
    int flags = fcntl(file->fd, F_GETFL);
    const char *problem = NULL;
    if (!file->regular)
        problem = "is not a regular file or a memfd";
    else if ((flags & O_PATH) || (flags & O_ACCMODE) == (to_write ? O_RDONLY : O_WRONLY))
        problem = to_write ? "is not open for writing" : "is not open for reading";
    else if (to_write && (flags & O_APPEND))
        problem = "is open for appending, so it cannot be written at an offset";
    if (problem)
        error_set(error, ERROR_INVALID_JOB, "fd", "descriptor %" PRIu64 " %s", index, problem);
    return problem ? NULL : file;
}

bool files_find_source(const struct files *files, const struct bytes_request *request,
                       struct source *source, struct error *error)
{
    *source = (struct source){.bytes = request->base64.bytes, .size = request->base64.size};
    if (source->bytes)
        return true;

    source->file = find(files, request->fd.value, false, error);
    if (!source->file)
        return false;

    uint64_t total = source->file->size;
    source->offset = request->offset.value;
    if (source->offset > total)
        return INVALID(error, "offset", "offset %" PRIu64 " is past the file's %" PRIu64 " bytes",
                       source->offset, total);
    source->size = request->size.given ? request->size.value : total - source->offset;
    if (!range_fits(source->offset, source->size, total))
        return INVALID(error, "size",
                       "%" PRIu64 " bytes from offset %" PRIu64 " end past the file's %" PRIu64,
                       source->size, source->offset, total);
    return true;
}

const struct client_file *files_find_sink(const struct files *files, uint64_t index,
                                          struct error *error)
{
    return find(files, index, true, error);
}

bool files_check_shareable(const struct client_file *file, struct error *error)
{
    int seals = fcntl(file->fd, F_GET_SEALS);
    struct statfs system;
    struct stat status;

    if (seals < 0 || !(seals & F_SEAL_SHRINK))
        return INVALID(error, "fd", "shared memory needs a memfd sealed with F_SEAL_SHRINK");
    if ((seals & (F_SEAL_WRITE | F_SEAL_FUTURE_WRITE)) ||
        (fcntl(file->fd, F_GETFL) & O_ACCMODE) != O_RDWR)
        return INVALID(error, "fd", "a shared memfd must be writable");
    /* A hole that is punched in huge pages may not fill again, and touching it is then fatal. */
    if (fstatfs(file->fd, &system) < 0 || system.f_type != TMPFS_MAGIC)
        return INVALID(error, "fd", "a shared memfd cannot use MFD_HUGETLB");
    /* Its size was learnt before its seals were. */
    if (fstat(file->fd, &status) < 0 || (uint64_t)status.st_size < file->size)
        return INVALID(error, "fd", "the memfd shrank before it was sealed");
    return true;
}

bool files_are_in_memory(const struct files *files)
{
    for (size_t i = 0; i < files->count; i++) {
        if (!files->items[i].in_memory)
            return false;
    }
    return true;
}

void files_inspect(struct files *files)
{
    struct stat status;

    for (size_t i = 0; !files->inspected && i < files->count; i++) {
        struct client_file *file = &files->items[i];
        mode_t mode = fstat(file->fd, &status) == 0 ? status.st_mode : 0;

        file->regular = S_ISREG(mode);
        file->socket = S_ISSOCK(mode);
        file->size = file->regular ? status.st_size : 0;
    }
    files->inspected = true;
}
