#include "core/recording.h"

enum {
    TYPICAL_LAUNCH_BYTES = 1 * KIB
};

static bool encode(struct recording *recording, struct hw_save_area save_area)
{
    struct batch *batch = &recording->batch;

    batch_begin(batch, &recording->memory->context->device->gpu, recording->memory->span);
    batch->save_area = save_area;
    recording->needs_encoding = true;
    for (size_t i = 0; i < recording->count; i++) {
        if (!batch_add(batch, recording->launches[i]))
            return false;
        recording->slots[i] = batch->last;
        recording->replaced[i] = false;
    }
    batch_end(batch);
    recording->needs_encoding = recording->any_replaced = false;
    return true;
}

bool recording_make(struct recording *recording, struct launch *const *launches, size_t count,
                    struct context *context, struct arena *arena, struct error *error)
{
    if (count == 0)
        return true;
    for (size_t i = 0; i + 1 < count; i++) {
        if (launch_ends_batch(launches[i]))
            return true;
    }

    *recording = (struct recording){
        .launches = launches,
        .count = count,
        .slots = ARENA_NEW(arena, struct batch_slot, count),
        .replaced = ARENA_NEW(arena, bool, count),
    };
    uint64_t size = batch_bytes_needed(launches[0]) + count * TYPICAL_LAUNCH_BYTES;
    for (size = align_up(size, context->device->page_bytes); size <= BATCH_MAX_BYTES; size *= 2) {
        recording->memory = memory_allocate(context, size, DEVICE_MEMORY_CONTROL, error);
        if (!recording->memory)
            return false;
        if (encode(recording, (struct hw_save_area){0}))
            break;
        memory_release(TAKE_POINTER(recording->memory));
    }
    return true;
}

static bool replace(struct recording *recording, struct launch *const *launches)
{
    recording->any_replaced = true;
    for (size_t i = 0; i < recording->count; i++) {
        bool differs = launches[i] != recording->launches[i];

        if ((differs || recording->replaced[i]) &&
            !batch_rewrite(&recording->batch, &recording->slots[i], launches[i]))
            return false;
        recording->replaced[i] = differs;
    }
    recording->any_replaced = launches != recording->launches;
    return true;
}

bool recording_cue(struct recording *recording, struct launch *const *launches,
                   struct hw_save_area save_area)
{
    const bool has_moved = memcmp(&recording->batch.save_area, &save_area, sizeof save_area) != 0;

    if ((recording->needs_encoding || has_moved) && !encode(recording, save_area))
        return false;
    if ((recording->any_replaced || launches != recording->launches) &&
        !replace(recording, launches))
        return false;
    batch_rewind(&recording->batch);
    return true;
}
