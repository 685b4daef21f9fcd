#include "fixture.h"

#include "hw/state.h"

static const struct hw_format *format(const char *order, const char *channel)
{
    struct error error;

    return hw_format_by_name(order, channel, &error);
}

TEST(the_formats_that_opencl_requires_are_there)
{
    static const char *const orders[] = {"r", "rg", "rgba"};
    static const char *const channels[] = {"unorm_int8",     "unorm_int16",   "snorm_int8",
                                           "snorm_int16",    "signed_int8",   "signed_int16",
                                           "signed_int32",   "unsigned_int8", "unsigned_int16",
                                           "unsigned_int32", "half_float",    "float"};
    static const unsigned bytes[] = {1, 2, 1, 2, 1, 2, 4, 1, 2, 4, 2, 4};

    for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
        for (size_t j = 0; j < ARRAY_SIZE(channels); j++) {
            const struct hw_format *found = format(orders[i], channels[j]);

            assert_int_equal(found->pixel_bytes, strlen(orders[i]) * bytes[j]);
            assert_false(found->read_only);
            assert_ptr_equal(hw_format_by_surface_format(found->surface_format), found);
        }
    assert_int_equal(format("bgra", "unorm_int8")->components[0].shift, 16);
    assert_true(format("srgba", "unorm_int8")->srgb);
    assert_int_equal(format("depth", "float")->order, 0x10bd);
    assert_int_equal(format("depth", "float")->channel, 0x10de);
}

TEST(a_wrong_format_is_named)
{
    struct error error;

    assert_null(hw_format_by_name("rgba", "unorm_in8", &error));
    assert_int_equal(error.kind, ERROR_INVALID_JOB);
    assert_string_equal(error.subject, "channel");
    assert_non_null(strstr(error.message, "\"unorm_int8\""));
    assert_null(hw_format_by_name("rgb", "float", &error));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
}

static void check_refusal(struct hw_image_shape shape, enum error_kind kind, const char *subject)
{
    struct hw_image image;
    struct error error;

    shape.format = format("rgba", "float");
    assert_false(hw_image_lay_out(&image, NULL, &shape, &error));
    assert_int_equal(error.kind, kind);
    assert_string_equal(error.subject, subject);
}

#define SHAPE(...) ((struct hw_image_shape){__VA_ARGS__, .slice_pitch = 0})

TEST(a_wrong_shape_is_named)
{
    check_refusal(SHAPE(HW_IMAGE_2D, .width = 4), ERROR_INVALID_JOB, "height");
    check_refusal(SHAPE(HW_IMAGE_1D, .width = 0), ERROR_INVALID_JOB, "width");
    check_refusal(SHAPE(HW_IMAGE_1D, .width = 4, .layers = 2), ERROR_INVALID_JOB, "layers");
    check_refusal(SHAPE(HW_IMAGE_1D, .width = 4, .row_pitch = 63), ERROR_INVALID_JOB, "rowPitch");
    check_refusal(SHAPE(HW_IMAGE_1D, .width = 16385), ERROR_LIMIT_EXCEEDED, "image-size");
    check_refusal(SHAPE(HW_IMAGE_1D, .width = UINT64_C(1) << 32), ERROR_LIMIT_EXCEEDED,
                  "image-size");
    check_refusal(SHAPE(HW_IMAGE_2D, .width = 1, .height = 1, .row_pitch = 256 * KIB + 1),
                  ERROR_LIMIT_EXCEEDED, "image-size");
}

/* The client's last row must be where the surface state says that it is. */
static void check_image(const struct hw_generation *generation, struct hw_image_shape shape)
{
    uint32_t dwords[HW_SURFACE_STATE_DWORDS];
    struct hw_image image;
    struct error error;
    uint64_t offset;

    if (!hw_image_lay_out(&image, generation, &shape, &error)) {
        /* Only a pitch that is far too wide for the pixels may fail. */
        assert_int_equal(error.kind, ERROR_LIMIT_EXCEEDED);
        assert_true(shape.row_pitch > (uint64_t)HW_IMAGE_MAX_SIDE * shape.format->pixel_bytes);
        return;
    }
    hw_encode_image(generation, dwords, 0, &image, false);

    struct hw_surface_state fields = hw_surface_state_unpack(generation->isa, dwords);
    uint64_t slice_pitch = hw_surface_slice_pitch(generation, &fields, shape.format->pixel_bytes);

    assert_int_equal(fields.last_x + 1, shape.width);
    assert_int_equal(hw_image_locate(&image, image.client_bytes - image.client_row_pitch, &offset),
                     image.client_row_pitch);
    assert_int_equal(offset, fields.last_z * slice_pitch +
                                 (uint64_t)fields.last_y * (fields.pitch_minus_1 + 1));
    assert_true(offset + image.client_row_pitch <= image.bytes);
    assert_int_equal(image.row_pitch % 64, 0);
}

TEST(images_of_every_size_fit_their_surface_states)
{
    static const char *const targets[] = {"bdw", "skl", "dg2", "ptl"};
    static const uint64_t sides[] = {1, 3, 64, 2047, 2048, 16384};
    static const uint64_t pitches[] = {0, 256 * KIB - 1, 256 * KIB};

    for (size_t t = 0; t < ARRAY_SIZE(targets); t++)
        for (const struct hw_format *f = hw_formats; f < hw_formats + hw_format_count; f++)
            for (size_t s = 0; s < ARRAY_SIZE(sides); s++)
                for (size_t p = 0; p < ARRAY_SIZE(pitches); p++) {
                    const struct hw_generation *generation = generation_of(targets[t]);
                    uint64_t side = sides[s], count = MIN(side, 2048);
                    uint64_t pitch = pitches[p] >= side * f->pixel_bytes ? pitches[p] : 0;

                    check_image(generation, SHAPE(HW_IMAGE_1D, f, side, 0, 0, 0, pitch));
                    check_image(generation, SHAPE(HW_IMAGE_1D_ARRAY, f, side, 0, 0, count, pitch));
                    check_image(generation, SHAPE(HW_IMAGE_2D, f, side, side, 0, 0, pitch));
                    check_image(generation,
                                SHAPE(HW_IMAGE_2D_ARRAY, f, side, side, 0, count, pitch));
                    check_image(generation, SHAPE(HW_IMAGE_3D, f, count, count, count, 0, pitch));
                }
}

TEST(copying_by_runs_reaches_each_byte_once)
{
    const struct hw_format *pixel = format("r", "unorm_int8");
    struct hw_image image;
    struct error error;

    for (uint64_t width = 127; width <= 128; width++)
        for (uint64_t height = 3; height <= 4; height++) {
            uint64_t offset, run;

            assert_true(hw_image_lay_out(&image, generation_of("dg2"),
                                         &SHAPE(HW_IMAGE_3D, pixel, width, height, 2, 0, 0),
                                         &error));
            for (uint64_t at = 5; at < image.client_bytes; at += run) {
                run = hw_image_locate(&image, at, &offset);
                for (uint64_t i = at; i < at + run; i++, offset++)
                    assert_int_equal(offset, i / width / height * 512 + i / width % height * 128 +
                                                 i % width);
            }
        }
}

/* In pixels, for each size of pixel. These are the extents that Mesa's isl gives. */
TEST(multisampled_tiles_have_their_sizes)
{
    static const struct {
        const char *target;
        unsigned samples, tile_samples, sizes[5][2];
    } cases[] = {
        {"tgllp", 8, 1, {{128, 32}, {64, 32}, {32, 32}, {16, 32}, {8, 32}}},
        {"dg2", 2, 2, {{128, 256}, {128, 128}, {64, 128}, {64, 64}, {32, 64}}},
        {"dg2", 16, 4, {{128, 128}, {128, 64}, {64, 64}, {64, 32}, {32, 32}}},
        {"bmg", 2, 2, {{128, 256}, {128, 128}, {64, 128}, {64, 64}, {64, 32}}},
        {"bmg", 4, 4, {{128, 128}, {128, 64}, {64, 64}, {64, 32}, {32, 32}}},
        {"bmg", 8, 8, {{128, 64}, {64, 64}, {64, 32}, {32, 32}, {16, 32}}},
        {"bmg", 16, 16, {{64, 64}, {64, 32}, {32, 32}, {16, 32}, {16, 16}}},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        for (unsigned size = 0; size < ARRAY_SIZE(cases[i].sizes); size++) {
            const struct hw_tile tile =
                hw_tile_for_samples(generation_of(cases[i].target), cases[i].samples, 1u << size);

            assert_int_equal(1u << tile.size_log2[AXIS_X] >> size, cases[i].sizes[size][0]);
            assert_int_equal(1u << tile.size_log2[AXIS_Y], cases[i].sizes[size][1]);
            assert_int_equal(1u << tile.size_log2[AXIS_Z], cases[i].tile_samples);
        }
}

TEST(buffer_sizes_up_to_four_gib_read_back)
{
    const struct hw_generation *generation = generation_of("tgllp");
    uint32_t dwords[HW_SURFACE_STATE_DWORDS];

    for (uint64_t power = 8; power <= HW_SURFACE_MAX_BYTES; power *= 2)
        for (uint64_t size = power - 4; size <= power; size += 4) {
            hw_encode_buffer(generation, dwords, 64, size, HW_L1_WRITE_BYPASS);

            struct hw_surface_state fields = hw_surface_state_unpack(generation->isa, dwords);

            assert_int_equal(fields.type, HW_SURFACE_BUFFER);
            assert_int_equal(hw_surface_elements(&fields), size);
        }
    hw_encode_buffer(generation, dwords, 0, 0, HW_L1_WRITE_BYPASS);
    assert_int_equal(hw_surface_state_unpack(generation->isa, dwords).type, HW_SURFACE_NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_formats_that_opencl_requires_are_there),
        cmocka_unit_test(a_wrong_format_is_named),
        cmocka_unit_test(a_wrong_shape_is_named),
        cmocka_unit_test(images_of_every_size_fit_their_surface_states),
        cmocka_unit_test(copying_by_runs_reaches_each_byte_once),
        cmocka_unit_test(multisampled_tiles_have_their_sizes),
        cmocka_unit_test(buffer_sizes_up_to_four_gib_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
