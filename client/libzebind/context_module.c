/* SPDX-License-Identifier: MIT */
/* A context's modules. */
#include "libzebind/bytes.h"
#include "libzebind/context.h"
#include "libzebind/description.h"

int zebind_module_load(struct zebind_context *context, const void *zebin, size_t size,
                       struct zebind_module **loaded, struct zebind_error *error)
{
    CLEANUP(free) struct zebind_module *module = calloc(1, sizeof *module);

    *loaded = NULL;
    if (!module)
        return OUT_OF_MEMORY(error);
    CLEANUP(close) int fd = memfd_holding(zebin, size, error);
    if (fd < 0)
        return fd;

    const struct request request = {
        .method = "io.zebind.Load",
        .parameters = json_pack("{s:o, s:s}", "zebin", bytes_in_file(0, 0, size), "device",
                                context_device_name(context)),
        .fds = &fd,
        .fd_count = 1,
    };
    int status = context_call(context, request, &module->description, error);
    if (status)
        return status;
    module->context = context;
    module->id = member_integer(module->description, "program", 0);
    module->kernel_count = json_array_size(json_object_get(module->description, "kernels"));
    *loaded = TAKE_POINTER(module);
    return ZEBIND_OK;
}

void zebind_module_free(struct zebind_module *module)
{
    if (!module)
        return;
    context_release(module->context, json_pack("{s:[I]}", "programs", wire_size(module->id)));
    json_decref(module->description);
    free(module);
}

const struct zebind_kernel *zebind_module_kernel(const struct zebind_module *module, size_t index)
{
    return (const void *)member_at(module->description, "kernels", index);
}

json_t *module_description(const struct zebind_module *module)
{
    return module->description;
}
