/* SPDX-License-Identifier: MIT */
/* The part of xe's interface that zebind does not use. The same test holds it to the header. */
#pragma once

#include "device/xe_uapi.h"

enum {
    XE_QUERY_HARDWARE = 4,
    XE_QUERY_CYCLES = 6,
    XE_CONFIG_HAS_LOCAL_MEMORY = 1 << 0,
    XE_ENGINE_BIND = 5,
    XE_MASK_L3_BANKS = 3,
    XE_OBJECT_DEFERRED = 1 << 0,
    XE_OBJECT_SCANOUT = 1 << 1,
    XE_OBJECT_UNCOMPRESSED = 1 << 3,
    XE_VM_SCRATCH_PAGE = 1 << 0,
    XE_VM_PAGE_FAULTS = 1 << 2,
    XE_VM_NO_OVERCOMMIT = 1 << 3,
    XE_BIND_NOWHERE = 3, /* unmaps an object wherever it is */
    XE_BIND_PREFETCH = 4,
    XE_BIND_READ_ONLY = 1 << 0,
    XE_BIND_IMMEDIATE = 1 << 1,
    XE_BIND_DUMPABLE = 1 << 3,
    XE_SYNC_SYNCOBJ = 0,
    XE_SYNC_TIMELINE = 1,
    XE_MAX_SYNCS = 1024,
    XE_QUEUE_LOW_LATENCY = 1 << 0,
    XE_QUEUE_TIMESLICE = 1,
    XE_WAIT_AT_MOST = 5,
    XE_WAIT_ABSOLUTE = 1 << 0,
};

/* The two regions of a GPU with one tile, as placement masks. */
enum {
    XE_PLACE_SYSTEM = 1 << 0,
    XE_PLACE_LOCAL = 1 << 1,
};

struct xe_cycles {
    struct xe_engine engine;
    int32_t clock;
    uint32_t width;
    uint64_t ticks;
    uint64_t cpu_ns;
    uint64_t cpu_delta_ns;
};

struct xe_queue_ban {
    uint64_t extensions;
    uint32_t queue;
    uint32_t property;
    uint64_t is_banned;
    uint64_t zero[2];
};

#define XE_IOCTL_QUEUE_BAN DRM_IOWR(DRM_COMMAND_BASE + 8, struct xe_queue_ban)
