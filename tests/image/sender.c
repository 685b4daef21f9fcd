#include "image/sender.h"

#include <string.h>

#include "soft/router/router.h"
#include "support/unit.h"

enum {
    HEAP_ADDRESS = 0x10000,
    PIXEL_ADDRESS = 0x100000,
};

/* One page serves as every heap. */
struct heap {
    uint32_t binding_table[16];
    uint32_t surface[HW_SURFACE_STATE_DWORDS];
    float border[16];
    uint32_t sampler[HW_MAX_SAMPLER_STATE_DWORDS];
} __attribute__((aligned(4096)));

struct image_sender sender;

void sender_reset(const char *target, const char *order, const char *channel, unsigned width,
                  unsigned height)
{
    memset(&sender, 0, sizeof(sender));
    memset(&sender.response, UINT8_MAX, sizeof(sender.response));

    const struct hw_format *format = hw_format_by_name(order, channel, &sender.error);

    assert_non_null(format);
    sender.generation = hw_product_by_target(target)->generation;
    sender.lanes = UINT32_MAX;
    sender.surface = (struct hw_surface_state){
        .type = HW_SURFACE_2D,
        .format = format->surface_format,
        .address = PIXEL_ADDRESS,
        .last_x = width - 1,
        .last_y = height - 1,
        .pitch_minus_1 = width * format->pixel_bytes - 1,
        .select_red = HW_SELECT_RED,
        .select_green = HW_SELECT_GREEN,
        .select_blue = HW_SELECT_BLUE,
        .select_alpha = HW_SELECT_ALPHA,
    };
    sender.sampler = (struct hw_sampler_state){
        .unnormalized = true,
        .wrap_x = HW_WRAP_CLAMP,
        .wrap_y = HW_WRAP_CLAMP,
        .wrap_z = HW_WRAP_CLAMP,
        .border_color_offset = offsetof(struct heap, border),
    };
}

static bool run(const struct soft_message *message, struct soft_space *space)
{
    struct soft_memory memory = {
        .bindings = {sender.generation, .sampler_table_offset = offsetof(struct heap, sampler)},
        .epoch = 1,
    };
    struct soft_port port = {.memory = &memory};
    const struct soft_operands operands = {
        .src0 = (const uint8_t *)&sender.payload,
        .dst = (uint8_t *)&sender.response,
        .lanes = sender.lanes & low_bits(message->send.lane_count),
    };

    memory.bindings.heaps[SOFT_HEAP_SURFACE] = memory.bindings.heaps[SOFT_HEAP_DYNAMIC] =
        (struct soft_heap){HEAP_ADDRESS, sizeof(struct heap)};
    soft_view_init(&memory.view, space, 48);
    soft_view_enter(&memory.view);

    bool done = message->handler(message, &port, &operands);

    soft_view_leave(&memory.view);
    soft_view_finish(&memory.view);
    sender.error = memory.error;
    return done;
}

bool sender_send(enum isa_sfid sfid, uint32_t descriptor, unsigned lane_count,
                 unsigned payload_length, unsigned response_length)
{
    const struct soft_send send = {
        .sfid = sfid,
        .descriptor = descriptor,
        .lane_count = lane_count,
        .src0_length = payload_length,
        .dst_length = response_length,
    };
    struct heap heap = {.binding_table = {offsetof(struct heap, surface)}};
    struct soft_message message;

    if (!soft_message_decode(&message, sender.generation, &send, &sender.error))
        return false;
    memcpy(heap.border, sender.border, sizeof(sender.border));
    hw_surface_state_pack(sender.generation->isa, heap.surface, &sender.surface);
    hw_sampler_state_pack(sender.generation->isa, heap.sampler, &sender.sampler);

    struct soft_space *space = soft_space_new();

    soft_space_map(space, (struct gpu_span){HEAP_ADDRESS, sizeof(heap), (uint8_t *)&heap}, false);
    soft_space_map(space, (struct gpu_span){PIXEL_ADDRESS, SENDER_PIXEL_BYTES, sender.pixels},
                   true);

    bool done = run(&message, space);

    soft_space_free(space);
    return done;
}
