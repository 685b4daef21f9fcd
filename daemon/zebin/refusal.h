/* What a kernel can ask for that we recognise, and refuse when it is dispatched. */
#pragma once

#include "base/macro.h"

/* Our name, the "feature" of the error, and what completes "kernel K uses ...". */
#define REFUSALS(X)                                                                               \
    X(VME, "vme", "video motion estimation, which needs a media runtime")                         \
    X(DEVICE_ENQUEUE, "device-enqueue", "device enqueue, which needs a scheduler on the GPU")     \
    X(PIPES, "pipes", "a pipe, which a job cannot make")                                          \
    X(RAY_TRACING, "ray-tracing", "ray tracing, which needs a runtime for its stacks and scenes") \
    X(GENERIC_WINDOWS, "generic-address-windows",                                                 \
      "generic-address windows, which need local and private memory in the address space")        \
    X(STAGE_IN_GRID, "stage-in-grid", "a stage-in grid, which a dispatch does not have")          \
    X(OLD_GLOBAL_BARRIER, "sync-buffer",                                                          \
      "global_barrier(), whose buffer ocloc 22 leaves out of the metadata")                       \
    X(CUBE_IMAGES, "cube-images", "a cube image, which a job cannot make")                        \
    X(MEDIA_SAMPLERS, "media-samplers", "a media sampler, which needs a media runtime")           \
    X(IMAGE_HANDLES, "image-handles", "image handles, which a job has no way to get")             \
    X(REGION_GROUPS, "region-groups", "region groups, which none of our products has")            \
    X(QUANTUM_DISPATCH, "quantum-dispatch", "quantum dispatch, which none of our products has")

enum refusal {
    REFUSAL_NONE,
#define X(name, feature, reason) REFUSAL_##name,
    REFUSALS(X)
#undef X
};

struct refused_name {
    const char *name;
    enum refusal refusal;
};

/* The arg_types that are refused. It ends with a NULL name. */
extern const struct refused_name refused_payload_kinds[];

enum refusal refusal_find(const struct refused_name *names, const char *name);
const char *refusal_feature(enum refusal refusal);
const char *refusal_reason(enum refusal refusal);
