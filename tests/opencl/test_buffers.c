/* SPDX-License-Identifier: MIT */
#include "opencl/rig.h"

static const size_t counts[] = {SMALL, LARGE};

TEST(buffers_of_every_kind_are_written_computed_on_and_read)
{
    static const cl_mem_flags kinds[] = {0, CL_MEM_ALLOC_HOST_PTR, CL_MEM_USE_HOST_PTR};

    for (size_t i = 0; i < ARRAY_SIZE(kinds) * ARRAY_SIZE(counts); i++) {
        const size_t count = counts[i % 2], size = count * sizeof(int);
        CLEANUP(free) int *values = counting(count);
        CLEANUP(free) int *host = kinds[i / 2] == CL_MEM_USE_HOST_PTR ? calloc(1, size) : NULL;
        OWNED_MEMORY buffer = MAKE(clCreateBuffer, context, kinds[i / 2], size, host);

        OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, values, NO_EVENTS));
        enqueue_add(queue, buffer, 5, NULL, NULL);
        assert_buffer_counts_from(buffer, count, 5);
    }
}

static void check_mapping(size_t count, bool uses_host)
{
    const size_t size = count * sizeof(int);
    CLEANUP(free) int *host = counting(count);
    OWNED_MEMORY buffer = MAKE(clCreateBuffer, context,
                               uses_host ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, size, host);

    enqueue_add(queue, buffer, 1, NULL, NULL);
    int *seen = MAKE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                     size, NO_EVENTS);
    assert_int_equal(seen == host, uses_host);
    assert_int_equal(QUERY(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
    assert_counts_from(seen, count, 1);
    for (size_t i = 0; i < count; i++)
        seen[i] += 10;
    OK(clEnqueueUnmapMemObject(queue, buffer, seen, NO_EVENTS));
    assert_int_equal(clEnqueueUnmapMemObject(queue, buffer, seen, NO_EVENTS), CL_INVALID_VALUE);
    enqueue_add(queue, buffer, 100, NULL, NULL);
    assert_buffer_counts_from(buffer, count, 111);
}

TEST(a_mapping_shows_results_and_takes_changes)
{
    for (size_t i = 0; i < 2 * ARRAY_SIZE(counts); i++)
        check_mapping(counts[i % 2], i / 2);
}

TEST(a_sub_buffer_is_part_of_its_parent_and_outlives_it)
{
    cl_mem parent = counting_buffer(LARGE);
    cl_buffer_region region = {33 * sizeof(int), 7 * sizeof(int)};
    OWNED_MEMORY part = MAKE(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    int edge[2];

    enqueue_add(queue, part, 1000, NULL, NULL);
    OK(clEnqueueReadBuffer(queue, parent, CL_TRUE, 39 * sizeof(int), sizeof edge, edge, NO_EVENTS));
    assert_memory_equal(edge, ((int[]){1039, 40}), sizeof edge);
    region.origin = 2;
    assert_int_equal(REFUSAL(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region),
                     CL_MISALIGNED_SUB_BUFFER_OFFSET);
    OK(clReleaseMemObject(parent));
    assert_buffer_counts_from(part, 7, 1033);
}

TEST(rectangles_and_fills_touch_only_their_bytes)
{
    const size_t row = 100 * sizeof(int);
    OWNED_MEMORY from = counting_buffer(LARGE);
    OWNED_MEMORY to = counting_buffer(LARGE);
    int got[3][4];

    OK(clEnqueueFillBuffer(queue, to, (int[]){-1, -2}, 8, 0, 3 * row, NO_EVENTS));
    OK(clEnqueueCopyBufferRect(queue, from, to, SIZES(8, 5, 0), SIZES(4, 1, 0), SIZES(8, 2, 1), row,
                               0, row, 0, NO_EVENTS));
    OK(clEnqueueReadBufferRect(queue, to, CL_TRUE, SIZES(0), SIZES(0), SIZES(16, 3, 1), row, 0, 0,
                               0, got, NO_EVENTS));
    assert_memory_equal(got, ((int[]){-1, -2, -1, -2, -1, 502, 503, -2, -1, 602, 603, -2}),
                        sizeof got);
}

/* Against marking each byte of the one box, and looking for a mark under the other. */
TEST(a_copy_is_refused_exactly_if_it_overlaps)
{
    enum {
        ROW = 5,
        SLICE = 20,
        BYTES = 4 * SLICE
    };
    OWNED_MEMORY buffer = counting_buffer(SMALL);
    unsigned seed = 1;

    for (int round = 0; round < 300; round++) {
        const size_t size[] = {1 + rand_r(&seed) % ROW, 1 + rand_r(&seed) % 4,
                               1 + rand_r(&seed) % 2};
        const size_t from = rand_r(&seed) % (2 * SLICE), to = rand_r(&seed) % (2 * SLICE);
        bool marked[BYTES] = {0}, overlaps = false;

        for (size_t pass = 0; pass < 2; pass++) {
            for (size_t i = 0; i < size[0] * size[1] * size[2]; i++) {
                const size_t at =
                    i % size[0] + i / size[0] % size[1] * ROW + i / size[0] / size[1] * SLICE;

                if (pass == 0)
                    marked[from + at] = true;
                else
                    overlaps |= marked[to + at];
            }
        }
        assert_int_equal(clEnqueueCopyBufferRect(queue, buffer, buffer, SIZES(from), SIZES(to),
                                                 size, ROW, SLICE, ROW, SLICE, NO_EVENTS),
                         overlaps ? CL_MEM_COPY_OVERLAP : CL_SUCCESS);
    }
}

static void count_destruction(cl_mem memory UNUSED, void *count)
{
    ++*(_Atomic int *)count;
}

TEST(a_released_buffer_lasts_until_its_commands_end_though_nobody_waits)
{
    OWNED_EVENT gate = MAKE(clCreateUserEvent, context);
    cl_mem buffer = counting_buffer(SMALL);
    _Atomic int destroyed = 0;

    OK(clSetMemObjectDestructorCallback(buffer, count_destruction, &destroyed));
    enqueue_add(queue, buffer, 1, gate, NULL);
    OK(clReleaseMemObject(buffer));
    assert_int_equal(destroyed, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    wait_until_at_least(&destroyed, 1);
}

TEST(a_kernel_keeps_no_buffer_alive_and_says_when_one_has_gone)
{
    OWNED_KERNEL kernel = kernel_named("add");
    cl_mem buffer = counting_buffer(SMALL);
    _Atomic int destroyed = 0;

    OK(clSetMemObjectDestructorCallback(buffer, count_destruction, &destroyed));
    SET_ARGUMENT(kernel, 0, buffer);
    SET_ARGUMENT(kernel, 1, 1);
    OK(clReleaseMemObject(buffer));
    assert_int_equal(destroyed, 1);

    OWNED_KERNEL clone = MAKE(clCloneKernel, kernel);
    assert_int_equal(clEnqueueNDRangeKernel(queue, clone, 1, NULL, SIZES(1), NULL, NO_EVENTS),
                     CL_INVALID_KERNEL_ARGS);
    ASSERT_CONTAINS(latest_message, "argument 0 of kernel add has been released");
}

TEST(temporaries_are_not_reused_while_kernels_need_them)
{
    OWNED_MEMORY total = counting_buffer(SMALL);

    for (int i = 0; i < 300; i++) {
        OWNED_MEMORY temporary = counting_buffer(SMALL);

        OK(clEnqueueCopyBuffer(queue, total, temporary, 0, 0, SMALL * sizeof(int), NO_EVENTS));
        enqueue_add(queue, temporary, 1, NULL, NULL);
        OK(clEnqueueCopyBuffer(queue, temporary, total, 0, 0, SMALL * sizeof(int), NO_EVENTS));
    }
    assert_buffer_counts_from(total, SMALL, 300);
}

TEST(bad_arguments_get_the_specifications_codes)
{
    const cl_ulong most = QUERY(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    OWNED_MEMORY hidden = MAKE(clCreateBuffer, context, CL_MEM_HOST_NO_ACCESS, 64, NULL);
    char bytes[64];

    assert_int_equal(REFUSAL(clCreateBuffer, context, 0, 0, NULL), CL_INVALID_BUFFER_SIZE);
    assert_int_equal(REFUSAL(clCreateBuffer, context, 0, most + 1, NULL), CL_INVALID_BUFFER_SIZE);
    assert_int_equal(REFUSAL(clCreateBuffer, context, 0, 64, bytes), CL_INVALID_HOST_PTR);
    assert_int_equal(
        REFUSAL(clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL),
        CL_INVALID_VALUE);
    assert_int_equal(clEnqueueReadBuffer(queue, hidden, CL_TRUE, 0, 64, bytes, NO_EVENTS),
                     CL_INVALID_OPERATION);
    assert_int_equal(clEnqueueFillBuffer(queue, hidden, bytes, 4, SIZE_MAX - 3, 8, NO_EVENTS),
                     CL_INVALID_VALUE);
    assert_int_equal(clEnqueueFillBuffer(queue, (cl_mem)queue, bytes, 4, 0, 8, NO_EVENTS),
                     CL_INVALID_MEM_OBJECT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(buffers_of_every_kind_are_written_computed_on_and_read),
        RIGGED(a_mapping_shows_results_and_takes_changes),
        RIGGED(a_sub_buffer_is_part_of_its_parent_and_outlives_it),
        RIGGED(rectangles_and_fills_touch_only_their_bytes),
        RIGGED(a_copy_is_refused_exactly_if_it_overlaps),
        RIGGED(a_released_buffer_lasts_until_its_commands_end_though_nobody_waits),
        RIGGED(a_kernel_keeps_no_buffer_alive_and_says_when_one_has_gone),
        RIGGED(temporaries_are_not_reused_while_kernels_need_them),
        RIGGED(bad_arguments_get_the_specifications_codes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
