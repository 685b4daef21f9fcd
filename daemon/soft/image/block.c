/* Media block and typed 2D block messages move a rectangle of raw bytes, whatever the lanes. */
#include "soft/image/block.h"

#include "soft/bits.h"
#include "soft/image/access.h"
#include "soft/image/image.h"
#include "soft/image/payload.h"

#define MAX_BLOCK_WIDTH_BYTES 64
#define MAX_BLOCK_BYTES 256

enum {
    MEDIA_LINE_STRIDE = BIT_RANGE(10, 8),
    MEDIA_TYPE = BIT_RANGE(18, 14),
    MEDIA_HAS_HEADER = BIT_RANGE(19, 19),
    MEDIA_TYPE_WRITE = 10,
};

/* Where a message's first register has the block's corner and its size, less one. */
struct block_header {
    uint8_t x_dword, y_dword, size_dword;
    unsigned width_range, height_range;
    bool counts_dwords; /* in the surface state's width, in place of pixels */
};

static const struct block_header media_header = {0, 1, 2, BIT_RANGE(5, 0), BIT_RANGE(21, 16), true};
static const struct block_header lsc_header = {5, 6, 7, BIT_RANGE(7, 0), BIT_RANGE(15, 8), false};

struct block {
    struct image_surface surface;
    int64_t row_bytes; /* of the surface */
    int64_t x, y;      /* x is in bytes */
    unsigned width, height;
    unsigned pitch; /* in registers */
    uint8_t data[MAX_BLOCK_BYTES];
};

static bool load_block(struct block *block, const struct soft_message *message,
                       struct soft_port *port, const struct soft_operands *operands,
                       unsigned data_registers)
{
    const struct block_header *header =
        message->send.sfid == ISA_SFID_TGM ? &lsc_header : &media_header;
    const struct image_surface *surface = &block->surface;
    uint32_t size = dword_at(operands->src0, header->size_dword);
    struct error *error = &port->memory->error;

    if (!soft_refuse_bits(size,
                          ~(range_mask(header->width_range) | range_mask(header->height_range)),
                          "block's size", error))
        return false;
    block->x = (int64_t)(int32_t)dword_at(operands->src0, header->x_dword) + message->offsets[0];
    block->y = (int64_t)(int32_t)dword_at(operands->src0, header->y_dword) + message->offsets[1];
    block->width = range_get(size, header->width_range) + 1;
    block->height = range_get(size, header->height_range) + 1;
    block->pitch = MAX(1u << log2_ceil(block->width), sizeof(uint32_t));
    if (block->width > MAX_BLOCK_WIDTH_BYTES ||
        block->pitch * block->height > MIN(MAX_BLOCK_BYTES, data_registers * message->grf_bytes))
        return FAIL(error, ERROR_FAULT, NULL,
                    "a block of %u by %u bytes does not fit a message with %u registers of data",
                    block->width, block->height, data_registers);

    if (!image_surface_load(&block->surface, message, port, operands))
        return false;
    if (surface->size[AXIS_X] && surface->dimensions != 2)
        return FAIL(error, ERROR_FAULT, NULL, "a block message needs a 2D image");
    block->row_bytes = (int64_t)surface->size[AXIS_X] *
                       (header->counts_dwords ? sizeof(uint32_t) : surface->format->pixel_bytes);
    block->row_bytes = MIN(block->row_bytes, surface->row_pitch);
    return true;
}

static uint8_t *locate_byte(const struct block *block, uint32_t x, uint32_t y,
                            enum soft_access access)
{
    const struct image_surface *surface = &block->surface;

    if (UNLIKELY(surface->memory->watch_pixel))
        image_show_watcher(surface,
                           (struct soft_pixel){.coordinates = {x / surface->format->pixel_bytes, y},
                                               .bytes = 1,
                                               .is_inside = true,
                                               .access = access},
                           x);
    return image_bytes(surface, x, y, 0, 1, access);
}

/* Beyond an edge, the pixel at that edge repeats. */
static uint32_t clamp_column(const struct block *block, int64_t x)
{
    int64_t pixel_bytes = MIN(block->surface.format->pixel_bytes, block->row_bytes);
    int64_t within_pixel = (uint64_t)x % pixel_bytes;

    return x < 0                   ? within_pixel
           : x >= block->row_bytes ? block->row_bytes - pixel_bytes + within_pixel
                                   : x;
}

static bool read_block(const struct soft_message *message, struct soft_port *port,
                       const struct soft_operands *operands)
{
    struct block block = {0};

    if (!operands->lanes || !message->send.dst_length)
        return true;
    if (!load_block(&block, message, port, operands, message->send.dst_length))
        return false;

    for (unsigned row = 0; row < block.height && block.row_bytes; row++) {
        uint32_t y = CLAMP(block.y + row, 0, (int64_t)block.surface.size[AXIS_Y] - 1);

        for (unsigned column = 0; column < block.width; column++) {
            const uint8_t *byte =
                locate_byte(&block, clamp_column(&block, block.x + column), y, SOFT_READ);

            if (!byte)
                return false;
            block.data[row * block.pitch + column] = *byte;
        }
    }
    memcpy(operands->dst, block.data, block.pitch * block.height);
    return true;
}

static bool write_block(const struct soft_message *message, struct soft_port *port,
                        const struct soft_operands *operands)
{
    struct block block;

    if (!operands->lanes)
        return true;
    if (!load_block(&block, message, port, operands, payload_registers(message) - 1))
        return false;

    for (unsigned offset = 0; offset < block.pitch * block.height; offset += message->grf_bytes)
        memcpy(block.data + offset,
               soft_payload_register(message, operands, 1 + offset / message->grf_bytes),
               message->grf_bytes);

    int64_t right = MIN(block.x + block.width, block.row_bytes);
    int64_t bottom = MIN(block.y + block.height, (int64_t)block.surface.size[AXIS_Y]);

    for (int64_t y = MAX(block.y, 0); y < bottom; y++) {
        for (int64_t x = MAX(block.x, 0); x < right; x++) {
            uint8_t *byte = locate_byte(&block, x, y, SOFT_WRITE);

            if (!byte)
                return false;
            *byte = block.data[(y - block.y) * block.pitch + x - block.x];
        }
    }
    return true;
}

bool image_lsc_block_decode(struct soft_message *message, enum soft_access access,
                            struct error *error)
{
    message->handler = access == SOFT_WRITE ? write_block : read_block;
    return message->send.src0_length ||
           FAIL(error, ERROR_FAULT, NULL, "a block message lacks its header");
}

bool soft_media_block_decode(struct soft_message *message, const struct hw_generation *generation,
                             struct error *error)
{
    uint32_t descriptor = message->send.descriptor;

    if (!generation->has_images)
        return FAIL(error, ERROR_FAULT, NULL, "%s has no images", generation->name);
    if (range_get(descriptor, MEDIA_LINE_STRIDE))
        return FAIL(error, ERROR_FAULT, NULL, "interlaced media blocks are not implemented");
    if (!range_get(descriptor, MEDIA_HAS_HEADER) || !message->send.src0_length)
        return FAIL(error, ERROR_FAULT, NULL, "a block message lacks its header");
    message->handler =
        range_get(descriptor, MEDIA_TYPE) == MEDIA_TYPE_WRITE ? write_block : read_block;
    return true;
}
