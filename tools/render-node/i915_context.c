/* i915's VMs and contexts. There is no default context: nothing that we test uses it. */
#include "i915.h"

enum {
    BANNED_SCORE = 9,
    FIRST_OUT_OF_TREE_PARAMETER = 0x100,
};

uint64_t address_space_bytes(void)
{
    uint64_t size = UINT64_C(1) << settings.faults.address_bits;

    return settings.faults.address_bits < 48 ? size - PAGE_BYTES : size;
}

static int create_vm(void *argument)
{
    struct drm_i915_gem_vm_control *request = argument;

    REQUIRE(!request->flags && !request->extensions, EINVAL);
    request->vm_id = handle_add(HANDLE_VM, vm_new());
    return 0;
}

static int destroy_vm(void *argument)
{
    const struct drm_i915_gem_vm_control *request = argument;

    REQUIRE(!request->flags && !request->extensions, EINVAL);
    return handle_close(request->vm_id, HANDLE_VM);
}

static int set_engines(struct queue *context, const struct drm_i915_gem_context_param *parameter)
{
    const struct i915_context_param_engines *map = POINTER(parameter->value);

    REQUIRE(parameter->size >= sizeof(*map), EINVAL);
    REQUIRE((parameter->size - sizeof(*map)) % sizeof(*map->engines) == 0, EINVAL);
    context->engine_count = (parameter->size - sizeof(*map)) / sizeof(*map->engines);
    for (unsigned i = 0; i < context->engine_count; i++)
        REQUIRE(has_engine(map->engines[i]) ||
                    map->engines[i].engine_class == (uint16_t)I915_ENGINE_CLASS_INVALID,
                ENOENT);
    return 0;
}

static int set_vm(struct queue *context, uint64_t handle)
{
    struct vm *vm = handle_find(handle, HANDLE_VM);

    REQUIRE(vm, ENOENT);
    REQUIRE(!context->has_thread, EINVAL);
    vm_hold(vm);
    vm_drop(context->vm);
    context->vm = vm;
    return 0;
}

static int set_parameter(struct queue *context, const struct drm_i915_gem_context_param *parameter)
{
    if (parameter->param >= FIRST_OUT_OF_TREE_PARAMETER)
        return -EINVAL;
    if (parameter->param == I915_CONTEXT_PARAM_ENGINES)
        return set_engines(context, parameter);

    REQUIRE(!parameter->size, EINVAL);
    switch (parameter->param) {
    case I915_CONTEXT_PARAM_VM:
        return set_vm(context, parameter->value);
    case I915_CONTEXT_PARAM_RECOVERABLE:
        context->is_recoverable = parameter->value;
        return 0;
    case I915_CONTEXT_PARAM_PERSISTENCE:
        REQUIRE(parameter->value || can_preempt(), ENODEV);
        context->is_persistent = parameter->value;
        return 0;
    case I915_CONTEXT_PARAM_PRIORITY:
        REQUIRE(llabs((int64_t)parameter->value) <= I915_CONTEXT_MAX_USER_PRIORITY, EINVAL);
        report("priority: %d", (int)parameter->value);
        return (int64_t)parameter->value > 0 ? -EPERM : 0;
    default:
        REQUIRE(parameter->param == I915_CONTEXT_PARAM_NO_ERROR_CAPTURE, EINVAL);
        return 0;
    }
}

static int apply_extensions(struct queue *context, uint64_t next)
{
    while (next) {
        const struct drm_i915_gem_context_create_ext_setparam *extension = POINTER(next);

        REQUIRE(extension->base.name == I915_CONTEXT_CREATE_EXT_SETPARAM, EINVAL);
        REQUIRE(!extension->base.flags && IS_ZERO(extension->base.rsvd), EINVAL);
        REQUIRE(!extension->param.ctx_id, EINVAL);

        int result = set_parameter(context, &extension->param);
        if (result < 0)
            return result;
        next = extension->base.next_extension;
    }
    return 0;
}

static int create_context(void *argument)
{
    struct drm_i915_gem_context_create_ext *request = argument;

    REQUIRE(!(request->flags & I915_CONTEXT_CREATE_FLAGS_UNKNOWN), EINVAL);
    if (node.ban_score >= BANNED_SCORE)
        return -EIO;

    struct vm *private_vm = vm_new();
    struct queue *context = queue_new(private_vm);
    vm_drop(private_vm);
    context->is_persistent = context->is_recoverable = true;

    int result = request->flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS
                     ? apply_extensions(context, request->extensions)
                     : 0;
    if (result < 0)
        queue_close(context);
    else
        request->ctx_id = context->handle = handle_add(HANDLE_QUEUE, context);
    return result;
}

static int destroy_context(void *argument)
{
    const struct drm_i915_gem_context_destroy *request = argument;

    REQUIRE(!request->pad, EINVAL);
    return handle_close(request->ctx_id, HANDLE_QUEUE);
}

static int set_context_parameter(void *argument)
{
    const struct drm_i915_gem_context_param *parameter = argument;
    struct queue *context = handle_find(parameter->ctx_id, HANDLE_QUEUE);

    if (!parameter->ctx_id)
        return parameter->param < FIRST_OUT_OF_TREE_PARAMETER ? 0 : -EINVAL;
    REQUIRE(context, ENOENT);
    return set_parameter(context, parameter);
}

static int get_context_parameter(void *argument)
{
    struct drm_i915_gem_context_param *parameter = argument;
    struct queue *context = handle_find(parameter->ctx_id, HANDLE_QUEUE);

    REQUIRE(context || !parameter->ctx_id, ENOENT);
    if (parameter->param == I915_CONTEXT_PARAM_GTT_SIZE)
        parameter->value = address_space_bytes();
    else if (parameter->param == I915_CONTEXT_PARAM_PERSISTENCE)
        parameter->value = !context || context->is_persistent;
    else if (parameter->param == I915_CONTEXT_PARAM_VM)
        parameter->value = handle_add(HANDLE_VM, context ? vm_hold(context->vm) : vm_new());
    else
        return -EINVAL;
    return 0;
}

static int get_reset_statistics(void *argument)
{
    struct drm_i915_reset_stats *statistics = argument;
    const struct queue *context = handle_find(statistics->ctx_id, HANDLE_QUEUE);

    REQUIRE(!statistics->flags && !statistics->pad, EINVAL);
    REQUIRE(context, ENOENT);
    statistics->reset_count = statistics->batch_pending = 0;
    statistics->batch_active = context->hang_count;
    return 0;
}

const struct call i915_context_calls[] = {
    CALL(DRM_IOCTL_I915_GET_RESET_STATS, get_reset_statistics),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_VM_CREATE, create_vm),
    CALL(DRM_IOCTL_I915_GEM_VM_DESTROY, destroy_vm),
    ALLOCATING_CALL(DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT, create_context),
    CALL(DRM_IOCTL_I915_GEM_CONTEXT_DESTROY, destroy_context),
    CALL(DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM, set_context_parameter),
    CALL(DRM_IOCTL_I915_GEM_CONTEXT_GETPARAM, get_context_parameter),
    {0},
};
