/* SPDX-License-Identifier: MIT */
#include "supervisor/scheduler.h"

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

enum {
    PROCESSORS = 0, /* among the resources */

    TICK_MS = 2,
    AUDIT_MS = 20,
    AUDIT_NS_PER_WORKER = 100 * 1000, /* so that audits take about a hundredth of a processor */
    /* A look only samples, so the two accounts of an honest worker differ a little either way. */
    AUDIT_SLACK_NS = 2 * NS_PER_MS,
    MAX_UNUSED_NS = 50 * NS_PER_MS,
    /* Then it goes on until the next audit, so that it answers a Cancel whatever its weight. */
    MAX_STOP_NS = 500 * NS_PER_MS,

    /* A lone tenant with more than this could keep a newcomer from most of a GPU. */
    MAX_UNCONTENDED_WORKERS = 4,
};

#define FOR_EACH_WORKER(worker, scheduler)                                         \
    for (struct scheduled * (worker) = TAILQ_FIRST(&(scheduler)->workers); worker; \
         (worker) = TAILQ_NEXT(worker, link))

static void charge(struct scheduler *scheduler, const struct scheduled *worker, int resource,
                   uint64_t held_ns)
{
    turns_charge(&scheduler->resources[resource], &worker->account->standings[resource],
                 worker->account->policy.weight, held_ns);
}

static bool is_barred(const struct scheduler *scheduler, const struct scheduled *worker,
                      int resource)
{
    return turns_is_barred(&scheduler->resources[resource], &worker->account->standings[resource],
                           worker->account->policy.weight);
}

/* Telling workers */

/* A worker sets its deadline and then reads the flag, so one of us sees the other. */
static void set_must_wait(struct scheduled *worker, bool must_wait)
{
    struct control_page *page = worker->process->page;

    if (must_wait == worker->must_wait)
        return;
    page->must_wait = worker->must_wait = must_wait;
    if (!must_wait)
        shared_event_announce(&page->changed);
    if (page->deadline_ns)
        kill(worker->process->pid, CONTROL_WAKE_SIGNAL);
}

static void set_stopped(struct scheduled *worker, bool is_stopped)
{
    if (is_stopped != worker->is_stopped)
        kill(worker->process->pid, is_stopped ? SIGSTOP : SIGCONT);
    if (is_stopped || worker->is_stopped)
        worker->stopped_ns = monotonic_ns();
    if (!worker->is_stopped)
        worker->stop_length_ns = 0;
    worker->is_stopped = is_stopped;
}

static void count_wait(struct scheduled *worker, uint64_t elapsed_ns)
{
    worker->process->page->waited_ns = worker->waited_ns += elapsed_ns;
}

static void count_stop(struct scheduled *worker, uint64_t elapsed_ns)
{
    count_wait(worker, elapsed_ns);
    worker->stop_length_ns += elapsed_ns;
    if (worker->stop_length_ns > MAX_STOP_NS)
        worker->is_unruly = false;
}

/* Auditing */

/* It has not changed if the process has gone. */
static uint64_t read_processor_ns(const struct scheduled *worker)
{
    struct timespec time;
    clockid_t clock;

    if (clock_getcpuclockid(worker->process->pid, &clock) || clock_gettime(clock, &time) < 0)
        return worker->processor_ns;
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static void audit(struct scheduler *scheduler, struct scheduled *worker)
{
    const uint64_t processor_ns = read_processor_ns(worker);

    worker->unpaid_ns += (int64_t)(processor_ns - worker->processor_ns);
    worker->unpaid_ns = MAX(worker->unpaid_ns, -MAX_UNUSED_NS);
    worker->processor_ns = processor_ns;
    if (worker->unpaid_ns > AUDIT_SLACK_NS) {
        charge(scheduler, worker, PROCESSORS,
               worker->unpaid_ns / scheduler->resources[PROCESSORS].places);
        worker->unpaid_ns = 0;
        worker->is_unruly = true;
    } else if (worker->unpaid_ns < 0) {
        worker->is_unruly = false;
    }
}

/* Ticks */

/* A name that is no GPU's is a software device's, or a lie that is paid for in processor time. */
static int find_resource(const struct scheduler *scheduler, const char *name)
{
    for (size_t i = PROCESSORS + 1; i < scheduler->resource_count; i++) {
        if (!strncmp(scheduler->gpu_names[i], name, CONTROL_DEVICE_NAME_BYTES))
            return (int)i;
    }
    return PROCESSORS;
}

/* Returns the places that it wants. Work that was not there at the last look too is not worth
 * holding up others for. */
static unsigned look_at(struct scheduler *scheduler, struct scheduled *worker, uint64_t elapsed_ns)
{
    struct control_page *page = worker->process->page;
    const bool is_busy = page->deadline_ns, was_busy = worker->was_busy;
    const unsigned busy_count = page->busy_count;

    worker->was_busy = is_busy;
    worker->held_places = 0;
    if (!is_busy)
        return 0;
    if (worker->resource < 0)
        worker->resource = find_resource(scheduler, page->device_name);

    /* A launch ends on fewer threads than the next will want, and between the two there are none.
     */
    if (busy_count) {
        worker->width = MAX(busy_count, worker->last_busy_count);
        worker->last_busy_count = busy_count;
    }

    /* A GPU goes on to the end of what it has been given. */
    const unsigned demand = CLAMP(worker->width, 1, scheduler->resources[worker->resource].places);
    if (!worker->must_wait || (worker->resource != PROCESSORS && busy_count))
        worker->held_places = demand;
    else if (!worker->is_stopped)
        count_wait(worker, elapsed_ns);
    return was_busy || worker->must_wait ? demand : 0;
}

static struct contender contender_of(struct scheduled *worker)
{
    const uint64_t runs = worker->process->page->runs;
    const bool is_long = runs == worker->runs;

    worker->runs = runs;
    return (struct contender){
        .standing = &worker->account->standings[worker->resource],
        .weight = worker->account->policy.weight,
        .demand = worker->demand,
        .is_long = is_long,
        .spell = &worker->spell,
        .owner = worker,
    };
}

static void share_resource(struct scheduler *scheduler, int index, uint64_t elapsed_ns)
{
    struct resource *resource = &scheduler->resources[index];
    CLEANUP(free) struct contender *contenders = NULL;
    size_t count = 0;
    unsigned held_places = 0;

    FOR_EACH_WORKER(worker, scheduler)
        held_places += worker->resource == index ? worker->held_places : 0;
    FOR_EACH_WORKER(worker, scheduler) {
        if (worker->resource != index)
            continue;

        const uint64_t held_ns =
            elapsed_ns * worker->held_places / MAX(held_places, resource->places);
        if (held_ns)
            charge(scheduler, worker, index, held_ns);
        if (index == PROCESSORS)
            worker->unpaid_ns -= (int64_t)(held_ns * resource->places);
        if (worker->demand)
            *XAPPEND(contenders, count) = contender_of(worker);
    }
    turns_decide(resource, contenders, count, elapsed_ns);
    for (size_t i = 0; i < count; i++)
        set_must_wait(contenders[i].owner, contenders[i].must_wait);
}

static void on_tick(uv_timer_t *timer)
{
    struct scheduler *scheduler = CONTAINER_OF(timer, struct scheduler, timer);
    const uint64_t now_ns = monotonic_ns(), elapsed_ns = now_ns - scheduler->tick_ns;
    const bool audits = now_ns - scheduler->audit_ns >=
                        MAX(AUDIT_MS * NS_PER_MS, scheduler->count * AUDIT_NS_PER_WORKER);

    scheduler->tick_ns = now_ns;
    if (audits)
        scheduler->audit_ns = now_ns;
    FOR_EACH_WORKER(worker, scheduler)
        worker->demand = worker->is_watched ? look_at(scheduler, worker, elapsed_ns) : 0;
    for (size_t i = 0; i < scheduler->resource_count; i++)
        share_resource(scheduler, (int)i, elapsed_ns);

    FOR_EACH_WORKER(worker, scheduler) {
        const bool needs_processors = worker->resource <= PROCESSORS;

        if (!worker->demand)
            set_must_wait(worker, worker->is_watched && worker->resource >= 0 &&
                                      is_barred(scheduler, worker, worker->resource));
        if (worker->is_stopped)
            count_stop(worker, elapsed_ns);
        if (audits && needs_processors)
            audit(scheduler, worker);
        set_stopped(worker, worker->is_unruly && needs_processors &&
                                is_barred(scheduler, worker, PROCESSORS));
    }
}

static void start_afresh(struct scheduled *worker)
{
    worker->processor_ns = read_processor_ns(worker);
    worker->unpaid_ns = 0;
    worker->is_unruly = worker->was_busy = false;
}

static void start_ticking(struct scheduler *scheduler)
{
    scheduler->tick_ns = scheduler->audit_ns = monotonic_ns();
    for (size_t i = 0; i < scheduler->resource_count; i++)
        turns_forgive(&scheduler->resources[i]);
    FOR_EACH_WORKER(worker, scheduler)
        start_afresh(worker);
}

static void stop_ticking(struct scheduler *scheduler)
{
    uv_timer_stop(&scheduler->timer);
    FOR_EACH_WORKER(worker, scheduler) {
        set_must_wait(worker, false);
        set_stopped(worker, false);
    }
}

/* With one worker at work, there are only the audits to do. */
static void set_pace(struct scheduler *scheduler)
{
    const bool ticks = uv_is_active((uv_handle_t *)&scheduler->timer);
    const uint64_t period_ms = scheduler->watched_count > 1 ? TICK_MS : AUDIT_MS;

    if (scheduler->tenant_count < 2 || !scheduler->watched_count) {
        if (ticks)
            stop_ticking(scheduler);
        return;
    }
    if (!ticks)
        start_ticking(scheduler);
    if (!ticks || uv_timer_get_repeat(&scheduler->timer) != period_ms)
        uv_timer_start(&scheduler->timer, on_tick, period_ms, period_ms);
}

/* Coming and going */

void scheduler_watch(struct scheduler *scheduler, struct scheduled *worker, bool is_watched)
{
    scheduler->watched_count += is_watched - worker->is_watched;
    worker->is_watched = is_watched;
    worker->held_places = 0;
    set_pace(scheduler);
}

static bool is_contended(const struct scheduler *scheduler)
{
    return scheduler->tenant_count > 1 || scheduler->count > MAX_UNCONTENDED_WORKERS;
}

static void count_worker(struct scheduler *scheduler, struct account *account, int change)
{
    const bool was_contended = is_contended(scheduler);

    scheduler->tenant_count -= account->workers > 0;
    account->workers += change;
    scheduler->tenant_count += account->workers > 0;
    scheduler->count += change;
    if (is_contended(scheduler) == was_contended)
        return;
    FOR_EACH_WORKER(worker, scheduler)
        worker->process->page->is_contended = !was_contended;
}

void scheduler_add(struct scheduler *scheduler, struct scheduled *worker)
{
    *worker = (struct scheduled){worker->process, worker->account, .resource = -1};
    count_worker(scheduler, worker->account, 1);
    TAILQ_INSERT_TAIL(&scheduler->workers, worker, link);
    worker->process->page->is_contended = is_contended(scheduler);
    if (uv_is_active((uv_handle_t *)&scheduler->timer))
        start_afresh(worker);
}

void scheduler_remove(struct scheduler *scheduler, struct scheduled *worker)
{
    TAILQ_REMOVE(&scheduler->workers, worker, link);
    count_worker(scheduler, worker->account, -1);
    scheduler_watch(scheduler, worker, false);
}

void scheduler_note_gpu(struct scheduler *scheduler, const char *name)
{
    const size_t index = scheduler->resource_count;

    if (find_resource(scheduler, name) != PROCESSORS || index == TURN_MAX_RESOURCES)
        return;
    snprintf(scheduler->gpu_names[index], sizeof *scheduler->gpu_names, "%s", name);
    scheduler->resources[scheduler->resource_count++].places = 1;
}

void scheduler_init(struct scheduler *scheduler, uv_loop_t *loop)
{
    *scheduler = (struct scheduler){.resource_count = 1};
    scheduler->resources[PROCESSORS].places = uv_available_parallelism();
    TAILQ_INIT(&scheduler->workers);
    uv_timer_init(loop, &scheduler->timer);
}

void scheduler_close(struct scheduler *scheduler)
{
    uv_close((uv_handle_t *)&scheduler->timer, NULL);
}
