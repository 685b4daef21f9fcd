/* SPDX-License-Identifier: MIT */
/* Where bytes that a client counts from 0 are kept. */
#pragma once

#include "hw/product.h"
#include "hw/surface.h"

struct storage {
    struct gpu_span span;          /* with no map if it is on a card */
    const struct hw_image *padded; /* if its rows lie further apart than the client's do */
};

/* Whether the device has gaps in it that the client does not. Takes NULL too. */
static inline bool image_is_padded(const struct hw_image *image)
{
    return image &&
           (hw_image_is_interleaved(image) || image->row_pitch != image->client_row_pitch ||
            image->bytes != image->client_bytes);
}

/* For a buffer, `image` is zeroed. */
static inline struct storage device_storage(struct gpu_span span, const struct hw_image *image)
{
    return (struct storage){span, image_is_padded(image) ? image : NULL};
}

static inline struct storage host_storage(uint8_t *bytes)
{
    return (struct storage){.span.map = bytes};
}

/* Finds the client's byte `offset` in the span. Returns how many follow it there, up to `size`. */
uint64_t storage_locate(struct storage storage, uint64_t offset, uint64_t size, uint64_t *place);

/* For storage that is mapped. */
void storage_write(struct storage storage, uint64_t offset, const uint8_t *bytes, uint64_t size);
void storage_read(struct storage storage, uint64_t offset, uint8_t *bytes, uint64_t size);
