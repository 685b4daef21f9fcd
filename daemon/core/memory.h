/* Device memory that is charged to the tenant until it has really gone. */
#pragma once

#include "core/share.h"

struct memory {
    unsigned references;
    struct context *context;
    struct device_memory *backing;
    struct gpu_span span;
    uint64_t charged_bytes;
    struct share *share;     /* if it stands for a client's memfd */
    LIST_ENTRY(memory) link; /* among the context's buffers */
    bool is_buffer;
    _Atomic bool is_poisoned; /* see struct soft_range */
};

struct memory_request {
    uint64_t size;
    enum device_memory_use use;
    uint64_t address;       /* that the client has chosen; else 0 */
    uint64_t prepaid_bytes; /* are left out of the charge, because the caller holds one for them */
    bool is_optional;       /* it is refused unless the tenant has memory to spare */
};

/* An InvalidJob's field is "address". */
struct memory *memory_new(struct context *context, const struct memory_request *request,
                          struct error *error);

static inline struct memory *memory_allocate(struct context *context, uint64_t size,
                                             enum device_memory_use use, struct error *error)
{
    return memory_new(context, &(struct memory_request){.size = size, .use = use}, error);
}

/* The device uses the range in place if it can, and else through a mirror. At a chosen address it
 * is in place or refused. `request` has the size on the device. */
struct memory *memory_share(struct context *context, const struct memory_request *request,
                            const struct share_request *range, struct error *error);

static inline struct memory *memory_hold(struct memory *memory)
{
    memory->references++;
    return memory;
}

/* Takes NULL too. */
void memory_release(struct memory *memory);
DEFINE_CLEANUP(struct memory *, memory_release)
