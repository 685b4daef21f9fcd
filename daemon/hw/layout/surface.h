/* The states that describe memory to messages. layout/field.h explains the columns. */
#pragma once

// clang-format off
#define HW_FIELDS_binding_table_entry(FIELD, MOVED) \
    FIELD(surface_offset, OFFSET,   0, 31,  6, ALL)

enum hw_surface_type {
    HW_SURFACE_1D,
    HW_SURFACE_2D,
    HW_SURFACE_3D,
    HW_SURFACE_CUBE,
    HW_SURFACE_BUFFER,
    HW_SURFACE_STRUCTURED_BUFFER,
    HW_SURFACE_SCRATCH,
    HW_SURFACE_NULL,
};

/* From Xe-HPG on, W is Tile64 and Y is Tile4. */
enum hw_tiling {
    HW_TILING_LINEAR,
    HW_TILING_W,
    HW_TILING_X,
    HW_TILING_Y,
    HW_TILING_64 = HW_TILING_W, /* from Xe-HPG on, where Y means Tile4 */
};

enum hw_select {
    HW_SELECT_ZERO = 0,
    HW_SELECT_ONE = 1,
    HW_SELECT_RED = 4,
    HW_SELECT_GREEN,
    HW_SELECT_BLUE,
    HW_SELECT_ALPHA,
};

/* A buffer's last element is spread over last_x, last_y and last_z: see hw/state.h. */
#define HW_FIELDS_surface_state(FIELD, MOVED)                                  \
    FIELD(media_boundary_mode,     NUMBER,   0,  7,  6, ALL)                   \
    FIELD(render_cache_read_write, FLAG,     0,  8,  8, ALL)                   \
    FIELD(disable_l2_out_of_order, FLAG,     0,  9,  9, UNTIL(XE_HPC))         \
    FIELD(sampler_through_lsc,     FLAG,     0,  9,  9, FROM(XE2))             \
    FIELD(line_stride_offset,      FLAG,     0, 10, 10, ALL)                   \
    FIELD(line_stride,             FLAG,     0, 11, 11, ALL)                   \
    FIELD(tiling,                  NUMBER,   0, 13, 12, ALL)                   \
    FIELD(horizontal_alignment,    NUMBER,   0, 15, 14, ALL)                   \
    FIELD(vertical_alignment,      NUMBER,   0, 17, 16, ALL)                   \
    FIELD(format,                  BITS,     0, 26, 18, ALL)                   \
    FIELD(is_array,                FLAG,     0, 28, 28, ALL)                   \
    FIELD(type,                    NUMBER,   0, 31, 29, ALL)                   \
    FIELD(quarter_slice_pitch,     NUMBER,   1, 14,  0, ALL)                   \
    FIELD(keep_zero_taps,          FLAG,     1, 15, 15, RANGE(GEN11, XE2))     \
    FIELD(base_mip_level,          NUMBER,   1, 23, 19, ALL)                   \
    FIELD(mocs,                    NUMBER,   1, 30, 24, ALL)                   \
    FIELD(unorm_color_path,        FLAG,     1, 31, 31, RANGE(GEN11, XE_LP))   \
    FIELD(last_x,                  NUMBER,   2, 13,  0, ALL)                   \
    FIELD(last_y,                  NUMBER,   2, 29, 16, ALL)                   \
    FIELD(depth_stencil,           FLAG,     2, 31, 31, FROM(XE_LP))           \
    FIELD(pitch_minus_1,           NUMBER,   3, 17,  0, ALL)                   \
    FIELD(last_z,                  NUMBER,   3, 31, 21, ALL)                   \
    FIELD(samples_log2,            NUMBER,   4,  5,  3, ALL)                   \
    FIELD(interleaves_samples,     FLAG,     4,  6,  6, ALL)                   \
    FIELD(last_view_layer,         NUMBER,   4, 17,  7, ALL)                   \
    FIELD(first_layer,             NUMBER,   4, 28, 18, ALL)                   \
    FIELD(mip_count,               NUMBER,   5,  3,  0, ALL)                   \
    FIELD(min_lod,                 NUMBER,   5,  7,  4, ALL)                   \
    FIELD(mip_tail_start,          NUMBER,   5, 11,  8, FROM(GEN9))            \
    FIELD(coherency,               NUMBER,   5, 14, 14, UNTIL(XE_LP))          \
    MOVED(coherency,               NUMBER,   5, 15, 14, RANGE(XE_HPG, XE_HPC)) \
    FIELD(extended_scratch,        FLAG,     5, 14, 14, FROM(XE3P))            \
    FIELD(l1_policy,               NUMBER,   5, 18, 16, FROM(XE_HPG))          \
    FIELD(tiled_resource_mode,     NUMBER,   5, 19, 18, RANGE(GEN9, XE_LP))    \
    FIELD(quarter_y_offset,        NUMBER,   5, 23, 21, ALL)                   \
    FIELD(quarter_x_offset,        NUMBER,   5, 31, 25, ALL)                   \
    FIELD(auxiliary_mode,          NUMBER,   6,  2,  0, ALL)                   \
    FIELD(select_alpha,            NUMBER,   7, 18, 16, ALL)                   \
    FIELD(select_blue,             NUMBER,   7, 21, 19, ALL)                   \
    FIELD(select_green,            NUMBER,   7, 24, 22, ALL)                   \
    FIELD(select_red,              NUMBER,   7, 27, 25, ALL)                   \
    FIELD(compressed,              FLAG,     7, 30, 30, RANGE(GEN9, XE_HPC))   \
    FIELD(address,                 ADDRESS,  8, 47,  0, ALL)                   \
    FIELD(compression_format,      NUMBER,  12,  4,  0, RANGE(XE_HPG, XE_HPC)) \
    MOVED(compression_format,      NUMBER,  12,  3,  0, FROM(XE2))             \
    FIELD(exact_filtering,         FLAG,    13, 31, 31, FROM(XE_HPG))

enum hw_map_filter {
    HW_MAP_FILTER_NEAREST,
    HW_MAP_FILTER_LINEAR,
};

enum hw_mip_filter {
    HW_MIP_FILTER_NONE,
    HW_MIP_FILTER_NEAREST,
    HW_MIP_FILTER_LINEAR = 3,
};

enum hw_wrap {
    HW_WRAP_REPEAT,
    HW_WRAP_MIRROR,
    HW_WRAP_CLAMP,
    HW_WRAP_CUBE,
    HW_WRAP_BORDER,
    HW_WRAP_MIRROR_ONCE,
    HW_WRAP_HALF_BORDER,
};

/* The border colour, four floats, is relative to the dynamic state base. */
#define HW_FIELDS_sampler_state(FIELD, MOVED)                          \
    FIELD(lod_algorithm,       NUMBER,   0,  0,  0, ALL)               \
    FIELD(lod_bias,            NUMBER,   0, 13,  1, ALL)               \
    FIELD(min_filter,          NUMBER,   0, 16, 14, ALL)               \
    FIELD(mag_filter,          NUMBER,   0, 19, 17, ALL)               \
    FIELD(mip_filter,          NUMBER,   0, 21, 20, ALL)               \
    FIELD(lod_preclamp,        NUMBER,   0, 28, 27, ALL)               \
    FIELD(border_color_8bit,   FLAG,     0, 29, 29, UNTIL(XE_HPG))     \
    FIELD(disable,             FLAG,     0, 31, 31, ALL)               \
    FIELD(max_lod,             NUMBER,   1, 19,  8, ALL)               \
    FIELD(min_lod,             NUMBER,   1, 31, 20, ALL)               \
    FIELD(skip_srgb_decode,    FLAG,     2,  1,  1, FROM(GEN11))       \
    FIELD(border_color_offset, OFFSET,   2, 23,  6, UNTIL(GEN11))      \
    MOVED(border_color_offset, OFFSET,   2, 31,  6, RANGE(XE_LP, XE3)) \
    FIELD(wrap_z,              NUMBER,   3,  2,  0, ALL)               \
    FIELD(wrap_y,              NUMBER,   3,  5,  3, ALL)               \
    FIELD(wrap_x,              NUMBER,   3,  8,  6, ALL)               \
    FIELD(unnormalized,        FLAG,     3, 10, 10, ALL)               \
    FIELD(round_z_min,         FLAG,     3, 13, 13, ALL)               \
    FIELD(round_z_mag,         FLAG,     3, 14, 14, ALL)               \
    FIELD(round_y_min,         FLAG,     3, 15, 15, ALL)               \
    FIELD(round_y_mag,         FLAG,     3, 16, 16, ALL)               \
    FIELD(round_x_min,         FLAG,     3, 17, 17, ALL)               \
    FIELD(round_x_mag,         FLAG,     3, 18, 18, ALL)               \
    FIELD(max_anisotropy,      NUMBER,   3, 21, 19, ALL)               \
    FIELD(low_quality_filter,  FLAG,     3, 26, 26, FROM(XE_LP))       \
    FIELD(border_red,          BITS,     4, 31,  0, FROM(XE3P))        \
    FIELD(border_green,        BITS,     5, 31,  0, FROM(XE3P))        \
    FIELD(border_blue,         BITS,     6, 31,  0, FROM(XE3P))        \
    FIELD(border_alpha,        BITS,     7, 31,  0, FROM(XE3P))
// clang-format on
