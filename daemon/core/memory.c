#include "core/memory.h"

#include "base/alloc.h"

static void on_freed(void *owner)
{
    struct memory *memory = owner;

    tenant_refund(memory->context->tenant, memory->charged_bytes);
    free(memory);
}

/* Gives memory that has been paid for, and has no backing yet. */
static struct memory *begin(struct context *context, const struct memory_request *request,
                            struct error *error)
{
    struct device *device = context->device;
    bool is_imaginary = device->is_null && request->use != DEVICE_MEMORY_CONTROL;
    uint64_t bytes = is_imaginary ? 0 : align_up(request->size, device->page_bytes);

    bytes -= MIN(bytes, request->prepaid_bytes);
    if (request->address && !device_check_address(device, request->address, request->size, error))
        return NULL;
    if (request->is_optional && bytes ? !tenant_charge_if_spare(context->tenant, bytes, error)
                                      : !tenant_charge(context->tenant, bytes, error))
        return NULL;

    struct memory *memory = XNEW(struct memory);
    *memory = (struct memory){.references = 1,
                              .context = context,
                              .charged_bytes = bytes,
                              .is_buffer = request->use == DEVICE_MEMORY_BUFFER};
    return memory;
}

static struct memory *complete(struct memory *memory, struct device_memory *backing)
{
    if (!backing) {
        on_freed(memory);
        return NULL;
    }
    memory->backing = backing;
    memory->span = backing->span;
    backing->freed = on_freed;
    backing->owner = memory;
    if (memory->is_buffer)
        LIST_INSERT_HEAD(&memory->context->buffers, memory, link);
    return memory;
}

struct memory *memory_new(struct context *context, const struct memory_request *request,
                          struct error *error)
{
    struct device *device = context->device;
    struct memory *memory = begin(context, request, error);

    if (!memory)
        return NULL;
    if (request->address)
        return complete(memory, device_allocate_at(device, request->address, request->size, error));
    return complete(memory, device_allocate(device, request->size, request->use, error));
}

static struct device_memory *back_share(struct device *device, const struct memory_request *request,
                                        const struct share_request *range, struct error *error)
{
    bool starts_page = range->offset % (uint64_t)getpagesize() == 0;
    bool needs_page = request->address || range->image;
    struct device_memory *backing = NULL;

    if (!image_is_padded(range->image) && (starts_page || !needs_page))
        backing = device_import(device, range->fd, range->offset, range->size, request->address);
    if (backing)
        return backing;
    if (!request->address)
        return device_allocate(device, request->size, DEVICE_MEMORY_MAPPED, error);

    error_set(error, ERROR_UNSUPPORTED, "shared-in-place",
              "a shared buffer at a chosen address is never copied, and %s cannot use this one in "
              "place; its range must start on a page and end on a cache line",
              device->name);
    return NULL;
}

struct memory *memory_share(struct context *context, const struct memory_request *request,
                            const struct share_request *range, struct error *error)
{
    CLEANUP(memory_release) struct memory *memory = begin(context, request, error);

    if (memory)
        memory = complete(memory, back_share(context->device, request, range, error));
    if (!memory)
        return NULL;
    memory->share = share_new(context, memory->backing, range, request->address, error);
    return memory->share ? TAKE_POINTER(memory) : NULL;
}

void memory_release(struct memory *memory)
{
    if (!memory || --memory->references)
        return;
    if (memory->is_buffer)
        LIST_REMOVE(memory, link);
    if (memory->share)
        share_free(memory->share);
    device_free(memory->context->device, memory->backing);
}
