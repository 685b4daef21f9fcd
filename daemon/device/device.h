/* A GPU, as one connection has it: an address space, and queues of batches. */
#pragma once

#include <string.h>
#include <uv.h>

#include "base/error.h"
#include "device/sharing.h"
#include "soft/watch.h"

struct device {
    const char *name;   /* "pci-0000:03:00.0", "soft-dg2" */
    const char *driver; /* "i915", "xe", "soft" */
    bool is_software;
    bool is_null;       /* it has addresses, but no queues, and no memory but for batches */
    bool debug_batches; /* it is to get one launch at a time, and each is logged */
    bool imports_lack_atomics;
    struct hw_gpu gpu;
    uint16_t pci_id;       /* for a software device, one of its product's */
    uint64_t memory_bytes; /* a card's own, or else the machine's */
    uint64_t page_bytes;   /* an allocation takes a whole number of these */
};

struct device_options {
    enum {
        SOFT_DEVICES_AUTO, /* only where there is no Intel GPU */
        SOFT_DEVICES_ON,
        SOFT_DEVICES_OFF,
    } soft_devices;
    bool allow_unpreemptible; /* Gen8 */
    unsigned soft_threads;    /* 0: one for each processor */
    bool debug_batches;
};

struct device_list {
    struct device **devices; /* best first: discrete, integrated, software */
    size_t count;
    char **problems; /* for each Intel GPU that is left out, a sentence that says why */
    size_t problem_count;
};

/* Opens every render node. All use of the file system is here, so that confinement can follow.
 * It starts no thread, and leaves a sleeping GPU free to sleep. */
void device_list_open(struct device_list *list, const struct device_options *options);

static inline bool device_goes_by(const struct device *device, const char *name)
{
    return !strcmp(device->name, name) || !strcmp(device->gpu.product->target, name);
}

/* Closes one that has not been started. */
void device_list_remove(struct device_list *list, size_t index);

/* A device that was started must have been stopped, and its loop run since. */
void device_list_close(struct device_list *list);

/* A device outside any list, for Explain. */
struct device *device_new_null(const struct hw_gpu *gpu);
void device_close(struct device *device);

/* Every ioctl request that is made after device_list_open(). */
extern const unsigned long device_ioctls[];
extern const size_t device_ioctl_count;

/* Makes the address space. */
bool device_start(struct device *device, struct device_sharing sharing, struct error *error);

/* Frees the queues that are left. Only device_free() may follow. */
void device_stop(struct device *device);

/* The CPU reads a card's own memory very slowly, so it maps none of it. Buffers and code up to this
 * size stay in system memory: to reach them there costs the GPU less than a copy would. */
#define DEVICE_MAX_SMALL_BYTES (64 * KIB)

enum device_memory_use {
    DEVICE_MEMORY_BUFFER,  /* a client's data */
    DEVICE_MEMORY_MAPPED,  /* the same, but always in system memory */
    DEVICE_MEMORY_CODE,    /* below 4 GiB, since the instruction base is 0 */
    DEVICE_MEMORY_CONTROL, /* batches and printf: below 4 GiB, and coherent as the GPU runs */
    DEVICE_MEMORY_SCRATCH, /* never touched by us */
    DEVICE_MEMORY_ROUTINE, /* code that is always mapped, and is not kept for reuse */
};

struct device_memory {
    struct gpu_span span; /* of the size that was asked for; with no map if it is on a card */
    bool is_import;       /* it is a client's own memory */
    bool lacks_atomics;   /* an import on which a kernel's atomic operations would fault */

    /* The owner may set this. It is called once the memory has really gone. */
    void (*freed)(void *owner);
    void *owner;
};

/* Nothing is mapped below this, so that a null pointer faults. */
#define DEVICE_NULL_GUARD_BYTES (16 * MIB)

/* Clients choose addresses from here up, which is where Linux maps a process's memory. */
#define DEVICE_FIRST_CHOSEN_ADDRESS (UINT64_C(1) << 46)

/* The end of those addresses; 0 if the GPU has none of them. */
uint64_t device_chosen_address_limit(const struct device *device);

/* Fails unless memory can be put there. An InvalidJob's field is "address". */
bool device_check_address(struct device *device, uint64_t address, uint64_t size,
                          struct error *error);

/* The memory is zero, starts on a page, and has unmapped gaps on both sides. Fails with
 * LimitExceeded or DeviceLost. */
struct device_memory *device_allocate(struct device *device, uint64_t size,
                                      enum device_memory_use use, struct error *error);

/* A buffer at an address that has been checked. It may have neighbours. */
struct device_memory *device_allocate_at(struct device *device, uint64_t address, uint64_t size,
                                         struct error *error);

/* Gives the GPU a range of a writable memfd that cannot shrink; the caller keeps `fd`. `address` is
 * 0 for any; else it has been checked, and `offset` starts a page. Returns NULL if the GPU cannot
 * use that range in place. */
struct device_memory *device_import(struct device *device, int fd, uint64_t offset, uint64_t size,
                                    uint64_t address);

/* Puts fresh, mapped memory in the place of an import that lacks atomics, at the same address. The
 * import's own mapping stays. No submission may be pending. */
bool device_replace_import(struct device *device, struct device_memory *memory,
                           struct error *error);

/* A kernel can follow any pointer, so the memory stays until the submissions that are pending have
 * ended. This is the only place where freeing is put off. */
void device_free(struct device *device, struct device_memory *memory);

struct device_submission {
    struct device_memory *batch;
    uint64_t start_address; /* a multiple of 8 */
    uint32_t command_bytes;
    struct soft_watch *watch; /* for a software device; else NULL */
    /* Called on the loop or from device_poll(), once the GPU has stopped touching memory for this
     * submission. It may submit again. */
    void (*done)(struct device_submission *submission);
    /* Asked when the driver has lost the batch: only one that has not started is sent again. */
    bool (*has_started)(const struct device_submission *submission);

    /* ERROR_NONE, Fault, Cancelled or DeviceLost. i915 can drop a request without a trace, so
     * success also needs the batch's own mark that it ended. */
    struct error error;
    struct soft_place place;       /* where a software device stopped */
    struct soft_location location; /* of the access that made it */
    bool hung;                     /* the kernel driver had to reset the GPU for it */
    bool stopped_slowly;           /* it would not yield when it was cancelled */
};

/* Queues run side by side, and a failure or a cancellation touches only its own. */
struct device_queue;

struct device_queue *device_queue_new(struct device *device, uv_loop_t *loop, struct error *error);

/* Ends a pending submission without calling it back, which can take half a second. */
void device_queue_free(struct device_queue *queue);

/* Frees what is only kept for the next submission. None may be pending. */
void device_queue_trim(struct device_queue *queue);

/* A queue has one submission pending at a time. All of the device's memory is within its reach. */
bool device_submit(struct device_queue *queue, struct device_submission *submission,
                   struct error *error);

/* Completes the pending submission now, if it is known to have finished: no trip through the
 * loop, and no system call. */
void device_poll(struct device_queue *queue);

/* Stops the pending submission, which is called back later. The address space and its contents
 * stay. One that had already finished keeps its own outcome. */
void device_cancel(struct device_queue *queue);
