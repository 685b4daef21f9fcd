/* SPDX-License-Identifier: MIT */
/* What buffers and images have in common. */
#include <inttypes.h>

#include "opencl/api/api.h"

#define KERNEL_ACCESS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define HOST_ACCESS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define HOST_POINTER (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

static bool has_several(cl_mem_flags flags)
{
    return flags & (flags - 1);
}

static cl_int inherit_flags(cl_mem_flags *flags, cl_mem_flags parent)
{
    const cl_mem_flags kernel = *flags & KERNEL_ACCESS, host = *flags & HOST_ACCESS;
    const cl_mem_flags kernel_limit = parent & (CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY);
    const cl_mem_flags host_limit = parent & HOST_ACCESS;

    if ((*flags & HOST_POINTER) || (kernel && kernel_limit && kernel != kernel_limit) ||
        (host && host_limit && host != host_limit && host != CL_MEM_HOST_NO_ACCESS))
        return CL_INVALID_VALUE;
    *flags |= parent & (HOST_POINTER | (kernel ? 0 : KERNEL_ACCESS) | (host ? 0 : HOST_ACCESS));
    return CL_SUCCESS;
}

cl_int check_memory_flags(cl_mem_flags *flags, const void *host_pointer, cl_mem parent)
{
    const cl_mem_flags given = *flags;

    if ((given & ~(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER)) ||
        has_several(given & KERNEL_ACCESS) || has_several(given & HOST_ACCESS) ||
        ((given & CL_MEM_USE_HOST_PTR) && has_several(given & HOST_POINTER)))
        return CL_INVALID_VALUE;
    if (parent)
        TRY(inherit_flags(flags, parent->flags));
    if (!host_pointer != !(given & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)))
        return CL_INVALID_HOST_PTR;
    *flags = *flags ?: CL_MEM_READ_WRITE;
    return CL_SUCCESS;
}

bool boxes_overlap(struct place a, struct place b, struct box box)
{
    if (a.span.buffer != b.span.buffer || a.level != b.level)
        return false;

    /* A byte of the one is so many slices, rows and bytes from a byte of the other. Since a pitch
     * is no less than what it spans, there are only two counts of each to try. */
    const int64_t apart = imaxabs((int64_t)(a.span.offset - b.span.offset));
    const int64_t slice_pitch = a.slice_pitch, row_pitch = a.row_pitch;
    for (int64_t z = apart / slice_pitch; z <= apart / slice_pitch + 1; z++) {
        const int64_t rest = imaxabs(apart - z * slice_pitch);

        for (int64_t y = rest / row_pitch; y <= rest / row_pitch + 1; y++) {
            if ((uint64_t)z < box.slices && (uint64_t)y < box.rows &&
                (uint64_t)imaxabs(rest - y * row_pitch) < box.width)
                return true;
        }
    }
    return false;
}

cl_int enqueue_map(cl_command_queue queue, cl_command_type type, cl_mem memory,
                   const struct part *part, cl_map_flags flags, struct order order,
                   struct place *seen)
{
    TRY(check_map_flags(flags));
    TRY(check_host_access(memory, flags & CL_MAP_READ, flags & ~CL_MAP_READ));

    CLEANUP(object_drop) struct mapping *mapping = memory_map(memory, part, flags);
    if (!mapping)
        return CL_OUT_OF_HOST_MEMORY;

    const cl_int status =
        mapping_is_copy(mapping) && flags != CL_MAP_WRITE_INVALIDATE_REGION
            ? enqueue_copy(queue, type, (struct operand){mapping->seen, mapping},
                           (struct operand){mapping->data, memory}, part->box, order)
            : enqueue_nothing(queue, type, order);
    if (status == CL_SUCCESS)
        *seen = mapping->seen;
    else
        object_drop(memory_unmap(memory, mapping->seen.span.host));
    return status;
}

cl_int clEnqueueUnmapMemObject(cl_command_queue queue, cl_mem memory, void *pointer,
                               cl_uint wait_count, const cl_event *wait_list, cl_event *event)
{
    TRY(check_order(queue, ORDER(false)));
    TRY(check_memory(queue, memory));

    CLEANUP(object_drop) struct mapping *mapping = memory_unmap(memory, pointer);
    if (!mapping)
        return CL_INVALID_VALUE;

    /* An empty copy still keeps the mapping until the program's earlier commands are over. */
    const bool writes_back = mapping_is_copy(mapping) && mapping->flags != CL_MAP_READ;
    return enqueue_copy(queue, CL_COMMAND_UNMAP_MEM_OBJECT, (struct operand){mapping->data, memory},
                        (struct operand){mapping->seen, mapping},
                        writes_back ? mapping->box : box_of_bytes(0), ORDER(false));
}

/* A context has one device, and its memory does not move. */
cl_int clEnqueueMigrateMemObjects(cl_command_queue queue, cl_uint count, const cl_mem *memories,
                                  cl_mem_migration_flags flags, cl_uint wait_count,
                                  const cl_event *wait_list, cl_event *event)
{
    TRY(check_order(queue, ORDER(false)));
    if (!count || !memories)
        return CL_INVALID_VALUE;
    for (cl_uint i = 0; i < count; i++)
        TRY(check_memory(queue, memories[i]));
    TRY(check_migration_flags(flags));
    return enqueue_nothing(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, ORDER(false));
}

cl_int clRetainMemObject(cl_mem memory)
{
    return object_retain(memory, &memory_type);
}

cl_int clReleaseMemObject(cl_mem memory)
{
    return object_release(memory, &memory_type);
}

cl_int clSetMemObjectDestructorCallback(cl_mem memory, void (*function)(cl_mem, void *),
                                        void *userdata)
{
    TRY(memory_validate(memory));
    return object_add_destructor(memory, (object_destructor *)function, userdata);
}

cl_int clGetMemObjectInfo(cl_mem memory, cl_mem_info name, size_t room, void *value, size_t *size)
{
    static const cl_mem_properties end_of_list;
    const struct answer answer = {room, value, size};

    TRY(memory_validate(memory));
    switch (name) {
    case CL_MEM_TYPE:
        return answer_uint(answer, memory->type);
    case CL_MEM_FLAGS:
        return answer_ulong(answer, memory->flags);
    case CL_MEM_SIZE:
        return answer_ulong(answer, memory->size);
    case CL_MEM_HOST_PTR:
        return answer_pointer(answer, memory->host_pointer);
    case CL_MEM_MAP_COUNT:
        return answer_uint(answer, memory_map_count(memory));
    case CL_MEM_REFERENCE_COUNT:
        return answer_uint(answer, memory->object.handles);
    case CL_MEM_CONTEXT:
        return answer_pointer(answer, memory->context);
    case CL_MEM_ASSOCIATED_MEMOBJECT:
        return answer_pointer(answer, memory->parent);
    case CL_MEM_OFFSET:
        return answer_ulong(answer, memory->offset);
    case CL_MEM_USES_SVM_POINTER:
        return answer_uint(answer, (memory->parent ?: memory)->allocation != NULL);
    case CL_MEM_PROPERTIES:
        return answer_bytes(answer, &end_of_list, memory->has_properties ? sizeof end_of_list : 0);
    default:
        return CL_INVALID_VALUE;
    }
}
