/* SPDX-License-Identifier: MIT */
/* DescribeCompiler and OpenCompiler. The worker only passes the client's socket on. */
#include <inttypes.h>

#include "proto/schema_table.h"
#include "worker/methods/methods.h"

static const struct hw_product *find_product(const struct session *session, const char *name,
                                             struct error *error)
{
    const struct hw_product *product = name ? hw_product_by_target(name) : NULL;

    if (product)
        return product;

    const struct device *device = name ? session_find_device(session, name, error)
                                       : session_best_device(session, NULL, error);
    return device ? device->gpu.product : NULL;
}

static const struct control_compiler *
find_compiler(const struct session *session, const struct hw_product *product, struct error *error)
{
    const struct control_compilers *compilers = tenant_compilers(session->tenant);
    const struct control_compiler *compiler =
        control_find_compiler(compilers, product - hw_products);

    if (compilers->cannot_confine)
        error_set(error, ERROR_UNSUPPORTED, "compiler",
                  "the daemon cannot confine a compiler on this kernel; its log says why");
    else if (!compiler)
        error_set(error, ERROR_UNSUPPORTED, "compiler",
                  "the daemon has no compiler for %s; on its host, install a version of Intel's "
                  "ocloc that knows that product (Debian's package is intel-ocloc, or in Debian 12 "
                  "intel-opencl-icd), and reload the daemon",
                  product->target);
    return compiler;
}

static bool describe_compiler(struct call *call, struct error *error)
{
    const struct hw_product *product =
        find_product(call->session, call->request.device.device, error);
    const struct control_compiler *compiler =
        product ? find_compiler(call->session, product, error) : NULL;

    if (!compiler)
        return false;
    varlink_begin_reply(&call->answer);
    writer_string(&call->answer, "target", product->target);
    writer_string(&call->answer, "version", compiler->version);
    writer_string(&call->answer, "id", compiler->id);
    varlink_end_reply(&call->answer, false);
    return true;
}

const struct method describe_compiler_method = {
    .name = "io.zebind.DescribeCompiler",
    .schema = &device_schema,
    .steps = {describe_compiler},
};

static bool open_compiler(struct call *call, struct error *error)
{
    const struct device_request *request = &call->request.device;
    const struct hw_product *product = find_product(call->session, request->device, error);
    uint64_t index = request->fd.value;

    if (!product || !find_compiler(call->session, product, error))
        return false;
    if (index >= call->files.count || !call->files.items[index].socket)
        return FAIL(error, ERROR_INVALID_JOB, "fd",
                    "descriptor %" PRIu64 " of this message is not a socket", index);
    return tenant_open_compiler(call->session->tenant, product - hw_products,
                                call->files.items[index].fd, error);
}

#define TYPE struct device_request
static const struct schema open_schema =
    SCHEMA(NULL, OPTIONAL("device", device, A(STRING)), REQUIRED("fd", fd, A(COUNT)));
#undef TYPE

const struct method open_compiler_method = {
    .name = "io.zebind.OpenCompiler",
    .schema = &open_schema,
    .steps = {open_compiler},
};
