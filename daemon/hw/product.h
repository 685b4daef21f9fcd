/* What differs between Intel GPUs. Code tests a named capability, never a product. */
#pragma once

#include "base/macro.h"

/* The encodings of EU machine code, oldest first. */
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

struct hw_generation {
    const char *name; /* "Xe-LP" */
    enum hw_isa isa;
    unsigned grf_bytes;
    bool has_compute_walker;
    bool has_lsc;
    bool has_images;
    bool has_fp64;
    bool has_dpas;
    bool has_fused_eus;
    uint32_t max_slm_bytes;
    uint32_t max_scratch_bytes; /* for one thread */
};

struct hw_topology {
    unsigned subslices;
    unsigned max_subslices; /* fused-off ones too: thread ids, and so scratch, span them */
    unsigned eus_per_subslice;
    unsigned threads_per_eu;
};

struct hw_product {
    const char *target; /* as "ocloc -device" takes it */
    const char *name;   /* "Tiger Lake" */
    const struct hw_generation *generation;
    struct hw_topology topology; /* of the largest part */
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

extern const struct hw_product hw_products[];
extern const size_t hw_product_count;

const struct hw_product *hw_product_by_target(const char *target);
const struct hw_product *hw_product_by_pci_id(uint16_t id);
