/* SPDX-License-Identifier: MIT */
#include "opencl/rig.h"

static const cl_image_format words = {CL_R, CL_UNSIGNED_INT32};

static cl_mem image_2d(cl_mem_flags flags, size_t width, size_t height, void *pixels)
{
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, .image_height = height};

    return MAKE(clCreateImage, context, flags, &words, &shape, pixels);
}

static void shift(cl_mem from, cl_mem to, const size_t *size)
{
    const cl_sampler_properties properties[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE,
                                                CL_SAMPLER_ADDRESSING_MODE,
                                                CL_ADDRESS_CLAMP_TO_EDGE, 0};
    cl_sampler sampler = MAKE(clCreateSamplerWithProperties, context, properties);
    OWNED_KERNEL kernel = kernel_named("shift");

    SET_ARGUMENT(kernel, 0, from);
    SET_ARGUMENT(kernel, 1, sampler);
    SET_ARGUMENT(kernel, 2, to);
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, size, NULL, NO_EVENTS));
    OK(clReleaseSampler(sampler));
}

TEST(a_kernel_samples_one_image_and_writes_another)
{
    for (size_t side = 5; side < 300; side *= 31) {
        CLEANUP(free) int *pixels = counting(side * side);
        OWNED_MEMORY from = image_2d(CL_MEM_USE_HOST_PTR, side, side, pixels);
        OWNED_MEMORY to = image_2d(CL_MEM_WRITE_ONLY, side, side, NULL);
        size_t pitch;

        shift(from, to, SIZES(side, side));
        int *seen = MAKE(clEnqueueMapImage, queue, to, CL_TRUE, CL_MAP_READ, SIZES(0),
                         SIZES(side, side, 1), &pitch, NULL, NO_EVENTS);
        for (size_t y = 0; y < side; y++) {
            const int *row = seen + y * pitch / sizeof *seen;

            assert_counts_from(row, side - 1, y * side + 1);
            assert_int_equal(row[side - 1], row[side - 2]);
        }
        OK(clEnqueueUnmapMemObject(queue, to, seen, NO_EVENTS));
    }
}

TEST(the_host_and_kernels_agree_on_where_layers_are)
{
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D_ARRAY, 3, 5, .image_array_size = 4};
    OWNED_MEMORY image = MAKE(clCreateImage, context, 0, &words, &shape, NULL);
    OWNED_MEMORY from = counting_buffer(SMALL);
    OWNED_MEMORY to = counting_buffer(SMALL);
    OWNED_KERNEL kernel = kernel_named("read_layers");

    OK(clEnqueueCopyBufferToImage(queue, from, image, 8, SIZES(0), SIZES(3, 5, 4), NO_EVENTS));
    SET_ARGUMENT(kernel, 0, image);
    SET_ARGUMENT(kernel, 1, to);
    OK(clEnqueueNDRangeKernel(queue, kernel, 3, NULL, SIZES(3, 5, 4), NULL, NO_EVENTS));
    assert_buffer_counts_from(to, 60, 2);
}

TEST(an_image_over_a_buffer_has_its_bytes)
{
    const size_t width = QUERY(cl_uint, clGetDeviceInfo, device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
    OWNED_MEMORY buffer = counting_buffer(width);
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, width, 1, .buffer = buffer};
    OWNED_MEMORY over = MAKE(clCreateImage, context, 0, &words, &shape, NULL);
    CLEANUP(free) int *pixels = counting(width);
    OWNED_MEMORY from = image_2d(CL_MEM_COPY_HOST_PTR, width, 1, pixels);

    shift(from, over, SIZES(width, 1));
    assert_buffer_counts_from(buffer, width - 1, 1);
}

TEST(a_fill_converts_its_colour)
{
    static const struct {
        cl_image_format format;
        cl_float4 colour;
        uint32_t pixel;
    } cases[] = {
        {{CL_BGRA, CL_UNORM_INT8}, {{1, 0.5F, -3, 7}}, 0xffff8000},
        {{CL_RG, CL_SNORM_INT16}, {{-2, 0.5F}}, 0x40008001},
        {{CL_RG, CL_HALF_FLOAT}, {{1, -2}}, 0xc0003c00},
        {{CL_sRGBA, CL_UNORM_INT8}, {{0.5F, 0, 1, 0.5F}}, 0x80ff00bc},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE1D, .image_width = 9};
        OWNED_MEMORY image = MAKE(clCreateImage, context, 0, &cases[i].format, &shape, NULL);
        uint32_t pixel;

        OK(clEnqueueFillImage(queue, image, &cases[i].colour, SIZES(2), SIZES(5, 1, 1), NO_EVENTS));
        OK(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(6), SIZES(1, 1, 1), 0, 0, &pixel,
                              NO_EVENTS));
        assert_int_equal(pixel, cases[i].pixel);
    }
}

TEST(every_listed_format_makes_an_image)
{
    const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 3, .image_height = 3};
    cl_image_format formats[100];
    cl_uint count;

    OK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, shape.image_type, ARRAY_SIZE(formats),
                                  formats, &count));
    assert_in_range(count, 35, ARRAY_SIZE(formats));
    for (cl_uint i = 0; i < count; i++)
        OK(clReleaseMemObject(
            MAKE(clCreateImage, context, CL_MEM_READ_ONLY, &formats[i], &shape, NULL)));
}

TEST(bad_arguments_get_the_specifications_codes)
{
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 1 << 20, .image_height = 1};
    OWNED_MEMORY image = image_2d(0, 4, 4, NULL);

    assert_int_equal(REFUSAL(clCreateImage, context, 0, &words, &shape, NULL),
                     CL_INVALID_IMAGE_SIZE);
    shape.image_width = 4;
    assert_int_equal(
        REFUSAL(clCreateImage, context, 0, (&(cl_image_format){CL_RGB, CL_FLOAT}), &shape, NULL),
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    assert_int_equal(
        clEnqueueCopyImage(queue, image, image, SIZES(0), SIZES(1, 1), SIZES(2, 2, 1), NO_EVENTS),
        CL_MEM_COPY_OVERLAP);
    assert_int_equal(
        clEnqueueCopyImage(queue, image, image, SIZES(0), SIZES(3, 3), SIZES(2, 2, 1), NO_EVENTS),
        CL_INVALID_VALUE);
}

static cl_mem mipmapped(cl_mem_object_type type)
{
    const cl_image_desc shape = {type, 16, 8, 8, 3, .num_mip_levels = 3};

    return MAKE(clCreateImage, context, 0, &words, &shape, NULL);
}

TEST(each_level_keeps_its_own_pixels)
{
    static const struct {
        cl_mem_object_type type;
        size_t level_axis, regions[3][3];
    } kinds[] = {
        {CL_MEM_OBJECT_IMAGE1D, 1, {{16, 1, 1}, {8, 1, 1}, {4, 1, 1}}},
        {CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, {{16, 3, 1}, {8, 3, 1}, {4, 3, 1}}},
        {CL_MEM_OBJECT_IMAGE2D, 2, {{16, 8, 1}, {8, 4, 1}, {4, 2, 1}}},
        {CL_MEM_OBJECT_IMAGE2D_ARRAY, 3, {{16, 8, 3}, {8, 4, 3}, {4, 2, 3}}},
        {CL_MEM_OBJECT_IMAGE3D, 3, {{16, 8, 8}, {8, 4, 4}, {4, 2, 2}}},
    };
    CLEANUP(free) int *pixels = counting(LARGE);

    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        OWNED_MEMORY image = mipmapped(kinds[i].type);
        OWNED_MEMORY copy = mipmapped(kinds[i].type);
        size_t origin[4] = {0}, *level = &origin[kinds[i].level_axis], row_pitch, slice_pitch;

        for (*level = 0; *level < 3; ++*level)
            OK(clEnqueueWriteImage(queue, image, CL_FALSE, origin, kinds[i].regions[*level], 0, 0,
                                   pixels + 2000 * *level, NO_EVENTS));
        assert_int_equal(
            clEnqueueFillImage(queue, image, pixels, origin, SIZES(1, 1, 1), NO_EVENTS),
            CL_INVALID_MIP_LEVEL);
        for (*level = 0; *level < 3; ++*level) {
            const size_t *region = kinds[i].regions[*level];

            OK(clEnqueueCopyImage(queue, image, copy, origin, origin, region, NO_EVENTS));
            int *seen = MAKE(clEnqueueMapImage, queue, copy, CL_TRUE, CL_MAP_READ, origin, region,
                             &row_pitch, &slice_pitch, NO_EVENTS);
            assert_counts_from(seen, region[0] * region[1] * region[2], 2000 * *level);
            OK(clEnqueueUnmapMemObject(queue, copy, seen, NO_EVENTS));
        }
        assert_int_equal(QUERY(cl_uint, clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS), 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        RIGGED(a_kernel_samples_one_image_and_writes_another),
        RIGGED(the_host_and_kernels_agree_on_where_layers_are),
        RIGGED(an_image_over_a_buffer_has_its_bytes),
        RIGGED(a_fill_converts_its_colour),
        RIGGED(every_listed_format_makes_an_image),
        RIGGED(each_level_keeps_its_own_pixels),
        RIGGED(bad_arguments_get_the_specifications_codes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
