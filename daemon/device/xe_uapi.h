/* The part of the xe driver's interface that we use, since Debian 12 has no xe_drm.h. A test holds
 * every size, offset and number here to the real header. */
#pragma once

#include <drm.h>
#include <stdint.h>

enum xe_query_kind {
    XE_QUERY_ENGINES = 0,
    XE_QUERY_REGIONS = 1,
    XE_QUERY_CONFIG = 2,
    XE_QUERY_GTS = 3,
    XE_QUERY_TOPOLOGY = 5,
};

/* With a size of 0, this only asks for the size. */
struct xe_query {
    uint64_t extensions;
    uint32_t kind;
    uint32_t size;
    uint64_t reply;
    uint64_t zero[2];
};

enum xe_engine_class {
    XE_ENGINE_RENDER = 0,
    XE_ENGINE_COPY = 1,
    XE_ENGINE_COMPUTE = 4,
};

struct xe_engine {
    uint16_t engine_class;
    uint16_t instance;
    uint16_t gt;
    uint16_t zero;
};

struct xe_engine_list {
    uint32_t count;
    uint32_t unused;
    struct {
        struct xe_engine engine;
        uint64_t unused[3];
    } entries[];
};

enum xe_region_class {
    XE_REGION_SYSTEM = 0,
    XE_REGION_LOCAL = 1,
};

struct xe_region {
    uint16_t region_class;
    uint16_t instance; /* its bit in a placement mask */
    uint32_t page_bytes;
    uint64_t total_bytes;
    uint64_t used_bytes;
    uint64_t visible_bytes;
    uint64_t unused[7];
};

struct xe_region_list {
    uint32_t count;
    uint32_t unused;
    struct xe_region entries[];
};

enum xe_priority {
    XE_PRIORITY_LOW = 0,
    XE_PRIORITY_NORMAL = 1,
    XE_PRIORITY_HIGH = 2,
};

enum {
    XE_CONFIG_HAS_COMPRESSION_HINT = 1 << 3,
};

struct xe_config {
    uint32_t value_count;
    uint32_t unused;
    uint64_t revision_and_device;
    uint64_t flags;
    uint64_t alignment;
    uint64_t address_bits;
    uint64_t max_priority;
};

struct xe_gt {
    uint16_t type;
    uint16_t tile;
    uint16_t id;
    uint16_t unused[3];
    uint32_t timestamp_hz;
    uint64_t near_regions;
    uint64_t far_regions;
    uint16_t ip_version[3];
    uint16_t more_unused[29];
};

struct xe_gt_list {
    uint32_t count;
    uint32_t unused;
    struct xe_gt entries[];
};

enum xe_mask_kind {
    XE_MASK_GEOMETRY_SUBSLICES = 1,
    XE_MASK_COMPUTE_SUBSLICES = 2,
    XE_MASK_EUS = 4,
    XE_MASK_WIDE_EUS = 5,
};

/* The topology is a run of these, each followed by its bits. */
struct xe_mask {
    uint16_t gt;
    uint16_t kind;
    uint32_t size;
};

enum {
    XE_OBJECT_VISIBLE = 1 << 2,
};

enum xe_cpu_caching {
    XE_CPU_WRITE_BACK = 1,
    XE_CPU_WRITE_COMBINED = 2,
};

struct xe_object_create {
    uint64_t extensions;
    uint64_t size;
    uint32_t placement;
    uint32_t flags;
    uint32_t vm;
    uint32_t handle;
    uint16_t cpu_caching;
    uint16_t zero[11];
};

struct xe_object_offset {
    uint64_t extensions;
    uint32_t handle;
    uint32_t flags;
    uint64_t offset;
    uint64_t zero[2];
};

enum {
    XE_VM_LONG_RUNNING = 1 << 1,
};

struct xe_vm_create {
    uint64_t extensions;
    uint32_t flags;
    uint32_t vm;
    uint64_t zero[2];
};

/* For a VM, or a queue. */
struct xe_destroy {
    uint32_t id;
    uint32_t zero[5];
};

enum xe_bind_action {
    XE_BIND_OBJECT = 0,
    XE_BIND_NOTHING = 1,
    XE_BIND_USER_MEMORY = 2,
};

enum {
    XE_BIND_NULL = 1 << 2, /* with no object: reads give zero, and writes are dropped */
};

struct xe_binding {
    uint64_t extensions;
    uint32_t handle;
    uint16_t pat_index;
    uint16_t zero;
    uint64_t source; /* an offset in the object, or a pointer */
    uint64_t size;
    uint64_t address;
    uint32_t action;
    uint32_t flags;
    uint32_t prefetch_region;
    uint32_t more_zero[7];
};

struct xe_bind {
    uint64_t extensions;
    uint32_t vm;
    uint32_t queue;
    uint32_t zero;
    uint32_t binding_count;
    union {
        struct xe_binding binding;
        uint64_t bindings; /* a pointer, if there are several */
    };
    uint32_t more_zero;
    uint32_t sync_count;
    uint64_t syncs;
    uint64_t last_zero[2];
};

enum {
    XE_SYNC_USER_FENCE = 2,
    XE_SYNC_SIGNAL = 1 << 0,
};

/* A user fence's address is the CPU's for a bind, and the GPU's for a batch. */
struct xe_sync {
    uint64_t extensions;
    uint32_t type;
    uint32_t flags;
    uint64_t address;
    uint64_t value;
    uint64_t zero[2];
};

enum {
    XE_QUEUE_PRIORITY = 0,
};

struct xe_property {
    uint64_t next;
    uint64_t zero;
    uint32_t property;
    uint32_t more_zero;
    uint64_t value;
    uint64_t last_zero[2];
};

struct xe_queue_create {
    uint64_t extensions;
    uint16_t width;
    uint16_t engine_count;
    uint32_t vm;
    uint32_t flags;
    uint32_t queue;
    uint64_t engines;
    uint64_t zero[2];
};

struct xe_exec {
    uint64_t extensions;
    uint32_t queue;
    uint32_t sync_count;
    uint64_t syncs;
    uint64_t address;
    uint16_t batch_count;
    uint16_t zero[11];
};

enum {
    XE_WAIT_EQUAL = 0,
    XE_WAIT_AT_LEAST = 3,
};

struct xe_wait {
    uint64_t extensions;
    uint64_t pointer;
    uint16_t comparison;
    uint16_t flags;
    uint32_t zero;
    uint64_t value;
    uint64_t mask;
    int64_t timeout_ns;
    uint32_t queue; /* its reset ends the wait, with EIO */
    uint32_t more_zero[5];
};

#define XE_IOCTL_QUERY DRM_IOWR(DRM_COMMAND_BASE + 0, struct xe_query)
#define XE_IOCTL_OBJECT_CREATE DRM_IOWR(DRM_COMMAND_BASE + 1, struct xe_object_create)
#define XE_IOCTL_OBJECT_OFFSET DRM_IOWR(DRM_COMMAND_BASE + 2, struct xe_object_offset)
#define XE_IOCTL_VM_CREATE DRM_IOWR(DRM_COMMAND_BASE + 3, struct xe_vm_create)
#define XE_IOCTL_VM_DESTROY DRM_IOW(DRM_COMMAND_BASE + 4, struct xe_destroy)
#define XE_IOCTL_BIND DRM_IOW(DRM_COMMAND_BASE + 5, struct xe_bind)
#define XE_IOCTL_QUEUE_CREATE DRM_IOWR(DRM_COMMAND_BASE + 6, struct xe_queue_create)
#define XE_IOCTL_QUEUE_DESTROY DRM_IOW(DRM_COMMAND_BASE + 7, struct xe_destroy)
#define XE_IOCTL_EXEC DRM_IOW(DRM_COMMAND_BASE + 9, struct xe_exec)
#define XE_IOCTL_WAIT DRM_IOWR(DRM_COMMAND_BASE + 10, struct xe_wait)
