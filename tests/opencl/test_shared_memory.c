/* SPDX-License-Identifier: MIT */
#include "opencl/rig.h"

#define INTEL(function) \
    ((function##INTEL_fn)clGetExtensionFunctionAddressForPlatform(platform, #function "INTEL"))

struct node {
    struct node *next;
    int value;
};

TEST(a_kernel_follows_pointers_that_the_host_wrote)
{
    OWNED_KERNEL kernel = kernel_named("sum_list");
    struct node *nodes[] = {
        clSVMAlloc(context, 0, sizeof(struct node), 0),
        MAKE(INTEL(clHostMemAlloc), context, NULL, LARGE * sizeof(int), 0),
        MAKE(INTEL(clSharedMemAlloc), context, device, NULL, sizeof(struct node), 4096),
    };
    int *sum = MAKE(INTEL(clDeviceMemAlloc), context, device, NULL, LARGE * sizeof(int), 0), result;

    assert_int_equal((uintptr_t)nodes[2] % 4096, 0);
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, nodes[0], sizeof(struct node), NO_EVENTS));
    for (size_t i = 0; i < ARRAY_SIZE(nodes); i++)
        *nodes[i] = (struct node){i + 1 < ARRAY_SIZE(nodes) ? nodes[i + 1] : NULL, 1 << i};
    OK(clEnqueueSVMUnmap(queue, nodes[0], NO_EVENTS));
    OK(clSetKernelArgSVMPointer(kernel, 0, nodes[0]));
    OK(INTEL(clSetKernelArgMemPointer)(kernel, 1, sum + 9));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    OK(INTEL(clEnqueueMemcpy)(queue, CL_TRUE, &result, sum + 9, sizeof result, NO_EVENTS));
    assert_int_equal(result, 7);
    OK(clEnqueueSVMFree(queue, 1, (void **)nodes, NULL, NULL, NO_EVENTS));
    OK(INTEL(clMemBlockingFree)(context, nodes[1]));
    OK(INTEL(clMemFree)(context, nodes[2]));
    OK(INTEL(clMemFree)(context, sum));
}

TEST(a_pointer_may_lie_outside_its_allocation)
{
    OWNED_KERNEL kernel = kernel_named("add");
    int *values = memset(clSVMAlloc(context, 0, LARGE * sizeof(int), 0), 0, sizeof(int));

    OK(clSetKernelArgSVMPointer(kernel, 0, values - 100));
    SET_ARGUMENT(kernel, 1, 6);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, SIZES(100), SIZES(1), NULL, NO_EVENTS));
    OK(clFinish(queue));
    assert_int_equal(values[0], 6);
    clSVMFree(context, values);
}

/* Some GPUs have no atomic operations on host memory. */
TEST(atomics_work_on_device_memory_and_buffers_beside_host_memory)
{
    OWNED_KERNEL kernel = kernel_named("tally");
    OWNED_MEMORY buffer = counting_buffer(1);
    int *amount = MAKE(INTEL(clHostMemAlloc), context, NULL, sizeof(int), 0);
    int *sum = MAKE(INTEL(clDeviceMemAlloc), context, device, NULL, sizeof(int), 0);

    *amount = 3;
    OK(INTEL(clEnqueueMemFill)(queue, sum, &(int){0}, sizeof(int), sizeof(int), NO_EVENTS));
    OK(clSetKernelArgSVMPointer(kernel, 0, amount));
    OK(clSetKernelArgSVMPointer(kernel, 1, sum));
    SET_ARGUMENT(kernel, 2, buffer);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(10), NULL, NO_EVENTS));
    OK(INTEL(clEnqueueMemcpy)(queue, CL_TRUE, amount, sum, sizeof(int), NO_EVENTS));
    assert_int_equal(*amount, 30);
    assert_buffer_counts_from(buffer, 1, 30);
    OK(INTEL(clMemFree)(context, amount));
    OK(INTEL(clMemFree)(context, sum));
}

TEST(a_pointer_tells_of_its_allocation)
{
    char *start = MAKE(INTEL(clDeviceMemAlloc), context, device, NULL, 100, 0);
    const clGetMemAllocInfoINTEL_fn ask = INTEL(clGetMemAllocInfo);

    assert_ptr_equal(QUERY(void *, ask, context, start + 99, CL_MEM_ALLOC_BASE_PTR_INTEL), start);
    assert_int_equal(QUERY(cl_uint, ask, context, start, CL_MEM_ALLOC_TYPE_INTEL),
                     CL_MEM_TYPE_DEVICE_INTEL);
    assert_int_equal(QUERY(cl_uint, ask, context, start + 100, CL_MEM_ALLOC_TYPE_INTEL),
                     CL_MEM_TYPE_UNKNOWN_INTEL);
    assert_int_equal(INTEL(clEnqueueMemFill)(queue, start + 96, "four", 4, 8, NO_EVENTS),
                     CL_INVALID_VALUE);
    assert_int_equal(INTEL(clMemFree)(context, start + 1), CL_INVALID_VALUE);
    OK(INTEL(clMemFree)(context, start));
    assert_null(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 100, 0));
}

TEST(a_buffer_over_shared_memory_is_that_memory)
{
    int *values = clSVMAlloc(context, 0, SMALL * sizeof(int), 0);
    CLEANUP(free) int *start = counting(SMALL);
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, SMALL * sizeof(int), values);

    OK(clEnqueueSVMMemcpy(queue, CL_FALSE, values, start, SMALL * sizeof(int), NO_EVENTS));
    enqueue_add(queue, buffer, 2, NULL, NULL);
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, values, SMALL * sizeof(int), NO_EVENTS));
    assert_counts_from(values, SMALL, 2);
    OK(clReleaseMemObject(buffer));
    clSVMFree(context, values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(a_kernel_follows_pointers_that_the_host_wrote),
        RIGGED(a_pointer_may_lie_outside_its_allocation),
        RIGGED(atomics_work_on_device_memory_and_buffers_beside_host_memory),
        RIGGED(a_pointer_tells_of_its_allocation),
        RIGGED(a_buffer_over_shared_memory_is_that_memory),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
