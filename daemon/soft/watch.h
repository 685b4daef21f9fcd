/* SPDX-License-Identifier: MIT */
/* What the software GPU can tell of a kernel as it runs: where it stopped, its bugs, and what it
 * did. It knows no zebin, so all of this is in addresses, groups, threads and lanes. */
#pragma once

#include "base/arena.h"
#include "base/budget.h"
#include "hw/product.h"
#include "soft/isa/instruction.h"

/* A lane, at an instruction. */
struct soft_place {
    uint64_t instruction_address; /* 0 if there is no place */
    uint32_t group[3];
    uint32_t thread, lane;
    char instruction[ISA_TEXT_BYTES]; /* empty if it cannot be decoded */
};

enum soft_storage {
    SOFT_STORAGE_NONE,
    SOFT_STORAGE_GLOBAL,
    SOFT_STORAGE_LOCAL,
    SOFT_STORAGE_PRIVATE,
    SOFT_STORAGE_SPILL,
    SOFT_STORAGE_IMAGE,
    SOFT_STORAGE_COUNT
};

/* Bytes that a kernel reached for. */
struct soft_location {
    enum soft_storage storage;
    uint64_t address; /* in local or private memory it is an offset, and may be negative */
    uint32_t bytes;

    /* What the code shows that it meant: a surface, an image, a range, or private memory. */
    bool has_home;
    uint64_t home_address, home_size;
    int32_t pixel[3];
};

enum soft_action {
    SOFT_ACTION_NONE,
    SOFT_ACTION_READ,
    SOFT_ACTION_WRITE,
    SOFT_ACTION_ATOMIC,
    SOFT_ACTION_INDEX, /* of an array in registers */

    /* The uses of a value. */
    SOFT_ACTION_BRANCH,
    SOFT_ACTION_ADDRESS,
    SOFT_ACTION_RESULT, /* what was computed from it goes to global memory or an image */

    SOFT_ACTION_BARRIER,
    SOFT_ACTION_SKIP, /* a lane is not with its thread at a barrier */
    SOFT_ACTION_END,
};

struct soft_event {
    enum soft_action action;
    struct soft_place place;
};

enum soft_bug {
    SOFT_BUG_OUT_OF_BOUNDS,
    SOFT_BUG_RACE,              /* `other` is the earlier access */
    SOFT_BUG_UNINITIALIZED,     /* `event` is the use, and `other` the read */
    SOFT_BUG_DIVERGENT_BARRIER, /* `other` is what another lane did instead, if that is known */
    SOFT_BUG_COUNT
};

/* The first time that a bug showed at a pair of instructions. */
struct soft_finding {
    enum soft_bug bug;
    uint64_t count; /* of the times that it showed */
    struct soft_event event, other;
    struct soft_location location;
};

struct soft_traffic {
    uint64_t read_bytes, written_bytes;
    uint64_t cache_lines; /* the distinct ones of each message, added up */
};

/* Of one instruction. */
struct soft_counts {
    struct soft_counts *next;
    uint64_t instruction_address;
    uint64_t executions;
    uint64_t lanes, active_lanes; /* both 0 if it ignores the execution mask */
    struct soft_traffic *traffic; /* for each kind of storage; NULL unless it is a send */
};

/* Memory that a kernel may use. Local memory has no map. */
struct soft_range {
    struct gpu_span span;
    bool is_object;   /* one variable or argument, which no index may lead out of */
    bool is_plumbing; /* payloads and the like, which are left out of the counts */
    bool may_race;    /* then watching it takes SOFT_SHADOW_FACTOR times its size */

    /* NULL, or whether poison in it is what nothing has written. We clear that if a kernel comes by
     * the same value honestly. */
    _Atomic bool *is_poisoned;
};

/* In order, with no two that overlap. */
struct soft_ranges {
    struct soft_range *items;
    size_t count;
};

/* Memory that all threads have a slice of. */
struct soft_private {
    uint64_t address, size;
    uint64_t stride;
    uint64_t used_bytes;  /* of each slice */
    uint64_t spill_start; /* from there on, a slice holds registers */
};

enum {
    SOFT_PRIVATE_SPACES = 3,
    SOFT_SHADOW_FACTOR = 8,
    SOFT_MAX_FINDINGS = 256,
    SOFT_MAX_COUNTED_INSTRUCTIONS = 1 << 18, /* the rest are counted as one, at address 0 */
    SOFT_CACHE_LINE_BYTES = 64,
};

/* For a batch that holds one launch. It then runs on one host thread, and so always in one order.
 */
struct soft_watch {
    bool checks, counts;

    uint32_t group_counts[3];
    uint32_t group_threads; /* in the largest group */
    uint32_t slm_bytes;
    struct soft_ranges global, local;
    struct soft_private private_spaces[SOFT_PRIVATE_SPACES];

    bool is_assembled;
    /* Each lane is a work-item, under OpenCL's rules for barriers and their fences. */
    bool has_work_items;
    /* It may order a thread's lanes by barriers that need no instruction, since they run in step.
     */
    bool lanes_keep_step;
    /* The compiler can turn sampling into a load, which then may lie outside its image. */
    bool samples_images;

    /* The results. The owner gives the expense a budget, and finishes both it and the arena. */
    struct expense expense;
    struct arena arena;
    struct soft_finding *findings[SOFT_MAX_FINDINGS];
    size_t finding_count;
    uint64_t lost_findings; /* the times that bugs showed at yet other places */
    struct soft_counts *instructions;
};

/* The memory that watching maps, which the owner pays for. */
uint64_t soft_watch_mapped_bytes(const struct soft_watch *watch);

/* Marks memory as unwritten. The host and copies write to it unseen, so the mark is a value. */
void soft_fill_with_poison(struct gpu_span span);
