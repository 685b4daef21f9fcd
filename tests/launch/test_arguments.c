/* Each kind of argument: what is accepted, and what reaches the payload. */
#include "launch/planner.h"

#define FIELD(type, index, offset, size, rest)                                                     \
    "{arg_type: " #type ", arg_index: " #index ", offset: " #offset ", size: " #size ", " rest "}" \
    ","
#define VALUE(type, size)                                   \
    KERNEL("", PAYLOAD(FIELD(arg_byvalue, 0, 0, size, ""))) \
    TYPES("{index: 0, name: x, type_name: '" type "'}")
#define BOUND "binding_table_indices: [{bti_value: 1, arg_index: 0}]"
#define STATEFUL \
    FIELD(arg_bypointer, 0, 0, 0, "addrmode: stateful") FIELD(buffer_address, 0, 0, 8, "")
#define STATELESS FIELD(arg_bypointer, 0, 0, 8, "addrmode: stateless")

#define ADDRESS UINT64_C(0x500000000)
static const struct launch_buffer small = {ADDRESS, 1001, NULL}, huge = {ADDRESS, 5 * GIB, NULL};

TEST(an_integer_fits_signed_or_not)
{
    PLANNER(VALUE("char;1", 4));

    LAUNCH(ARGUMENTS(INTEGER(-128)));
    assert_payload(0, 4, 0x80);
    LAUNCH(ARGUMENTS(INTEGER(255)));
    assert_payload(0, 4, 0xff);
    assert_refused("args[0]", "(char x) of kernel k has 8 bits, for -128 to 255",
                   ARGUMENTS(INTEGER(256)));
    assert_refused("args[0]", "-129 does not fit", ARGUMENTS(INTEGER(-129)));
    assert_refused("args[0]", "takes an integer, not a real", ARGUMENTS(REAL(1)));
    assert_refused("args[0]", "not null", ARGUMENTS(NULL_POINTER));
    assert_refused("args[0]", "takes 1 byte, not 4", ARGUMENTS(BYTES("abcd")));
    assert_refused("args", "takes 1 argument, not 2", ARGUMENTS(INTEGER(1), INTEGER(2)));
}

TEST(a_long_takes_every_integer)
{
    PLANNER(VALUE("ulong;8", 8));

    LAUNCH(ARGUMENTS(INTEGER(INT64_MIN)));
    assert_payload(0, 8, UINT64_C(1) << 63);
}

TEST(a_real_is_rounded_once)
{
    static const struct {
        const char *metadata;
        double real;
        uint64_t bits;
    } cases[] = {
        {VALUE("half;2", 4), 1 + 0x1p-11 + 0x1p-40, 0x3c01},
        {VALUE("half;2", 2), 1 + 0x1p-11, 0x3c00},
        {VALUE("float;4", 4), 0.1, 0x3dcccccd},
        {VALUE("float;4", 4), -1e300, 0xff800000},
        {VALUE("double;8", 8), 0.1, 0x3fb999999999999a},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        PLANNER(cases[i].metadata);

        LAUNCH(ARGUMENTS(REAL(cases[i].real)));
        assert_payload(0, 8, cases[i].bits);
        assert_refused("args[0]", "takes a real, not an integer", ARGUMENTS(INTEGER(1)));
    }
}

TEST(a_typedef_takes_either_number)
{
    PLANNER(VALUE("scalar_t;4", 4));

    LAUNCH(ARGUMENTS(REAL(2)));
    assert_payload(0, 4, 0x40000000);
    LAUNCH(ARGUMENTS(INTEGER(2)));
    assert_payload(0, 4, 2);
}

TEST(an_enum_takes_an_integer_and_a_small_struct_only_bytes)
{
    PLANNER(KERNEL("", PAYLOAD(FIELD(arg_byvalue, 0, 0, 4, "")
                                   FIELD(arg_byvalue, 1, 4, 4, "source_offset: 0")))
                TYPES("{index: 0, type_name: 'enum e;4'}, {index: 1, type_name: 'S;4'}"));

    LAUNCH(ARGUMENTS(INTEGER('a'), BYTES("wxyz")));
    assert_memory_equal(planner->payload, "a\0\0\0wxyz", 8);
    assert_refused("args[0]", "an integer, not a real", ARGUMENTS(REAL(1), BYTES("wxyz")));
    assert_refused("args[1]", "4 bytes in base64", ARGUMENTS(INTEGER(1), INTEGER(1)));
}

TEST(a_vector_takes_its_exact_bytes)
{
    PLANNER(VALUE("short3;8", 8));

    LAUNCH(ARGUMENTS(BYTES("aabbccdd")));
    assert_memory_equal(planner->payload, "aabbccdd", 8);
    assert_refused("args[0]", "the size of four", ARGUMENTS(BYTES("aabbcc")));
    assert_refused("args[0]", "8 bytes in base64, not an integer", ARGUMENTS(INTEGER(1)));
}

#define PIECES                                                         \
    KERNEL("", PAYLOAD(FIELD(arg_byvalue, 0, 0, 4, "source_offset: 8") \
                           FIELD(arg_byvalue, 0, 4, 2, "source_offset: 1")))

TEST(a_struct_arrives_in_pieces)
{
    PLANNER(PIECES TYPES("{index: 0, type_name: 'S;10'}"));

    LAUNCH(ARGUMENTS(BYTES("0123456789")));
    assert_memory_equal(planner->payload, "89\0\00012\0", 8);
}

TEST(without_types_a_struct_may_be_larger_than_what_is_read)
{
    PLANNER(PIECES);

    LAUNCH(ARGUMENTS(BYTES("0123456789abcdef")));
    assert_memory_equal(planner->payload, "89ab12\0", 8);
    assert_refused("args[0]", "at least 12 bytes, not 3", ARGUMENTS(BYTES("012")));
}

TEST(with_a_buffer_offset_the_surface_spans_the_buffer)
{
    PLANNER(KERNEL("", PAYLOAD(STATEFUL FIELD(buffer_offset, 0, 8, 4, "")
                                   FIELD(buffer_size, 0, 16, 8, "")) BOUND));

    LAUNCH(ARGUMENTS(BUFFER(&small, 7)));
    assert_payload(0, 8, ADDRESS + 7);
    assert_payload(8, 4, 7);
    assert_payload(16, 8, 994);
    assert_int_equal(planner->launch.surfaces[0].address, 0);
    assert_int_equal(planner->launch.surfaces[1].address, ADDRESS);
    assert_int_equal(planner->launch.surfaces[1].size, 1004);

    LAUNCH(ARGUMENTS(BUFFER(&huge, 4 * GIB + 6)));
    assert_payload(8, 4, 2);
    assert_int_equal(planner->launch.surfaces[1].address, ADDRESS + 4 * GIB + 4);

    LAUNCH(ARGUMENTS(NULL_POINTER));
    assert_payload(0, 8, 0);
    assert_int_equal(planner->launch.surfaces[1].address, 0);
}

TEST(without_one_the_surface_starts_at_the_pointer)
{
    PLANNER(KERNEL("", PAYLOAD(STATEFUL) BOUND));

    LAUNCH(ARGUMENTS(BUFFER(&small, 8)));
    assert_int_equal(planner->launch.surfaces[1].address, ADDRESS + 8);
    assert_int_equal(planner->launch.surfaces[1].size, 996);
    assert_refused("args[0]", "multiple of 4 bytes; the offset is 7", ARGUMENTS(BUFFER(&small, 7)));
    assert_refused("args[0]", "1004 in a buffer of 1001", ARGUMENTS(BUFFER(&small, 1004)));
    assert_refused("args[0]", "a buffer or null, not an integer", ARGUMENTS(INTEGER(0)));
}

TEST(a_surface_for_bytes_starts_at_any_byte)
{
    PLANNER(KERNEL("", PAYLOAD(STATEFUL) BOUND) TYPES("{index: 0, type_name: 'uchar*;8'}"));

    LAUNCH(ARGUMENTS(BUFFER(&small, 7)));
    assert_int_equal(planner->launch.surfaces[1].address, ADDRESS + 7);
}

TEST(a_buffer_over_4_gib_is_refused_where_offsets_would_wrap)
{
    static const char *const narrow[] = {
        KERNEL("", PAYLOAD(STATELESS)),
        KERNEL("has_4gb_buffers: true", PAYLOAD(STATEFUL) BOUND),
    };

    for (size_t i = 0; i < ARRAY_SIZE(narrow); i++) {
        PLANNER(narrow[i]);

        assert_refused("args[0]", "-cl-intel-greater-than-4GB", ARGUMENTS(BUFFER(&huge, GIB - 4)));
        LAUNCH(ARGUMENTS(BUFFER(&huge, GIB)));
    }

    PLANNER(KERNEL("has_4gb_buffers: true", PAYLOAD(STATELESS) BOUND));
    LAUNCH(ARGUMENTS(BUFFER(&huge, 1)));
    assert_payload(0, 8, ADDRESS + 1);
    assert_int_equal(planner->launch.surfaces[1].size, 4 * GIB);
}

TEST(bindless_offsets_take_each_generations_form)
{
    static const struct {
        const char *target;
        unsigned shift;
    } cases[] = {{"tgllp", 6}, {"dg2", 0}, {"bmg", 0}};

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        PLANNER(KERNEL("", PAYLOAD(FIELD(arg_bypointer, 0, 0, 4,
                                         "addrmode: bindless") "{arg_type: const_base, offset: 4, "
                                                               "size: 4, addrmode: bindless},"
                                                               "{arg_type: global_base, offset: 8, "
                                                               "size: 8, bti_value: 0}")),
                .target = cases[i].target,
                .sections = {{".data.const", "abcde", .size = 5}, {".bss.global", .size = 64}});

        LAUNCH(ARGUMENTS(BUFFER(&small, 0)));
        assert_payload(0, 4, (SURFACE_OFFSET + 64) << cases[i].shift);
        assert_payload(4, 4, (SURFACE_OFFSET + 128) << cases[i].shift);
        assert_payload(8, 8, FORGED_GLOBALS_ADDRESS);
        assert_int_equal(planner->launch.surfaces[0].size, 64);
        assert_int_equal(planner->launch.surfaces[1].address, ADDRESS);
        assert_int_equal(planner->launch.surfaces[2].address, FORGED_CONSTANTS_ADDRESS);
        assert_int_equal(planner->launch.surfaces[2].size, 8);
    }
}

#define LOCALS(mode)                                                                \
    KERNEL("slm_size: 100, slm_alloc_mode: " #mode,                                 \
           PAYLOAD(FIELD(arg_bypointer, 0, 0, 8, "addrmode: slm, slm_alignment: 4") \
                       FIELD(arg_bypointer, 1, 8, 4, "addrmode: slm, slm_alignment: 64")))

TEST(local_arguments_follow_one_another)
{
    PLANNER(LOCALS(0));

    LAUNCH(ARGUMENTS(LOCAL(10), LOCAL(1000)));
    assert_payload(0, 8, 0);
    assert_payload(8, 4, 64);
    assert_int_equal(planner->launch.slm_bytes, 128 + 64 + 1000);
    LAUNCH(ARGUMENTS(LOCAL(10), LOCAL(65536 - 192)));
    assert_refused("args[1]", "65537 bytes; the limit on tgllp is 65536",
                   ARGUMENTS(LOCAL(10), LOCAL(65537 - 192)));
    assert_refused("args[1]", "the limit", ARGUMENTS(LOCAL(10), LOCAL(UINT64_MAX)));
    assert_refused("args[0]", "at least 1", ARGUMENTS(LOCAL(0), LOCAL(1)));
    assert_refused("args[0]", "not null", ARGUMENTS(NULL_POINTER, LOCAL(1)));
}

TEST(local_offsets_may_count_from_the_start)
{
    PLANNER(LOCALS(1));

    LAUNCH(ARGUMENTS(LOCAL(10), LOCAL(1000)));
    assert_payload(0, 8, 100);
    assert_payload(8, 4, 128);
    assert_int_equal(planner->launch.slm_bytes, 1128);
}

static struct hw_image lay_out(const struct planner *planner, enum hw_image_kind kind,
                               const char *order)
{
    struct error error;
    struct hw_image image;
    struct hw_image_shape shape = {kind,
                                   hw_format_by_name(order, "unorm_int8", &error),
                                   .width = 7,
                                   .height = 5,
                                   .depth = kind == HW_IMAGE_3D ? 3 : 0,
                                   .layers = kind == HW_IMAGE_2D_ARRAY ? 9 : 0};

    assert_true(hw_image_lay_out(&image, planner->gpu.product->generation, &shape, &error));
    return image;
}

TEST(every_image_field_comes_from_the_image)
{
    PLANNER(KERNEL(
        "", PAYLOAD("{arg_type: image_width, arg_index: 0, offset: 0, size: 4},"
                    "{arg_type: image_height, arg_index: 0, offset: 4, size: 4},"
                    "{arg_type: image_depth, arg_index: 0, offset: 8, size: 4},"
                    "{arg_type: image_array_size, arg_index: 0, offset: 12, size: 4},"
                    "{arg_type: image_channel_data_type, arg_index: 0, offset: 16, size: 4},"
                    "{arg_type: image_channel_order, arg_index: 0, offset: 20, size: 4},"
                    "{arg_type: image_srgb_channel_order, arg_index: 0, offset: 24, size: 4},"
                    "{arg_type: image_num_samples, arg_index: 0, offset: 28, size: 4},"
                    "{arg_type: image_num_mip_levels, arg_index: 0, offset: 32, size: 4},"
                    "{arg_type: image_mip_levels, arg_index: 0, offset: 36, size: 4},"
                    "{arg_type: flat_image_baseoffset, arg_index: 0, offset: 40, size: 8},"
                    "{arg_type: flat_image_base_offset, arg_index: 0, offset: 48, size: 8},"
                    "{arg_type: flat_image_width, arg_index: 0, offset: 56, size: 4},"
                    "{arg_type: flat_image_height, arg_index: 0, offset: 60, size: 4},"
                    "{arg_type: flat_image_pitch, arg_index: 0, offset: 64, size: 4}")));
    struct hw_image image = lay_out(planner, HW_IMAGE_3D, "rgba");
    const struct launch_buffer buffer = {ADDRESS, image.bytes, &image};

    LAUNCH(ARGUMENTS(BUFFER(&buffer, 0)));
    assert_memory_equal(planner->payload, ((uint32_t[]){7, 5, 3, 1, 0x10d2, 0x10b5, 0, 0, 0, 0}),
                        40);
    assert_payload(40, 8, ADDRESS);
    assert_payload(48, 8, ADDRESS);
    assert_triple(planner->payload + 56, 27, 4, image.row_pitch - 1);

    image = lay_out(planner, HW_IMAGE_2D_ARRAY, "srgba");
    LAUNCH(ARGUMENTS(BUFFER(&buffer, 0)));
    assert_memory_equal(planner->payload, ((uint32_t[]){7, 5, 1, 9, 0x10d2, 0x10c1, 1}), 28);
}

#define IMAGE(rest)                                  \
    KERNEL("", PAYLOAD(FIELD(arg_bypointer, 0, 0, 0, \
                             "addrmode: stateful, addrspace: image, " rest)) BOUND)

TEST(an_image_must_suit_its_parameter)
{
    PLANNER(IMAGE(
        "access_type: writeonly, image_type: image_2d_media_block, image_transformable: true"));
    struct hw_image image = lay_out(planner, HW_IMAGE_2D, "rgba");
    const struct launch_buffer buffer = {ADDRESS, image.bytes, &image};

    LAUNCH(ARGUMENTS(BUFFER(&buffer, 0)));
    assert_ptr_equal(planner->launch.surfaces[1].image, &image);
    assert_true(planner->launch.surfaces[1].media_block);
    assert_refused("args[0]", "no offset", ARGUMENTS(BUFFER(&buffer, 4)));
    assert_refused("args[0]", "an image, not a buffer", ARGUMENTS(BUFFER(&small, 0)));
    assert_refused("args[0]", "an image, not null", ARGUMENTS(NULL_POINTER));
    image.width = HW_MEDIA_BLOCK_MAX_ROW_BYTES / 4 + 1;
    assert_refused("image-size", "65536 bytes, not 65540", ARGUMENTS(BUFFER(&buffer, 0)));
    image = lay_out(planner, HW_IMAGE_3D, "rgba");
    assert_refused("args[0]", "an image2d, not an image3d", ARGUMENTS(BUFFER(&buffer, 0)));
    image = lay_out(planner, HW_IMAGE_2D, "luminance");
    assert_refused("args[0]", "can only be read", ARGUMENTS(BUFFER(&buffer, 0)));
}

TEST(a_pointer_takes_no_image)
{
    PLANNER(KERNEL("", PAYLOAD(STATELESS)));
    struct hw_image image = lay_out(planner, HW_IMAGE_2D, "rgba");
    const struct launch_buffer buffer = {ADDRESS, image.bytes, &image};

    assert_refused("args[0]", "not an image", ARGUMENTS(BUFFER(&buffer, 0)));
}

#define SAMPLER(...)                                                                           \
    {                                                                                          \
        LAUNCH_ARGUMENT_SAMPLER, .sampler = { __VA_ARGS__, .level_filter = HW_FILTER_NEAREST } \
    }
#define INLINE_SAMPLER "inline_samplers: [{sampler_index: 0, addrmode: mirror, filtermode: linear}]"

TEST(samplers_fill_their_table_and_their_fields)
{
    PLANNER(KERNEL("", PAYLOAD(FIELD(arg_bypointer, 0, 0, 0,
                                     "addrmode: stateful, addrspace: sampler, sampler_index: 1")
                                   FIELD(sampler_address, 0, 0, 4, "")
                                       FIELD(sampler_normalized, 0, 4, 4, "")
                                           FIELD(sampler_snap_wa, 0, 8, 4, "")) INLINE_SAMPLER));

    LAUNCH(ARGUMENTS(SAMPLER(false, HW_ADDRESSING_CLAMP, HW_FILTER_NEAREST)));
    assert_triple(planner->payload, 1, 0, UINT32_MAX);
    LAUNCH(ARGUMENTS(SAMPLER(true, HW_ADDRESSING_REPEAT, HW_FILTER_NEAREST)));
    assert_triple(planner->payload, 3, 8, 0);
    assert_int_equal(planner->launch.samplers[0].addressing, HW_ADDRESSING_MIRRORED_REPEAT);
    assert_int_equal(planner->launch.samplers[1].addressing, HW_ADDRESSING_REPEAT);
    assert_refused("args[0]", "a sampler, not an integer", ARGUMENTS(INTEGER(1)));
}

TEST(bindless_samplers_that_share_an_index_get_states_of_their_own)
{
    PLANNER(KERNEL(
        "", PAYLOAD("{arg_type: inline_sampler, offset: 0, size: 8, sampler_index: 0}," FIELD(
                arg_bypointer, 0, 8, 8, "addrmode: bindless, addrspace: sampler, sampler_index: 0"))
                INLINE_SAMPLER));

    LAUNCH(ARGUMENTS(SAMPLER(true, HW_ADDRESSING_REPEAT, HW_FILTER_NEAREST)));
    assert_payload(0, 8, SAMPLER_OFFSET);
    assert_payload(8, 8, SAMPLER_OFFSET + 32);
    assert_int_equal(planner->launch.samplers[0].filter, HW_FILTER_LINEAR);
    assert_int_equal(planner->launch.samplers[2].addressing, HW_ADDRESSING_REPEAT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_integer_fits_signed_or_not),
        cmocka_unit_test(a_long_takes_every_integer),
        cmocka_unit_test(a_real_is_rounded_once),
        cmocka_unit_test(a_typedef_takes_either_number),
        cmocka_unit_test(an_enum_takes_an_integer_and_a_small_struct_only_bytes),
        cmocka_unit_test(a_vector_takes_its_exact_bytes),
        cmocka_unit_test(a_struct_arrives_in_pieces),
        cmocka_unit_test(without_types_a_struct_may_be_larger_than_what_is_read),
        cmocka_unit_test(with_a_buffer_offset_the_surface_spans_the_buffer),
        cmocka_unit_test(without_one_the_surface_starts_at_the_pointer),
        cmocka_unit_test(a_surface_for_bytes_starts_at_any_byte),
        cmocka_unit_test(a_buffer_over_4_gib_is_refused_where_offsets_would_wrap),
        cmocka_unit_test(bindless_offsets_take_each_generations_form),
        cmocka_unit_test(local_arguments_follow_one_another),
        cmocka_unit_test(local_offsets_may_count_from_the_start),
        cmocka_unit_test(every_image_field_comes_from_the_image),
        cmocka_unit_test(an_image_must_suit_its_parameter),
        cmocka_unit_test(a_pointer_takes_no_image),
        cmocka_unit_test(samplers_fill_their_table_and_their_fields),
        cmocka_unit_test(bindless_samplers_that_share_an_index_get_states_of_their_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
