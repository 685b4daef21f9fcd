/* What differs between Intel GPUs. Code tests a named capability, never a product. */
#pragma once

#include "base/macro.h"

/* The encodings of EU machine code, and of commands and states, oldest first. Only tables name
 * these: of layouts, opcodes and messages. */
enum hw_isa {
    HW_ISA_GEN8,
    HW_ISA_GEN9,
    HW_ISA_GEN11,
    HW_ISA_XE_LP,
    HW_ISA_XE_HPG, /* and Xe-LPG */
    HW_ISA_XE_HPC,
    HW_ISA_XE2,
    HW_ISA_XE3,
    HW_ISA_XE3P,
    HW_ISA_LATEST = HW_ISA_XE3P,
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

/* Which sizes of SLM a descriptor can ask for, and by what numbers. */
enum hw_slm_encoding {
    HW_SLM_GEN8,
    HW_SLM_GEN9,
    HW_SLM_XE_HPC,
    HW_SLM_XE2,
    HW_SLM_XE3P,
};

/* Beyond which commands and fields there are, which layout.h says. */
struct hw_command_traits {
    bool needs_pipeline_select;
    bool has_pipeline_masks; /* without them, PIPELINE_SELECT sets all its fields */
    bool has_media_power_gate;
    bool has_systolic_mode; /* which must be on for dpas */
    bool has_slm_in_l3;
    bool has_predicated_start; /* else only MI_SET_PREDICATE skips a MI_BATCH_BUFFER_START */
    bool has_wide_timestamps;  /* a walker writes them as qwords */
    bool has_group_walk_order;
    bool has_morton_walk;
    bool prefetches_states;       /* as many as the descriptor counts */
    bool needs_bindless_mocs;     /* else that heap's are left 0 */
    bool needs_release_fence;     /* after a mark, for the processor to see it */
    bool progress_by_round_robin; /* switching only on a stall can starve a thread */
    bool walker_dispatches_all;   /* else CFE_STATE asks for all groups at once */
    bool descriptor_preempts;     /* else a register says where preemption may fall */
    uint16_t urb_entry_size;      /* in registers: enough for the largest group's payload */
    enum hw_slm_encoding slm_encoding;
};

struct hw_image_traits {
    bool layers_share_a_row; /* those of a 1D image, which is then always linear */
    bool has_3d_pitch;       /* else each level of a 3D image has its slices side by side */
    bool has_mip_tail;
    bool aligns_in_bytes; /* rows and levels, rather than in pixels */
    bool has_tile4;       /* and Tile64, in the place of TileY and TileW */
    bool has_xe2_tile64;  /* another order of bits for 3D and multisampled images */
    uint8_t max_samples;
    bool needs_zero_taps; /* for formats with alpha */
};

struct hw_eu_traits {
    bool goto_inverts_predicate; /* a forward one is taken by the lanes that fail it */
    bool mach_can_be_macl;       /* that is what it means without AccWrEn */
    bool implies_accumulator;    /* there is no AccWrEn: mach, addc and subb always write it */
    bool dpas_flushes_denormals; /* unless cr0 says otherwise */
    uint8_t flag_registers;
    uint8_t thread_ids;       /* that compiled code counts for each EU */
    uint8_t src1_length_bits; /* in an extended descriptor */
};

struct hw_message_traits {
    bool has_legacy_ports;
    bool has_sampler_cache_port; /* later, dc2 is for scaled messages */
    bool has_gen8_sampler;       /* ld has other parameters, and disabled channels leave gaps */
    bool flushes_sampler_by_any_simd;
    bool has_channel_mode; /* an hword block's mask can stand for owords */
    bool has_large_blocks; /* of 16 owords, and of hwords on surfaces */
    bool has_2d_blocks;
    bool has_typed_2d_blocks;
    bool has_address_offsets; /* in LSC's extended descriptor, so a0 holds just the surface */
    bool has_slm_fence;       /* else SLM is in order */
    bool has_wide_barrier_count;
    bool has_active_barriers;    /* which do not wait for threads that have ended */
    bool shifts_surface_offsets; /* a kernel gets them as extended descriptors */
    bool scratch_through_lsc;
    bool has_extended_scratch; /* its pitch counts cache lines */
};

struct hw_generation {
    const char *name; /* "Xe-LP" */
    enum hw_isa isa;
    uint32_t core_family; /* as a zebin's note gives it */
    unsigned drivers;

    unsigned grf_bytes;
    unsigned max_grf_count;
    unsigned fewest_threads_per_eu; /* where that is more than 1,024 registers make; else 0 */
    bool has_variable_grf;          /* from 32 on, chosen by each kernel */
    bool has_compute_walker;
    bool is_heapless; /* kernels get addresses for their payload and states, and no tables */
    bool has_lsc;
    bool has_images;
    bool has_bindless_surfaces;
    bool has_bindless_samplers;
    bool has_fp64;
    bool has_dpas;
    bool has_fused_eus;
    bool has_llc;          /* it shares the processor's last-level cache */
    bool has_system_fence; /* fences to the host go through a page that a batch must name */
    bool needs_l3_flush;   /* before the processor sees what a kernel wrote */
    bool l1_write_back;    /* unless a program asks otherwise */
    bool can_preempt;
    bool prefetch_faults;  /* a kernel's prefetch of an unmapped address is not just dropped */
    bool has_atomic_pages; /* atomics work only on pages that are marked for them */
    unsigned workarounds;

    uint32_t max_slm_bytes;      /* for one group */
    uint32_t subslice_slm_bytes; /* for all the groups on a subslice */
    uint32_t max_scratch_bytes;  /* for one thread */
    unsigned inline_bytes;       /* of a payload, that a walker can carry */
    unsigned max_barriers;
    unsigned subslice_barriers;
    unsigned preferred_groups; /* a subslice works best with at least this many; or 0 */
    unsigned address_bits;     /* the most; a kernel driver may offer fewer */
    unsigned page_table_levels;
    unsigned thread_ids_per_eu; /* where there are more ids than threads; else 0 */
    unsigned timestamp_bits;

    /* The memory object control state: from Gen9 on, an entry of the kernel driver's table. */
    uint8_t mocs_cached;

    struct hw_command_traits commands;
    struct hw_image_traits images;
    struct hw_eu_traits eu;
    struct hw_message_traits messages;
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
