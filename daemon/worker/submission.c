/* SPDX-License-Identifier: MIT */
#include "worker/submission.h"

#include <inttypes.h>

#include "worker/bounds.h"
#include "worker/commands.h"
#include "worker/record.h"

struct client_queue *submission_find_queue(const struct session *session, struct count id,
                                           struct error *error)
{
    struct client_queue *queue = session_find_queue(session, id.value, error);

    if (!queue)
        error_nest_field(error, "queue");
    return queue;
}

/* Since only what is already submitted can be waited for, queues cannot wait in a circle. */
struct client_queue *submission_find_point(const struct session *session,
                                           const struct point_request *point, struct error *error)
{
    struct client_queue *found = submission_find_queue(session, point->queue, error);

    if (found && point->sequence.value > found->queue->submitted) {
        error_set(error, ERROR_INVALID_JOB, "sequence",
                  "queue %" PRIu64 " has had %" PRIu64 " tasks, not %" PRIu64, point->queue.value,
                  found->queue->submitted, point->sequence.value);
        return NULL;
    }
    return found;
}

static bool find_points(struct task *task, const struct session *session,
                        const struct job_request *job, struct arena *arena, struct error *error)
{
    if (job->after.count > MAX_POINTS)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "after", "a task can follow %d others, not %zu",
                    MAX_POINTS, job->after.count);

    struct point *points = ARENA_NEW(arena, struct point, job->after.count);
    for (size_t i = 0; i < job->after.count; i++) {
        const struct point_request *point = &job->after.items[i];
        const struct client_queue *other = submission_find_point(session, point, error);

        if (!other) {
            error_nest_field(error, "after[%zu]", i);
            return false;
        }
        points[i] = (struct point){other->queue, point->sequence.value};
    }
    task->after = points;
    task->after_count = job->after.count;
    return true;
}

static struct list *make_list(struct session *session, const struct job_request *job,
                              struct arena *arena, struct error *error)
{
    struct scope scope = {session, session->context, .arena = arena};
    struct list *list = NULL;

    if (!job->program.given || scope_use_program(&scope, job, error))
        list = list_of_commands(&scope, job, error);
    scope_finish(&scope);
    return list;
}

uint64_t submission_make(struct session *session, const struct job_request *job,
                         struct arena *arena, struct error *error)
{
    struct client_queue *target = submission_find_queue(session, job->queue, error);
    struct task task = {.timeout_ms = session_timeout_ms(session, job),
                        .timeout_is_strict = job->timeout_ms.given,
                        .held = job->held,
                        .timed = job->profile};

    if (!target || !session_check_timeout(session, job, error) ||
        !find_points(&task, session, job, arena, error))
        return 0;

    CLEANUP(list_release) struct list *list = task.list = make_list(session, job, arena, error);
    if (!list || !list_close(list, &target->queue->workspace, error))
        return 0;
    return client_queue_submit(target, &task, error);
}

bool submission_signal(struct session *session, const struct point_request *point,
                       struct error *error)
{
    struct client_queue *target = submission_find_queue(session, point->queue, error);

    if (target)
        queue_signal(target->queue, point->sequence.value);
    return target;
}

static bool submit_record(struct session *session, const struct job_request *job, struct blob bytes,
                          struct arena *arena, struct error *error)
{
    allowance_begin_hurry();
    const bool is_made =
        submission_make(session, job, arena, error) ||
        (session_trim_after(session, error) && submission_make(session, job, arena, error));
    const bool awaits_lease = allowance_end_hurry() && !is_made;

    if (awaits_lease)
        ring_put_back(&session->ring, bytes);
    if (is_made || awaits_lease)
        return true;

    struct client_queue *target = registry_find(&session->queues, BY_ID(job->queue.value));
    if (target)
        client_queue_refuse(target, error);
    return target;
}

static bool take_record(struct session *session, struct blob bytes, struct arena *arena,
                        struct error *error)
{
    struct record record;

    if (!record_decode(&record, bytes, arena, error))
        return false;
    return record.kind == RING_SUBMIT ? submit_record(session, &record.submit, bytes, arena, error)
                                      : submission_signal(session, &record.signal, error);
}

bool submission_take_records(struct session *session, struct error *error)
{
    struct arena *arena;
    struct blob bytes;

    do {
        if (!ring_next(&session->ring, &bytes, &arena, error) ||
            (bytes.size && !take_record(session, bytes, arena, error)))
            return false;
    } while (bytes.size && !session->ring.has_put_back);
    return true;
}
