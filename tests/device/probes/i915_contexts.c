/* SPDX-License-Identifier: MIT */
/* i915's VMs and contexts. */
#include "i915.h"

uint32_t i915_new_context(void)
{
    struct drm_i915_gem_context_create_ext create = {0};

    MUST(call(DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, &create));
    return create.ctx_id;
}

void i915_set(uint32_t context, uint64_t parameter, uint64_t value)
{
    struct drm_i915_gem_context_param set = {.ctx_id = context, .param = parameter, .value = value};

    MUST(call(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, &set));
}

static uint32_t new_vm(void)
{
    struct drm_i915_gem_vm_control create = {0};

    MUST(call(DRM_IOCTL_I915_GEM_VM_CREATE, &create));
    return create.vm_id;
}

/* Any call on a context but SETPARAM is a use. */
static uint32_t used_context(void)
{
    struct drm_i915_reset_stats statistics = {.ctx_id = i915_new_context()};

    MUST(call(DRM_IOCTL_I915_GET_RESET_STATS, &statistics));
    return statistics.ctx_id;
}

static void probe_vm(void)
{
    const struct i915_user_extension extension = {0};
    struct drm_i915_gem_vm_control it, valid = {.vm_id = new_vm()};

    SUBJECT("GEM_VM_CREATE", DRM_IOCTL_I915_GEM_VM_CREATE);
    PROBE("valid", UNCHANGED);
    PROBE("flag", it.flags = 1);
    PROBE("extension", it.extensions = AT(extension));
    PROBE("unmapped extension", it.extensions = UNMAPPED);

    SUBJECT("GEM_VM_DESTROY", DRM_IOCTL_I915_GEM_VM_DESTROY);
    PROBE("flag", it.flags = 1);
    PROBE("extension", it.extensions = AT(extension));
    i915_set(i915_new_context(), I915_CONTEXT_PARAM_VM, valid.vm_id);
    PROBE("with a context", UNCHANGED);
    PROBE("again", UNCHANGED);
}

static void probe_create(void)
{
    struct {
        struct drm_i915_gem_context_create_ext call;
        struct drm_i915_gem_context_create_ext_setparam set;
    } it, valid = {{.flags = I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS, .extensions = AT(it.set)},
                   {.param.param = I915_CONTEXT_PARAM_RECOVERABLE}};

    SUBJECT("GEM_CONTEXT_CREATE_EXT", DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT);
    PROBE("valid", UNCHANGED);
    PROBE("unknown flag", it.call.flags |= UNKNOWN_FLAG);
    PROBE("one timeline", it.call.flags |= I915_CONTEXT_CREATE_FLAGS_SINGLE_TIMELINE);
    PROBE("unmapped extension", it.call.extensions = UNMAPPED);
    PROBE("unmapped extension, not used", it.call.extensions = UNMAPPED, it.call.flags = 0);
    PROBE("unknown extension", it.set.base.name = UNKNOWN_ID);
    PROBE("extension's flag", it.set.base.flags = 1);
    PROBE("extension's reserved bits", it.set.base.rsvd[3] = 1);
    PROBE("endless chain", it.set.base.next_extension = AT(it.set));
    PROBE("parameter of a context", it.set.param.ctx_id = 1);
    PROBE("unknown parameter", it.set.param.param = UNKNOWN_ID);
}

static void probe_set(const char *name, uint32_t context)
{
    const uint64_t priority = I915_CONTEXT_PARAM_PRIORITY;
    const uint32_t vm = new_vm();
    struct drm_i915_gem_context_param it,
        valid = {.ctx_id = context, .param = I915_CONTEXT_PARAM_RECOVERABLE};

    SUBJECT(name, DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM);
    PROBE("not recoverable", UNCHANGED);
    PROBE("with a size", it.size = 8);
    PROBE("unknown", it.param = UNKNOWN_ID);
    PROBE("retired", it.param = I915_CONTEXT_PARAM_BAN_PERIOD);
    PROBE("not persistent", it.param = I915_CONTEXT_PARAM_PERSISTENCE);
    PROBE("no error capture", it.param = I915_CONTEXT_PARAM_NO_ERROR_CAPTURE, it.value = 1);
    PROBE("bannable", it.param = I915_CONTEXT_PARAM_BANNABLE, it.value = 1);
    PROBE("not bannable", it.param = I915_CONTEXT_PARAM_BANNABLE);
    PROBE("lowest priority", it.param = priority, it.value = I915_CONTEXT_MIN_USER_PRIORITY);
    PROBE("lower priority", it.param = priority, it.value = I915_CONTEXT_MIN_USER_PRIORITY - 1);
    PROBE("raised priority", it.param = priority, it.value = 1);
    PROBE("unknown priority", it.param = priority, it.value = I915_CONTEXT_MAX_USER_PRIORITY + 1);
    PROBE("VM", it.param = I915_CONTEXT_PARAM_VM, it.value = vm);
    PROBE("unknown VM", it.param = I915_CONTEXT_PARAM_VM, it.value = UNKNOWN_ID);
    PROBE("VM wider than an id", it.param = I915_CONTEXT_PARAM_VM, it.value = vm + 4 * GIB);
}

/* A context takes its engines only once. */
#define PROBE_NEW(name, ...) PROBE(name, it.call.ctx_id = i915_new_context(), (void)(__VA_ARGS__))

static void probe_engines(void)
{
    const struct i915_user_extension unknown = {.name = UNKNOWN_ID};
    const uint16_t none = I915_ENGINE_CLASS_INVALID;
    struct {
        struct drm_i915_gem_context_param call;
        I915_DEFINE_CONTEXT_PARAM_ENGINES(map, I915_EXEC_RING_MASK + 2);
    } it, valid = {.call = {.param = I915_CONTEXT_PARAM_ENGINES,
                            .size = sizeof(it.map.extensions) + sizeof(*it.map.engines),
                            .value = AT(it.map)}};

    SUBJECT("GEM_CONTEXT_SETPARAM of engines", DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM);
    PROBE_NEW("valid", UNCHANGED);
    ANSWER("again", call(subject.request, &it));
    PROBE("unknown context", it.call.ctx_id = UNKNOWN_ID);
    PROBE("used context", it.call.ctx_id = used_context());
    PROBE_NEW("no size", it.call.size = 0);
    PROBE_NEW("part of an engine", it.call.size++);
    PROBE_NEW("no engines", it.call.size = sizeof(it.map.extensions));
    PROBE_NEW("the most", it.call.size = sizeof(it.map) - sizeof(*it.map.engines));
    PROBE_NEW("too many", it.call.size = sizeof(it.map));
    PROBE_NEW("unmapped", it.call.value = UNMAPPED);
    PROBE_NEW("unknown extension", it.map.extensions = AT(unknown));
    PROBE_NEW("copy", it.map.engines[0].engine_class = I915_ENGINE_CLASS_COPY);
    PROBE_NEW("compute", it.map.engines[0].engine_class = I915_ENGINE_CLASS_COMPUTE);
    PROBE_NEW("unknown instance", it.map.engines[0].engine_instance = 9);
    PROBE_NEW("a gap", it.map.engines[0].engine_class = it.map.engines[0].engine_instance = none);
    PROBE_NEW("half a gap", it.map.engines[0].engine_class = none);
}

static void probe_balancing(void)
{
    const uint16_t none = I915_ENGINE_CLASS_INVALID;
    struct {
        struct drm_i915_gem_context_param call;
        I915_DEFINE_CONTEXT_PARAM_ENGINES(map, 2);
        I915_DEFINE_CONTEXT_ENGINES_LOAD_BALANCE(choice, 1);
    } it,
        valid = {{.param = I915_CONTEXT_PARAM_ENGINES, .size = sizeof(it.map), .value = AT(it.map)},
                 {.extensions = AT(it.choice), .engines[0] = {none, none}},
                 {.num_siblings = 1}};

    SUBJECT("GEM_CONTEXT_SETPARAM to balance", DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM);
    PROBE_NEW("valid", UNCHANGED);
    PROBE_NEW("not in a gap", it.choice.engine_index = 1);
    PROBE_NEW("past the engines", it.choice.engine_index = 2);
    PROBE_NEW("flag", it.choice.flags = 1);
    PROBE_NEW("reserved", it.choice.mbz64 = 1);
    PROBE_NEW("no engines", it.choice.num_siblings = 0);
    PROBE_NEW("unknown engine", it.choice.engines[0].engine_instance = 9);
}

static void probe_get(void)
{
    struct drm_i915_gem_context_param it,
        valid = {.ctx_id = i915_new_context(), .param = I915_CONTEXT_PARAM_GTT_SIZE};

    SUBJECT("GEM_CONTEXT_GETPARAM", DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM);
    PROBE("valid", UNCHANGED);
    PROBE("with a size", it.size = 8);
    PROBE("default context", it.ctx_id = 0);
    PROBE("unknown context", it.ctx_id = UNKNOWN_ID);
    PROBE("unknown", it.param = UNKNOWN_ID);
    PROBE("no error capture", it.param = I915_CONTEXT_PARAM_NO_ERROR_CAPTURE);
    PROBE("bannable", it.param = I915_CONTEXT_PARAM_BANNABLE);
    PROBE("recoverable", it.param = I915_CONTEXT_PARAM_RECOVERABLE);
    PROBE("persistence", it.param = I915_CONTEXT_PARAM_PERSISTENCE);
    PROBE("priority", it.param = I915_CONTEXT_PARAM_PRIORITY);
    PROBE("VM", it.param = I915_CONTEXT_PARAM_VM);
    PROBE("engines", it.param = I915_CONTEXT_PARAM_ENGINES);
}

static void probe_reset_statistics(void)
{
    struct drm_i915_reset_stats it, valid = {.ctx_id = i915_new_context()};

    SUBJECT("GET_RESET_STATS", DRM_IOCTL_I915_GET_RESET_STATS);
    PROBE("valid", UNCHANGED);
    PROBE("flag", it.flags = 1);
    PROBE("padding", it.pad = 1);
    PROBE("default context", it.ctx_id = 0);
    PROBE("unknown context", it.ctx_id = UNKNOWN_ID);
}

static void probe_destroy(void)
{
    struct drm_i915_gem_context_destroy it, valid = {.ctx_id = i915_new_context()};

    SUBJECT("GEM_CONTEXT_DESTROY", DRM_IOCTL_I915_GEM_CONTEXT_DESTROY);
    PROBE("padding", it.pad = 1);
    PROBE("default context", it.ctx_id = 0);
    PROBE("valid", UNCHANGED);
    PROBE("again", UNCHANGED);
}

void probe_i915_contexts(void)
{
    probe_vm();
    probe_create();
    probe_set("GEM_CONTEXT_SETPARAM", i915_new_context());
    probe_set("GEM_CONTEXT_SETPARAM after use", used_context());
    probe_set("GEM_CONTEXT_SETPARAM by default", 0);
    probe_engines();
    probe_balancing();
    probe_get();
    probe_reset_statistics();
    probe_destroy();
}
