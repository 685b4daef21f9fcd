#include "supervisor/child.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "supervisor/discard.h"

static struct child *child_of(struct process *process)
{
    return CONTAINER_OF(process, struct child, process);
}

static void set_state(struct child *child, enum child_state state)
{
    child->children->counts[child->state]--;
    child->children->counts[state]++;
    child->state = state;
    uv_timer_stop(&child->timer);
}

/* A worker's counters may be lies, so they are kept small enough to add up. */
static uint64_t read_counter(const _Atomic uint64_t *counter)
{
    return *counter & low_bits(56);
}

struct usage child_usage(const struct child *child)
{
    const struct control_page *page = child->process.page;

    return (struct usage){
        .runs = read_counter(&page->runs),
        .failed_runs = read_counter(&page->failed_runs),
        .dispatches = read_counter(&page->dispatches),
        .device_ns = read_counter(&page->device_ns),
    };
}

void child_kill(struct child *child)
{
    set_state(child, CHILD_LEAVING);
    child->killed = true;
    kill(child->process.pid, SIGKILL);
}

static void on_grace_over(uv_timer_t *timer)
{
    struct child *child = CONTAINER_OF(timer, struct child, timer);

    if (child->client)
        client_log(child->client, LOG_LEVEL_WARNING, "killed", "killed: its grace period is over");
    child_kill(child);
}

void child_dismiss(struct child *child)
{
    if (child->state == CHILD_LEAVING)
        return;

    set_state(child, CHILD_LEAVING);
    uv_timer_start(&child->timer, on_grace_over, child->children->config->stop_grace_ms, 0);
    if (!child->client)
        process_hang_up(&child->process);
    else if (child->client->fd < 0)
        kill(child->process.pid, SIGTERM);
}

static void strike(struct child *child)
{
    struct account *account = child->client->account;
    uint64_t now_ms = uv_now(child->timer.loop);
    bool was_suspended = account_suspension_ms(account, now_ms);

    account_add_strike(account, now_ms);
    if (!account_suspension_ms(account, now_ms))
        return;
    if (!was_suspended)
        client_log(child->client, LOG_LEVEL_WARNING, "suspended",
                   "its tenant is suspended, after %" PRIu64 " hangs and crashes",
                   account->policy.strikes);
    child_dismiss(child);
}

static void count_hang(struct child *child, const char *what)
{
    struct account *account = child->client->account;

    account->hangs++;
    if (rate_limit_allows(&account->log_limit, uv_now(child->timer.loop), CONFIG_MAX_STRIKES,
                          "hangs of one tenant"))
        client_log(child->client, LOG_LEVEL_WARNING, "hang", "%s", what);
    strike(child);
}

static void on_watch(uv_timer_t *timer)
{
    struct child *child = CONTAINER_OF(timer, struct child, timer);
    struct control_page *page = child->process.page;
    uint64_t grace_ns = child->children->config->timeout_grace_ms * NS_PER_MS;
    uint64_t now_ns = monotonic_ns(), deadline_ns = page->deadline_ns, runs = page->runs;
    uint64_t due_ns = MAX(deadline_ns, child->scheduled.stopped_ns);

    if (deadline_ns && now_ns > due_ns && now_ns - due_ns > grace_ns) {
        child_kill(child);
        count_hang(child, "killed: its worker did not stop a run at the deadline");
    } else if (!deadline_ns && runs == child->watched_runs) {
        page->watched = false;
        if (!page->deadline_ns) {
            uv_timer_stop(timer);
            scheduler_watch(&child->children->scheduler, &child->scheduled, false);
        }
    }
    child->watched_runs = runs;
}

static void start_watching(struct child *child)
{
    if (child->process.pid)
        scheduler_watch(&child->children->scheduler, &child->scheduled, true);
    if (child->state == CHILD_SERVING && !uv_is_active((uv_handle_t *)&child->timer))
        uv_timer_start(&child->timer, on_watch, CHILD_WATCH_PERIOD_MS, CHILD_WATCH_PERIOD_MS);
}

static void apply_policy(struct child *child)
{
    const struct policy *policy = &child->client->policy;

    child->process.page->limits = (struct tenant_limits){
        .memory_bytes = policy->memory_bytes,
        .max_timeout_ms = policy->run_time_ms,
        .default_timeout_ms = policy->default_run_time_ms,
        .priority = (int)policy->priority - PRIORITY_NORMAL,
        .mid_thread_preemption = policy->mid_thread_preemption,
    };
    child->process.page->compilers = child->children->compilers->found.compilers;
}

static void part_from_client(struct child *child)
{
    struct client *client = TAKE_POINTER(child->client);

    compilers_cancel(child->children->compilers, client);
    lease_shrink(&client->lease, 0);
    client->worker_pid = 0;
    client_set_state(client, CLIENT_WAITING);
}

void child_hand_over(struct child *child, struct client *client)
{
    child->client = client;
    client->worker_pid = child->process.pid;
    client_set_state(client, CLIENT_SERVED);
    set_state(child, CHILD_SERVING);

    lease_begin(&client->lease);
    apply_policy(child);
    child->process.page->chosen_devices = client->policy.devices;
    child->process.page->watched = true;
    child->scheduled = (struct scheduled){.process = &child->process, .account = client->account};
    scheduler_add(&child->children->scheduler, &child->scheduled);
    start_watching(child);
    if (policy_niceness(&client->policy))
        setpriority(PRIO_PROCESS, child->process.pid,
                    getpriority(PRIO_PROCESS, 0) + policy_niceness(&client->policy));

    const int routines_fd = child->children->compilers->routines_fd;
    if (routines_fd >= 0)
        process_send(&child->process, (struct control_packet){.kind = CONTROL_ROUTINES},
                     routines_fd);

    struct control_packet packet = {CONTROL_HAND_OVER, client->lease.bytes};
    if (!process_send(&child->process, packet, client->fd)) {
        if (errno != EPIPE && errno != ECONNRESET)
            client_log(client, LOG_LEVEL_WARNING, "worker", "cannot hand it over: %m");
        scheduler_remove(&child->children->scheduler, &child->scheduled);
        part_from_client(child);
        set_state(child, CHILD_LEAVING);
        kill(child->process.pid, SIGKILL);
    }
}

static void on_taken(struct child *child)
{
    if (child->client->fd < 0)
        return;
    discard_socket(take_fd(&child->client->fd));

    /* It was dismissed before it could catch the signal. */
    if (child->state == CHILD_LEAVING && child->process.pid)
        kill(child->process.pid, SIGTERM);
}

static void open_compiler(struct child *child, uint64_t product)
{
    int relay = compilers_open(child->children->compilers, child->client, product);
    struct control_packet answer = {.kind = relay < 0 ? CONTROL_QUEUE_FULL : CONTROL_COMPILING};

    process_send(&child->process, answer, relay);
    if (relay >= 0)
        discard_socket(relay);
}

static void on_packet(struct process *process, struct control_packet packet)
{
    struct child *child = child_of(process);
    struct client *client = child->client;

    if (!client) {
        if (packet.kind == CONTROL_READY && child->state == CHILD_STARTING) {
            set_state(child, CHILD_SPARE);
            child->children->callbacks->ready(child);
        }
        return;
    }

    switch (packet.kind) {
    case CONTROL_TAKEN:
        on_taken(child);
        break;
    case CONTROL_LEASE:
        process_answer_lease(process, lease_extend(&client->lease, packet.bytes));
        break;
    case CONTROL_LEASE_SPARE:
        process_answer_lease(process, lease_extend_if_spare(&client->lease, packet.bytes));
        break;
    case CONTROL_RETURN:
        lease_shrink(&client->lease, packet.bytes);
        break;
    case CONTROL_WATCH:
        start_watching(child);
        break;
    case CONTROL_HANG:
        count_hang(child, "a run hung");
        break;
    case CONTROL_COMPILE:
        open_compiler(child, packet.bytes);
        break;
    default:
        break;
    }
}

static void on_line(struct process *process, enum log_level level, const char *text)
{
    const struct child *child = child_of(process);

    if (child->client)
        client_log(child->client, level, "worker", "%s", text);
    else
        log_with_fields(level, NULL, "%s", text);
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(CONTAINER_OF(timer, struct child, timer));
}

static void on_process_closed(struct process *process)
{
    uv_close((uv_handle_t *)&child_of(process)->timer, on_timer_closed);
}

static void on_start_timeout(uv_timer_t *timer)
{
    struct child *child = CONTAINER_OF(timer, struct child, timer);

    log_error("worker %d is not ready after %d s", child->process.pid,
              CHILD_START_TIMEOUT_MS / 1000);
    child_kill(child);
    child->children->callbacks->failed_to_start(child->children);
}

bool child_spawn(struct children *children, const struct control_setup *setup)
{
    static const struct process_callbacks callbacks = {on_packet, on_line, on_process_closed};
    const struct control_page page = {.setup = *setup};
    struct child *child = XNEW(struct child);

    if (!process_spawn(&child->process, children->loop, CONTROL_WORKER_NAME, &page, &callbacks)) {
        log_error("cannot start a worker from /proc/self/exe: %m");
        free(child);
        return false;
    }
    child->children = children;
    child->state = CHILD_STARTING;
    children->counts[CHILD_STARTING]++;
    TAILQ_INSERT_TAIL(&children->list, child, link);
    uv_timer_init(children->loop, &child->timer);
    uv_timer_start(&child->timer, on_start_timeout, CHILD_START_TIMEOUT_MS, 0);
    return true;
}

/* A signal that only an operator or the OOM killer sends is not the client's doing. */
static bool is_crash(int status)
{
    if (WIFEXITED(status))
        return WEXITSTATUS(status) != EXIT_SUCCESS;
    return WTERMSIG(status) != SIGKILL && WTERMSIG(status) != SIGTERM && WTERMSIG(status) != SIGINT;
}

static void report_exit(struct child *child, pid_t pid, int status)
{
    char text[96];

    if (WIFEXITED(status))
        snprintf(text, sizeof text, "worker %d exited with status %d", pid, WEXITSTATUS(status));
    else
        snprintf(text, sizeof text, "worker %d %s signal %d (%s)", pid,
                 is_crash(status) ? "crashed with" : "was killed by", WTERMSIG(status),
                 strsignal(WTERMSIG(status)));

    if (!child->client) {
        log_warning("spare %s", text);
    } else if (!is_crash(status)) {
        client_log(child->client, LOG_LEVEL_WARNING, "killed", "%s", text);
    } else {
        client_log(child->client, LOG_LEVEL_ERROR, "crash", "%s", text);
        child->client->account->crashes++;
        strike(child);
    }
}

/* `status` is waitpid()'s. This ends the child. */
static void on_exited(struct child *child, int status)
{
    struct children *children = child->children;
    bool failed_to_start = child->state == CHILD_STARTING && is_crash(status);
    pid_t pid = child->process.pid;

    /* The pid is free for reuse, and must get no more signals. */
    if (child->client)
        scheduler_remove(&children->scheduler, &child->scheduled);
    child->process.pid = 0;
    set_state(child, CHILD_LEAVING);
    process_flush(&child->process);

    /* It never touched the socket, so another worker can serve it. */
    if (child->client && child->client->fd >= 0 && !child->killed && !children->stopping)
        part_from_client(child);
    if (status != 0 && !child->killed)
        report_exit(child, pid, status);

    TAILQ_REMOVE(&children->list, child, link);
    children->counts[CHILD_LEAVING]--;
    if (child->client) {
        struct usage usage = child_usage(child);

        children->callbacks->served(child, &usage);
        compilers_cancel(children->compilers, child->client);
        client_end(child->client);
    }
    process_close(&child->process);
    if (failed_to_start)
        children->callbacks->failed_to_start(children);
}

/* A client that is given to a stopped spare would wait for ever. Once that is dead, the client is
 * given to another. */
static void on_stopped(struct child *child)
{
    process_flush(&child->process);
    if (child->client && child->client->fd < 0)
        return;
    log_warning("spare worker %d was stopped, and is replaced", child->process.pid);
    set_state(child, CHILD_LEAVING);
    kill(child->process.pid, SIGKILL);
}

static void on_exit_signal(uv_signal_t *handle, UNUSED int number)
{
    struct children *children = CONTAINER_OF(handle, struct children, exit_signal);
    int status;

    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0;) {
        struct child *child;

        TAILQ_FOREACH(child, &children->list, link) {
            if (child->process.pid == pid)
                break;
        }
        if (child && WIFSTOPPED(status))
            on_stopped(child);
        else if (child)
            on_exited(child, status);
        else if (!WIFSTOPPED(status))
            compilers_note_exit(children->compilers, pid, status);
    }
    children->callbacks->reaped(children);
}

void children_apply_config(struct children *children, const struct config *config)
{
    struct child *child;

    children->config = config;
    TAILQ_FOREACH(child, &children->list, link) {
        if (child->client)
            apply_policy(child);
        else
            child_dismiss(child);
    }
}

void children_apply_compilers(struct children *children)
{
    struct child *child;

    TAILQ_FOREACH(child, &children->list, link) {
        if (child->client)
            apply_policy(child);
    }
}

void children_stop(struct children *children)
{
    struct child *child;

    children->stopping = true;
    compilers_cancel(children->compilers, NULL);
    TAILQ_FOREACH(child, &children->list, link)
        child_dismiss(child);
}

void children_kill(struct children *children)
{
    struct child *child;

    TAILQ_FOREACH(child, &children->list, link)
        child_kill(child);
}

void children_init(struct children *children, uv_loop_t *loop, struct compilers *compilers,
                   const struct children_callbacks *callbacks)
{
    *children = (struct children){.callbacks = callbacks, .loop = loop, .compilers = compilers};
    TAILQ_INIT(&children->list);
    scheduler_init(&children->scheduler, loop);
    uv_signal_init(loop, &children->exit_signal);
    uv_signal_start(&children->exit_signal, on_exit_signal, SIGCHLD);
}

void children_close(struct children *children)
{
    scheduler_close(&children->scheduler);
    uv_close((uv_handle_t *)&children->exit_signal, NULL);
}
