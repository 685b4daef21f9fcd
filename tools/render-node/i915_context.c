/* i915's VMs and contexts. */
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

    REQUIRE(!request->flags, EINVAL);
    TRY(apply_extensions(request->extensions, NULL, NULL));
    request->vm_id = handle_add(HANDLE_VM, vm_new());
    return 0;
}

static int destroy_vm(void *argument)
{
    const struct drm_i915_gem_vm_control *request = argument;

    REQUIRE(!request->flags && !request->extensions, EINVAL);
    return handle_close(request->vm_id, HANDLE_VM);
}

static struct queue *context_new(void)
{
    struct vm *private_vm = vm_new();
    struct queue *context = queue_new(private_vm);

    vm_drop(private_vm);
    context->is_persistent = context->is_recoverable = true;
    return context;
}

static struct queue *find_context(uint32_t id)
{
    if (id)
        return handle_find(id, HANDLE_QUEUE);
    if (!node.default_context) {
        node.default_context = context_new();
        node.default_context->is_used = true;
    }
    return node.default_context;
}

struct queue *use_context(uint32_t id)
{
    struct queue *context = find_context(id);

    if (context)
        context->is_used = true;
    return context;
}

struct engine_map {
    unsigned count;
    uint64_t filled;
};

/* Fills a gap in the map with a choice of engines. */
static int extend_engines(const struct i915_user_extension *extension, void *target)
{
    const struct i915_context_engines_load_balance *choice = (const void *)extension;
    struct engine_map *map = target;

    REQUIRE(extension->name <= I915_CONTEXT_ENGINES_EXT_PARALLEL_SUBMIT, EINVAL);
    LACKS(extension->name != I915_CONTEXT_ENGINES_EXT_LOAD_BALANCE, "batches that start together");
    REQUIRE(choice->engine_index < map->count, EINVAL);
    REQUIRE(!(map->filled >> choice->engine_index & 1), EEXIST);
    REQUIRE(!choice->flags && !choice->mbz64, EINVAL);
    for (unsigned i = 0; i < choice->num_siblings; i++) {
        REQUIRE(has_engine(choice->engines[i]), EINVAL);
        map->filled |= UINT64_C(1) << choice->engine_index;
    }
    return 0;
}

static bool is_gap(struct i915_engine_class_instance engine)
{
    return engine.engine_class == (uint16_t)I915_ENGINE_CLASS_INVALID &&
           engine.engine_instance == (uint16_t)I915_ENGINE_CLASS_INVALID_NONE;
}

static int set_engines(struct queue *context, const struct drm_i915_gem_context_param *parameter)
{
    const struct i915_context_param_engines *list = POINTER(parameter->value);

    REQUIRE(!context->is_used && !context->has_engine_map, EINVAL);
    REQUIRE(parameter->size >= sizeof(*list), EINVAL);
    REQUIRE((parameter->size - sizeof(*list)) % sizeof(*list->engines) == 0, EINVAL);

    struct engine_map map = {.count = (parameter->size - sizeof(*list)) / sizeof(*list->engines)};
    REQUIRE(map.count <= I915_EXEC_RING_MASK + 1, EINVAL);
    REQUIRE(is_mapped(parameter->value, parameter->size), EFAULT);
    for (unsigned i = 0; i < map.count; i++) {
        REQUIRE(has_engine(list->engines[i]) || is_gap(list->engines[i]), ENOENT);
        map.filled |= (uint64_t)has_engine(list->engines[i]) << i;
    }
    TRY(apply_extensions(list->extensions, extend_engines, &map));
    context->has_engine_map = true;
    context->mapped_engines = map.filled;
    return 0;
}

static int set_vm(struct queue *context, uint64_t id)
{
    struct vm *vm = id <= UINT32_MAX ? handle_find(id, HANDLE_VM) : NULL;

    REQUIRE(!context->is_used, EINVAL);
    REQUIRE(vm, ENOENT);
    vm_hold(vm);
    vm_drop(context->vm);
    context->vm = vm;
    return 0;
}

static int set_priority(struct queue *context, int64_t priority)
{
    REQUIRE(priority >= I915_CONTEXT_MIN_USER_PRIORITY, EINVAL);
    REQUIRE(priority <= I915_CONTEXT_MAX_USER_PRIORITY, EINVAL);
    report("priority: %d", (int)priority);
    if (priority > 0)
        return -EPERM;
    context->priority = priority;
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
    case I915_CONTEXT_PARAM_PRIORITY:
        return set_priority(context, parameter->value);
    case I915_CONTEXT_PARAM_RECOVERABLE:
        context->is_recoverable = parameter->value;
        return 0;
    case I915_CONTEXT_PARAM_PERSISTENCE:
        REQUIRE(parameter->value || can_preempt(), ENODEV);
        context->is_persistent = parameter->value;
        return 0;
    case I915_CONTEXT_PARAM_BANNABLE:
        REQUIRE(parameter->value, EPERM);
        return 0;
    default:
        REQUIRE(parameter->param == I915_CONTEXT_PARAM_NO_ERROR_CAPTURE, EINVAL);
        context->skips_error_capture = parameter->value;
        return 0;
    }
}

static int extend_context(const struct i915_user_extension *extension, void *context)
{
    const struct drm_i915_gem_context_create_ext_setparam *set = (const void *)extension;

    REQUIRE(extension->name == I915_CONTEXT_CREATE_EXT_SETPARAM, EINVAL);
    REQUIRE(!set->param.ctx_id, EINVAL);
    return set_parameter(context, &set->param);
}

static int create_context(void *argument)
{
    struct drm_i915_gem_context_create_ext *request = argument;

    REQUIRE(!(request->flags & I915_CONTEXT_CREATE_FLAGS_UNKNOWN), EINVAL);
    if (node.ban_score >= BANNED_SCORE || node.is_wedged)
        return -EIO;

    struct queue *context = context_new();
    int result = request->flags & I915_CONTEXT_CREATE_FLAGS_USE_EXTENSIONS
                     ? apply_extensions(request->extensions, extend_context, context)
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
    struct queue *context = find_context(parameter->ctx_id);

    REQUIRE(context, ENOENT);
    return set_parameter(context, parameter);
}

/* Programs probe with this call, so an unknown parameter is not reported. */
static int get_context_parameter(void *argument)
{
    struct drm_i915_gem_context_param *parameter = argument;
    struct queue *context = use_context(parameter->ctx_id);

    REQUIRE(context, ENOENT);
    switch (parameter->param) {
    case I915_CONTEXT_PARAM_GTT_SIZE:
        parameter->value = address_space_bytes();
        break;
    case I915_CONTEXT_PARAM_NO_ERROR_CAPTURE:
        parameter->value = context->skips_error_capture;
        break;
    case I915_CONTEXT_PARAM_BANNABLE:
        parameter->value = true;
        break;
    case I915_CONTEXT_PARAM_RECOVERABLE:
        parameter->value = context->is_recoverable;
        break;
    case I915_CONTEXT_PARAM_PERSISTENCE:
        parameter->value = context->is_persistent;
        break;
    case I915_CONTEXT_PARAM_PRIORITY:
        parameter->value = context->priority;
        break;
    case I915_CONTEXT_PARAM_VM:
        parameter->value = handle_add(HANDLE_VM, vm_hold(context->vm));
        break;
    default:
        return -EINVAL;
    }
    parameter->size = 0;
    return 0;
}

static int get_reset_statistics(void *argument)
{
    struct drm_i915_reset_stats *statistics = argument;
    const struct queue *context = use_context(statistics->ctx_id);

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
