/* What differs between Intel GPUs. Code tests a named capability, never a product. */
#pragma once

#include "base/macro.h"

/* The encodings of EU machine code, and of commands and states, oldest first. */
enum hw_isa {
    HW_ISA_GEN8,
    HW_ISA_GEN9,
    HW_ISA_GEN11,
    HW_ISA_XE_LP,
    HW_ISA_XE_HPG, /* and Xe-LPG */
    HW_ISA_XE_HPC,
    HW_ISA_XE2,
    HW_ISA_XE3,
};

/* The kernel drivers of mainline Linux, as a mask. */
enum hw_driver {
    HW_DRIVER_I915 = 1 << 0,
    HW_DRIVER_XE = 1 << 1,
};

/* Steps that some hardware needs beyond what its commands promise, as a mask. Each names its
 * source: a number as Mesa cites it, or else a name in Intel's driver (intel/compute-runtime). */
enum hw_workaround {
    /* waSendMIFLUSHBeforeVFE */
    HW_WA_FLUSH_BEFORE_FRONT_END = 1 << 0,
    /* isBarrierWaRequired */
    HW_WA_STALL_BEFORE_POST_SYNC = 1 << 1,
    /* isBarrierPriorToPipelineSelectWaRequired */
    HW_WA_STALL_BEFORE_SELECT = 1 << 2,
    /* isPipeControlPriorToNonPipelinedStateCommandsWARequired */
    HW_WA_STALL_BEFORE_MODE = 1 << 3,
    /* Wa_1607854226: the GPGPU pipeline drops non-pipelined state. */
    HW_WA_STATE_NEEDS_3D = 1 << 4,
    /* waDisableLSQCROPERFforOCL: such a fence needs an L3 optimisation turned off. */
    HW_WA_IMAGE_FENCE = 1 << 5,
    /* isStateCacheInvalidationWaRequired: invalidate it before each kernel that uses states. */
    HW_WA_STALE_STATE_CACHE = 1 << 6,
    /* isFusedEuDisabledForDpas: a fused thread needs a partner for DPAS. */
    HW_WA_UNFUSE_ODD_DPAS = 1 << 7,
    /* adjustScratchSize: accesses go beyond the last thread's slot. */
    HW_WA_DOUBLE_SCRATCH = 1 << 8,
    /* adjustDispatchAllRequired: else a small launch's groups crowd into a few slices. */
    HW_WA_SPREAD_SMALL_LAUNCH = 1 << 9,
    /* Gen8's setBarrierExtraProperties, in 22.43: a PIPE_CONTROL must do more than stall. */
    HW_WA_STALL_NEEDS_FLUSH = 1 << 10,
};

struct hw_generation {
    const char *name; /* "Xe-LP" */
    enum hw_isa isa;
    uint32_t core_family; /* as a zebin's note gives it */
    unsigned drivers;

    unsigned grf_bytes;
    bool has_large_grf;    /* 256 registers, for half as many threads */
    bool has_variable_grf; /* 32 to 256, chosen by each kernel */
    bool has_compute_walker;
    bool has_lsc;
    bool has_images;
    bool has_fp64;
    bool has_dpas;
    bool has_fused_eus;
    bool has_llc;          /* it shares the processor's last-level cache */
    bool has_system_fence; /* fences to the host go through a page that a batch must name */
    bool needs_l3_flush;   /* before the processor sees what a kernel wrote */
    bool l1_write_back;    /* unless a program asks otherwise */
    bool can_preempt;
    bool prefetch_faults; /* a kernel's prefetch of an unmapped address is not just dropped */
    unsigned workarounds;

    uint32_t max_slm_bytes;      /* for one group */
    uint32_t subslice_slm_bytes; /* for all the groups on a subslice */
    uint32_t max_scratch_bytes;  /* for one thread */
    unsigned max_barriers;
    unsigned thread_ids_per_eu; /* where there are more ids than threads; else 0 */
    unsigned timestamp_bits;

    /* The memory object control state: from Gen9 on, an entry of the kernel driver's table. */
    uint8_t mocs_cached;
};

struct hw_topology {
    unsigned subslices;     /* dual subslices or Xe cores, where the part has those */
    unsigned max_subslices; /* fused-off ones too: thread ids, and so scratch, span them */
    unsigned eus_per_subslice;
    unsigned threads_per_eu;

    /* What groups that must all be resident at once cannot count on. */
    unsigned missing_eus;        /* the most that are fused off in one subslice */
    unsigned withheld_subslices; /* the most that can belong to other compute engines */
};

/* As zebin notes and GMD_ID have it, and as ocloc prints it: "12.55.8". */
#define HW_IP_VERSION(architecture, release, revision) \
    ((uint32_t)(architecture) << 22 | (uint32_t)(release) << 14 | (uint32_t)(revision))
#define HW_IP_ARCHITECTURE(version) ((version) >> 22)
#define HW_IP_RELEASE(version) ((version) >> 14 & 255)
#define HW_IP_REVISION(version) ((version)&63)

struct hw_product {
    const char *target; /* as "ocloc -device" takes it */
    const char *name;   /* "Tiger Lake" */
    const struct hw_generation *generation;
    uint32_t product_family; /* as a zebin's note gives it; relatives can share one */
    uint32_t ip_version;
    struct hw_topology topology; /* of a common part, which the software device copies */
    const uint16_t *pci_ids;     /* ends with 0 */
    const char *aliases;         /* ocloc's other names for it, separated by spaces */
    const char *also_runs;       /* the target of a relative whose code it can run */
    bool discrete;
};

/* One GPU: a product, and what its kernel driver says of this very part. */
struct hw_gpu {
    const struct hw_product *product;
    struct hw_topology topology;
    unsigned address_bits;
    uint64_t timestamp_hz;
    uint64_t max_buffer_bytes;
};

/* Memory that the GPU and we can both reach. A kernel can change it at any time. */
struct gpu_span {
    uint64_t address;
    uint64_t size;
    uint8_t *map;
};

/* Oldest first. Of the products that share a family, the commonest comes first. */
extern const struct hw_product hw_products[];
extern const size_t hw_product_count;

/* Each gives NULL if there is none. A target may be an alias. */
const struct hw_product *hw_product_by_target(const char *target);
const struct hw_product *hw_product_by_pci_id(uint16_t id);
const struct hw_product *hw_product_by_family(uint32_t product_family);

/* What code was compiled for. The first of these that is not 0 decides; revisions do not count. */
struct hw_code_target {
    uint32_t ip_version;
    uint32_t product_family;
    uint32_t core_family;
};

enum hw_match {
    HW_MATCH_NONE,
    HW_MATCH_RELATIVE,
    HW_MATCH_EXACT,
};

enum hw_match hw_product_match(const struct hw_product *product, struct hw_code_target target);

/* A GPU that we know, and cannot use. */
struct hw_refusal {
    const char *name;       /* "Haswell" */
    const char *generation; /* "Gen7.5" */
    const char *reason;
    const uint16_t *pci_ids;
};

const struct hw_refusal *hw_refusal_by_pci_id(uint16_t id);
