/* Surface and sampler states, made from what they describe, and read back. */
#pragma once

#include "hw/layout.h"
#include "hw/surface.h"

#define HW_SURFACE_STATE_DWORDS (HW_SURFACE_STATE_BYTES / 4)

static inline unsigned hw_sampler_state_bytes(const struct hw_generation *generation)
{
    return hw_layout_dwords(HW_SAMPLER_STATE, generation->isa) * sizeof(uint32_t);
}

/* The size is a multiple of 4, up to HW_SURFACE_MAX_BYTES. With no size it is a null surface. */
void hw_encode_buffer(const struct hw_generation *generation, uint32_t *state, uint64_t address,
                      uint64_t size, enum hw_l1_policy l1_policy);

/* With `media_block`, the width is given in dwords, as block messages need. */
void hw_encode_image(const struct hw_generation *generation, uint32_t *state, uint64_t address,
                     const struct hw_image *image, bool media_block);

/* Where the generation has_compute_walker. */
void hw_encode_scratch(const struct hw_gpu *gpu, uint32_t *state, uint64_t address,
                       uint32_t thread_bytes);

/* The border is all zeros. A heapless state holds it; any other has it at that offset. */
void hw_encode_sampler(const struct hw_generation *generation, uint32_t *state,
                       const struct hw_sampler *sampler, uint32_t border_color_offset);

/* Of a buffer, whose elements have pitch_minus_1 + 1 bytes, or of scratch, where each is a
 * thread's. */
uint64_t hw_surface_elements(const struct hw_surface_state *state);
uint32_t hw_surface_scratch_bytes(const struct hw_surface_state *state);

struct hw_mip_layout hw_surface_mip_layout(const struct hw_generation *generation,
                                           const struct hw_surface_state *state,
                                           unsigned pixel_bytes);

/* The bytes from one z or layer of a linear image to the next. */
uint64_t hw_surface_slice_pitch(const struct hw_generation *generation,
                                const struct hw_surface_state *state, unsigned pixel_bytes);
