/* LSC's rectangles of a matrix in memory, plain, transposed, or packed into dwords for dpas. */
#include "soft/message/footprint.h"
#include "soft/message/window.h"

/* Sizes are all one less. */
struct payload {
    uint64_t base;
    uint32_t width_bytes, height, pitch_bytes;
    int32_t x, y;
    uint32_t shape;
};

enum {
    SHAPE_WIDTH = BIT_RANGE(7, 0),
    SHAPE_HEIGHT = BIT_RANGE(15, 8),
    SHAPE_COUNT = BIT_RANGE(19, 16),
    SHAPE_RESERVED = BIT_RANGE(31, 20),
    SURFACE_SIZE = BIT_RANGE(23, 0),
};

enum {
    DESCRIPTOR_PACKED = BIT_RANGE(7, 7),
    DESCRIPTOR_TRANSPOSED = BIT_RANGE(15, 15),
};

/* The descriptor's field cannot say 32. */
#define LONGEST_RESPONSE_LENGTH 31

/* Blocks lie side by side in memory, and each starts a register. */
struct layout {
    unsigned width, height, count; /* in elements, and of blocks */
    bool transposed;
    unsigned packed_rows;  /* so many of the registers' rows are interleaved */
    unsigned row_elements; /* with padding, as the next */
    unsigned block_elements;
};

static struct layout lay_out(const struct soft_message *message, uint32_t shape)
{
    unsigned element_bytes = message->transfer.memory_bytes;
    struct layout layout = {
        .width = range_get(shape, SHAPE_WIDTH) + 1,
        .height = range_get(shape, SHAPE_HEIGHT) + 1,
        .count = range_get(shape, SHAPE_COUNT) + 1,
        .transposed = range_get(message->send.descriptor, DESCRIPTOR_TRANSPOSED),
        .packed_rows = 1,
    };

    if (range_get(message->send.descriptor, DESCRIPTOR_PACKED) && element_bytes < sizeof(uint32_t))
        layout.packed_rows = sizeof(uint32_t) / element_bytes;

    unsigned rows = align_up(layout.transposed ? layout.width : layout.height, layout.packed_rows);
    layout.row_elements = 1U << log2_ceil(layout.transposed ? layout.height : layout.width);
    layout.block_elements =
        align_up(rows * layout.row_elements, message->grf_bytes / element_bytes);
    return layout;
}

static unsigned register_element(const struct layout *layout, unsigned x, unsigned y)
{
    unsigned block = x / layout->width;
    unsigned row = layout->transposed ? x % layout->width : y;
    unsigned column = layout->transposed ? y : x % layout->width;
    unsigned within_dword = row % layout->packed_rows;

    return block * layout->block_elements + (row - within_dword) * layout->row_elements +
           column * layout->packed_rows + within_dword;
}

/* The columns of a row that lie within the surface. The others are skipped. */
struct row {
    int64_t first, end;
    uint64_t address; /* of the first */
};

static struct row clip_row(const struct soft_message *message, const struct payload *payload,
                           const struct layout *layout, unsigned y)
{
    int64_t element_bytes = message->transfer.memory_bytes;
    int64_t left = (int64_t)payload->x + message->offsets[0];
    int64_t row = (int64_t)payload->y + message->offsets[1] + y;
    int64_t columns = (range_get(payload->width_bytes, SURFACE_SIZE) + 1) / element_bytes;
    int64_t first = MAX(-left, 0), end = MIN(columns - left, layout->width * layout->count);
    int64_t pitch = range_get(payload->pitch_bytes, SURFACE_SIZE) + 1;

    if (row < 0 || row > range_get(payload->height, SURFACE_SIZE))
        return (struct row){0};
    return (struct row){first, end, payload->base + row * pitch + (left + first) * element_bytes};
}

static bool move_row(const struct soft_message *message, struct soft_port *port,
                     const struct payload *payload, const struct layout *layout, unsigned y,
                     uint8_t *registers)
{
    const struct row row = clip_row(message, payload, layout, y);
    int64_t element_bytes = message->transfer.memory_bytes;
    enum soft_access access = message->transfer.access;
    uint64_t address = row.address;
    struct soft_window window;

    if (row.first >= row.end)
        return true;
    soft_window_around(&window, &port->memory->view, address, access);

    for (int64_t x = row.first; x < row.end; x++, address += element_bytes) {
        uint8_t *element = registers + register_element(layout, x, y) * element_bytes;

        if (!soft_window_reaches(&window, address, element_bytes)) {
            if (!soft_window_move(&window, message, port, address, element, element_bytes))
                return false;
        } else if (access == SOFT_READ) {
            memcpy(element, soft_window_pointer(&window, address), element_bytes);
        } else {
            memcpy(soft_window_pointer(&window, address), element, element_bytes);
        }
    }
    return true;
}

static unsigned layout_bytes(const struct soft_message *message, const struct layout *layout)
{
    return layout->count * layout->block_elements * message->transfer.memory_bytes;
}

static unsigned register_bytes(const struct soft_message *message)
{
    unsigned length = message->send.dst_length;

    if (message->transfer.access == SOFT_WRITE)
        return message->send.src1_length * message->grf_bytes;
    return (length + (length == LONGEST_RESPONSE_LENGTH)) * message->grf_bytes;
}

unsigned soft_block_2d_pieces(const struct soft_message *message,
                              const struct soft_operands *operands, struct soft_piece *pieces)
{
    unsigned bytes = message->transfer.memory_bytes, count = 0;
    unsigned first =
        message->transfer.access == SOFT_READ ? 0 : message->send.src0_length * message->grf_bytes;
    struct payload payload;

    memcpy(&payload, operands->src0, sizeof(payload));

    struct layout layout = lay_out(message, payload.shape);
    if (layout_bytes(message, &layout) > register_bytes(message))
        return 0;
    for (unsigned y = 0; y < layout.height; y++) {
        struct row row = clip_row(message, &payload, &layout, y);

        for (int64_t x = row.first; x < row.end; x++, row.address += bytes)
            pieces[count++] = (struct soft_piece){
                row.address, first + register_element(&layout, x, y) * bytes, bytes};
    }
    return count;
}

bool soft_block_2d(const struct soft_message *message, struct soft_port *port,
                   const struct soft_operands *operands)
{
    bool reads = message->transfer.access == SOFT_READ;
    uint8_t *registers = reads ? operands->dst : (uint8_t *)operands->src1;
    struct payload payload;

    if (!operands->lanes)
        return true;
    memcpy(&payload, operands->src0, sizeof(payload));
    if (!soft_refuse_bits(payload.shape, range_mask(SHAPE_RESERVED), "2D block's shape",
                          &port->memory->error))
        return false;

    struct layout layout = lay_out(message, payload.shape);
    unsigned size = layout_bytes(message, &layout), room = register_bytes(message);
    if (size > room)
        return FAIL(&port->memory->error, ERROR_FAULT, NULL,
                    "a 2D block of %u bytes does not fit the message's %u", size, room);

    if (reads) {
        soft_port_settle_fence(port);
        memset(registers, 0, size);
    }
    for (unsigned y = 0; y < layout.height; y++) {
        if (!move_row(message, port, &payload, &layout, y, registers))
            return false;
    }
    return true;
}
