#include "soft/group.h"

#include <string.h>

#include "soft/check/check.h"
#include "soft/lines.h"

/* In instructions. */
#define THREAD_BUDGET 2048
#define TYPICAL_SHORT_TURN 64
#define RUN_BUDGET 4096
#define MIN_WORK_BETWEEN_CHECKS (UINT64_C(1) << 14) /* for each thread */
#define MAX_WORK_BETWEEN_CHECKS (UINT64_C(1) << 17)

/* Kernels use a part of their registers, and a gang's should stay in the host's first cache. */
#define GANG_REGISTER_BYTES (64 * KIB)

static void make_room(struct soft_group *group, const struct soft_walk *walk)
{
    if (walk->thread_count > group->place_capacity) {
        free(group->places);
        free(group->pairs);
        group->places = allocate_lines(walk->thread_count * sizeof(*group->places));
        group->pairs = allocate_lines(div_round_up(walk->thread_count, 2) * sizeof(*group->pairs));
        group->place_capacity = walk->thread_count;
    }
    if (walk->slm_bytes > group->slm_capacity) {
        free(group->shared.slm);
        group->shared.slm = allocate_lines(walk->slm_bytes);
        group->slm_capacity = walk->slm_bytes;
    }
}

uint64_t soft_group_bytes(const struct soft_group *group, const struct soft_walk *walk)
{
    const uint64_t thread_bytes =
        sizeof(struct soft_thread) + sizeof(*group->places) + sizeof(*group->pairs);

    return MAX(walk->thread_count, group->place_capacity) * thread_bytes +
           MAX(walk->slm_bytes, group->slm_capacity);
}

static size_t register_bytes(const struct soft_walk *walk)
{
    return (size_t)walk->grf_count * walk->bindings.generation->grf_bytes;
}

void soft_group_prepare(struct soft_group *group, const struct soft_walk *walk, uint32_t slot)
{
    make_room(group, walk);
    group->walk = walk;
    group->watched = walk->checker ? checker_add_group(walk->checker, &group->shared) : NULL;
    /* The checker follows one thread at a time. */
    group->threads_in_turn =
        walk->checker ? 1 : MIN(GANG_REGISTER_BYTES / register_bytes(walk), EU_GANG_THREADS);
    soft_place_group(&group->shared, walk);
    for (uint32_t index = 0; index < walk->thread_count; index++) {
        struct soft_thread_place *place = &group->places[index];

        soft_place_thread(place, walk, slot, index);
        if (walk->bindings.generation->has_fused_eus && (index | 1) < walk->thread_count) {
            place->start.pair = &group->pairs[index / 2];
            place->start.is_second = index % 2;
        }
    }
}

void soft_group_finish(struct soft_group *group)
{
    for (size_t i = 0; i < ARRAY_SIZE(group->threads); i++)
        free(group->threads[i]);
    free(group->places);
    free(group->pairs);
    free(group->shared.slm);
}

static void begin_round(struct soft_group *group)
{
    group->turn = 0;
    group->any_unblocked = group->any_polling = false;
    group->completions_before = group->shared.completions;
}

static void begin(struct soft_group *group)
{
    for (unsigned id = 0; id < group->shared.barrier_count; id++)
        group->shared.barriers[id] = (struct soft_barrier){0};
    group->shared.ended_threads = 0;
    group->started_count = group->live_count = 0;
    group->unchecked_work = 0;
    group->work_between_checks = MIN_WORK_BETWEEN_CHECKS;
    begin_round(group);
    if (UNLIKELY(group->watched))
        check_group_begin(group->watched, group->id);
}

void soft_group_begin(struct soft_group *group, uint64_t number)
{
    const struct soft_walk *walk = group->walk;

    group->number = number;
    for (unsigned axis = 0; axis < 3; axis++) {
        group->id[axis] = walk->first_group[axis] + number % walk->group_counts[axis];
        number /= walk->group_counts[axis];
    }
    begin(group);
}

void soft_group_begin_next(struct soft_group *group)
{
    group->number++;
    soft_place_next_group(group->id, group->walk);
    begin(group);
}

static void start_thread(struct soft_group *group)
{
    const struct soft_walk *walk = group->walk;
    unsigned index = group->started_count++;
    const struct soft_thread_place *place = &group->places[index];
    struct soft_thread **spare = &group->threads[group->live_count++];

    if (UNLIKELY(!*spare))
        *spare = allocate_lines(sizeof(**spare));

    struct soft_thread *thread = *spare;
    uint8_t *registers = thread->eu.registers.grf;
    soft_place_payload(registers, place, walk, index);
    memcpy(registers + R0_GROUP_X * sizeof(uint32_t), &group->id[0], sizeof(uint32_t));
    memcpy(registers + R0_GROUP_Y * sizeof(uint32_t), &group->id[1], 2 * sizeof(uint32_t));
    soft_port_begin_thread(&thread->port, &group->shared, place->thread_id);
    eu_thread_reset(&thread->eu, &place->start);
    thread->eu.port = &thread->port;
    thread->index = index;
    if (UNLIKELY(group->watched))
        check_thread_begin(group->watched, index, &thread->eu);
}

static void end_thread(struct soft_group *group, struct soft_thread *thread)
{
    if (UNLIKELY(group->watched))
        check_thread_end(&thread->eu);
    soft_port_end_thread(&thread->port);
}

/* The threads that end move behind the live ones, which keep their order. */
static bool take_turn(struct soft_group *group, struct soft_core *core)
{
    struct soft_thread **threads = group->threads, *ended[EU_GANG_THREADS];
    struct eu_thread *running[EU_GANG_THREADS];
    unsigned first = group->turn, ended_count = 0;
    unsigned count = MIN(group->threads_in_turn, group->live_count - first);

    for (unsigned i = 0; i < count; i++) {
        threads[first + i]->port.memory = &core->memory;
        running[i] = &threads[first + i]->eu;
    }
    group->shared.polled = false;
    if (!eu_threads_run(running, count, core->code, THREAD_BUDGET)) {
        while (threads[group->turn]->eu.stop != EU_STOP_FAULT)
            group->turn++;
        return false;
    }

    for (unsigned i = first; i < first + count; i++) {
        struct soft_thread *thread = threads[i];
        bool used_budget = thread->eu.stop == EU_STOP_BUDGET;
        unsigned work = used_budget ? THREAD_BUDGET : TYPICAL_SHORT_TURN;

        core->work += work;
        group->unchecked_work += work;
        group->any_unblocked |= used_budget;
        group->any_polling |= used_budget && group->shared.polled;
        if (thread->eu.stop == EU_STOP_END)
            end_thread(group, ended[ended_count++] = thread);
        else
            threads[group->turn++] = thread;
    }
    group->live_count -= ended_count;
    for (unsigned i = group->turn; ended_count && i < group->live_count; i++)
        threads[i] = threads[i + ended_count];
    for (unsigned i = 0; i < ended_count; i++)
        threads[group->live_count + i] = ended[i];
    return true;
}

/* Every live thread stopped at a barrier, and none has completed since the first of them did. */
static bool is_stuck(const struct soft_group *group)
{
    return !group->any_unblocked && group->shared.completions == group->completions_before;
}

static uint64_t register_checksum(const struct soft_group *group)
{
    size_t bytes = register_bytes(group->walk);
    uint64_t sum = 0, weighted_sum = 0, qword;

    for (unsigned i = 0; i < group->live_count; i++) {
        for (size_t byte = 0; byte < bytes; byte += sizeof(qword)) {
            memcpy(&qword, group->threads[i]->eu.registers.grf + byte, sizeof(qword));
            sum += qword;
            weighted_sum += sum;
        }
    }
    return weighted_sum;
}

/* A loop that waits with plain loads shows only in that it changes no register. Groups that do get
 * on are checked less and less often. */
static bool gets_nowhere(struct soft_group *group)
{
    if (group->unchecked_work < group->work_between_checks * group->live_count)
        return false;

    uint64_t before = group->register_checksum;
    group->register_checksum = register_checksum(group);
    if (group->register_checksum == before)
        return true;
    group->unchecked_work = 0;
    group->work_between_checks = MIN(2 * group->work_between_checks, MAX_WORK_BETWEEN_CHECKS);
    return false;
}

static enum soft_progress end_round(struct soft_group *group, struct soft_core *core)
{
    if (!group->live_count)
        return SOFT_FINISHED;
    if (is_stuck(group)) {
        if (group->watched)
            check_thread_is_stuck(&group->threads[0]->eu);
        error_set(
            &core->memory.error, ERROR_FAULT, NULL,
            "a barrier can never complete: %u of the group's %u threads wait, and %u have ended",
            group->live_count, group->shared.thread_count, group->shared.ended_threads);
        return SOFT_STOPPED;
    }

    bool polling = group->any_polling || gets_nowhere(group);
    begin_round(group);
    return polling ? SOFT_POLLING : SOFT_RUNNING;
}

enum soft_progress soft_group_run(struct soft_group *group, struct soft_core *core)
{
    if (!soft_core_refresh(core))
        return SOFT_STOPPED;
    for (uint64_t end = core->work + RUN_BUDGET; core->work < end;) {
        while (group->live_count - group->turn < group->threads_in_turn &&
               group->started_count < group->shared.thread_count)
            start_thread(group);

        if (group->turn == group->live_count) {
            enum soft_progress progress = end_round(group, core);

            if (progress != SOFT_RUNNING)
                return progress;
        }
        if (!take_turn(group, core))
            return SOFT_STOPPED;
    }
    return SOFT_RUNNING;
}

void soft_group_place(const struct soft_group *group, struct soft_memory *memory,
                      struct soft_place *place)
{
    if (!group->live_count)
        return;

    const struct soft_thread *thread =
        group->threads[group->turn < group->live_count ? group->turn : 0];
    uint32_t lanes = thread->eu.blamed_lanes ?: thread->eu.registers.masks[EU_MASK_ACTIVE];

    *place = (struct soft_place){
        .instruction_address =
            group->walk->bindings.heaps[SOFT_HEAP_INSTRUCTION].address + thread->eu.ip,
        .thread = thread->index,
        .lane = lanes ? __builtin_ctz(lanes) : 0,
    };
    memcpy(place->group, group->id, sizeof(place->group));
    eu_disassemble(memory, thread->eu.ip, place->instruction);
}
