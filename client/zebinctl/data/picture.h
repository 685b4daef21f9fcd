/* PNG files. A vector's lanes are the channels: grey, grey and alpha, RGB or RGBA. uchar and ushort
 * hold samples as they are; floats run from 0 to 1. */
#pragma once

#include "zebinctl/data/element.h"
#include "zebinctl/data/shape.h"

struct picture {
    struct shape shape;
    bool grey; /* and opaque */
    bool colour;
    bool sixteen_bits;
};

bool picture_recognize(const uint8_t *file, uint64_t size);
bool picture_can_hold(struct element_type type);

/* These return NULL, or what went wrong. */
const char *picture_describe(struct picture *picture, const uint8_t *file, uint64_t size);
const char *picture_decode(const uint8_t *file, uint64_t size, struct element_type type,
                           uint8_t *pixels);
const char *picture_encode(int fd, struct element_type type, const struct shape *shape,
                           const uint8_t *pixels);
