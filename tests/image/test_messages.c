/* Forms of the image messages that the OpenCL compiler does not emit, and states that are wrong. */
#include <string.h>

#include "base/half.h"
#include "image/sender.h"
#include "support/unit.h"

#define UNTOUCHED UINT32_MAX

enum {
    HAS_HEADER = 1 << 19,

    SAMPLE = 0 << 12,
    SAMPLE_L = 2 << 12,
    SAMPLE_C = 3 << 12,
    LD = 7 << 12,
    GATHER4 = 8 << 12,
    RESINFO = 10 << 12,
    SAMPLE_LZ = 24 << 12,
    LD_LZ = 26 << 12,
    NARROW = 1 << 17,
    WIDE = 2 << 17,
    HALF_PARAMETERS = 1 << 29,
    HALF_RESULTS = 1 << 30,

    TYPED_READ = 5 << 14,
    TYPED_ATOMIC = 6 << 14,
    TYPED_WRITE = 13 << 14,
    MEDIA_READ = 4 << 14,
    LOW_SLOTS = 1 << 12,
    HIGH_SLOTS = 2 << 12,
    ATOMIC_ADD = 7 << 8,
    ATOMIC_RETURNS = 1 << 13,

    LSC_LOAD_QUAD = 2,
    LSC_COMPARE_EXCHANGE = 18,
    LSC_A16 = 1 << 7,
    LSC_A32 = 2 << 7,
    LSC_D32 = 2 << 9,
    LSC_BINDING_TABLE = 3 << 29,
};

#define ASSERT_DWORDS(actual, ...) \
    assert_memory_equal(actual, ((uint32_t[]){__VA_ARGS__}), sizeof((uint32_t[]){__VA_ARGS__}))

/* Byte i of the image holds i. */
static void count_bytes(void)
{
    for (unsigned i = 0; i < SENDER_PIXEL_BYTES; i++)
        sender.pixels[i] = i;
}

static bool to_sampler(uint32_t descriptor, unsigned payload_length, unsigned response_length)
{
    return sender_send(ISA_SFID_SAMPLER, descriptor, descriptor & WIDE ? 16 : 8, payload_length,
                       response_length);
}

static void assert_fault(bool done, const char *text)
{
    assert_false(done);
    assert_int_equal(sender.error.kind, ERROR_FAULT);
    if (!strstr(sender.error.message, text))
        fail_msg("\"%s\" lacks \"%s\"", sender.error.message, text);
}

TEST(a_header_masks_channels_and_shifts_coordinates)
{
    for (unsigned gen8 = 0; gen8 <= 1; gen8++) {
        sender_reset(gen8 ? "bdw" : "tgllp", "rgba", "unsigned_int8", 4, 4);
        count_bytes();
        sender.lanes = 1;
        sender.payload.dwords[2] =
            (1 << RED | 1 << BLUE) << 12 | 15 << 8 | 2 << 4; /* u - 1, v + 2 */
        sender.payload.dwords[8] = 3;
        assert_true(to_sampler(LD | NARROW | HAS_HEADER, 2, 4));

        /* Gen8 leaves a masked channel's register alone, where later ones close the gap. */
        const uint32_t *out = sender.response.dwords;
        ASSERT_DWORDS(((uint32_t[]){out[0], out[1], out[8], out[24]}), gen8 ? UNTOUCHED : 41,
                      UNTOUCHED, gen8 ? 41 : 43, gen8 ? 43 : UNTOUCHED);
    }
}

TEST(parameters_and_results_can_be_halves)
{
    sender_reset("dg2", "rg", "float", 2, 1);
    memcpy(sender.pixels, (float[]){1, 10, 2, 30}, 4 * sizeof(float));
    sender.sampler.min_filter = sender.sampler.mag_filter = HW_MAP_FILTER_LINEAR;
    sender.payload.words[15] = half_from_double(0.75);
    assert_true(to_sampler(SAMPLE_LZ | WIDE | HALF_PARAMETERS | HALF_RESULTS, 1, 2));
    assert_int_equal(sender.response.words[14], half_from_double(1));
    assert_int_equal(sender.response.words[15], half_from_double(1.25));
    assert_int_equal(sender.response.words[31], half_from_double(15));
    assert_int_equal(sender.response.dwords[16], UNTOUCHED);
}

TEST(gather_gives_one_channel_of_four_pixels)
{
    sender_reset("skl", "rg", "unsigned_int8", 4, 4);
    count_bytes();
    sender.payload.dwords[2] = GREEN << 16;
    sender.payload.dwords[3] = 192; /* the sender's sampler state */
    sender.payload.floats[8] = 2;
    sender.payload.floats[16] = 1;
    assert_true(to_sampler(GATHER4 | NARROW | HAS_HEADER, 3, 4));

    const uint32_t *out = sender.response.dwords;
    ASSERT_DWORDS(((uint32_t[]){out[0], out[8], out[16], out[24]}), 11, 13, 5, 3);
}

TEST(the_other_addressing_modes_and_a_border_colour)
{
    static const struct {
        enum hw_wrap wrap;
        float expected[4];
    } rows[] = {
        {HW_WRAP_BORDER, {100, 100, 50.5f, 100}},
        {HW_WRAP_HALF_BORDER, {50.5f, 50.5f, 50.5f, 52}},
        {HW_WRAP_MIRROR_ONCE, {4, 2, 1, 4}},
    };

    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        sender_reset("tgllp", "r", "float", 3, 1);
        sender.surface.type = HW_SURFACE_1D;
        memcpy(sender.pixels, (float[]){1, 2, 4}, 3 * sizeof(float));
        memcpy(sender.payload.floats, (float[]){-9, -1.5f, 0, 9}, 4 * sizeof(float));
        memcpy(sender.border, (float[]){100, 200, 300, 400}, sizeof(sender.border));
        sender.sampler.wrap_x = rows[i].wrap;
        sender.sampler.min_filter = sender.sampler.mag_filter = HW_MAP_FILTER_LINEAR;
        assert_true(to_sampler(SAMPLE | NARROW, 1, 4));
        assert_memory_equal(sender.response.floats, rows[i].expected, sizeof(rows[i].expected));
        assert_true(sender.response.floats[8] == 0 && sender.response.floats[24] == 1);
    }
}

TEST(the_level_of_detail_chooses_the_filter)
{
    sender_reset("tgllp", "r", "float", 2, 1);
    memcpy(sender.pixels, (float[]){0, 8}, 2 * sizeof(float));
    sender.sampler.min_filter = HW_MAP_FILTER_LINEAR;
    sender.payload.floats[1] = 1;
    sender.payload.floats[8] = sender.payload.floats[9] = 1.25f;
    assert_true(to_sampler(SAMPLE_L | NARROW, 2, 1));
    assert_true(sender.response.floats[0] == 8 && sender.response.floats[1] == 6);
}

TEST(channel_selects_come_last)
{
    sender_reset("tgllp", "rg", "unsigned_int8", 2, 1);
    count_bytes();
    sender.surface.select_red = HW_SELECT_ONE;
    sender.surface.select_green = HW_SELECT_ZERO;
    sender.surface.select_blue = HW_SELECT_GREEN;
    sender.surface.select_alpha = HW_SELECT_RED;
    sender.payload.dwords[0] = 1;
    assert_true(to_sampler(LD_LZ | NARROW, 1, 4));

    const uint32_t *out = sender.response.dwords;
    ASSERT_DWORDS(((uint32_t[]){out[0], out[8], out[16], out[24]}), 1, 0, 3, 2);
}

TEST(resinfo_puts_the_layers_after_the_sizes)
{
    sender_reset("tgllp", "r", "float", 5, 1);
    sender.surface.type = HW_SURFACE_1D;
    sender.surface.is_array = true;
    sender.surface.last_z = 6;
    assert_true(to_sampler(RESINFO | NARROW, 1, 4));

    const uint32_t *out = sender.response.dwords;
    ASSERT_DWORDS(((uint32_t[]){out[0], out[8], out[16], out[24]}), 5, 7, 0, 1);
}

TEST(a_null_surface_reads_zeros_and_drops_writes)
{
    sender_reset("tgllp", "r", "float", 1, 1);
    sender.surface.type = HW_SURFACE_NULL;
    assert_true(sender_send(ISA_SFID_DC1, TYPED_READ | LOW_SLOTS, 8, 1, 4));
    assert_int_equal(sender.response.dwords[0] | sender.response.dwords[31], 0);
    sender.payload.floats[8] = 1.1f;
    assert_true(sender_send(ISA_SFID_DC1, TYPED_WRITE | LOW_SLOTS, 8, 5, 0));
    ASSERT_DWORDS(sender.pixels, 0);
}

TEST(a_typed_write_heeds_its_channels_and_the_header_mask)
{
    sender_reset("skl", "rgba", "unsigned_int8", 2, 1);
    count_bytes();
    sender.payload.dwords[7] = 2 << 8; /* the second of the high lanes */
    sender.payload.dwords[9] = 1;
    sender.payload.dwords[16] = sender.payload.dwords[17] = 50;
    sender.payload.dwords[24] = sender.payload.dwords[25] = 300;
    assert_true(sender_send(ISA_SFID_DC1,
                            TYPED_WRITE | HIGH_SLOTS | HAS_HEADER | (1 << RED | 1 << BLUE) << 8, 8,
                            4, 0));
    assert_memory_equal(sender.pixels, ((uint8_t[]){0, 1, 2, 3, 4, 50, 6, 255}), 8);
}

TEST(a_legacy_atomic_serves_lanes_in_order)
{
    sender_reset("tgllp", "r", "unsigned_int32", 2, 1);
    sender.lanes = 15;
    memcpy(sender.payload.dwords, (uint32_t[]){1, 1, 2, 0, [8] = 5, 7, 9, 11},
           12 * sizeof(uint32_t));
    assert_true(sender_send(ISA_SFID_DC1, TYPED_ATOMIC | ATOMIC_ADD | ATOMIC_RETURNS, 8, 2, 1));
    ASSERT_DWORDS(sender.response.dwords, 0, 5, 0, 0, UNTOUCHED);
    ASSERT_DWORDS(sender.pixels, 11, 12, 0);
}

TEST(an_lsc_atomic_takes_two_sources)
{
    sender_reset("bmg", "r", "unsigned_int32", 2, 1);
    sender.lanes = 7;
    memcpy(sender.payload.dwords, (uint32_t[]){0, 1, 1, [16] = 3, 0, 8, [32] = 7, 8, 9},
           35 * sizeof(uint32_t));
    assert_true(sender_send(
        ISA_SFID_TGM, LSC_COMPARE_EXCHANGE | LSC_A32 | LSC_D32 | LSC_BINDING_TABLE, 16, 3, 1));
    ASSERT_DWORDS(sender.response.dwords, 0, 0, 8, UNTOUCHED);
    ASSERT_DWORDS(sender.pixels, 0, 9);
}

TEST(an_lsc_load_can_have_short_coordinates)
{
    sender_reset("bmg", "rg", "unsigned_int8", 4, 4);
    count_bytes();
    sender.payload.words[31] = 1;
    sender.payload.words[63] = 2;
    assert_true(sender_send(
        ISA_SFID_TGM, LSC_LOAD_QUAD | LSC_A16 | LSC_D32 | 1 << GREEN << 12 | LSC_BINDING_TABLE, 32,
        2, 2));
    ASSERT_DWORDS(sender.response.dwords + 30, 1, 19, UNTOUCHED);
}

TEST(a_media_block_pads_its_rows_and_repeats_whole_pixels)
{
    sender_reset("tgllp", "r", "unsigned_int16", 4, 2);
    count_bytes();
    sender.surface.last_x = 1; /* in dwords */
    memcpy(sender.payload.dwords, (uint32_t[]){4, 1, (2 - 1) << 16 | (6 - 1)},
           3 * sizeof(uint32_t));
    assert_true(sender_send(ISA_SFID_DC1, MEDIA_READ | HAS_HEADER, 8, 1, 1));
    for (unsigned row = 0; row < 2; row++)
        assert_memory_equal(sender.response.dwords + 2 * row, ((uint8_t[]){12, 13, 14, 15, 14, 15}),
                            6);

    sender.payload.dwords[2] = (3 - 1) << 16 | (16 - 1);
    assert_fault(sender_send(ISA_SFID_DC1, MEDIA_READ | HAS_HEADER, 8, 1, 1), "16 by 3 bytes");
}

TEST(tiled_pixels_are_where_the_manuals_put_them)
{
    /* Dwords, in an image of 256 by 64 by 2. */
    static const struct {
        const char *target;
        enum hw_surface_type type;
        enum hw_tiling tiling;
        uint32_t x, y, z, offset;
    } rows[] = {
        {"skl", HW_SURFACE_2D, HW_TILING_X, 129, 9, 0, 3 * 4096 + 512 + 4},
        {"skl", HW_SURFACE_2D, HW_TILING_Y, 5, 3, 0, 512 + 3 * 16 + 4},
        {"skl", HW_SURFACE_3D, HW_TILING_Y, 32, 33, 1, (3 * 8 + 1) * 4096 + 16},
        {"dg2", HW_SURFACE_2D, HW_TILING_Y, 4, 1, 0, 64 + 16},
        {"dg2", HW_SURFACE_2D, HW_TILING_Y, 16, 12, 0, 512 + 1024 + 256},
        {"dg2", HW_SURFACE_2D, HW_TILING_W, 128 + 32, 32, 0, 65536 + 4096 + 4 * 4096},
        {"dg2", HW_SURFACE_3D, HW_TILING_W, 4, 4, 1, 64 + 256 + 128},
        {"bmg", HW_SURFACE_3D, HW_TILING_W, 4, 4, 1, 64 + 1024 + 256},
    };

    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        sender_reset(rows[i].target, "r", "unsigned_int32", 256, 64);

        unsigned lanes = sender.generation->grf_bytes / sizeof(uint32_t);

        sender.lanes = 1;
        sender.surface.type = rows[i].type;
        sender.surface.tiling = rows[i].tiling;
        sender.surface.last_z = 1;
        sender.surface.quarter_slice_pitch = 64 / 4;
        sender.pixels[rows[i].offset] = 42;
        sender.payload.dwords[0] = rows[i].x;
        sender.payload.dwords[lanes] = rows[i].y;
        sender.payload.dwords[2 * lanes] = rows[i].z;
        assert_true(to_sampler(LD_LZ | NARROW, 3, 1));
        assert_int_equal(sender.response.dwords[0], 42);
    }
}

TEST(what_cannot_be_done_is_a_fault_that_names_it)
{
    sender_reset("tgllp", "srgba", "unorm_int8", 4, 4);
    assert_fault(to_sampler(SAMPLE_C | NARROW, 1, 4), "sample_c");
    assert_fault(sender_send(ISA_SFID_DC1, TYPED_WRITE | LOW_SLOTS, 8, 5, 0), "srgba");
    assert_fault(sender_send(ISA_SFID_DC1, TYPED_WRITE | LOW_SLOTS, 8, 4, 0), "needs 5");
    sender.surface.base_mip_level = 1;
    assert_fault(to_sampler(LD_LZ | NARROW, 1, 4), "mipmapped");
    sender.surface.samples_log2 = 1;
    sender.surface.interleaves_samples = true;
    assert_fault(to_sampler(LD_LZ | NARROW, 1, 4), "interleaved samples");

    sender_reset("bdw", "rgba", "unorm_int8", 4, 4);
    assert_fault(to_sampler(LD_LZ | NARROW, 1, 4), "type 26");
    assert_fault(sender_send(ISA_SFID_DC1, TYPED_ATOMIC | ATOMIC_ADD, 8, 2, 0), "one channel");
    sender.surface.format = HW_SURFACE_FORMAT_RAW;
    assert_fault(to_sampler(LD | NARROW, 1, 4), "format 0x1ff");

    sender_reset("pvc", "r", "float", 4, 4);
    assert_fault(to_sampler(LD | NARROW, 1, 4), "no sampler");
}

TEST(bits_that_no_field_has_are_faults_that_name_them)
{
    enum {
        LSC_LOAD_BLOCK_2D = 3
    };

    sender_reset("tgllp", "r", "unsigned_int32", 4, 4);
    assert_fault(sender_send(ISA_SFID_DC1, MEDIA_READ | HAS_HEADER | 1 << 11, 8, 1, 1),
                 "bit 11 of the descriptor");
    assert_fault(sender_send(ISA_SFID_DC1, TYPED_READ | LOW_SLOTS | 1 << 30, 8, 1, 4),
                 "bit 30 of the descriptor");
    sender.payload.dwords[2] = 1 << 24;
    assert_fault(sender_send(ISA_SFID_DC1, MEDIA_READ | HAS_HEADER, 8, 1, 1),
                 "bit 24 of the block's size");
    assert_fault(to_sampler(LD_LZ | NARROW | HAS_HEADER, 2, 4), "bit 24 of the sampler header");
    sender.payload.dwords[2] = 1 << 29; /* which cache to use */
    assert_true(to_sampler(LD_LZ | NARROW | HAS_HEADER, 2, 4));

    sender_reset("bmg", "r", "unsigned_int32", 4, 4);
    assert_fault(
        sender_send(ISA_SFID_TGM, LSC_LOAD_BLOCK_2D | LSC_BINDING_TABLE | 1 << 15, 1, 1, 1),
        "bit 15 of the descriptor");
}

TEST(an_image_larger_than_its_memory_faults)
{
    sender_reset("tgllp", "r", "float", 1024, 1024);
    sender.payload.dwords[8] = SENDER_PIXEL_BYTES / 4096;
    assert_fault(to_sampler(LD_LZ | NARROW, 2, 1), "140000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_header_masks_channels_and_shifts_coordinates),
        cmocka_unit_test(parameters_and_results_can_be_halves),
        cmocka_unit_test(gather_gives_one_channel_of_four_pixels),
        cmocka_unit_test(the_other_addressing_modes_and_a_border_colour),
        cmocka_unit_test(the_level_of_detail_chooses_the_filter),
        cmocka_unit_test(channel_selects_come_last),
        cmocka_unit_test(resinfo_puts_the_layers_after_the_sizes),
        cmocka_unit_test(a_null_surface_reads_zeros_and_drops_writes),
        cmocka_unit_test(a_typed_write_heeds_its_channels_and_the_header_mask),
        cmocka_unit_test(a_legacy_atomic_serves_lanes_in_order),
        cmocka_unit_test(an_lsc_atomic_takes_two_sources),
        cmocka_unit_test(an_lsc_load_can_have_short_coordinates),
        cmocka_unit_test(a_media_block_pads_its_rows_and_repeats_whole_pixels),
        cmocka_unit_test(tiled_pixels_are_where_the_manuals_put_them),
        cmocka_unit_test(what_cannot_be_done_is_a_fault_that_names_it),
        cmocka_unit_test(bits_that_no_field_has_are_faults_that_name_them),
        cmocka_unit_test(an_image_larger_than_its_memory_faults),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
