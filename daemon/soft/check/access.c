/* SPDX-License-Identifier: MIT */
#include "soft/check/access.h"

#include "soft/check/order.h"
#include "soft/check/overrun.h"
#include "soft/check/race.h"
#include "soft/check/taint.h"
#include "soft/check/territory.h"
#include "soft/check/traffic.h"
#include "soft/check/usage.h"
#include "soft/message/atomic.h"

/* One execution of a message. */
struct access {
    struct check_thread *thread;
    const struct soft_message *message;
    const struct soft_operands *operands;
    const struct soft_footprint *footprint;
    struct territory territory;
    const struct soft_piece *piece; /* the latest that was looked for, and where it is */
    struct spot spot;
    enum soft_action action;
    const bool *usage; /* of a load */
    bool is_uniform;   /* it is the thread's, and not any one lane's */

    /* The first element that we have let pass as the compiler's doing. */
    struct soft_location excused;
    bool has_reported;
    bool stored_poison;

    /* What an atomic operation found in memory. */
    uint64_t old_values[TRANSFER_MAX_LANES];
    struct taint old_taints[TRANSFER_MAX_LANES];
};

static unsigned lane_of(const struct access *access, const struct soft_run *run)
{
    return access->is_uniform ? ANY_LANE : run->lane;
}

static const struct spot *find(struct access *access, const struct soft_piece *piece)
{
    territory_move(&access->territory, access->piece ?: piece, piece, &access->spot);
    access->piece = piece;
    return &access->spot;
}

static const uint8_t *payload_at(const struct access *access, unsigned position)
{
    const unsigned grf_bytes = access->message->grf_bytes;
    const uint8_t *bytes =
        soft_payload_register(access->message, access->operands, position / grf_bytes);

    return bytes ? bytes + position % grf_bytes : NULL;
}

static struct taint payload_taint(const struct access *access, unsigned position, unsigned bytes)
{
    if (!access->thread->is_tainted)
        return (struct taint){0};
    return taint_read(access->thread, payload_at(access, position), bytes);
}

/* NULL unless it is in local or global memory, and within one range that we can reach. */
static uint8_t *host_of(const struct access *access, const struct spot *spot)
{
    const struct soft_location *location = &spot->location;
    const struct soft_shared *shared = access->thread->group->shared;

    if (location->storage == SOFT_STORAGE_LOCAL)
        return !spot->stray_bytes &&
                       range_fits(location->address, location->bytes, shared->slm_bytes)
                   ? shared->slm + location->address
                   : NULL;
    if (!spot->range || !spot->range->span.map)
        return NULL;
    return spot->range->span.map + (location->address - spot->range->span.address);
}

/* Bounds */

static void report_stray(struct access *access, unsigned lane, const struct soft_location *location)
{
    access->has_reported = true;
    check_report(access->thread->checker, SOFT_BUG_OUT_OF_BOUNDS,
                 act_of(access->thread, access->action, lane), NULL, location);
}

/* Compilers widen a load to a size that the hardware has, and load for a whole thread what a lane
 * may turn out to need. What that brings from out of bounds is a bug only once it is used. */
static bool may_be_widened(const struct access *access, bool starts_outside)
{
    return access->action == SOFT_ACTION_READ && (access->is_uniform || !starts_outside);
}

static void check_overrun(struct access *access)
{
    struct soft_location location;
    const struct soft_run *astray =
        access->is_uniform ? NULL : overrun_find(&access->territory, access->footprint, &location);

    if (astray)
        report_stray(access, astray->lane, &location);
}

/* Races */

static struct race_cell *cell_of(const struct access *access, const struct spot *spot)
{
    const struct checker *checker = access->thread->checker;
    const uint64_t dword = spot->location.address / sizeof(uint32_t);

    if (!host_of(access, spot))
        return NULL;
    if (spot->location.storage == SOFT_STORAGE_LOCAL)
        return &access->thread->group->cells[dword];
    if (!spot->range->may_race)
        return NULL;
    return &checker->cells[spot->range - checker->watch->global.items]
                          [dword - spot->range->span.address / sizeof(uint32_t)];
}

/* Assembled code has no language that demands atomics, and sets its flags with a plain store. */
static bool may_be_flag(const struct access *access)
{
    const struct soft_footprint *footprint = access->footprint;

    return access->thread->checker->watch->is_assembled && access->action != SOFT_ACTION_ATOMIC &&
           footprint->run_count == 1 && footprint->runs->count == 1;
}

static void check_race(struct access *access, const struct spot *spot, struct race_access race)
{
    struct race_cell *cell = cell_of(access, spot);

    if (!cell)
        return;
    race.location = &spot->location;
    if (!may_be_flag(access)) {
        race_check(access->thread, cell, &race);
    } else if (race.kind == RACE_READ) {
        race.kind = RACE_ATOMIC_READ;
        order_acquire(access->thread, spot->location.address);
        race_check(access->thread, cell, &race);
    } else {
        race.kind = RACE_ATOMIC_WRITE;
        race_check(access->thread, cell, &race);
        order_release(access->thread, spot->location.address);
    }
}

static uint8_t unused_bytes(const struct access *access, const struct soft_piece *piece)
{
    uint8_t bytes = 0;

    for (unsigned i = 0; access->usage && i < piece->bytes; i++)
        bytes |= !access->usage[piece->position + i] << i;
    return bytes;
}

static uint32_t rivals_of(const struct access *access, const struct soft_run *run)
{
    uint32_t lanes = 0;

    if (!access->thread->checker->watch->lanes_keep_step)
        return 0;
    for (const struct soft_run *other = access->footprint->runs; other < run; other++)
        lanes |= (uint32_t)(other->pieces->address == run->pieces->address) << other->lane;
    return lanes << access->thread->step->first_lane;
}

/* Taint */

/* NULL if the memory has none, or none yet. */
static struct shadow *shadow_of(struct access *access, const struct spot *spot, uint64_t *offset)
{
    struct check_thread *thread = access->thread;
    const enum soft_storage storage = spot->location.storage;

    *offset = storage == SOFT_STORAGE_LOCAL ? spot->location.address : spot->private_offset;
    if (storage == SOFT_STORAGE_LOCAL)
        return host_of(access, spot) ? &thread->group->local_memory : NULL;
    if (storage == SOFT_STORAGE_GLOBAL || spot->stray_bytes || !thread->private_memory.bits)
        return NULL;
    return &thread->private_memory;
}

static struct taint load_taint(struct access *access, unsigned lane, const struct spot *spot)
{
    const struct soft_location *location = &spot->location;
    uint64_t offset;
    const struct shadow *shadow = shadow_of(access, spot, &offset);
    struct taint taint = {0};

    if (shadow)
        taint = shadow_read(shadow, offset, location->bytes);
    else if (location->storage == SOFT_STORAGE_GLOBAL && spot->range)
        taint.bits = taint_of_bytes(poisoned_bytes(spot->range, location));
    if (taint.bits && taint.origin == ORIGIN_UNWRITTEN)
        return taint_new(access->thread, lane, taint.bits, false, location);
    return taint;
}

static void store_taint(struct access *access, unsigned lane, const struct spot *spot,
                        struct taint taint)
{
    struct check_thread *thread = access->thread;
    const enum soft_storage storage = spot->location.storage;
    uint64_t offset;

    if (storage == SOFT_STORAGE_GLOBAL) {
        if (taint.bits)
            taint_use(thread, lane, SOFT_ACTION_RESULT, taint);
        return;
    }
    if (storage != SOFT_STORAGE_LOCAL && taint.bits && !thread->private_memory.bits)
        thread->private_memory = shadow_new(thread->checker, thread->checker->private_bytes);

    struct shadow *shadow = shadow_of(access, spot, &offset);
    if (shadow)
        shadow_write(shadow, offset, spot->location.bytes, taint);
}

/* Elements */

static void load(struct access *access, const struct soft_run *run, const struct soft_piece *piece,
                 const struct spot *spot, bool is_excused)
{
    const unsigned lane = lane_of(access, run);
    struct taint taint = load_taint(access, lane, spot);

    if (is_excused)
        taint = taint_new(access->thread, lane, taint_of_bytes(spot->stray_bytes), true,
                          &spot->location);
    check_race(access, spot,
               (struct race_access){RACE_READ, unused_bytes(access, piece), .lane = lane});
    if (!access->thread->is_tainted && !taint.bits)
        return;

    const struct soft_transfer *transfer = &access->message->transfer;
    const uint8_t *target = access->operands->dst + piece->position;
    if (soft_has_lanes(access->message))
        taint_clear(access->thread, transfer->in_high_half ? target - sizeof(uint16_t) : target,
                    transfer->register_bytes);
    taint_write(access->thread, target, piece->bytes, taint);
}

static void store(struct access *access, const struct soft_run *run, const struct soft_piece *piece,
                  const struct spot *spot)
{
    const unsigned lane = lane_of(access, run);
    const struct taint taint = payload_taint(access, piece->position, piece->bytes);
    const uint8_t *value = payload_at(access, piece->position);
    uint8_t *host = host_of(access, spot);

    store_taint(access, lane, spot, taint);
    if (!host || !value)
        return;
    check_race(access, spot,
               (struct race_access){RACE_WRITE, .lane = lane,
                                    .changes_nothing = !memcmp(host, value, piece->bytes),
                                    .rival_lanes = rivals_of(access, run)});

    /* The handler will do the same, but the next lane must see whether it changes anything. */
    memcpy(host, value, piece->bytes);
    if (spot->location.storage == SOFT_STORAGE_GLOBAL && !taint.bits &&
        poisoned_bytes(spot->range, &spot->location))
        access->stored_poison = true;
}

static void begin_atomic(struct access *access, const struct soft_run *run, const struct spot *spot)
{
    const struct soft_transfer *transfer = &access->message->transfer;
    const enum soft_atomic operation = transfer->atomic_operation;
    const unsigned lane = lane_of(access, run), bytes = spot->location.bytes;
    const uint8_t *host = host_of(access, spot);
    const struct taint old = access->old_taints[run->lane] = load_taint(access, lane, spot);
    struct taint result = operation == SOFT_ATOMIC_STORE ? (struct taint){0} : old;

    for (unsigned i = 0; i < soft_atomic_source_count(operation); i++)
        result = taint_join(
            result,
            payload_taint(access, run->pieces->position + i * transfer->element_stride, bytes));
    if (result.bits && operation != SOFT_ATOMIC_STORE)
        result = (struct taint){UINT64_MAX, result.origin | ORIGIN_COMPUTED};
    if (operation != SOFT_ATOMIC_LOAD)
        store_taint(access, lane, spot, result);
    if (host)
        memcpy(&access->old_values[run->lane], host, bytes);
}

/* An operation that changed nothing was a read: compilers load with "or 0". A loop around a
 * compare-and-exchange often starts with a plain read, which that operation then checks. */
static void end_atomic(struct access *access, const struct soft_run *run, const struct spot *spot)
{
    const struct soft_transfer *transfer = &access->message->transfer;
    const uint8_t *host = host_of(access, spot);
    const bool writes = host && transfer->atomic_operation < SOFT_ATOMIC_COMPARE_EXCHANGE &&
                        memcmp(host, &access->old_values[run->lane], spot->location.bytes) != 0;

    if (access->message->send.dst_length) {
        order_acquire(access->thread, spot->location.address);
        taint_write(access->thread, access->operands->dst + run->lane * transfer->register_bytes,
                    transfer->register_bytes, access->old_taints[run->lane]);
    }
    check_race(access, spot,
               (struct race_access){writes ? RACE_ATOMIC_WRITE : RACE_ATOMIC_READ,
                                    .lane = lane_of(access, run)});
}

static void check_run(struct access *access, const struct soft_run *run)
{
    bool starts_outside = false, is_reported = false;

    for (const struct soft_piece *piece = run->pieces; piece < run->pieces + run->count; piece++) {
        const struct spot *spot = find(access, piece);

        if (piece == run->pieces)
            starts_outside = spot->stray_bytes & 1;

        const bool is_excused = spot->stray_bytes && may_be_widened(access, starts_outside);
        if (is_excused && !access->excused.storage)
            access->excused = spot->location;
        if (spot->stray_bytes && !is_excused && !is_reported) {
            report_stray(access, lane_of(access, run), &spot->location);
            is_reported = true;
        }

        if (access->action == SOFT_ACTION_ATOMIC) {
            begin_atomic(access, run, spot);
        } else if (access->action == SOFT_ACTION_WRITE) {
            store(access, run, piece, spot);
        } else {
            load(access, run, piece, spot, is_excused);
        }
    }
}

/* Messages */

static void check_addresses(struct access *access)
{
    const struct soft_transfer *transfer = &access->message->transfer;
    const bool has_own = soft_has_lanes(access->message) && !transfer->strided;

    for (unsigned i = 0; i < access->footprint->run_count && access->thread->is_tainted; i++) {
        const struct soft_run *run = &access->footprint->runs[i];
        const unsigned position =
            has_own ? transfer->address_position + run->lane * transfer->address_bytes : 0;

        taint_use(access->thread, lane_of(access, run), SOFT_ACTION_ADDRESS,
                  payload_taint(access, position, transfer->address_bytes));
    }
}

static void check_before(struct access *access)
{
    const struct soft_message *message = access->message;

    if (access->action == SOFT_ACTION_READ)
        access->usage = usage_of_load(access->thread, message, access->operands);
    check_addresses(access);
    check_overrun(access);
    if (message->form == SOFT_FORM_BLOCK_2D)
        taint_clear(access->thread, access->operands->dst,
                    message->send.dst_length * message->grf_bytes);
    for (unsigned i = 0; i < access->footprint->run_count; i++)
        check_run(access, &access->footprint->runs[i]);
}

static void end_atomics(struct access *access)
{
    const struct soft_footprint *footprint = access->footprint;

    for (unsigned i = 0; i < footprint->run_count; i++)
        end_atomic(access, &footprint->runs[i], find(access, footprint->runs[i].pieces));
    if (access->message->transfer.atomic_operation == SOFT_ATOMIC_LOAD)
        return;
    for (unsigned i = 0; i < footprint->run_count; i++)
        order_release(access->thread, find(access, footprint->runs[i].pieces)->location.address);
}

/* If clean bytes have made a dword of poison, then poison no longer tells us anything there. */
static void distrust_poison(struct access *access)
{
    const struct soft_footprint *footprint = access->footprint;
    const struct soft_run *last = &footprint->runs[footprint->run_count - 1];
    struct spot spot;

    for (const struct soft_piece *piece = footprint->pieces; piece < last->pieces + last->count;
         piece++) {
        territory_find(&access->territory, piece, &spot);
        if (spot.range && poisoned_bytes(spot.range, &spot.location) &&
            !payload_taint(access, piece->position, piece->bytes).bits)
            *spot.range->is_poisoned = false;
    }
}

static void count_traffic(struct access *access)
{
    const struct soft_footprint *footprint = access->footprint;
    const struct soft_run *last = &footprint->runs[footprint->run_count - 1];
    struct spot spot;

    traffic_begin(access->thread);
    for (const struct soft_piece *piece = footprint->pieces; piece < last->pieces + last->count;
         piece++) {
        territory_find(&access->territory, piece, &spot);
        if (access->message->form == SOFT_FORM_SCRATCH_BLOCK)
            spot.location.storage = SOFT_STORAGE_SPILL;
        if (!spot.range || !spot.range->is_plumbing)
            traffic_add(access->thread, spot.location.storage, access->action, spot.gpu_address,
                        piece->bytes);
    }
}

/* All that it does for each element is worth inlining. */
__attribute__((flatten)) bool access_memory(struct check_thread *thread,
                                            const struct soft_message *message,
                                            const struct soft_operands *operands)
{
    struct checker *checker = thread->checker;
    struct access access = {
        .thread = thread,
        .message = message,
        .operands = operands,
        .footprint = &checker->footprint,
        .action = message->form == SOFT_FORM_ATOMIC       ? SOFT_ACTION_ATOMIC
                  : message->transfer.access == SOFT_READ ? SOFT_ACTION_READ
                                                          : SOFT_ACTION_WRITE,
        .is_uniform = !soft_has_lanes(message) || thread->step->mask == EU_MASK_ALL ||
                      !checker->watch->has_work_items,
    };

    soft_find_footprint(message, operands, &checker->footprint);
    if (!checker->footprint.run_count ||
        !territory_open(&access.territory, thread, message, operands))
        return message->handler(message, thread->eu->port, operands);
    if (checker->watch->counts)
        count_traffic(&access);
    if (!checker->watch->checks)
        return message->handler(message, thread->eu->port, operands);

    check_before(&access);
    if (!message->handler(message, thread->eu->port, operands)) {
        if (access.excused.storage && !access.has_reported)
            report_stray(&access, ANY_LANE, &access.excused);
        return false;
    }
    if (access.action == SOFT_ACTION_ATOMIC)
        end_atomics(&access);
    if (access.stored_poison)
        distrust_poison(&access);
    return true;
}
