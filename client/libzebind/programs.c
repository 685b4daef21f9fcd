/* Loading. A struct zebind_kernel is the daemon's JSON object for it. */
#include "libzebind/bytes.h"
#include "libzebind/handle.h"

static int load(struct zebind *zebind, json_t *bytes, int fd, const char *device,
                struct zebind_program **program)
{
    struct request request = {
        .method = "io.zebind.Load",
        .parameters = json_pack("{s:o, s:s?}", "zebin", bytes, "device", device),
        .fds = &fd,
        .fd_count = fd >= 0,
    };
    struct handle *handle = NULL;
    int status = handle_create(zebind, request, &handle);

    *program = (struct zebind_program *)handle;
    return status;
}

int zebind_load(struct zebind *zebind, const void *zebin, size_t size, const char *device,
                struct zebind_program **program)
{
    int status = connection_may_wait(zebind);

    *program = NULL;
    if (status)
        return status;
    if (size <= INLINE_MAX_BYTES)
        return load(zebind, bytes_inline(zebin, size), -1, device, program);

    struct zebind_error failure;
    CLEANUP(close) int fd = memfd_holding(zebin, size, &failure);
    if (fd < 0)
        return connection_fail(zebind, &failure);
    return load(zebind, bytes_in_file(0, 0, size), fd, device, program);
}

int zebind_load_file(struct zebind *zebind, const char *path, const char *device,
                     struct zebind_program **program)
{
    struct zebind_error failure;
    int status = connection_may_wait(zebind);

    *program = NULL;
    if (status)
        return status;
    CLEANUP(close) int fd = file_open(&failure, path);
    if (fd < 0)
        return connection_fail(zebind, &failure);
    return load(zebind, json_pack("{s:i}", "fd", 0), fd, device, program);
}

static const json_t *reply_of(const struct zebind_program *program)
{
    return program ? ((const struct handle *)program)->reply : NULL;
}

const char *zebind_program_device(const struct zebind_program *program)
{
    return member_string(reply_of(program), "device") ?: "";
}

const char *zebind_program_hint(const struct zebind_program *program, size_t index)
{
    return member_string(member_at(reply_of(program), "hints", index), "message");
}

const struct zebind_kernel *zebind_program_kernel(const struct zebind_program *program,
                                                  size_t index)
{
    return (const void *)member_at(reply_of(program), "kernels", index);
}

const char *zebind_kernel_name(const struct zebind_kernel *kernel)
{
    return member_string(kernel, "name") ?: "";
}

uint64_t zebind_kernel_simd(const struct zebind_kernel *kernel)
{
    return member_integer(kernel, "simd", 0);
}

uint64_t zebind_kernel_max_group_size(const struct zebind_kernel *kernel)
{
    return member_integer(kernel, "maxGroupSize", 0);
}

uint64_t zebind_kernel_required_group_size(const struct zebind_kernel *kernel, unsigned dimension)
{
    return json_integer_value(member_at(kernel, "requiredGroupSize", dimension));
}

size_t zebind_kernel_parameter_count(const struct zebind_kernel *kernel)
{
    return json_array_size(json_object_get((const void *)kernel, "parameters"));
}

const char *zebind_kernel_parameter_kind(const struct zebind_kernel *kernel, size_t index)
{
    return member_string(member_at(kernel, "parameters", index), "kind");
}

const char *zebind_kernel_parameter_name(const struct zebind_kernel *kernel, size_t index)
{
    return member_string(member_at(kernel, "parameters", index), "name");
}

const char *zebind_kernel_parameter_type(const struct zebind_kernel *kernel, size_t index)
{
    return member_string(member_at(kernel, "parameters", index), "typeName");
}

uint64_t zebind_kernel_parameter_size(const struct zebind_kernel *kernel, size_t index)
{
    return member_integer(member_at(kernel, "parameters", index), "size", 0);
}
