/* SPDX-License-Identifier: MIT */
#include "libzebind/queue.h"

#include <inttypes.h>

#include "base/clock.h"
#include "libzebind/bytes.h"
#include "libzebind/finding.h"
#include "libzebind/task.h"

enum {
    /* A Wait holds up the calls of other threads, which may be what it is waiting for. */
    LONGEST_WAIT_CALL_MS = 10,
    /* Half of what the daemon keeps. */
    MAX_UNFETCHED_TIMES = 32768,
};

/* Times. These need the queue's lock. */

static void note_first_timed(struct zebind_queue *queue)
{
    queue->first_timed = TAILQ_EMPTY(&queue->timed) ? 0 : TAILQ_FIRST(&queue->timed)->sequence;
}

static void remove_timed(struct zebind_queue *queue, struct timed_task *task)
{
    TAILQ_REMOVE(&queue->timed, task, link);
    free(task);
    queue->timed_count--;
    note_first_timed(queue);
}

/* Tasks that failed have no times. */
static void take_times(struct zebind_queue *queue, const json_t *reply, uint64_t ended)
{
    struct timed_task *next = TAILQ_FIRST(&queue->timed);
    size_t index = 0;

    for (struct timed_task *task; (task = next) && task->sequence <= ended;) {
        const json_t *times = member_at(reply, "times", index);

        if ((uint64_t)member_integer(times, "sequence", 0) == task->sequence) {
            task->times->start_ns = member_integer(times, "startNs", 0);
            task->times->end_ns = member_integer(times, "endNs", 0);
            index++;
        }
        next = TAILQ_NEXT(task, link);
        remove_timed(queue, task);
    }
}

/* News */

/* Returns false, once that has ended, if another thread is fetching. */
static bool begin_fetch(struct zebind_queue *queue)
{
    HOLD_MUTEX(&queue->lock);

    if (!atomic_exchange(&queue->is_fetching, true))
        return true;
    pthread_cond_wait(&queue->news_came, &queue->lock);
    return false;
}

static void end_fetch(struct zebind_queue *queue, const json_t *replies)
{
    HOLD_MUTEX(&queue->lock);
    uint64_t ended = queue->fetched;

    for (size_t i = 0; i < json_array_size(replies); i++) {
        const json_t *reply = json_array_get(replies, i);
        const json_t *failure = json_object_get(reply, "failure");

        ended = member_integer(reply, "ended", 0);
        take_times(queue, reply, ended);
        if (failure && !queue->has_failure) {
            failure_from_queue(&queue->failure, failure);
            queue->has_failure = true;
        }
    }
    queue->fetched = ended;
    queue->is_fetching = false;
    pthread_cond_broadcast(&queue->news_came);
}

static void pass_on(const struct zebind_queue_info *info, const json_t *reply)
{
    const json_t *finding;

    if (info->on_printf && member_string(reply, "printf"))
        info->on_printf(member_string(reply, "printf"), info->userdata);
    for (size_t i = 0; info->on_finding && (finding = member_at(reply, "findings", i)); i++)
        finding_deliver(finding, info->on_finding, info->userdata);
}

/* The daemon answers once that task has ended, or after the timeout. */
static int fetch_news(struct zebind_queue *queue, uint64_t sequence, uint64_t timeout_ms,
                      struct zebind_error *error)
{
    json_auto_t *replies = NULL;

    if (!begin_fetch(queue))
        return ZEBIND_OK;

    const struct request request = {
        .method = "io.zebind.Wait",
        .parameters = json_pack("{s:I, s:I, s:I}", "queue", wire_size(queue->id), "sequence",
                                wire_size(sequence), "timeoutMs", wire_size(timeout_ms)),
        .more = true,
    };
    int status = context_call(queue->context, request, &replies, error);
    for (size_t i = 0; i < json_array_size(replies); i++)
        pass_on(&queue->info, json_array_get(replies, i));
    end_fetch(queue, replies);
    return status;
}

/* Waiting */

static bool slot_shows_end(const struct zebind_queue *queue, uint64_t sequence)
{
    return queue->slot && queue->slot->ended >= sequence;
}

/* Whether the task has ended, with no news of it left to come. A fetch clears has_news before the
 * text has been passed on, so is_fetching is read after it. */
static bool is_settled(const struct zebind_queue *queue, uint64_t sequence)
{
    if (queue->fetched >= sequence)
        return true;
    if (!slot_shows_end(queue, sequence) || queue->slot->has_news || queue->is_fetching)
        return false;

    const uint64_t first_timed = queue->first_timed;
    return (!first_timed || first_timed > sequence) &&
           (!queue->slot->first_failed || queue->has_failure);
}

static int await_progress(struct zebind_queue *queue, uint64_t sequence, uint64_t end_ns,
                          struct zebind_error *error)
{
    struct ring_slot *slot = queue->slot;

    if (!slot) {
        const uint64_t left_ns = end_ns - MIN(monotonic_ns(), end_ns);

        return fetch_news(queue, sequence,
                          div_round_up(MIN(left_ns, LONGEST_WAIT_CALL_MS * NS_PER_MS), NS_PER_MS),
                          error);
    }

    const uint32_t seen = slot->changed.count;
    if (slot->has_news || slot->ended >= sequence)
        return is_settled(queue, sequence) ? ZEBIND_OK : fetch_news(queue, sequence, 0, error);
    return ring_await(queue->context, &slot->changed, seen, end_ns, error);
}

/* Says nothing of whether the task succeeded. */
static int await_end(struct zebind_queue *queue, uint64_t sequence, int64_t timeout_ns,
                     struct zebind_error *error)
{
    const uint64_t end_ns = timeout_ns < 0 ? UINT64_MAX : monotonic_ns() + timeout_ns;

    for (bool has_looked = false; !is_settled(queue, sequence); has_looked = true) {
        if (has_looked && !slot_shows_end(queue, sequence) && monotonic_ns() >= end_ns)
            return ZEBIND_PENDING;

        int status = await_progress(queue, sequence, end_ns, error);
        if (status && !is_settled(queue, sequence))
            return status;
    }
    return ZEBIND_OK;
}

int zebind_queue_wait(struct zebind_queue *queue, uint64_t sequence, int64_t timeout_ns,
                      struct zebind_error *error)
{
    if (context_is_inherited(queue->context))
        return context_check(queue->context, error);
    if (sequence > queue->submitted)
        return SET_FAILURE(error, ZEBIND_ERROR_USAGE,
                           "the queue has had %" PRIu64 " tasks, not %" PRIu64, queue->submitted,
                           sequence);

    int status = await_end(queue, sequence, timeout_ns, error);
    if (!status && queue->has_failure && queue->failure.sequence <= sequence)
        return failure_copy(error, &queue->failure);
    return status;
}

uint64_t zebind_queue_ended(const struct zebind_queue *queue)
{
    const uint64_t ended = queue->slot ? queue->slot->ended : queue->fetched;
    const uint64_t submitted = queue->submitted;

    /* A task can end before its submission has returned. */
    return MIN(ended, submitted);
}

/* Submitting */

/* With submit_lock. */
static void set_holds(struct zebind_queue *queue, uint64_t last_held, uint64_t signalled)
{
    const int change = (last_held > signalled) - (queue->last_held > queue->signalled);

    queue->last_held = last_held;
    queue->signalled = signalled;
    queue->context->holding_queues += change;
}

/* Keeps what the daemon holds for us within its limits. A full queue is left to run half empty, so
 * that we do not wake for each task. With a task held, to wait might be to wait for ourselves. */
static int keep_up(struct zebind_queue *queue, struct zebind_error *error)
{
    const uint64_t submitted = queue->submitted;
    int status = ZEBIND_OK;

    if (!queue->context->holding_queues &&
        submitted >= zebind_queue_ended(queue) + ZEBIND_QUEUE_DEPTH)
        status = await_end(queue, submitted - ZEBIND_QUEUE_DEPTH / 2, -1, error);
    if (!status &&
        ((queue->slot && queue->slot->has_news) || queue->timed_count >= MAX_UNFETCHED_TIMES))
        status = fetch_news(queue, 0, 0, error);
    return status;
}

static int send_task(struct zebind_queue *queue, const struct zebind_task *task,
                     struct zebind_error *error)
{
    struct zebind_context *context = queue->context;
    struct ring_writer writer = {0};

    task_put(&writer, queue, task);
    if (!context->ring.memory ||
        writer.bytes > RING_MAX_RECORD_BYTES - sizeof(struct ring_header)) {
        const struct request request = {.method = "io.zebind.Submit",
                                        .parameters = task_describe(queue, task)};

        return context_call(context, request, NULL, error);
    }

    int status = ring_begin_record(context, RING_SUBMIT, writer.bytes, &writer, error);
    if (status)
        return status;
    task_put(&writer, queue, task);
    return ring_end_record(context, &writer, error);
}

/* Its times may come as soon as it is sent. */
static int send_timed_task(struct zebind_queue *queue, const struct zebind_task *task,
                           struct zebind_error *error)
{
    struct timed_task *timed = malloc(sizeof *timed);

    if (!timed)
        return OUT_OF_MEMORY(error);
    *timed = (struct timed_task){.sequence = queue->submitted + 1, .times = task->times};
    pthread_mutex_lock(&queue->lock);
    TAILQ_INSERT_TAIL(&queue->timed, timed, link);
    queue->timed_count++;
    note_first_timed(queue);
    pthread_mutex_unlock(&queue->lock);

    int status = send_task(queue, task, error);
    if (status) {
        HOLD_MUTEX(&queue->lock);

        if (queue->fetched <= queue->submitted)
            remove_timed(queue, timed);
    }
    return status;
}

int zebind_queue_submit(struct zebind_queue *queue, const struct zebind_task *task,
                        uint64_t *sequence, struct zebind_error *error)
{
    int status = context_check(queue->context, error);

    if (!status)
        status = task_check(queue->context, task, error);
    if (!status)
        status = keep_up(queue, error);
    if (status)
        return status;

    HOLD_MUTEX(&queue->context->submit_lock);
    status = task->times ? send_timed_task(queue, task, error) : send_task(queue, task, error);
    if (status)
        return status;

    const uint64_t number = queue->submitted + 1;
    atomic_store_explicit(&queue->submitted, number, memory_order_release);
    if (task->held)
        set_holds(queue, number, queue->signalled);
    if (sequence)
        *sequence = number;
    return ZEBIND_OK;
}

static int send_signal(struct zebind_queue *queue, uint64_t sequence, struct zebind_error *error)
{
    const struct ring_point point = {queue->id, sequence};
    struct zebind_context *context = queue->context;
    struct ring_writer writer;

    if (!context->ring.memory) {
        const struct request request = {
            .method = "io.zebind.Signal",
            .parameters = json_pack("{s:I, s:I}", "queue", wire_size(queue->id), "sequence",
                                    wire_size(sequence)),
        };

        return context_call(context, request, NULL, error);
    }

    int status = ring_begin_record(context, RING_SIGNAL, sizeof point, &writer, error);
    if (status)
        return status;
    ring_put(&writer, &point, sizeof point);
    return ring_end_record(context, &writer, error);
}

int zebind_queue_signal(struct zebind_queue *queue, uint64_t sequence, struct zebind_error *error)
{
    int status = context_check(queue->context, error);

    if (status)
        return status;

    HOLD_MUTEX(&queue->context->submit_lock);
    status = send_signal(queue, sequence, error);
    if (!status)
        set_holds(queue, queue->last_held, MAX(queue->signalled, sequence));
    return status;
}

int zebind_queue_cancel(struct zebind_queue *queue, struct zebind_error *error)
{
    const struct request request = {
        .method = "io.zebind.Cancel",
        .parameters = json_pack("{s:I}", "queue", wire_size(queue->id)),
    };
    int status = context_call(queue->context, request, NULL, error);

    if (status)
        return status;

    HOLD_MUTEX(&queue->context->submit_lock);
    set_holds(queue, queue->last_held, UINT64_MAX);
    return ZEBIND_OK;
}

/* A queue's life */

/* With submit_lock. */
static int create(struct zebind_queue *queue, struct zebind_error *error)
{
    struct zebind_context *context = queue->context;
    int status = context->wants_ring ? ring_open(context, error) : ZEBIND_OK;
    json_auto_t *reply = NULL;

    if (status)
        return status;
    context->wants_ring = false;
    queue->slot_index = ring_take_slot(&context->ring);
    if (queue->slot_index >= 0)
        queue->slot = &context->ring.memory->slots[queue->slot_index];

    const struct request request = {
        .method = "io.zebind.CreateQueue",
        .parameters = json_pack("{s:s, s:b, s:o}", "device", context_device_name(context), "check",
                                queue->info.on_finding != NULL, "slot",
                                queue->slot ? json_integer(queue->slot_index) : json_null()),
    };
    status = context_call(context, request, &reply, error);
    if (status)
        ring_return_slot(&context->ring, queue->slot_index);
    queue->id = member_integer(reply, "queue", 0);
    return status;
}

int zebind_queue_create(struct zebind_context *context, const struct zebind_queue_info *info,
                        struct zebind_queue **created, struct zebind_error *error)
{
    int status = context_check(context, error);

    *created = NULL;
    if (status)
        return status;
    CLEANUP(free) struct zebind_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return OUT_OF_MEMORY(error);
    *queue = (struct zebind_queue){
        .context = context,
        .info = info ? *info : (struct zebind_queue_info){0},
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .news_came = PTHREAD_COND_INITIALIZER,
    };
    TAILQ_INIT(&queue->timed);

    HOLD_MUTEX(&context->submit_lock);
    status = create(queue, error);
    if (!status)
        *created = TAKE_POINTER(queue);
    return status;
}

void zebind_queue_free(struct zebind_queue *queue)
{
    if (!queue || context_is_inherited(queue->context))
        return;

    HOLD_MUTEX(&queue->context->submit_lock);
    context_release(queue->context, json_pack("{s:[I]}", "queues", wire_size(queue->id)));
    ring_return_slot(&queue->context->ring, queue->slot_index);
    set_holds(queue, 0, 0);
    take_times(queue, NULL, UINT64_MAX);
    free(queue);
}
