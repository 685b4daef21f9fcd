/* Forms of the image messages that the OpenCL compiler does not emit, and states that are wrong. */
#include <string.h>

#include "base/half.h"
#include "image/rig.h"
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
    for (unsigned i = 0; i < RIG_PIXEL_BYTES; i++)
        rig.pixels[i] = i;
}

static bool to_sampler(uint32_t descriptor, unsigned payload_length, unsigned response_length)
{
    return rig_send(ISA_SFID_SAMPLER, descriptor, descriptor & WIDE ? 16 : 8, payload_length,
                    response_length);
}

static void assert_fault(bool done, const char *text)
{
    assert_false(done);
    assert_int_equal(rig.error.kind, ERROR_FAULT);
    if (!strstr(rig.error.message, text))
        fail_msg("\"%s\" lacks \"%s\"", rig.error.message, text);
}

TEST(a_header_masks_channels_and_shifts_coordinates)
{
    for (unsigned gen8 = 0; gen8 <= 1; gen8++) {
        rig_reset(gen8 ? "bdw" : "tgllp", "rgba", "unsigned_int8", 4, 4);
        count_bytes();
        rig.lanes = 1;
        rig.payload.dwords[2] = (1 << RED | 1 << BLUE) << 12 | 15 << 8 | 2 << 4; /* u - 1, v + 2 */
        rig.payload.dwords[8] = 3;
        assert_true(to_sampler(LD | NARROW | HAS_HEADER, 2, 4));

        /* Gen8 leaves a masked channel's register alone, where later ones close the gap. */
        const uint32_t *out = rig.response.dwords;
        ASSERT_DWORDS(((uint32_t[]){out[0], out[1], out[8], out[24]}), gen8 ? UNTOUCHED : 41,
                      UNTOUCHED, gen8 ? 41 : 43, gen8 ? 43 : UNTOUCHED);
    }
}

TEST(parameters_and_results_can_be_halves)
{
    rig_reset("dg2", "rg", "float", 2, 1);
    memcpy(rig.pixels, (float[]){1, 10, 2, 30}, 4 * sizeof(float));
    rig.sampler.min_filter = rig.sampler.mag_filter = HW_MAP_FILTER_LINEAR;
    rig.payload.words[15] = half_from_double(0.75);
    assert_true(to_sampler(SAMPLE_LZ | WIDE | HALF_PARAMETERS | HALF_RESULTS, 1, 2));
    assert_int_equal(rig.response.words[14], half_from_double(1));
    assert_int_equal(rig.response.words[15], half_from_double(1.25));
    assert_int_equal(rig.response.words[31], half_from_double(15));
    assert_int_equal(rig.response.dwords[16], UNTOUCHED);
}

TEST(gather_gives_one_channel_of_four_pixels)
{
    rig_reset("skl", "rg", "unsigned_int8", 4, 4);
    count_bytes();
    rig.payload.dwords[2] = GREEN << 16;
    rig.payload.dwords[3] = 192; /* the rig's sampler state */
    rig.payload.floats[8] = 2;
    rig.payload.floats[16] = 1;
    assert_true(to_sampler(GATHER4 | NARROW | HAS_HEADER, 3, 4));

    const uint32_t *out = rig.response.dwords;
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
        rig_reset("tgllp", "r", "float", 3, 1);
        rig.surface.type = HW_SURFACE_1D;
        memcpy(rig.pixels, (float[]){1, 2, 4}, 3 * sizeof(float));
        memcpy(rig.payload.floats, (float[]){-9, -1.5f, 0, 9}, 4 * sizeof(float));
        memcpy(rig.border, (float[]){100, 200, 300, 400}, sizeof(rig.border));
        rig.sampler.wrap_x = rows[i].wrap;
        rig.sampler.min_filter = rig.sampler.mag_filter = HW_MAP_FILTER_LINEAR;
        assert_true(to_sampler(SAMPLE | NARROW, 1, 4));
        assert_memory_equal(rig.response.floats, rows[i].expected, sizeof(rows[i].expected));
        assert_true(rig.response.floats[8] == 0 && rig.response.floats[24] == 1);
    }
}

TEST(the_level_of_detail_chooses_the_filter)
{
    rig_reset("tgllp", "r", "float", 2, 1);
    memcpy(rig.pixels, (float[]){0, 8}, 2 * sizeof(float));
    rig.sampler.min_filter = HW_MAP_FILTER_LINEAR;
    rig.payload.floats[1] = 1;
    rig.payload.floats[8] = rig.payload.floats[9] = 1.25f;
    assert_true(to_sampler(SAMPLE_L | NARROW, 2, 1));
    assert_true(rig.response.floats[0] == 8 && rig.response.floats[1] == 6);
}

TEST(channel_selects_come_last)
{
    rig_reset("tgllp", "rg", "unsigned_int8", 2, 1);
    count_bytes();
    rig.surface.select_red = HW_SELECT_ONE;
    rig.surface.select_green = HW_SELECT_ZERO;
    rig.surface.select_blue = HW_SELECT_GREEN;
    rig.surface.select_alpha = HW_SELECT_RED;
    rig.payload.dwords[0] = 1;
    assert_true(to_sampler(LD_LZ | NARROW, 1, 4));

    const uint32_t *out = rig.response.dwords;
    ASSERT_DWORDS(((uint32_t[]){out[0], out[8], out[16], out[24]}), 1, 0, 3, 2);
}

TEST(resinfo_puts_the_layers_after_the_sizes)
{
    rig_reset("tgllp", "r", "float", 5, 1);
    rig.surface.type = HW_SURFACE_1D;
    rig.surface.is_array = true;
    rig.surface.last_z = 6;
    assert_true(to_sampler(RESINFO | NARROW, 1, 4));

    const uint32_t *out = rig.response.dwords;
    ASSERT_DWORDS(((uint32_t[]){out[0], out[8], out[16], out[24]}), 5, 7, 0, 1);
}

TEST(a_null_surface_reads_zeros_and_drops_writes)
{
    rig_reset("tgllp", "r", "float", 1, 1);
    rig.surface.type = HW_SURFACE_NULL;
    assert_true(rig_send(ISA_SFID_DC1, TYPED_READ | LOW_SLOTS, 8, 1, 4));
    assert_int_equal(rig.response.dwords[0] | rig.response.dwords[31], 0);
    rig.payload.floats[8] = 1.1f;
    assert_true(rig_send(ISA_SFID_DC1, TYPED_WRITE | LOW_SLOTS, 8, 5, 0));
    ASSERT_DWORDS(rig.pixels, 0);
}

TEST(a_typed_write_heeds_its_channels_and_the_header_mask)
{
    rig_reset("skl", "rgba", "unsigned_int8", 2, 1);
    count_bytes();
    rig.payload.dwords[7] = 2 << 8; /* the second of the high lanes */
    rig.payload.dwords[9] = 1;
    rig.payload.dwords[16] = rig.payload.dwords[17] = 50;
    rig.payload.dwords[24] = rig.payload.dwords[25] = 300;
    assert_true(rig_send(ISA_SFID_DC1,
                         TYPED_WRITE | HIGH_SLOTS | HAS_HEADER | (1 << RED | 1 << BLUE) << 8, 8, 4,
                         0));
    assert_memory_equal(rig.pixels, ((uint8_t[]){0, 1, 2, 3, 4, 50, 6, 255}), 8);
}

TEST(a_legacy_atomic_serves_lanes_in_order)
{
    rig_reset("tgllp", "r", "unsigned_int32", 2, 1);
    rig.lanes = 15;
    memcpy(rig.payload.dwords, (uint32_t[]){1, 1, 2, 0, [8] = 5, 7, 9, 11}, 12 * sizeof(uint32_t));
    assert_true(rig_send(ISA_SFID_DC1, TYPED_ATOMIC | ATOMIC_ADD | ATOMIC_RETURNS, 8, 2, 1));
    ASSERT_DWORDS(rig.response.dwords, 0, 5, 0, 0, UNTOUCHED);
    ASSERT_DWORDS(rig.pixels, 11, 12, 0);
}

TEST(an_lsc_atomic_takes_two_sources)
{
    rig_reset("bmg", "r", "unsigned_int32", 2, 1);
    rig.lanes = 7;
    memcpy(rig.payload.dwords, (uint32_t[]){0, 1, 1, [16] = 3, 0, 8, [32] = 7, 8, 9},
           35 * sizeof(uint32_t));
    assert_true(rig_send(ISA_SFID_TGM, LSC_COMPARE_EXCHANGE | LSC_A32 | LSC_D32 | LSC_BINDING_TABLE,
                         16, 3, 1));
    ASSERT_DWORDS(rig.response.dwords, 0, 0, 8, UNTOUCHED);
    ASSERT_DWORDS(rig.pixels, 0, 9);
}

TEST(an_lsc_load_can_have_short_coordinates)
{
    rig_reset("bmg", "rg", "unsigned_int8", 4, 4);
    count_bytes();
    rig.payload.words[31] = 1;
    rig.payload.words[63] = 2;
    assert_true(rig_send(ISA_SFID_TGM,
                         LSC_LOAD_QUAD | LSC_A16 | LSC_D32 | 1 << GREEN << 12 | LSC_BINDING_TABLE,
                         32, 2, 2));
    ASSERT_DWORDS(rig.response.dwords + 30, 1, 19, UNTOUCHED);
}

TEST(a_media_block_pads_its_rows_and_repeats_whole_pixels)
{
    rig_reset("tgllp", "r", "unsigned_int16", 4, 2);
    count_bytes();
    rig.surface.last_x = 1; /* in dwords */
    memcpy(rig.payload.dwords, (uint32_t[]){4, 1, (2 - 1) << 16 | (6 - 1)}, 3 * sizeof(uint32_t));
    assert_true(rig_send(ISA_SFID_DC1, MEDIA_READ | HAS_HEADER, 8, 1, 1));
    for (unsigned row = 0; row < 2; row++)
        assert_memory_equal(rig.response.dwords + 2 * row, ((uint8_t[]){12, 13, 14, 15, 14, 15}),
                            6);

    rig.payload.dwords[2] = (3 - 1) << 16 | (16 - 1);
    assert_fault(rig_send(ISA_SFID_DC1, MEDIA_READ | HAS_HEADER, 8, 1, 1), "16 by 3 bytes");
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
        rig_reset(rows[i].target, "r", "unsigned_int32", 256, 64);

        unsigned lanes = rig.generation->grf_bytes / sizeof(uint32_t);

        rig.lanes = 1;
        rig.surface.type = rows[i].type;
        rig.surface.tiling = rows[i].tiling;
        rig.surface.last_z = 1;
        rig.surface.quarter_slice_pitch = 64 / 4;
        rig.pixels[rows[i].offset] = 42;
        rig.payload.dwords[0] = rows[i].x;
        rig.payload.dwords[lanes] = rows[i].y;
        rig.payload.dwords[2 * lanes] = rows[i].z;
        assert_true(to_sampler(LD_LZ | NARROW, 3, 1));
        assert_int_equal(rig.response.dwords[0], 42);
    }
}

TEST(what_cannot_be_done_is_a_fault_that_names_it)
{
    rig_reset("tgllp", "srgba", "unorm_int8", 4, 4);
    assert_fault(to_sampler(SAMPLE_C | NARROW, 1, 4), "sample_c");
    assert_fault(rig_send(ISA_SFID_DC1, TYPED_WRITE | LOW_SLOTS, 8, 5, 0), "srgba");
    assert_fault(rig_send(ISA_SFID_DC1, TYPED_WRITE | LOW_SLOTS, 8, 4, 0), "needs 5");
    rig.surface.mip_count = 1;
    assert_fault(to_sampler(LD_LZ | NARROW, 1, 4), "mipmapped");
    rig.surface.samples_log2 = 1;
    assert_fault(to_sampler(LD_LZ | NARROW, 1, 4), "multisampled");

    rig_reset("bdw", "rgba", "unorm_int8", 4, 4);
    assert_fault(to_sampler(LD_LZ | NARROW, 1, 4), "type 26");
    assert_fault(rig_send(ISA_SFID_DC1, TYPED_ATOMIC | ATOMIC_ADD, 8, 2, 0), "one channel");
    rig.surface.format = HW_SURFACE_FORMAT_RAW;
    assert_fault(to_sampler(LD | NARROW, 1, 4), "format 0x1ff");

    rig_reset("pvc", "r", "float", 4, 4);
    assert_fault(to_sampler(LD | NARROW, 1, 4), "no sampler");
}

TEST(bits_that_no_field_has_are_faults_that_name_them)
{
    enum {
        LSC_LOAD_BLOCK_2D = 3
    };

    rig_reset("tgllp", "r", "unsigned_int32", 4, 4);
    assert_fault(rig_send(ISA_SFID_DC1, MEDIA_READ | HAS_HEADER | 1 << 11, 8, 1, 1),
                 "bit 11 of the descriptor");
    assert_fault(rig_send(ISA_SFID_DC1, TYPED_READ | LOW_SLOTS | 1 << 30, 8, 1, 4),
                 "bit 30 of the descriptor");
    rig.payload.dwords[2] = 1 << 24;
    assert_fault(rig_send(ISA_SFID_DC1, MEDIA_READ | HAS_HEADER, 8, 1, 1),
                 "bit 24 of the block's size");
    assert_fault(to_sampler(LD_LZ | NARROW | HAS_HEADER, 2, 4), "bit 24 of the sampler header");
    rig.payload.dwords[2] = 1 << 29; /* which cache to use */
    assert_true(to_sampler(LD_LZ | NARROW | HAS_HEADER, 2, 4));

    rig_reset("bmg", "r", "unsigned_int32", 4, 4);
    assert_fault(rig_send(ISA_SFID_TGM, LSC_LOAD_BLOCK_2D | LSC_BINDING_TABLE | 1 << 15, 1, 1, 1),
                 "bit 15 of the descriptor");
}

TEST(an_image_larger_than_its_memory_faults)
{
    rig_reset("tgllp", "r", "float", 1024, 1024);
    rig.payload.dwords[8] = RIG_PIXEL_BYTES / 4096;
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
