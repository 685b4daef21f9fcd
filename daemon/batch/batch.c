#include "batch/emit.h"

/* Upper bounds on what is emitted around a launch's walkers, and for each of them. */
#define MAX_LAUNCH_COMMAND_BYTES 672
#define MAX_REGION_COMMAND_BYTES 384
#define MAX_MODE_STATE_BYTES (SCRATCH_SLOTS * HW_SURFACE_STATE_BYTES)

/* The shares of a block. A launch's commands and payload take about this much per mark. */
#define BYTES_PER_MARK 256
#define BYTES_PER_TABLE_BYTE 8
/* GPGPU_WALKER's descriptor has 16 bits for a table's offset. */
#define MAX_TABLES_END (64 * KIB)

#define MIN_BATCH_BYTES (16 * KIB)
#define NOT_WRITTEN UINT64_MAX

static struct batch_control *control_of(const struct batch *batch)
{
    return (struct batch_control *)batch->memory.map;
}

static const struct walker_family *family_of(const struct batch *batch)
{
    if (batch_generation(batch)->is_heapless)
        return &heapless_family;
    return batch_generation(batch)->has_compute_walker ? &compute_walker_family
                                                       : &gpgpu_walker_family;
}

static uint32_t mark_offset(size_t index)
{
    return offsetof(struct batch_control, marks) + index * sizeof(uint64_t);
}

static uint64_t room_needed(const struct launch *launch, uint64_t state_bytes)
{
    return MAX_LAUNCH_COMMAND_BYTES + launch->region_count * MAX_REGION_COMMAND_BYTES +
           MAX_MODE_STATE_BYTES + state_bytes;
}

uint64_t batch_bytes_needed(const struct launch *launch)
{
    uint64_t room = room_needed(launch, launch_state_bytes(launch)) + HW_PAGE_BYTES;

    /* Marks and tables take less than a fifth. */
    return align_up(MAX(room + room / 4, MIN_BATCH_BYTES), HW_PAGE_BYTES);
}

void batch_begin(struct batch *batch, const struct hw_gpu *gpu, struct gpu_span memory)
{
    assert(memory.size >= MIN_BATCH_BYTES && (memory.address | memory.size) % HW_PAGE_BYTES == 0);
    memory.size = MIN(memory.size, BATCH_MAX_BYTES);

    uint32_t marks_end = MIN(mark_offset(memory.size / BYTES_PER_MARK), MAX_TABLES_END / 4);
    uint32_t tables_end = MIN(marks_end + memory.size / BYTES_PER_TABLE_BYTE, MAX_TABLES_END);

    *batch = (struct batch){
        .gpu = gpu,
        .memory = memory,
        .start_address = memory.address + tables_end,
        /* The streamer reads ahead of the last command, up to a page. */
        .at = {.table = marks_end, .command = tables_end, .state = memory.size - HW_PAGE_BYTES},
        .tables_start = marks_end,
        .tables_end = tables_end,
        .unstarted = NOT_WRITTEN,
    };
    *control_of(batch) = (struct batch_control){.keep_going = true, .start_ticks = NOT_WRITTEN};
}

static void emit_launch(struct batch *batch, const struct launch *launch,
                        const struct batch_mode *mode)
{
    struct launch_states states = write_states(batch, launch, mode);

    for (size_t i = 0; i < launch->region_count; i++)
        family_of(batch)->emit_region(batch, launch, &launch->regions[i], &states, mode);
}

bool batch_add(struct batch *batch, const struct launch *launch)
{
    const size_t index = batch->launch_count;
    const uint64_t state_bytes = launch_state_bytes(launch);

    if (mark_offset(index) == batch->tables_start ||
        launch_table_bytes(launch) > batch->tables_end - batch->at.table ||
        room_needed(launch, state_bytes) > batch->at.state - batch->at.command)
        return false;

    const struct batch_mode *old = index ? &batch->last.mode : NULL;
    const struct batch_mode mode = choose_mode(launch, old);

    if (!old) {
        emit_save_area(batch);
        family_of(batch)->emit_mode(batch, NULL, &mode);
        emit_system_routine(batch);
        emit_start(batch);
    } else {
        /* The sampler has its own part of the cache. */
        if (launch->request.kernel->has_images)
            batch_flush(batch);
        EMIT(batch, mi_conditional_batch_buffer_end, .compare_semaphore = true,
             .address = batch->memory.address + offsetof(struct batch_control, keep_going));
        if (!same_mode(old, &mode))
            family_of(batch)->emit_mode(batch, old, &mode);
        emit_invalidation(batch, launch);
    }
    if (launch->request.kernel != batch->last.kernel)
        emit_code_prefetch(batch, launch);

    batch->last = (struct batch_slot){batch->at, mode, launch->request.kernel, launch->region_count,
                                      state_bytes};
    emit_launch(batch, launch, &mode);
    batch->finish_at = batch->at.command;
    emit_finish(batch, batch->memory.address + mark_offset(index), false);
    control_of(batch)->marks[index] = NOT_WRITTEN;
    batch->launch_count++;
    return true;
}

void batch_flush(struct batch *batch)
{
    if (!batch->launch_count || !batch_generation(batch)->needs_l3_flush)
        return;
    batch->at.command = batch->finish_at;
    emit_finish(batch, batch->memory.address + mark_offset(batch->launch_count - 1), true);
}

void batch_end(struct batch *batch)
{
    batch_flush(batch);
    EMIT(batch, mi_batch_buffer_end, 0);
    if (batch->at.command % sizeof(uint64_t))
        EMIT(batch, mi_noop, 0);
    assert(batch->at.command <= batch->at.state);
    batch->command_bytes = batch->at.command - batch->tables_end;
}

bool batch_rewrite(struct batch *batch, const struct batch_slot *slot, const struct launch *launch)
{
    const struct batch_mode mode = choose_mode(launch, &slot->mode);
    const struct batch_cursor end = batch->at;

    if (launch->request.kernel != slot->kernel || launch->region_count != slot->region_count ||
        launch_state_bytes(launch) != slot->state_bytes || !same_mode(&mode, &slot->mode))
        return false;

    batch->at = slot->at;
    emit_launch(batch, launch, &mode);
    batch->at = end;
    return true;
}

void batch_rewind(struct batch *batch)
{
    struct batch_control *control = control_of(batch);

    control->keep_going = true;
    control->start_ticks = batch->unstarted = NOT_WRITTEN;
    for (size_t i = 0; i < batch->launch_count; i++)
        control->marks[i] = NOT_WRITTEN;
}

void batch_hide_start(struct batch *batch, uint64_t secret)
{
    control_of(batch)->start_ticks = batch->unstarted = secret;
}

void batch_request_pause(struct batch *batch)
{
    __atomic_store_n(&control_of(batch)->keep_going, false, __ATOMIC_SEQ_CST);
}

/* The time at which this many launches had finished. */
static uint64_t ticks_after(const struct batch *batch, size_t launches)
{
    const struct batch_control *control = control_of(batch);

    return __atomic_load_n(launches ? &control->marks[launches - 1] : &control->start_ticks,
                           __ATOMIC_ACQUIRE);
}

bool batch_has_started(const struct batch *batch)
{
    return ticks_after(batch, 0) != batch->unstarted;
}

static uint64_t ticks_between(const struct batch *batch, size_t from, size_t to)
{
    return (ticks_after(batch, to) - ticks_after(batch, from)) &
           low_bits(batch_generation(batch)->timestamp_bits);
}

struct batch_progress batch_read_progress(const struct batch *batch)
{
    size_t low = 0, high = batch->launch_count;

    /* Marks are written in order. Most often all are there, so look at the last one first. */
    for (size_t probe = high; low < high; probe = (low + high + 1) / 2) {
        if (ticks_after(batch, probe) != NOT_WRITTEN)
            low = probe;
        else
            high = probe - 1;
    }
    return (struct batch_progress){low, low == batch->launch_count,
                                   low ? ticks_between(batch, 0, low) : 0};
}

uint64_t batch_launch_ticks(const struct batch *batch, size_t index)
{
    return ticks_between(batch, index, index + 1);
}

uint64_t batch_start_ticks(const struct batch *batch)
{
    return ticks_after(batch, 0) & low_bits(batch_generation(batch)->timestamp_bits);
}

uint64_t batch_ticks_until(const struct batch *batch, size_t launches)
{
    return ticks_between(batch, 0, launches);
}
