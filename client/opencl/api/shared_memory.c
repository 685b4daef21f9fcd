/* SPDX-License-Identifier: MIT */
/* Shared virtual memory, and cl_intel_unified_shared_memory. The two are the same memory. */
#include <string.h>

#include "opencl/api/api.h"

#define INITIAL_PLACEMENTS \
    (CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL)

/*
 * Allocating and freeing
 */

static cl_int allocate(cl_context context, struct allocation model,
                       const cl_mem_properties_intel *properties, cl_uint alignment, void **pointer)
{
    static const cl_properties names[] = {CL_MEM_ALLOC_FLAGS_INTEL};
    size_t size;

    TRY(context_validate(context));
    if (model.device ? model.device != context->device : model.type == CL_MEM_TYPE_DEVICE_INTEL)
        return CL_INVALID_DEVICE;
    if (!device_has_feature(context->device, "addresses"))
        return CL_INVALID_OPERATION;
    if (!read_properties(properties, names, &model.flags, ARRAY_SIZE(names), &size) ||
        (model.flags & ~(CL_MEM_ALLOC_WRITE_COMBINED_INTEL | INITIAL_PLACEMENTS)) ||
        (model.flags & INITIAL_PLACEMENTS) == INITIAL_PLACEMENTS)
        return CL_INVALID_PROPERTY;
    if (alignment && (!is_power_of_two(alignment) || alignment > ALLOCATION_MAX_ALIGNMENT))
        return CL_INVALID_VALUE;
    if (!model.size || model.size > context->device->max_allocation)
        return CL_INVALID_BUFFER_SIZE;

    const cl_int status = allocation_new(context, &model, alignment, pointer);
    return status == CL_MEM_OBJECT_ALLOCATION_FAILURE ? CL_OUT_OF_RESOURCES : status;
}

static void *allocate_usm(cl_context context, cl_unified_shared_memory_type_intel type,
                          cl_device_id device, const cl_mem_properties_intel *properties,
                          size_t size, cl_uint alignment, cl_int *status_out)
{
    const struct allocation model = {.size = size, .type = type, .device = device};
    void *pointer = NULL;
    const cl_int status = allocate(context, model, properties, alignment, &pointer);

    return returned(pointer, status, status_out);
}

void *clHostMemAllocINTEL(cl_context context, const cl_mem_properties_intel *properties,
                          size_t size, cl_uint alignment, cl_int *status_out)
{
    return allocate_usm(context, CL_MEM_TYPE_HOST_INTEL, NULL, properties, size, alignment,
                        status_out);
}

void *clDeviceMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *status_out)
{
    return allocate_usm(context, CL_MEM_TYPE_DEVICE_INTEL, device, properties, size, alignment,
                        status_out);
}

void *clSharedMemAllocINTEL(cl_context context, cl_device_id device,
                            const cl_mem_properties_intel *properties, size_t size,
                            cl_uint alignment, cl_int *status_out)
{
    return allocate_usm(context, CL_MEM_TYPE_SHARED_INTEL, device, properties, size, alignment,
                        status_out);
}

void *clSVMAlloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    /* That leaves out fine-grained memory. */
    if (flags && flags != CL_MEM_READ_WRITE && flags != CL_MEM_READ_ONLY &&
        flags != CL_MEM_WRITE_ONLY)
        return NULL;
    return clHostMemAllocINTEL(context, NULL, size, alignment, NULL);
}

cl_int clMemFreeINTEL(cl_context context, void *pointer)
{
    TRY(context_validate(context));
    return !pointer || allocation_free(context, pointer) ? CL_SUCCESS : CL_INVALID_VALUE;
}

/* Any kernel may be using it through a stored pointer. */
cl_int clMemBlockingFreeINTEL(cl_context context, void *pointer)
{
    TRY(context_validate(context));
    if (pointer)
        schedule_drain(context);
    return clMemFreeINTEL(context, pointer);
}

void clSVMFree(cl_context context, void *pointer)
{
    clMemFreeINTEL(context, pointer);
}

typedef void CL_CALLBACK svm_freer(cl_command_queue queue, cl_uint count, void *pointers[],
                                   void *userdata);

struct freeing {
    svm_freer *freer;
    void *userdata;
    cl_uint count;
    void *pointers[];
};

static int free_pointers(cl_event command, UNUSED struct zebind_error *error)
{
    struct freeing *freeing = command->details;

    if (freeing->freer)
        freeing->freer(command->queue, freeing->count, freeing->pointers, freeing->userdata);
    for (cl_uint i = 0; !freeing->freer && i < freeing->count; i++)
        allocation_free(command->context, freeing->pointers[i]);
    return 0;
}

cl_int clEnqueueSVMFree(cl_command_queue queue, cl_uint count, void *pointers[], svm_freer *freer,
                        void *userdata, cl_uint wait_count, const cl_event *wait_list,
                        cl_event *event)
{
    TRY(check_order(queue, ORDER(false)));
    if (!count != !pointers)
        return CL_INVALID_VALUE;

    cl_event command = command_new(queue, CL_COMMAND_SVM_FREE,
                                   sizeof(struct freeing) + count * sizeof *pointers, 0);
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;

    struct freeing *freeing = command->details;
    *freeing = (struct freeing){freer, userdata, count};
    if (count)
        memcpy(freeing->pointers, pointers, count * sizeof *pointers);
    command->work.on_host = free_pointers;
    return schedule_command(command, ORDER(false));
}

cl_int clGetMemAllocInfoINTEL(cl_context context, const void *pointer, cl_mem_info_intel name,
                              size_t room, void *value, size_t *size)
{
    static const struct allocation unknown = {.type = CL_MEM_TYPE_UNKNOWN_INTEL};
    const struct answer answer = {room, value, size};

    TRY(context_validate(context));

    CLEANUP(object_drop) struct allocation *found = allocation_find(context, pointer);
    const struct allocation *allocation = found ?: &unknown;
    switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL:
        return answer_uint(answer, allocation->type);
    case CL_MEM_ALLOC_BASE_PTR_INTEL:
        return answer_ulong(answer, allocation->address);
    case CL_MEM_ALLOC_SIZE_INTEL:
        return answer_ulong(answer, allocation->size);
    case CL_MEM_ALLOC_DEVICE_INTEL:
        return answer_pointer(answer, allocation->device);
    case CL_MEM_ALLOC_FLAGS_INTEL:
        return answer_ulong(answer, allocation->flags);
    default:
        return CL_INVALID_VALUE;
    }
}

/*
 * Copies and fills, which take the program's other memory too
 */

/* The caller drops the operand's owner, even after an error. */
static cl_int find_operand(cl_context context, const void *pointer, size_t size,
                           struct operand *operand)
{
    struct allocation *allocation = allocation_find(context, pointer);

    *operand = host_operand(pointer);
    if (!allocation)
        return pointer || !size ? CL_SUCCESS : CL_INVALID_VALUE;
    operand->place.span = allocation_span(allocation, pointer);
    operand->owner = allocation;
    return allocation_has(allocation, pointer, size) ? CL_SUCCESS : CL_INVALID_VALUE;
}

static cl_int copy(cl_command_queue queue, cl_command_type type, void *target, const void *source,
                   size_t size, struct order order)
{
    const uintptr_t a = (uintptr_t)target, b = (uintptr_t)source;
    struct operand to = {0}, from = {0};

    TRY(check_order(queue, order));

    cl_int status = find_operand(queue->context, target, size, &to)
                        ?: find_operand(queue->context, source, size, &from);
    if (status == CL_SUCCESS && MAX(a, b) - MIN(a, b) < size)
        status = CL_MEM_COPY_OVERLAP;
    if (status == CL_SUCCESS)
        status = enqueue_copy(queue, type, to, from, box_of_bytes(size), order);
    object_drop(to.owner);
    object_drop(from.owner);
    return status;
}

cl_int clEnqueueSVMMemcpy(cl_command_queue queue, cl_bool blocking, void *target,
                          const void *source, size_t size, cl_uint wait_count,
                          const cl_event *wait_list, cl_event *event)
{
    return copy(queue, CL_COMMAND_SVM_MEMCPY, target, source, size, ORDER(blocking));
}

cl_int clEnqueueMemcpyINTEL(cl_command_queue queue, cl_bool blocking, void *target,
                            const void *source, size_t size, cl_uint wait_count,
                            const cl_event *wait_list, cl_event *event)
{
    return copy(queue, CL_COMMAND_MEMCPY_INTEL, target, source, size, ORDER(blocking));
}

static cl_int fill(cl_command_queue queue, cl_command_type type, void *target, const void *pattern,
                   size_t pattern_size, size_t size, struct order order)
{
    struct operand to;

    TRY(check_order(queue, order));
    TRY(check_pattern(pattern, pattern_size, (uintptr_t)target | size));

    cl_int status = find_operand(queue->context, target, size, &to);
    if (status == CL_SUCCESS)
        status = enqueue_fill(queue, type, to, box_of_bytes(size), pattern, pattern_size, order);
    object_drop(to.owner);
    return status;
}

cl_int clEnqueueSVMMemFill(cl_command_queue queue, void *target, const void *pattern,
                           size_t pattern_size, size_t size, cl_uint wait_count,
                           const cl_event *wait_list, cl_event *event)
{
    return fill(queue, CL_COMMAND_SVM_MEMFILL, target, pattern, pattern_size, size, ORDER(false));
}

cl_int clEnqueueMemFillINTEL(cl_command_queue queue, void *target, const void *pattern,
                             size_t pattern_size, size_t size, cl_uint wait_count,
                             const cl_event *wait_list, cl_event *event)
{
    return fill(queue, CL_COMMAND_MEMFILL_INTEL, target, pattern, pattern_size, size, ORDER(false));
}

cl_int clEnqueueMemsetINTEL(cl_command_queue queue, void *target, cl_int value, size_t size,
                            cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    return fill(queue, CL_COMMAND_MEMFILL_INTEL, target, &(uint8_t){value}, 1, size, ORDER(false));
}

/*
 * Commands that have nothing to do, since the memory is coherent and does not move
 */

static cl_int check_allocated(cl_context context, const void *pointer, size_t size)
{
    CLEANUP(object_drop) struct allocation *allocation = allocation_find(context, pointer);

    return allocation && allocation_has(allocation, pointer, size) ? CL_SUCCESS : CL_INVALID_VALUE;
}

cl_int clEnqueueSVMMap(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *pointer,
                       size_t size, cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    TRY(check_order(queue, ORDER(blocking)));
    TRY(check_map_flags(flags));
    if (!pointer || !size)
        return CL_INVALID_VALUE;
    return enqueue_nothing(queue, CL_COMMAND_SVM_MAP, ORDER(blocking));
}

cl_int clEnqueueSVMUnmap(cl_command_queue queue, void *pointer, cl_uint wait_count,
                         const cl_event *wait_list, cl_event *event)
{
    TRY(check_order(queue, ORDER(false)));
    return pointer ? enqueue_nothing(queue, CL_COMMAND_SVM_UNMAP, ORDER(false)) : CL_INVALID_VALUE;
}

cl_int clEnqueueSVMMigrateMem(cl_command_queue queue, cl_uint count, const void **pointers,
                              const size_t *sizes, cl_mem_migration_flags flags, cl_uint wait_count,
                              const cl_event *wait_list, cl_event *event)
{
    TRY(check_order(queue, ORDER(false)));
    TRY(check_migration_flags(flags));
    if (!count || !pointers)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        TRY(check_allocated(queue->context, pointers[i], sizes ? sizes[i] : 0));
    return enqueue_nothing(queue, CL_COMMAND_SVM_MIGRATE_MEM, ORDER(false));
}

cl_int clEnqueueMigrateMemINTEL(cl_command_queue queue, const void *pointer, size_t size,
                                cl_mem_migration_flags flags, cl_uint wait_count,
                                const cl_event *wait_list, cl_event *event)
{
    TRY(check_order(queue, ORDER(false)));
    TRY(check_migration_flags(flags));
    TRY(check_allocated(queue->context, pointer, size));
    return enqueue_nothing(queue, CL_COMMAND_MIGRATEMEM_INTEL, ORDER(false));
}

/* The extension defines no advice. */
cl_int clEnqueueMemAdviseINTEL(cl_command_queue queue, const void *pointer, size_t size,
                               cl_mem_advice_intel advice, cl_uint wait_count,
                               const cl_event *wait_list, cl_event *event)
{
    TRY(check_order(queue, ORDER(false)));
    TRY(check_allocated(queue->context, pointer, size));
    return advice ? CL_INVALID_VALUE
                  : enqueue_nothing(queue, CL_COMMAND_MEMADVISE_INTEL, ORDER(false));
}
