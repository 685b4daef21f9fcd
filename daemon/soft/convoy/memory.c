/* SPDX-License-Identifier: MIT */
/* The steps that reach memory a thread or a lane at a time. */
#include <assert.h>

#include "soft/convoy/steps.h"
#include "soft/message/footprint.h"
#include "soft/message/transfer.h"

static struct soft_port *port_of(struct frame *frame, unsigned thread)
{
    frame->port.thread_id = frame->thread_ids[thread];
    frame->shared.slm = frame_at(frame, frame->plan->slm + frame->slm_offsets[thread]);
    return &frame->port;
}

static uint32_t enabled_lanes(struct frame *frame, const struct access *access, unsigned thread)
{
    return access_column(frame, access, ACCESS_MASK)[thread] & access->lanes;
}

/* Returns false. */
static bool blame(struct frame *frame, const struct access *access, unsigned thread, unsigned lane)
{
    frame->fault.ip = access->ip;
    frame->fault.thread = thread;
    frame->fault.lane = access->is_masked ? access->first_lane + lane : 0;
    frame->status = CONVOY_FAULTED;
    return false;
}

/* Makes one thread's window on a scratch surface serve them all, if it has room for them. */
static void share_scratch(struct frame *frame, const struct access *access,
                          const struct soft_operands *operands, struct opening *opening)
{
    const uint64_t pitch = opening->window.limit;
    struct soft_port port = frame->port;
    struct soft_window highest;

    port.thread_id = frame->highest_thread_id;
    if ((port.thread_id + UINT64_C(1)) * pitch > UINT32_MAX ||
        !soft_window_open(&highest, &access->message, &port, operands, 0,
                          access->message.transfer.access) ||
        !highest.direct_bytes)
        return;
    for (size_t thread = 0; thread < CONVOY_MAX_THREADS; thread++)
        opening->scratch_offsets[thread] = frame->thread_ids[thread] * pitch;
    opening->displacements = opening->scratch_offsets;
    opening->window.is_private = false;
}

static bool open_window(struct frame *frame, const struct access *access, unsigned thread,
                        uint64_t address, struct soft_window *window)
{
    const struct soft_operands operands = {
        .extended_descriptor = access_column(frame, access, ACCESS_SURFACE)[thread],
    };
    const enum soft_target target = access->message.transfer.target;
    struct opening *opening = access_opening(frame, access);

    assert(!access->message.send.scalars[0].is_present); /* sendg stays in gangs */
    if (!soft_window_open(window, &access->message, port_of(frame, thread), &operands, address,
                          access->message.transfer.access))
        return blame(frame, access, thread, __builtin_ctz(enabled_lanes(frame, access, thread)));
    opening->window = *window;
    opening->surface = operands.extended_descriptor;
    opening->thread = thread;
    opening->rows = (struct rows){0};
    opening->displacements = target == SOFT_TARGET_SLM ? frame->slm_offsets : frame->zeros;
    if (target == SOFT_TARGET_SURFACE && window->is_private)
        share_scratch(frame, access, &operands, opening);
    if (opening->displacements[thread])
        opening->window.map -= opening->displacements[thread];
    return true;
}

static bool move_element(struct frame *frame, const struct access *access,
                         const struct soft_window *window, uint64_t first, unsigned element,
                         uint8_t *data, unsigned size)
{
    const unsigned channels = access->message.transfer.channels;
    const uint64_t address = first + (uint64_t)element * size;

    if (channels && !(channels >> element & 1))
        return true;
    if (!soft_window_reaches(window, address, size))
        return soft_window_move(window, &access->message, &frame->port, address, data, size);
    if (access->message.transfer.access == SOFT_READ)
        memcpy(data, soft_window_pointer(window, address), size);
    else
        memcpy(soft_window_pointer(window, address), data, size);
    return true;
}

static uint64_t lane_address(struct frame *frame, const struct access *access, unsigned thread,
                             unsigned lane)
{
    const uint64_t *bases = frame_at(frame, access->slots[ACCESS_BASE]);
    uint64_t index = soft_address_value(
        frame_at(frame, access->slots[ACCESS_INDEX]), thread * SLICE_LANES + lane,
        access->has_wide_index ? sizeof(uint64_t) : sizeof(uint32_t));

    if (!access->has_wide_index)
        index = (uint32_t)(index + access_column(frame, access, ACCESS_BIAS)[thread]);
    return (bases[thread] + (index << access->shift)) & access->message.transfer.address_mask;
}

static bool open_around_first_lane(struct frame *frame, const struct access *access,
                                   unsigned thread, struct soft_window *window)
{
    unsigned lane = __builtin_ctz(enabled_lanes(frame, access, thread));

    return open_window(frame, access, thread, lane_address(frame, access, thread, lane), window);
}

bool access_open_for_lanes(struct frame *frame, const struct access *access, unsigned thread)
{
    struct soft_window window;

    return open_around_first_lane(frame, access, thread, &window);
}

bool access_move_lanes(struct frame *frame, const struct access *access, unsigned thread)
{
    const struct soft_transfer *transfer = &access->message.transfer;
    struct soft_window window;

    if (!open_around_first_lane(frame, access, thread, &window))
        return false;
    FOR_EACH_BIT(lane, enabled_lanes(frame, access, thread)) {
        uint64_t address = lane_address(frame, access, thread, lane);

        for (unsigned i = 0; i < transfer->element_count; i++) {
            uint8_t *data =
                frame_at(frame, access->slots[ACCESS_DATA + i] +
                                    (thread * SLICE_LANES + lane) * transfer->register_bytes);

            if (transfer->access == SOFT_READ)
                memset(data, 0, transfer->register_bytes);
            if (!move_element(frame, access, &window, address, i, data, transfer->memory_bytes))
                return blame(frame, access, thread, lane);
        }
    }
    return true;
}

static uint8_t *staging_of(struct frame *frame, size_t thread)
{
    return frame_at(frame, frame->plan->staging + thread * frame->plan->staging_pitch);
}

/* Bounds apply to each element of a scattered message, and to each dword of a block. */
static const uint8_t *locate_slowly(struct frame *frame, const struct access *access,
                                    unsigned thread, uint64_t address)
{
    const struct soft_message *message = &access->message;
    unsigned unit =
        message->form == SOFT_FORM_BLOCK ? sizeof(uint32_t) : message->transfer.memory_bytes;
    uint8_t *staging = staging_of(frame, thread);
    struct soft_window window;

    if (!open_window(frame, access, thread, address, &window))
        return NULL;
    if (soft_window_reaches(&window, address, access->block_bytes))
        return soft_window_pointer(&window, address);
    for (unsigned i = 0; i < access->block_bytes / unit; i++) {
        if (!move_element(frame, access, &window, address, i, staging + i * unit, unit)) {
            blame(frame, access, thread, __builtin_ctz(enabled_lanes(frame, access, thread)));
            return NULL;
        }
    }
    return staging;
}

const struct step *step_locate(struct frame *frame, const struct step *step)
{
    const struct access *access = step->access;
    const struct opening *opening = access_opening(frame, access);
    const uint64_t *addresses = frame_at(frame, access->slots[ACCESS_BASE]);
    const uint32_t *mask = access_column(frame, access, ACCESS_MASK);
    const uint32_t *surfaces = access_column(frame, access, ACCESS_SURFACE);
    const uint8_t *const unread = staging_of(frame, 0);

    for (size_t thread = 0, count = frame->thread_count; thread < count; thread++) {
        uint64_t address = addresses[thread] & access->message.transfer.address_mask;
        const uint8_t *block = unread;

        if (!(mask[thread] & access->lanes)) {
            frame->blocks[thread] = block;
            continue;
        }
        if (LIKELY(soft_window_reaches(&opening->window, address, access->block_bytes) &&
                   !opening->window.is_private && surfaces[thread] == opening->surface))
            block = soft_window_pointer(&opening->window, address) + opening->displacements[thread];
        else
            block = locate_slowly(frame, access, thread, address);
        if (UNLIKELY(!block))
            return NULL;
        frame->blocks[access->is_uniform ? 0 : thread] = block;
        if (access->is_uniform)
            break;
    }
    return step + 1;
}

static void stage_pieces(struct frame *frame, const struct access *access, size_t thread,
                         uint8_t *payload, uint8_t *response)
{
    for (unsigned i = 0; i < access->data_count; i++) {
        const struct piece *piece = &access->pieces[i];
        const uint8_t *slice = frame_at(frame, access->slots[ACCESS_DATA + i] +
                                                   thread * SLICE_LANES * piece->lane_bytes);

        memcpy((piece->is_response ? response : payload) + piece->position,
               slice + piece->first_byte, piece->bytes);
    }
}

const struct step *step_send(struct frame *frame, const struct step *step)
{
    const struct access *access = step->access;
    const struct soft_message *message = &access->message;
    const size_t src0_bytes = (size_t)message->send.src0_length * message->grf_bytes;
    const uint32_t *low = access_column(frame, access, ACCESS_LANES);
    const uint32_t *high = access_column(frame, access, ACCESS_LANES + 1);
    alignas(64) uint8_t payload[ACCESS_MAX_DATA * EU_MAX_GRF_BYTES + SOFT_REGISTER_SLACK_BYTES];

    access_count_write(frame, access);
    memset(payload, 0,
           src0_bytes + (size_t)message->send.src1_length * message->grf_bytes +
               SOFT_REGISTER_SLACK_BYTES);
    for (size_t thread = 0; thread < frame->thread_count; thread++) {
        const uint32_t lanes = (low[thread] & ALL_SLICE_LANES) | high[thread] << SLICE_LANES;
        const struct soft_operands operands = {
            .src0 = payload,
            .src1 = payload + src0_bytes,
            .dst = staging_of(frame, thread),
            .lanes = lanes >> access->first_lane & low_bits(message->send.lane_count),
            .extended_descriptor = access_column(frame, access, ACCESS_SURFACE)[thread],
        };

        frame->blocks[thread] = operands.dst;
        if (!enabled_lanes(frame, access, thread))
            continue;
        stage_pieces(frame, access, thread, payload, operands.dst);
        if (!message->handler(message, port_of(frame, thread), &operands)) {
            blame(frame, access, thread,
                  soft_blame_lane(message, &operands, frame->memory->view.refused_address));
            return NULL;
        }
    }
    return step + 1;
}

const struct step *step_fence(struct frame *frame, const struct step *step)
{
    frame->change_count++;
    atomic_thread_fence(memory_order_seq_cst);
    return step + 1;
}

static ALWAYS_INLINE void pick_lanes(struct frame *frame, const struct step *step, size_t lanes,
                                     size_t size)
{
    const size_t lane_bytes = MAX(size, sizeof(uint32_t)), count = frame->thread_count;
    const size_t stride = step->pick->varies & (BY_THREAD | BY_GROUP) ? 1 : 0;
    uint8_t *to = frame_at(frame, step->dst);
    uint16_t offsets[SLICE_LANES];

    memcpy(offsets, step->pick->offsets, lanes * sizeof(*offsets));
#pragma GCC unroll 4
    for (size_t thread = 0; thread < count; thread++) {
        const uint8_t *block = frame->blocks[lanes == 1 ? thread : thread * stride];

        for (size_t lane = 0; lane < lanes; lane++, to += lane_bytes) {
            uint64_t value = 0;

            memcpy(&value, block + offsets[lane], size);
            memcpy(to, &value, lane_bytes);
        }
    }
}

static ALWAYS_INLINE const struct step *pick(struct frame *frame, const struct step *step,
                                             size_t lanes)
{
    if (step->pick->size == sizeof(uint32_t))
        pick_lanes(frame, step, lanes, sizeof(uint32_t));
    else if (step->pick->size == sizeof(uint64_t))
        pick_lanes(frame, step, lanes, sizeof(uint64_t));
    else if (step->pick->size == sizeof(uint16_t))
        pick_lanes(frame, step, lanes, sizeof(uint16_t));
    else
        pick_lanes(frame, step, lanes, sizeof(uint8_t));
    return step + 1;
}

const struct step *step_pick_scalar(struct frame *frame, const struct step *step)
{
    return pick(frame, step, 1);
}

const struct step *step_pick_vector(struct frame *frame, const struct step *step)
{
    return pick(frame, step, SLICE_LANES);
}

static uint64_t picked(const struct pick *pick, const uint8_t *block, unsigned lane)
{
    const uint8_t *bytes = block + pick->offsets[lane];

    return pick->size == 1 ? *bytes : soft_address_value(bytes, 0, pick->size);
}

unsigned pick_variation(const struct pick *pick, const uint8_t *const *blocks, unsigned count,
                        unsigned group_threads)
{
    unsigned varies = 0;

    for (unsigned lane = 0; lane < SLICE_LANES; lane++) {
        if (lane && pick->offsets[lane] == pick->offsets[0])
            continue;
        for (unsigned first = 0; first < count; first += group_threads) {
            for (unsigned i = 0; i < group_threads; i++) {
                uint64_t value = picked(pick, blocks[first + i], lane);

                varies |= (value != picked(pick, blocks[first + i], 0) ? BY_LANE : 0) |
                          (value != picked(pick, blocks[first], lane) ? BY_THREAD : 0) |
                          (value != picked(pick, blocks[i], lane) ? BY_GROUP : 0);
            }
        }
        /* Nothing is gained by knowing more of a vector. */
        if (varies & BY_LANE)
            return BY_LANE | BY_THREAD | BY_GROUP;
    }
    return varies;
}

const struct step *step_expect_variation(struct frame *frame, const struct step *step)
{
    unsigned varies = pick_variation(step->pick, frame->blocks, frame->thread_count,
                                     frame->plan->shape.thread_count);

    return varies & ~step->pick->varies ? frame_stop(frame, CONVOY_DECLINED) : step + 1;
}

const struct step *step_expect_barrier(struct frame *frame, const struct step *step)
{
    const uint32_t *signals = frame_at(frame, step->src[0]);

    for (size_t first = 0; first < frame->thread_count; first += frame->shared.thread_count) {
        if (!soft_barrier_gathers_group(step->message, &frame->port, signals + first))
            return frame_stop(frame, CONVOY_DECLINED);
    }
    return step + 1;
}
