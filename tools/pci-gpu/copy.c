/* SPDX-License-Identifier: MIT */
/* The copy engine's clears and copies, in the forms that xe uses to move memory: all are linear. */
#include <inttypes.h>
#include <string.h>

#include "pci_gpu.h"

#define OPCODE(header) ((header) >> 22 & 0x7f)

enum {
    XY_FAST_COPY_BLT = 0x42,
    XY_FAST_COLOR_BLT = 0x44,
    MEM_COPY = 0x5a,
    MEM_SET = 0x5b,

    /* In the header. */
    FAST_COPY_TILING = 3 << 20 | 3 << 13,
    FAST_COLOR_DEPTH = 7 << 19,
    FAST_COLOR_32_BITS = 2 << 19,
    MEM_MATRIX = BIT(17),
    MEM_COPY_BLOCKS = BIT(19),

    /* In the next dword. */
    FAST_COPY_DEPTH = 7 << 24,
    FAST_COPY_32_BITS = 3 << 24,
    FAST_COLOR_TILING = BIT(31) | BIT(30),
    FAST_COLOR_PITCH = 0x3ffff,

    MEM_COPY_BLOCK_BYTES = 256,
};

struct __attribute__((packed)) corner {
    uint16_t x, y;
};

struct __attribute__((packed)) fast_copy {
    uint32_t header;
    uint16_t to_pitch, format;
    struct corner to_corner, to_end;
    uint64_t to;
    struct corner from_corner;
    uint16_t from_pitch, caching;
    uint64_t from;
};

struct __attribute__((packed)) fast_color {
    uint32_t header, format;
    struct corner corner, end;
    uint64_t to;
    uint32_t placement, color;
};

/* In these two, sizes and pitches are less one. */
struct __attribute__((packed)) mem_copy {
    uint32_t header, width, height, from_pitch, to_pitch;
    uint64_t from, to;
};

struct __attribute__((packed)) mem_set {
    uint32_t header, width, height, pitch;
    uint64_t to;
    uint8_t caching[3], value;
};

union command {
    struct fast_copy fast_copy;
    struct fast_color fast_color;
    struct mem_copy mem_copy;
    struct mem_set mem_set;
};

struct blit {
    uint64_t to, to_pitch, from, from_pitch;
    uint64_t row_bytes, rows;
    bool fills;
    uint32_t pattern;
};

static uint64_t corner_offset(struct corner corner, uint64_t pitch)
{
    return corner.y * pitch + corner.x * sizeof(uint32_t);
}

static void set_rectangle(struct blit *blit, uint64_t base, struct corner corner, struct corner end)
{
    blit->to = base + corner_offset(corner, blit->to_pitch);
    blit->row_bytes = MAX(end.x - corner.x, 0) * sizeof(uint32_t);
    blit->rows = MAX(end.y - corner.y, 0);
}

static bool decode(const uint32_t *dwords, struct blit *blit)
{
    union command command;
    const struct fast_copy *fast_copy = &command.fast_copy;
    const struct fast_color *color = &command.fast_color;
    const struct mem_copy *copy = &command.mem_copy;
    const struct mem_set *set = &command.mem_set;
    uint32_t header = dwords[0];

    memcpy(&command, dwords, sizeof(command));
    switch (OPCODE(header)) {
    case XY_FAST_COPY_BLT:
        *blit = (struct blit){
            .to_pitch = fast_copy->to_pitch,
            .from = fast_copy->from + corner_offset(fast_copy->from_corner, fast_copy->from_pitch),
            .from_pitch = fast_copy->from_pitch,
        };
        set_rectangle(blit, fast_copy->to, fast_copy->to_corner, fast_copy->to_end);
        return !(header & FAST_COPY_TILING) && (dwords[1] & FAST_COPY_DEPTH) == FAST_COPY_32_BITS;
    case XY_FAST_COLOR_BLT:
        *blit = (struct blit){.to_pitch = (color->format & FAST_COLOR_PITCH) + 1,
                              .fills = true,
                              .pattern = color->color};
        set_rectangle(blit, color->to, color->corner, color->end);
        return !(color->format & FAST_COLOR_TILING) &&
               (header & FAST_COLOR_DEPTH) == FAST_COLOR_32_BITS;
    case MEM_COPY:
        *blit = (struct blit){
            .to = copy->to,
            .to_pitch = copy->to_pitch + 1,
            .from = copy->from,
            .from_pitch = copy->from_pitch + 1,
            .row_bytes = (copy->width + 1) * (header & MEM_COPY_BLOCKS ? MEM_COPY_BLOCK_BYTES : 1),
            .rows = header & MEM_MATRIX ? copy->height + 1 : 1,
        };
        return true;
    case MEM_SET:
        *blit = (struct blit){
            .to = set->to,
            .to_pitch = set->pitch + 1,
            .row_bytes = set->width + 1,
            .rows = header & MEM_MATRIX ? set->height + 1 : 1,
            .fills = true,
            .pattern = set->value * UINT32_C(0x01010101),
        };
        return true;
    default:
        return false;
    }
}

static uint64_t rest_of_page(uint64_t address)
{
    return PAGE_BYTES - address % PAGE_BYTES;
}

bool copy_execute(uint64_t root, const uint32_t *dwords)
{
    uint32_t fill[PAGE_BYTES / sizeof(uint32_t)];
    struct blit blit;

    if (!decode(dwords, &blit)) {
        warnx("fault: copy command 0x%08" PRIx32 " 0x%08" PRIx32 " is not implemented", dwords[0],
              dwords[1]);
        return false;
    }
    for (size_t i = 0; i < ARRAY_SIZE(fill); i++)
        fill[i] = blit.pattern;

    for (; blit.rows--; blit.to += blit.to_pitch, blit.from += blit.from_pitch) {
        for (uint64_t done = 0, piece; done < blit.row_bytes; done += piece) {
            void *to = ppgtt_pointer(root, blit.to + done);
            const void *from = blit.fills ? fill : ppgtt_pointer(root, blit.from + done);

            if (!to || !from)
                return false;
            piece = MIN(blit.row_bytes - done, rest_of_page(blit.to + done));
            piece = MIN(piece, rest_of_page(blit.from + done));
            memmove(to, from, piece);
        }
    }
    return true;
}
