/* The software GPU. It is given what hardware is given: an address space and a batch address. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "soft/host.h"
#include "soft/watch.h"

/* GPU addresses, and the host memory behind them. Nothing else is within a kernel's reach. */
struct soft_space;

struct soft_space *soft_space_new(void);
void soft_space_free(struct soft_space *space);

/* Both may be called while a batch runs. False if the range overlaps another. */
bool soft_space_map(struct soft_space *space, struct gpu_span span, bool writable);
/* Once this returns, the GPU no longer touches the host memory. */
void soft_space_unmap(struct soft_space *space, uint64_t address, uint64_t size);

enum soft_page_kind {
    SOFT_PAGE_READ_ONLY,
    SOFT_PAGE_WRITABLE,
    SOFT_PAGE_NO_ATOMICS, /* writable in every other way */
    SOFT_PAGE_NULL,       /* reads give 0, and writes are dropped; it needs no host memory */
};

/* Finds the page that holds an address, or returns false. Any of the GPU's threads may call it. */
typedef bool soft_page_walker(void *tables, uint64_t address, struct gpu_span *page,
                              enum soft_page_kind *kind);

/* A space whose page tables are the caller's, in place of soft_space_map(). As on hardware, a new
 * page is found when it is first used, and an old one may be used until the next invalidation. */
struct soft_space *soft_space_new_paged(soft_page_walker *walk, void *tables);
void soft_space_invalidate(struct soft_space *space);

/* A hardware context: the state that lasts from one batch to the next. */
struct soft_gpu;

/* `threads` host threads execute groups, the caller's included; the others start on demand. */
struct soft_gpu *soft_gpu_new(const struct hw_gpu *hw, struct soft_space *space, unsigned threads);
void soft_gpu_free(struct soft_gpu *gpu);

/* Call this before the first batch. The host must outlive the GPU. */
void soft_gpu_set_host(struct soft_gpu *gpu, const struct soft_host *host);

/* Between batches: ends its threads, and frees what is only kept for speed. */
void soft_gpu_trim(struct soft_gpu *gpu);

struct soft_fault {
    struct error error;            /* Fault or Cancelled; a Fault names the group and address */
    struct soft_place place;       /* none if the command streamer stopped */
    struct soft_location location; /* of an access that was refused */
    bool preempted;                /* the error is Cancelled, and the batch can be resumed */
};

/* Blocks until the batch ends, faults, is preempted, or `cancel` becomes true. */
bool soft_gpu_execute(struct soft_gpu *gpu, uint64_t batch_address, const atomic_bool *cancel,
                      struct soft_fault *fault);

/* The same, and fills in the watch's results, however the batch ends. */
bool soft_gpu_watch(struct soft_gpu *gpu, uint64_t batch_address, struct soft_watch *watch,
                    const atomic_bool *cancel, struct soft_fault *fault);

/* From now on, while `request` is true, a batch is preempted at the next point that it allows:
 * between groups, after a walker, at MI_ARB_CHECK, or in a semaphore wait. A group that has begun
 * runs to its end, unless the batch has all that hardware needs to stop in mid-thread. */
void soft_gpu_allow_preemption(struct soft_gpu *gpu, const atomic_bool *request);

/* Goes on with the batch that was preempted. It gets some way before it is preempted again. */
bool soft_gpu_resume(struct soft_gpu *gpu, const atomic_bool *cancel, struct soft_fault *fault);
