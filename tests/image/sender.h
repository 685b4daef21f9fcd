/* Sends one message, with no kernel or batch, to states and pixels that a test lays out. */
#pragma once

#include "soft/image/lanes.h"
#include "soft/message/message.h"

#include "hw/state.h"

#define SENDER_PIXEL_BYTES (256 * KIB)
#define SENDER_REGISTER_DWORDS 256

struct image_sender {
    const struct hw_generation *generation;
    struct hw_surface_state surface; /* entry 0 of the binding table */
    struct hw_sampler_state sampler;
    float border[CHANNEL_COUNT];
    _Alignas(64) uint8_t pixels[SENDER_PIXEL_BYTES];

    uint32_t lanes;
    union {
        uint32_t dwords[SENDER_REGISTER_DWORDS];
        float floats[SENDER_REGISTER_DWORDS];
        uint16_t words[2 * SENDER_REGISTER_DWORDS];
    } payload, response;
    struct error error;
};

extern struct image_sender sender;

/* A linear 2D image and a nearest, clamping sampler. The response starts as all ones. */
void sender_reset(const char *target, const char *order, const char *channel, unsigned width,
                  unsigned height);

bool sender_send(enum isa_sfid sfid, uint32_t descriptor, unsigned lane_count,
                 unsigned payload_length, unsigned response_length);
