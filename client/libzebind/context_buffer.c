/* SPDX-License-Identifier: MIT */
/* A context's buffers, and their addresses in this process. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "libzebind/bytes.h"
#include "libzebind/context.h"
#include "libzebind/image.h"

/* How far from the addresses that it gave last time the kernel is made to look. */
#define FIRST_SLACK_BYTES ((uint64_t)MIB)
#define LAST_SLACK_BYTES (UINT64_C(1) << 40)

/* `fd` is -1 for a buffer that is not mapped. */
static int create(const struct zebind_buffer *buffer, const struct zebind_buffer_info *info, int fd,
                  struct zebind_error *error)
{
    const uintptr_t address =
        info->flags & ZEBIND_BUFFER_ADDRESSED ? (uintptr_t)buffer->pointer : 0;
    json_t *description = json_pack(
        "{s:s, s:o, s:o, s:s?, s:o, s:o, s:o, s:o, s:o, s:o}", "name", buffer->name, "size",
        size_unless_zero(info->size), "image",
        info->image ? image_describe(info->image) : json_null(), "parent",
        info->parent ? info->parent->name : NULL, "offset", size_unless_zero(info->offset),
        "address", size_unless_zero(address), "shared", fd >= 0 ? json_true() : json_null(), "data",
        fd >= 0 ? bytes_in_file(0, 0, info->size) : json_null(), "uninitialized",
        info->flags & ZEBIND_BUFFER_UNINITIALIZED ? json_true() : json_null(), "noAtomics",
        info->flags & ZEBIND_BUFFER_NO_ATOMICS ? json_true() : json_null());
    const struct request request = {
        .method = "io.zebind.CreateBuffer",
        .parameters = json_pack("{s:o, s:s}", "buffer", description, "device",
                                context_device_name(buffer->context)),
        .fds = &fd,
        .fd_count = fd >= 0,
    };

    return context_call(buffer->context, request, NULL, error);
}

static void unmap(struct zebind_buffer *buffer)
{
    if (buffer->pointer)
        munmap(TAKE_POINTER(buffer->pointer), buffer->reserved_bytes);
}

/* At the buffer's reserved addresses, if it has any. */
static int map(struct zebind_buffer *buffer, int fd, uint64_t size, struct zebind_error *error)
{
    void *pointer = mmap(buffer->pointer, size, PROT_READ | PROT_WRITE,
                         MAP_SHARED | (buffer->pointer ? MAP_FIXED : 0), fd, 0);

    if (pointer == MAP_FAILED)
        return SET_FAILURE(error, ZEBIND_ERROR_SYSTEM, "cannot map the buffer: %m");
    buffer->pointer = pointer;
    buffer->reserved_bytes = MAX(buffer->reserved_bytes, size);
    return ZEBIND_OK;
}

/* A freed buffer keeps its addresses on the device for as long as tasks use it, so we ask for ever
 * higher ones. */
static int reserve(struct zebind_buffer *buffer, uint64_t size, uint64_t slack,
                   struct zebind_error *error)
{
    static _Atomic uint64_t asked_bytes;
    const json_t *device = buffer->context->description;
    const uint64_t first = json_integer_value(member_at(device, "addresses", 0));
    const uint64_t end = json_integer_value(member_at(device, "addresses", 1));
    const uint64_t page = MAX(member_integer(device, "pageSize", 0), getpagesize());

    if (first >= end)
        return SET_FAILURE_ABOUT(error, ZEBIND_ERROR_UNSUPPORTED, "addresses",
                                 "on %s addresses cannot be chosen",
                                 context_device_name(buffer->context));

    const uint64_t kept = align_up(size, page), asked = kept + page + slack;
    const uintptr_t hint = first + atomic_fetch_add(&asked_bytes, asked) % (end - first);
    char *start =
        mmap((void *)hint, asked, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return SET_FAILURE(error, ZEBIND_ERROR_SYSTEM, "cannot reserve the buffer's addresses: %m");

    const size_t lead = align_up((uintptr_t)start, page) - (uintptr_t)start;
    if (lead)
        munmap(start, lead);
    munmap(start + lead + kept, asked - lead - kept);
    buffer->pointer = start + lead;
    buffer->reserved_bytes = kept;
    return ZEBIND_OK;
}

static int map_and_create(struct zebind_buffer *buffer, const struct zebind_buffer_info *info,
                          int fd, struct zebind_error *error)
{
    int status = fd >= 0 ? map(buffer, fd, info->size, error) : ZEBIND_OK;

    if (!status)
        status = create(buffer, info, fd, error);
    if (status)
        unmap(buffer);
    return status;
}

/* The kernel need not take a hint, and may instead give addresses that the device still has. */
static int create_addressed(struct zebind_buffer *buffer, const struct zebind_buffer_info *info,
                            int fd, struct zebind_error *error)
{
    struct zebind_error failure;

    for (uint64_t slack = 0; slack <= LAST_SLACK_BYTES; slack = MAX(4 * slack, FIRST_SLACK_BYTES)) {
        if (!reserve(buffer, info->size, slack, &failure) &&
            !map_and_create(buffer, info, fd, &failure))
            return ZEBIND_OK;
        if (strcmp(failure.subject, "buffer.address") != 0)
            break;
    }
    return failure_copy(error, &failure);
}

static int check_info(const struct zebind_context *context, const struct zebind_buffer_info *info,
                      struct zebind_error *error)
{
    const uint64_t most = zebind_device_max_buffer_size(zebind_context_device(context));
    const unsigned pointer_flags = ZEBIND_BUFFER_MAPPED | ZEBIND_BUFFER_ADDRESSED;

    if (info->flags & ~(pointer_flags | ZEBIND_BUFFER_UNINITIALIZED | ZEBIND_BUFFER_NO_ATOMICS))
        return SET_FAILURE(error, ZEBIND_ERROR_USAGE, "a buffer cannot have the flags 0x%x",
                           info->flags);
    if (info->parent && info->flags)
        return SET_FAILURE(error, ZEBIND_ERROR_USAGE, "a view has no flags of its own");
    if (info->parent && info->parent->context != context)
        return SET_FAILURE(error, ZEBIND_ERROR_USAGE, "the parent is another context's");
    if (info->flags & pointer_flags && !info->size)
        return SET_FAILURE_ABOUT(error, ZEBIND_ERROR_INVALID_JOB, "buffer.size",
                                 "a buffer with a pointer needs a size");
    if (info->flags & pointer_flags && info->size > most)
        return SET_FAILURE_ABOUT(error, ZEBIND_ERROR_LIMIT_EXCEEDED, "buffer-size",
                                 "the buffer needs %" PRIu64
                                 " bytes, and the device's limit is %" PRIu64,
                                 info->size, most);
    return ZEBIND_OK;
}

int zebind_buffer_create(struct zebind_context *context, const struct zebind_buffer_info *info,
                         struct zebind_buffer **created, struct zebind_error *error)
{
    int status = check_info(context, info, error);

    *created = NULL;
    if (status)
        return status;
    CLEANUP(free) struct zebind_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return OUT_OF_MEMORY(error);
    buffer->context = context;
    snprintf(buffer->name, sizeof buffer->name, "#%" PRIu64, ++context->last_buffer_number);

    CLEANUP(close) int fd = -1;
    if (info->flags & ZEBIND_BUFFER_MAPPED && (fd = memfd_zeroed(info->size, error)) < 0)
        return fd;
    status = info->flags & ZEBIND_BUFFER_ADDRESSED ? create_addressed(buffer, info, fd, error)
                                                   : map_and_create(buffer, info, fd, error);
    if (!status)
        *created = TAKE_POINTER(buffer);
    return status;
}

void zebind_buffer_free(struct zebind_buffer *buffer)
{
    if (!buffer)
        return;
    context_release(buffer->context, json_pack("{s:[s]}", "buffers", buffer->name));
    unmap(buffer);
    free(buffer);
}

void *zebind_buffer_pointer(const struct zebind_buffer *buffer)
{
    return buffer->pointer;
}
