/* SPDX-License-Identifier: MIT */
/* i915's submissions. */
#include <sys/mman.h>

#include "i915.h"

#define BATCH_ADDRESS MIB
#define PINNED (EXEC_OBJECT_PINNED | EXEC_OBJECT_SUPPORTS_48B_ADDRESS)

struct submission {
    struct drm_i915_gem_execbuffer2 call;
    struct drm_i915_gem_exec_object2 data, batch;
    struct drm_i915_gem_exec_fence fence;
};

static struct submission it, valid;

static int wait_for(uint32_t object, int64_t timeout_ns)
{
    return call(DRM_IOCTL_I915_GEM_WAIT,
                &(struct drm_i915_gem_wait){.bo_handle = object, .timeout_ns = timeout_ns});
}

static void wait_for_batch(void)
{
    MUST(wait_for(valid.batch.handle, PATIENCE_NS));
}

/* With a gap for its second engine. */
static uint32_t context_with_engines(void)
{
    const uint16_t none = I915_ENGINE_CLASS_INVALID;
    I915_DEFINE_CONTEXT_PARAM_ENGINES(map, 3) = {.engines[1] = {none, none}};
    struct drm_i915_gem_context_param set = {.ctx_id = i915_new_context(),
                                             .param = I915_CONTEXT_PARAM_ENGINES,
                                             .size = sizeof(map),
                                             .value = AT(map)};

    MUST(call(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, &set));
    return set.ctx_id;
}

static void probe_request(void)
{
    const uint32_t mapped = context_with_engines();

    SUBJECT("GEM_EXECBUFFER2", DRM_IOCTL_I915_GEM_EXECBUFFER2_WR, wait_for_batch);
    PROBE("valid", UNCHANGED);
    PROBE("unknown flag", it.call.flags = UNKNOWN_FLAG);
    PROBE("retired flag", it.call.flags = I915_EXEC_RESOURCE_STREAMER);
    PROBE("secure", it.call.flags = I915_EXEC_SECURE);
    PROBE("pinned", it.call.flags = I915_EXEC_IS_PINNED);
    PROBE("no relocations", it.call.flags = I915_EXEC_NO_RELOC | I915_EXEC_HANDLE_LUT);
    PROBE("DR1", it.call.DR1 = 1);
    PROBE("DR4", it.call.DR4 = 1);
    PROBE("DR4 of all ones", it.call.DR4 = UINT32_MAX);
    PROBE("clip rectangles", it.call.num_cliprects = 1);
    PROBE("no objects", it.call.buffer_count = 0);
    PROBE("unmapped objects", it.call.buffers_ptr = UNMAPPED);
    PROBE("start within a qword", it.call.batch_start_offset = 4);
    PROBE("length within a qword", it.call.batch_len = 4);
    PROBE("start at the end", it.call.batch_start_offset = OBJECT_BYTES);
    PROBE("whole length", it.call.batch_len = OBJECT_BYTES);
    PROBE("length past the end", it.call.batch_len = OBJECT_BYTES + 8);
    PROBE("batch that is written", it.batch.flags |= EXEC_OBJECT_WRITE);
    PROBE("batch first", it.data = valid.batch, it.batch = valid.data,
          it.call.flags = I915_EXEC_BATCH_FIRST);
    PROBE("default context", it.call.rsvd1 = 0);
    PROBE("unknown context", it.call.rsvd1 = UNKNOWN_ID);
    PROBE("render ring", it.call.flags = I915_EXEC_RENDER);
    PROBE("unknown ring", it.call.flags = I915_EXEC_VEBOX + 1);
    PROBE("a video ring's flag", it.call.flags = I915_EXEC_BSD_RING1);
    PROBE("last engine", it.call.rsvd1 = mapped, it.call.flags = 2);
    PROBE("gap among the engines", it.call.rsvd1 = mapped, it.call.flags = 1);
    PROBE("past the engines", it.call.rsvd1 = mapped, it.call.flags = 3);
}

static void probe_object(void)
{
    const uint64_t half = UINT64_C(1) << 47;
    const uint32_t local = i915_new_local_object(), fragile = i915_new_context();

    i915_set(fragile, I915_CONTEXT_PARAM_RECOVERABLE, false);
    SUBJECT("GEM_EXECBUFFER2's object", DRM_IOCTL_I915_GEM_EXECBUFFER2_WR, wait_for_batch);
    PROBE("unknown", it.data.handle = UNKNOWN_ID);
    PROBE("listed twice", it.data = it.batch);
    PROBE("unknown flag", it.data.flags |= UNKNOWN_FLAG);
    PROBE("written", it.data.flags |= EXEC_OBJECT_WRITE | EXEC_OBJECT_ASYNC);
    PROBE("in the global table", it.data.flags |= EXEC_OBJECT_NEEDS_GTT);
    PROBE("captured", it.data.flags |= EXEC_OBJECT_CAPTURE);
    PROBE("captured, not recoverable", it.data.flags |= EXEC_OBJECT_CAPTURE,
          it.call.rsvd1 = fragile);
    PROBE("within a page", it.data.offset += 64);
    PROBE("aligned", it.data.alignment = MIB);
    PROBE("not as aligned as it asks", it.data.alignment = GIB);
    PROBE("alignment of three pages", it.data.alignment = 3 * PAGE);
    PROBE("over the batch", it.data.offset = BATCH_ADDRESS + OBJECT_BYTES - PAGE);
    PROBE("next to the batch", it.data.offset = BATCH_ADDRESS + OBJECT_BYTES);
    PROBE("at 0", it.data.offset = 0);
    PROBE("padded within a page", it.data.flags |= EXEC_OBJECT_PAD_TO_SIZE,
          it.data.pad_to_size = 64);
    PROBE("padded over the batch", it.data.flags |= EXEC_OBJECT_PAD_TO_SIZE, it.data.offset = 0,
          it.data.pad_to_size = BATCH_ADDRESS + PAGE);
    PROBE("not sign-extended", it.data.offset = half);
    PROBE("sign-extended", it.data.offset = -half);
    PROBE("past the last address", it.data.offset = -PAGE);
    PROBE("32 bits, a page below 4 GiB", it.data.flags = EXEC_OBJECT_PINNED,
          it.data.offset = 4 * GIB - OBJECT_BYTES - PAGE);
    PROBE("32 bits, up to 4 GiB", it.data.flags = EXEC_OBJECT_PINNED,
          it.data.offset = 4 * GIB - OBJECT_BYTES);
    PROBE("a card's memory", it.data.handle = local);
    PROBE("a card's memory within 64 KiB", it.data.handle = local, it.data.offset += PAGE);
    PROBE("user memory", it.data.handle = i915_wrap(user_memory(PROT_READ | PROT_WRITE)));
    PROBE("read-only user memory", it.data.handle = i915_wrap(user_memory(PROT_READ)));
    PROBE("unmapped user memory", it.data.handle = i915_wrap(UNMAPPED));
    PROBE("an object's mapping as user memory",
          it.data.handle = i915_wrap((uintptr_t)i915_map(i915_new_object())));
}

static void probe_fences(void)
{
    valid.call.flags = I915_EXEC_FENCE_ARRAY;
    valid.call.cliprects_ptr = AT(it.fence);
    valid.call.num_cliprects = 1;
    valid.fence = (struct drm_i915_gem_exec_fence){new_syncobj(false), I915_EXEC_FENCE_SIGNAL};

    SUBJECT("GEM_EXECBUFFER2's fences", DRM_IOCTL_I915_GEM_EXECBUFFER2_WR, wait_for_batch);
    PROBE("to wait for, with no fence", it.fence.flags = I915_EXEC_FENCE_WAIT);
    PROBE("to signal", UNCHANGED);
    PROBE("to wait for and signal", it.fence.flags |= I915_EXEC_FENCE_WAIT);
    PROBE("for neither", it.fence.flags = 0);
    PROBE("unknown flag", it.fence.flags = UNKNOWN_FLAG);
    PROBE("unknown syncobj", it.fence.handle = UNKNOWN_ID);
    PROBE("none", it.call.num_cliprects = 0);
    PROBE("unmapped", it.call.cliprects_ptr = UNMAPPED);
    PROBE("and extensions", it.call.flags |= I915_EXEC_USE_EXTENSIONS);
    PROBE("sync file out", it.call.flags |= I915_EXEC_FENCE_OUT);

    CLEANUP(close) int file = it.call.rsvd2 >> 32;
    PROBE("sync file in", it.call.flags |= I915_EXEC_FENCE_IN, it.call.rsvd2 = file);
    PROBE("another file in", it.call.flags |= I915_EXEC_FENCE_IN, it.call.rsvd2 = node_fd);
    PROBE("sync file in, both ways", it.call.rsvd2 = file,
          it.call.flags |= I915_EXEC_FENCE_IN | I915_EXEC_FENCE_SUBMIT);
}

static void probe_waits(uint32_t *batch)
{
    write_loop(batch, BATCH_ADDRESS);
    SUBJECT("a batch that spins", DRM_IOCTL_I915_GEM_EXECBUFFER2_WR);
    PROBE("submitted", UNCHANGED);
    ANSWER("its syncobj", wait_for_syncobj(valid.fence.handle, 0));
    ANSWER("its object", wait_for(valid.data.handle, 0));
    ANSWER("another object", wait_for(i915_new_object(), 0));

    write_end(batch);
    ANSWER("its syncobj at the end", wait_for_syncobj(valid.fence.handle, PATIENCE_NS));
    ANSWER("a throttle at the end", call(DRM_IOCTL_I915_GEM_THROTTLE, NULL));
    ANSWER("its object at the end", wait_for(valid.data.handle, 0));
}

void probe_i915_execbuffer(void)
{
    valid = (struct submission){
        .call = {.buffers_ptr = AT(it.data), .buffer_count = 2, .rsvd1 = i915_new_context()},
        .data = {.handle = i915_new_object(), .offset = 16 * MIB, .flags = PINNED},
        .batch = {.handle = i915_new_object(), .offset = BATCH_ADDRESS, .flags = PINNED},
    };

    uint32_t *batch = i915_map(valid.batch.handle);
    write_end(batch);
    probe_request();
    probe_object();
    probe_fences();
    probe_waits(batch);
}
