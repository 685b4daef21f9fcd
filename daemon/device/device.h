/* A GPU, as one connection has it: an address space, and a queue of batches. */
#pragma once

#include <uv.h>

#include "base/error.h"
#include "hw/product.h"

struct device {
    const char *name;   /* "pci-0000:03:00.0", "soft-dg2" */
    const char *driver; /* "i915", "xe", "soft" */
    struct hw_gpu gpu;
    const struct device_backend *backend;
};

struct device_options {
    enum {
        SOFT_DEVICES_AUTO, /* only where there is no Intel GPU */
        SOFT_DEVICES_ON,
        SOFT_DEVICES_OFF,
    } soft_devices;
    bool allow_unpreemptible; /* Gen8 */
    unsigned soft_threads;    /* 0: one for each processor */
};

/* Best first: discrete, integrated, software. */
struct device_list {
    struct device **devices;
    size_t count;
};

/* Opens every render node. All use of the file system is here, so that confinement can follow. */
void device_list_open(struct device_list *list, const struct device_options *options);
void device_list_close(struct device_list *list);

/* Makes the address space and the queue. A negative priority yields to other clients. */
bool device_start(struct device *device, uv_loop_t *loop, int priority, struct error *error);

enum device_memory_use {
    DEVICE_MEMORY_BUFFER,  /* a client's data */
    DEVICE_MEMORY_CODE,    /* below 4 GiB, since the instruction base is 0 */
    DEVICE_MEMORY_CONTROL, /* batches and printf: coherent, read and written as the GPU runs */
    DEVICE_MEMORY_SCRATCH, /* never touched by us */
};

struct device_memory {
    struct gpu_span span;
};

/* The memory is zero, and has unmapped gaps on both sides. Free it only when no submission that
 * uses it is pending. */
struct device_memory *device_allocate(struct device *device, uint64_t size,
                                      enum device_memory_use use, struct error *error);

/* Gives the GPU a range of a memfd: in place where it can, else through a copy that
 * device_memory_to_gpu() and device_memory_to_cpu() keep in step. */
struct device_memory *device_import(struct device *device, int fd, uint64_t offset, uint64_t size,
                                    struct error *error);
void device_free(struct device *device, struct device_memory *memory);

/* Call these after writing, and before reading, a span. On most parts they do nothing. */
void device_memory_to_gpu(struct device *device, struct device_memory *memory, uint64_t offset,
                          uint64_t size);
void device_memory_to_cpu(struct device *device, struct device_memory *memory, uint64_t offset,
                          uint64_t size);

struct device_submission {
    struct device_memory *batch;
    uint64_t start_address;
    uint32_t command_bytes;
    /* Called on the loop, once the GPU has stopped touching memory for this submission. */
    void (*done)(struct device_submission *submission);

    struct error error;           /* ERROR_NONE, Fault, Cancelled or DeviceLost */
    uint64_t instruction_address; /* of a Fault, where the device knows it; else 0 */
};

/* One submission is pending at a time. */
bool device_submit(struct device *device, struct device_submission *submission,
                   struct error *error);

/* Completes the pending submission now, if it has already finished: no trip through the loop. */
void device_poll(struct device *device);

/* Stops the pending submission. The address space and its contents stay. */
void device_cancel(struct device *device);
