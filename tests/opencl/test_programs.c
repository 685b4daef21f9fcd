/* SPDX-License-Identifier: MIT */
#include <elf.h>
#include <stdio.h>

#include "opencl/rig.h"

static const char *log_of(cl_program built)
{
    static char log[4096];

    OK(clGetProgramBuildInfo(built, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    return log;
}

/* From malloc(). */
static unsigned char *binary_of(cl_program built, size_t *size)
{
    *size = QUERY(size_t, clGetProgramInfo, built, CL_PROGRAM_BINARY_SIZES);
    unsigned char *binary = malloc(*size);

    OK(clGetProgramInfo(built, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    return binary;
}

static cl_program saved_and_restored(cl_program original)
{
    size_t size;
    CLEANUP(free) const unsigned char *binary = binary_of(original, &size);

    return MAKE(clCreateProgramWithBinary, context, 1, &device, &size, &binary, NULL);
}

/* Its kernel "add" takes a buffer, and an amount that is 1. */
static void assert_adds(cl_program built, int result)
{
    OWNED_KERNEL kernel = MAKE(clCreateKernel, built, "add");
    OWNED_MEMORY buffer = counting_buffer(SMALL);

    SET_ARGUMENT(kernel, 0, buffer);
    SET_ARGUMENT(kernel, 1, 1);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(SMALL), NULL, NO_EVENTS));
    assert_buffer_counts_from(buffer, SMALL, result);
}

TEST(a_binary_is_a_plain_zebin)
{
    size_t size;
    CLEANUP(free) const unsigned char *binary = binary_of(program, &size);
    OWNED_PROGRAM restored = saved_and_restored(program);

    assert_memory_equal(binary, ELFMAG, SELFMAG);
    OK(clBuildProgram(restored, 0, NULL, NULL, NULL, NULL));
    assert_adds(restored, 1);
    size /= 2;
    assert_int_equal(REFUSAL(clCreateProgramWithBinary, context, 1, &device, &size, &binary, NULL),
                     CL_INVALID_BINARY);
    assert_string_not_equal(latest_message, "");
}

TEST(a_mistake_is_in_the_log)
{
    OWNED_PROGRAM wrong = program_of("kernel void k(void)\n{ missing++; }");

    assert_int_equal(clBuildProgram(wrong, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    ASSERT_CONTAINS(log_of(wrong), ":2:3: error: use of undeclared identifier 'missing'");
    assert_int_equal(REFUSAL(clCreateKernel, wrong, "k"), CL_INVALID_PROGRAM_EXECUTABLE);
    assert_int_equal(clBuildProgram(wrong, 0, NULL, "-no-such-option", NULL, NULL),
                     CL_INVALID_BUILD_OPTIONS);
    ASSERT_CONTAINS(log_of(wrong), "-no-such-option");
}

TEST(objects_and_libraries_are_saved_and_linked)
{
    OWNED_PROGRAM header = program_of("int scaled(int);");
    OWNED_PROGRAM callee = program_of("int scaled(int x) { return FACTOR * x; }");
    OWNED_PROGRAM caller = program_of("#include \"inner/scaled.h\"\n"
                                      "kernel void add(global int *x, int amount)"
                                      "{ x[get_global_id(0)] += scaled(amount); }");

    OK(clCompileProgram(callee, 0, NULL, "-DFACTOR=7", 0, NULL, NULL, NULL, NULL));
    OK(clCompileProgram(caller, 0, NULL, NULL, 1, &header, (const char *[]){"inner/scaled.h"}, NULL,
                        NULL));
    OWNED_PROGRAM library =
        MAKE(clLinkProgram, context, 0, NULL, "-create-library", 1, &callee, NULL, NULL);
    OWNED_PROGRAM first = saved_and_restored(caller);
    OWNED_PROGRAM second = saved_and_restored(library);
    assert_int_equal(QUERY(cl_uint, clGetProgramBuildInfo, second, device, CL_PROGRAM_BINARY_TYPE),
                     CL_PROGRAM_BINARY_TYPE_LIBRARY);
    OWNED_PROGRAM linked =
        MAKE(clLinkProgram, context, 0, NULL, NULL, 2, ((cl_program[]){first, second}), NULL, NULL);
    assert_adds(linked, 7);
    assert_int_equal(REFUSAL(clLinkProgram, context, 0, NULL, "-no-such", 1, &callee, NULL, NULL),
                     CL_INVALID_LINKER_OPTIONS);

    cl_int status;
    OWNED_PROGRAM unlinked = clLinkProgram(context, 0, NULL, NULL, 1, &caller, NULL, NULL, &status);
    assert_int_equal(status, CL_LINK_PROGRAM_FAILURE);
    ASSERT_CONTAINS(log_of(unlinked), "scaled");
}

TEST(source_sees_the_extensions_that_the_device_lists)
{
    OWNED_PROGRAM built =
        program_of("#if defined cl_khr_gl_msaa_sharing || defined __opencl_c_pipes || !defined "
                   "__opencl_c_images\n"
                   "#error\n"
                   "#endif\n"
                   "kernel void add(global uint *x, int amount) {"
                   "    local uint shared[512];"
                   "    local uint *ours = shared + get_sub_group_id() * get_max_sub_group_size();"
                   "    intel_sub_group_block_write(ours, x[get_global_id(0)] + 8 * amount);"
                   "    x[get_global_id(0)] = ours[get_sub_group_local_id()];"
                   "}");

    OK(clBuildProgram(built, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    assert_adds(built, 8);
}

TEST(spir_v_is_built)
{
    OWNED_PROGRAM object = program_of("kernel void add(global int *x, int amount)"
                                      "{ x[get_global_id(0)] -= amount; }");
    size_t size;

    OK(clCompileProgram(object, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    CLEANUP(free) unsigned char *il = binary_of(object, &size);
    OWNED_PROGRAM built = MAKE(clCreateProgramWithIL, context, il, size);
    assert_int_equal(clSetProgramSpecializationConstant(built, 5, 4, &size), CL_INVALID_SPEC_ID);
    assert_non_null(
        clGetExtensionFunctionAddressForPlatform(platform, "clSetProgramSpecializationConstant"));
    OK(clBuildProgram(built, 0, NULL, NULL, NULL, NULL));
    assert_adds(built, -1);
    assert_int_equal(REFUSAL(clCreateProgramWithIL, context, il + 4, size - 4), CL_INVALID_VALUE);
}

TEST(a_pointer_to_bytes_may_be_odd)
{
    OWNED_KERNEL kernel = kernel_named("mark");
    char *bytes = memcpy(clSVMAlloc(context, 0, 4, 0), "...", 4);

    OK(clSetKernelArgSVMPointer(kernel, 0, bytes + 1));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, NO_EVENTS));
    OK(clFinish(queue));
    assert_string_equal(bytes, ".x.");
    clSVMFree(context, bytes);
}

TEST(a_launch_is_checked_against_its_kernel)
{
    OWNED_KERNEL kernel = kernel_named("reverse");
    OWNED_MEMORY buffer = counting_buffer(SMALL);
    int first;

    SET_ARGUMENT(kernel, 0, buffer);
    assert_int_equal(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(8), NULL, NO_EVENTS),
                     CL_INVALID_KERNEL_ARGS);
    ASSERT_CONTAINS(latest_message, "argument 1 of kernel reverse");
    assert_int_equal(clSetKernelArg(kernel, 0, 4, &buffer), CL_INVALID_ARG_SIZE);
    assert_int_equal(clSetKernelArg(kernel, 2, 4, NULL), CL_INVALID_ARG_INDEX);
    OK(clSetKernelArg(kernel, 1, GIB, NULL));
    assert_int_equal(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(8), NULL, NO_EVENTS),
                     CL_OUT_OF_RESOURCES);
    OK(clSetKernelArg(kernel, 1, 8 * sizeof(int), NULL));
    assert_int_equal(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(8), SIZES(4), NO_EVENTS),
                     CL_INVALID_WORK_GROUP_SIZE);

    OWNED_KERNEL clone = MAKE(clCloneKernel, kernel);
    OK(clEnqueueNDRangeKernel(queue, clone, 1, NULL, SIZES(16), SIZES(8), NO_EVENTS));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 8 * sizeof(int), sizeof first, &first,
                           NO_EVENTS));
    assert_int_equal(first, 15);
}

TEST(a_kernel_describes_its_parameters)
{
    OWNED_KERNEL kernel = kernel_named("reverse");
    char text[64];

    OK(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, sizeof text, text, NULL));
    assert_string_equal(text, "scratch");
    OK(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_TYPE_NAME, sizeof text, text, NULL));
    assert_string_equal(text, "int*");
    assert_int_equal(QUERY(cl_uint, clGetKernelArgInfo, kernel, 1, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
                     CL_KERNEL_ARG_ADDRESS_LOCAL);
}

TEST(printf_has_reached_standard_output_when_a_wait_returns)
{
    OWNED_KERNEL kernel = kernel_named("greet");
    CLEANUP(close) int saved = dup(STDOUT_FILENO);
    FILE *capture = tmpfile();
    char text[32] = "";

    SET_ARGUMENT(kernel, 0, 42);
    fflush(stdout);
    dup2(fileno(capture), STDOUT_FILENO);
    const cl_int status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(2), NULL, NO_EVENTS)
                              ?: clFinish(queue);
    dup2(saved, STDOUT_FILENO);
    OK(status);
    assert_true(pread(fileno(capture), text, sizeof text - 1, 0) > 0);
    assert_string_equal(text, "hello 42\nhello 42\n");
    fclose(capture);
}

TEST(a_program_can_read_the_levels_that_its_sampler_allows)
{
    const union {
        float value;
        cl_sampler_properties property;
    } one = {1};
    const cl_sampler_properties properties[] = {CL_SAMPLER_LOD_MIN_KHR, (uint32_t)one.property, 0};
    cl_sampler sampler = MAKE(clCreateSamplerWithProperties, context, properties);
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 16, 8, .num_mip_levels = 3};
    OWNED_MEMORY image =
        MAKE(clCreateImage, context, 0, &(cl_image_format){CL_R, CL_UNSIGNED_INT32}, &shape, NULL);
    OWNED_MEMORY out = counting_buffer(SMALL);
    OWNED_PROGRAM own = program_of(
        "kernel void read_levels(read_only image2d_t from, sampler_t sampler, global uint *to)"
        "{"
        "    size_t level = get_global_id(0);"
        "    to[level] = read_imageui(from, sampler, (float2)(0, 0), level + 0.25f).x;"
        "}");

    OK(clBuildProgram(own, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
    OWNED_KERNEL kernel = MAKE(clCreateKernel, own, "read_levels");

    for (cl_uint level = 0; level < 3; level++)
        OK(clEnqueueFillImage(queue, image, (cl_uint[4]){10 + level}, SIZES(0, 0, level),
                              SIZES(4, 2, 1), NO_EVENTS));
    SET_ARGUMENT(kernel, 0, image);
    SET_ARGUMENT(kernel, 1, sampler);
    SET_ARGUMENT(kernel, 2, out);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(3), NULL, NO_EVENTS));

    int seen[3];
    OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof seen, seen, NO_EVENTS));
    assert_memory_equal(seen, ((int[]){11, 11, 12}), sizeof seen);
    OK(clReleaseSampler(sampler));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(a_binary_is_a_plain_zebin),
        RIGGED(a_mistake_is_in_the_log),
        RIGGED(objects_and_libraries_are_saved_and_linked),
        RIGGED(source_sees_the_extensions_that_the_device_lists),
        RIGGED(spir_v_is_built),
        RIGGED(a_pointer_to_bytes_may_be_odd),
        RIGGED(a_launch_is_checked_against_its_kernel),
        RIGGED(a_kernel_describes_its_parameters),
        RIGGED(printf_has_reached_standard_output_when_a_wait_returns),
        RIGGED(a_program_can_read_the_levels_that_its_sampler_allows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
