/* Device memory that is charged to the tenant, and counts its references. */
#pragma once

#include "base/error.h"
#include "device/device.h"
#include "worker/tenant.h"

struct allocator {
    struct device *device; /* NULL until the connection has one */
    struct tenant *tenant;
    bool device_busy;
    bool may_need_mirrors;   /* a shared buffer was not in place, or lacked atomics there */
    struct memory *released; /* while the device was busy */
};

struct memory {
    struct gpu_span span;
    struct device *device;
    struct device_memory *backing;
    struct allocator *allocator;
    uint64_t charged_bytes;
    unsigned references;
    struct memory *next_released;
};

/* `prepaid_bytes` are left out of the charge, because the caller holds one for them. */
struct memory *memory_allocate(struct allocator *allocator, uint64_t size,
                               enum device_memory_use use, uint64_t prepaid_bytes,
                               struct error *error);

/* The caller holds the charge. Returns NULL if the device cannot use that range in place. */
struct memory *memory_import(struct allocator *allocator, int fd, uint64_t offset, uint64_t size);

static inline struct memory *memory_hold(struct memory *memory)
{
    memory->references++;
    return memory;
}

/* Takes NULL too. The last reference frees the memory, once the device is idle. */
void memory_release(struct memory *memory);
void allocator_set_busy(struct allocator *allocator, bool busy);
