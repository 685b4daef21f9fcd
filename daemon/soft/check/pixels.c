/* SPDX-License-Identifier: MIT */
/* Images. Their messages work out each pixel's place as they run, and show it to us then. */
#include "soft/check/access.h"
#include "soft/check/taint.h"
#include "soft/check/traffic.h"

struct pixel_access {
    struct check_thread *thread;
    const struct soft_message *message;
};

static bool must_be_inside(const struct pixel_access *access)
{
    const struct soft_message *message = access->message;

    if (message->send.sfid == ISA_SFID_SAMPLER && access->thread->checker->watch->samples_images)
        return false;
    return message->form == SOFT_FORM_PIXELS || message->form == SOFT_FORM_PIXEL_ATOMIC;
}

static void watch_pixel(void *watcher, const struct soft_pixel *pixel)
{
    const struct pixel_access *access = watcher;
    struct check_thread *thread = access->thread;
    const struct soft_watch *watch = thread->checker->watch;
    const enum soft_action action = access->message->form == SOFT_FORM_PIXEL_ATOMIC
                                        ? SOFT_ACTION_ATOMIC
                                    : pixel->access == SOFT_READ ? SOFT_ACTION_READ
                                                                 : SOFT_ACTION_WRITE;

    if (watch->counts && pixel->is_inside)
        traffic_add(thread, SOFT_STORAGE_IMAGE, action, pixel->address, pixel->bytes);
    if (watch->checks && !pixel->is_inside && must_be_inside(access)) {
        struct soft_location location = {SOFT_STORAGE_IMAGE, .bytes = pixel->bytes,
                                         .has_home = true, .home_address = pixel->image_address};

        memcpy(location.pixel, pixel->coordinates, sizeof(location.pixel));
        check_report(thread->checker, SOFT_BUG_OUT_OF_BOUNDS, act_of(thread, action, pixel->lane),
                     NULL, &location);
    }
}

/* Only the first channel is sure to be in the image. A kernel need not give the others a value. */
static void check_written_values(struct check_thread *thread, const struct soft_message *message,
                                 const struct soft_operands *operands)
{
    const struct soft_transfer *transfer = &message->transfer;

    FOR_EACH_BIT(lane, operands->lanes & low_bits(transfer->lane_count)) {
        const unsigned position = transfer->data_position + lane * sizeof(uint32_t);
        const uint8_t *bytes =
            soft_payload_register(message, operands, position / message->grf_bytes);

        if (bytes)
            taint_use(thread, lane, SOFT_ACTION_RESULT,
                      taint_read(thread, bytes + position % message->grf_bytes, sizeof(uint32_t)));
    }
}

bool access_images(struct check_thread *thread, const struct soft_message *message,
                   const struct soft_operands *operands)
{
    struct soft_memory *memory = thread->checker->memory;
    struct pixel_access access = {thread, message};

    if (thread->is_tainted && message->form == SOFT_FORM_PIXELS &&
        message->transfer.access == SOFT_WRITE)
        check_written_values(thread, message, operands);
    traffic_begin(thread);
    memory->watch_pixel = watch_pixel;
    memory->watcher = &access;

    const bool sent = message->handler(message, thread->eu->port, operands);
    memory->watch_pixel = NULL;
    memory->watcher = NULL;
    return sent;
}
