/* SPDX-License-Identifier: MIT */
#include "opencl/api/api.h"

#include <string.h>

#include "opencl/extensions.h"

_Static_assert(sizeof(size_t) == sizeof(cl_ulong), "answer_ulong() gives either");

cl_int answer_bytes(struct answer answer, const void *bytes, size_t size)
{
    if (answer.value && answer.room < size)
        return CL_INVALID_VALUE;
    if (answer.value && size)
        memcpy(answer.value, bytes, size);
    if (answer.size)
        *answer.size = size;
    return CL_SUCCESS;
}

cl_int answer_text(struct answer answer, const char *text)
{
    return answer_bytes(answer, text, strlen(text) + 1);
}

cl_int answer_pointer(struct answer answer, const void *pointer)
{
    return answer_bytes(answer, &pointer, sizeof pointer);
}

cl_int answer_uint(struct answer answer, cl_uint value)
{
    return answer_bytes(answer, &value, sizeof value);
}

cl_int answer_ulong(struct answer answer, cl_ulong value)
{
    return answer_bytes(answer, &value, sizeof value);
}

cl_int answer_names(struct answer answer, const struct name_list *list)
{
    char text[MAX_EXTENSIONS * CL_NAME_VERSION_MAX_NAME_SIZE] = "", *end = text;

    for (size_t i = 0; i < list->count; i++)
        end = stpcpy(stpcpy(end, i ? " " : ""), list->entries[i].name);
    return answer_text(answer, text);
}

cl_int answer_names_with_versions(struct answer answer, const struct name_list *list)
{
    return answer_bytes(answer, list->entries, list->count * sizeof *list->entries);
}

void *created(void *object, cl_int status, cl_int *status_out)
{
    if (status != CL_SUCCESS)
        object_drop(TAKE_POINTER(object));
    return returned(object, status, status_out);
}

bool read_properties(const cl_properties *list, const cl_properties *names, cl_properties *values,
                     size_t count, size_t *size)
{
    uint64_t seen = 0;
    size_t length = 0;

    for (; list && list[length]; length += 2) {
        size_t i = 0;

        while (i < count && names[i] != list[length])
            i++;
        if (i == count || seen >> i & 1)
            return false;
        seen |= UINT64_C(1) << i;
        values[i] = list[length + 1];
    }
    *size = list ? (length + 1) * sizeof *list : 0;
    return true;
}

cl_int check_order(cl_command_queue queue, struct order order)
{
    TRY(queue_validate(queue));
    if (!order.wait_count != !order.wait_list)
        return CL_INVALID_EVENT_WAIT_LIST;
    for (cl_uint i = 0; i < order.wait_count; i++) {
        if (event_validate(order.wait_list[i]))
            return CL_INVALID_EVENT_WAIT_LIST;
        if (order.wait_list[i]->context != queue->context)
            return CL_INVALID_CONTEXT;
    }
    return CL_SUCCESS;
}

cl_int check_memory(cl_command_queue queue, cl_mem memory)
{
    TRY(memory_validate(memory));
    return memory->context == queue->context ? CL_SUCCESS : CL_INVALID_CONTEXT;
}

cl_int check_buffer(cl_command_queue queue, cl_mem buffer)
{
    TRY(check_memory(queue, buffer));
    return memory_is_image(buffer) ? CL_INVALID_MEM_OBJECT : CL_SUCCESS;
}

cl_int check_image(cl_command_queue queue, cl_mem image)
{
    TRY(check_memory(queue, image));
    return memory_is_image(image) ? CL_SUCCESS : CL_INVALID_MEM_OBJECT;
}

cl_int check_host_access(cl_mem memory, bool reads, bool writes)
{
    const cl_mem_flags forbidding = CL_MEM_HOST_NO_ACCESS | (reads ? CL_MEM_HOST_WRITE_ONLY : 0) |
                                    (writes ? CL_MEM_HOST_READ_ONLY : 0);

    return memory->flags & forbidding ? CL_INVALID_OPERATION : CL_SUCCESS;
}

cl_int check_map_flags(cl_map_flags flags)
{
    return flags == CL_MAP_WRITE_INVALIDATE_REGION || !(flags & ~(CL_MAP_READ | CL_MAP_WRITE))
               ? CL_SUCCESS
               : CL_INVALID_VALUE;
}

cl_int check_pattern(const void *pattern, size_t pattern_size, size_t size)
{
    return pattern && is_power_of_two(pattern_size) && pattern_size <= MAX_PATTERN_BYTES &&
                   size % pattern_size == 0
               ? CL_SUCCESS
               : CL_INVALID_VALUE;
}

cl_int check_migration_flags(cl_mem_migration_flags flags)
{
    return flags & ~(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)
               ? CL_INVALID_VALUE
               : CL_SUCCESS;
}
