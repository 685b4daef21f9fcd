/* A strict Intel render node, as an LD_PRELOAD library. docs/render-node.md says how to use it.
 *
 * Every buffer object is a range of one sparse memfd, and the node's descriptors are duplicates of
 * it. A process has one set of handles. One lock covers all state; a queue's thread drops it while
 * the software GPU runs. */
#pragma once

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/queue.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "soft/gpu.h"

#define PAGE_BYTES (4 * KIB)
#define LOCAL_PAGE_BYTES (64 * KIB)
#define SYSTEM_MEMORY_BYTES (16 * GIB)
#define TIMESTAMP_HZ 19200000
#define FOREVER UINT64_MAX

#define POINTER(integer) ((void *)(uintptr_t)(integer))
#define EXPORT __attribute__((visibility("default")))
#define ALSO_AS(function, name) __asm__(".globl " #name "\n.set " #name ", " #function)
#define REAL(name)                              \
    ({                                          \
        static void *_Atomic real;              \
        if (!real)                              \
            real = dlsym(RTLD_NEXT, #name);     \
        (__typeof__(name) *)atomic_load(&real); \
    })

/* settings.c */

struct part {
    const char *name;
    uint16_t pci_id, revision;
    uint16_t ip_version[3];
    unsigned slices, subslices, eus_per_subslice, threads_per_eu;
    unsigned slm_kib, l3_banks, compute_engines, local_gib;
};

/* A count names the allocation or the submission that is hit, from 1. The others are flags. */
#define FAULTS(X)                   \
    X(eintr, "eintr")               \
    X(enomem, "enomem")             \
    X(hang, "hang")                 \
    X(ban, "ban")                   \
    X(fused_eu, "fused-eu")         \
    X(reset, "reset")               \
    X(early_resets, "early-resets") \
    X(no_fence, "no-fence")         \
    X(slow_stop, "slow-stop")       \
    X(contended, "contended")       \
    X(unplug, "unplug")             \
    X(small_bar, "small-bar")       \
    X(no_llc, "no-llc")             \
    X(non_coherent, "non-coherent") \
    X(no_userptr, "no-userptr")     \
    X(no_access, "no-access")       \
    X(address_bits, "address-bits") \
    X(pci_id, "pci-id")             \
    X(clock_speed, "clock-speed")

struct settings {
    const struct part *part;
    struct hw_gpu gpu;
    unsigned version; /* 1255 for 12.55 */
    bool is_xe;
    bool is_null;
    bool reports;
    bool meters;
    const char *dump_folder;
    uint64_t local_bytes, visible_bytes;
    struct {
#define X(field, name) unsigned field;
        FAULTS(X)
#undef X
    } faults;
};

extern struct settings settings;

void settings_read(void);
__attribute__((noreturn)) void die(const char *format, ...) PRINTF_LIKE(1);
void report(const char *format, ...) PRINTF_LIKE(1);
uint64_t timestamp_now(void);

/* Refuses a call, as the real driver would, and reports which rule it broke. */
#define REQUIRE(condition, code)                                  \
    do {                                                          \
        if (!(condition)) {                                       \
            report("refused: %s needs %s", __func__, #condition); \
            return -(code);                                       \
        }                                                         \
    } while (0)

/* Refuses what the real driver would do, but the node cannot. */
#define LACKS(condition, what)                           \
    do {                                                 \
        if (condition) {                                 \
            report("refused: the node has no %s", what); \
            return -ENOSYS;                              \
        }                                                \
    } while (0)

/* Passes a refusal on. */
#define TRY(step)               \
    do {                        \
        int step_result = step; \
        if (step_result < 0)    \
            return step_result; \
    } while (0)

#define IS_ZERO(array) is_zero(array, sizeof(array))
bool is_zero(const void *bytes, size_t size);

/* user.c */

#define CAN_READ(array, count) is_mapped((uintptr_t)(array), (count) * sizeof(*(array)))
bool is_mapped(uint64_t pointer, uint64_t size);

/* A mapping of an object has no pages that the GPU could be given. */
bool has_pages(uint64_t pointer, uint64_t size);
bool can_pin(uint64_t pointer, uint64_t size, bool read_only);

/* memory.c */

struct buffer {
    _Atomic unsigned references;
    uint8_t *memory;
    uint64_t size;
    bool is_user_memory;
    bool is_local;
    bool may_be_local;            /* so its mapping is write-combined, even after a spill */
    bool is_visible;              /* the CPU can map it */
    bool gpu_snoops;              /* i915 */
    bool cpu_caches;              /* its mapping is write-back */
    bool has_offset;              /* for mmap */
    bool is_uncompressed;         /* xe */
    bool is_read_only, is_pinned; /* i915's user memory */
    uint32_t tiling;              /* i915 */
};

void arena_open(void);
int arena_duplicate(int flags);
uint64_t arena_offset(const struct buffer *buffer);
bool arena_read(const uint8_t *memory, void *data, size_t size);

/* Takes a filled-in buffer with no memory yet, or one of user memory. */
int buffer_create(struct buffer model, uint32_t *handle);
struct buffer *buffer_hold(struct buffer *buffer);
void buffer_drop(struct buffer *buffer);
bool local_memory_has_room(uint64_t size, bool visible);
unsigned mapping_count(void);
bool maps_a_buffer(uint64_t pointer, uint64_t size);

/* The arena's view of an address in a metered mapping, or NULL for any other address. */
void *metered_bytes(const void *address);

/* meter.c */

void meter_start(void);
void meter_stop(void);

/* handles.c */

enum handle_kind {
    HANDLE_FREE,
    HANDLE_BUFFER,
    HANDLE_VM,
    HANDLE_QUEUE,
    HANDLE_SYNCOBJ,
};

uint32_t handle_add(enum handle_kind kind, void *object);
void *handle_find(uint32_t handle, enum handle_kind kind);
int handle_close(uint32_t handle, enum handle_kind kind);
struct buffer *handle_find_by_offset(uint64_t offset);

/* Returns how many there were. */
unsigned handle_close_all(void);

/* space.c */

/* With no memory behind its span, it unbinds, unless its pages are null. */
struct binding {
    struct gpu_span span;
    struct buffer *buffer; /* NULL for xe's user memory */
    enum soft_page_kind kind;
    struct fence *user_fence; /* xe keeps the binding as it is until this has signalled */
};

struct space {
    struct binding *bindings;
    size_t count, capacity;
    struct soft_space *soft; /* once a GPU has asked for it */
    bool has_scratch_page;   /* what is not bound is null, and no fault */
};

/* Replaces whatever is in the way. */
void space_bind(struct space *space, struct binding binding);
void space_unbind(struct space *space, uint64_t address, uint64_t size);
const struct binding *space_find(const struct space *space, uint64_t address, uint64_t size);
bool space_store(const struct space *space, uint64_t address, const void *data, size_t size);
struct soft_space *space_soft(struct space *space);
void space_finish(struct space *space);
uint64_t plain_address(uint64_t address);
bool spans_overlap(struct gpu_span a, struct gpu_span b);

/* fence.c */

struct fence {
    unsigned references;
    int status;  /* 0, then 1 or a negated errno */
    int *wakers; /* our side of each exported descriptor */
    size_t waker_count;
};

struct syncobj {
    struct fence *fence;
};

extern pthread_mutex_t node_lock;

/* Sleeps, unlocked, until any state changes. False once the deadline has passed. */
bool node_wait(uint64_t deadline_ns);
void node_wake(void);
uint64_t time_left_ns(uint64_t deadline_ns);

struct fence *fence_new(void);
struct fence *fence_hold(struct fence *fence);
void fence_drop(struct fence *fence);
void fence_signal(struct fence *fence, int status);
int fence_export(struct fence *fence);
void syncobj_set(struct syncobj *syncobj, struct fence *fence);

/* job.c */

struct job {
    TAILQ_ENTRY(job) link;
    struct fence *fence;
    struct fence **waits;
    struct syncobj **signals; /* until it is submitted */
    size_t wait_count, signal_count;
    struct binding *bindings; /* i915: all that the batch may use; xe: what to bind or unbind */
    size_t binding_count;
    bool is_bind;
    uint64_t batch_address;
    uint64_t submitted_ns, deadline_ns;
    bool has_user_fence;
    uint64_t user_fence_address, user_fence_value;
    unsigned serial;
};

struct job *job_new(void);
void job_add_binding(struct job *job, struct binding binding);
void job_add_wait(struct job *job, struct fence *fence);
int job_add_syncobj(struct job *job, uint32_t handle, bool waits, bool signals);

/* At that address, or with NULL at any. */
bool job_has(const struct job *job, const struct buffer *buffer, const uint64_t *address);
bool job_is_ready(const struct job *job);
void job_free(struct job *job);

DEFINE_CLEANUP(struct job *, job_free)

/* queue.c */

/* On i915 it is only a name: each context has a space of its own. */
struct vm {
    struct space space;    /* what the GPU sees */
    struct space promised; /* what it will see after the binds so far */
    struct queue *bind_queue;
    unsigned batch_queue_count;
    bool is_long_running, has_page_faults;
    bool is_banned;
    unsigned references;
};

/* An i915 context, or an xe queue. */
struct queue {
    LIST_ENTRY(queue) link;
    uint32_t handle;
    struct vm *vm;
    struct space own_space;
    bool is_for_binds; /* xe */

    /* i915 */
    bool is_used, has_engine_map;
    uint64_t mapped_engines; /* a bit for each place in the map that is no gap */
    bool is_persistent, is_recoverable, skips_error_capture;
    int priority;

    bool is_banned, is_closed;
    unsigned hang_count;

    TAILQ_HEAD(, job) jobs; /* the first is the one that runs */
    struct soft_gpu *gpu;
    bool has_thread;
    pthread_t thread;
    atomic_bool yield, stop;
    uint64_t yield_at_ns, stop_at_ns;
};

struct node_state {
    bool is_wedged;           /* i915 takes no more work */
    uint64_t unplugged_at_ns; /* 0 if it is to stay */
    bool drops_next_batch;
    struct queue *default_context; /* i915's, once it is asked for */
    unsigned ban_score;            /* i915's, of the open file */
};

extern struct node_state node;

bool node_is_unplugged(void);

struct vm *vm_new(void);
struct vm *vm_hold(struct vm *vm);
void vm_drop(struct vm *vm);
void vm_close(struct vm *vm);

struct queue *queue_new(struct vm *vm);
void queue_close(struct queue *queue);
void queue_submit(struct queue *queue, struct job *job);

/* Starts the time that a batch has until it is next asked to yield. */
void queue_begin_turn(struct queue *queue);

/* Whether that is why its batch was stopped. */
bool queue_failed_to_yield(const struct queue *queue);

bool queues_use(const struct buffer *buffer);
bool queues_have_jobs_from(uint64_t before_ns);
void queues_finish(void);

/* run.c. Both return the status of the job's fence. */

int run_binds(struct queue *queue, const struct job *job);
int run_batch(struct queue *queue, const struct job *job);

/* walk.c and dump.c */

/* Follows a batch. It lists the commands to `log`, or else carries out those that report an end. */
void walk_batch(const struct space *space, uint64_t address, FILE *log);
void dump_submission(const struct space *space, uint64_t address, uint32_t queue);

/* ioctl.c, and the drivers. A handler returns 0 or a negated errno. */

struct call {
    unsigned long request;
    int (*handler)(void *argument);
    const char *name;
    bool allocates; /* so the fault "enomem" can hit it */
};

// clang-format off
#define CALL(request, handler) {request, handler, #handler, false}
#define ALLOCATING_CALL(request, handler) {request, handler, #handler, true}
// clang-format on

/* Each ends with an empty row. */
extern const struct call drm_calls[], i915_calls[], i915_context_calls[], i915_execbuffer_calls[],
    i915_query_calls[], xe_calls[], xe_bind_calls[], xe_query_calls[], xe_queue_calls[];

int node_open(int flags);
bool node_is_open(void);
bool is_node(int fd);
void adopt_fence_descriptor(int fd, struct fence *fence);
struct fence *fence_of_descriptor(int fd);

void set_bits(uint8_t *mask, unsigned count);
size_t describe_hardware(void *reply);
