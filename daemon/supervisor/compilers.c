/* SPDX-License-Identifier: MIT */
#include "supervisor/compilers.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "hw/product.h"
#include "hw/product_set.h"
#include "supervisor/discard.h"

enum compile_state {
    COMPILE_WAITING, /* for one of its tenant's others to end */
    COMPILE_RUNNING,
    COMPILE_KILLED,
};

/* One process: a compiler, or with no account, a survey. */
struct compile {
    TAILQ_ENTRY(compile) link;
    struct compilers *compilers;
    enum compile_state state;
    struct client *client; /* NULL once it has ended */
    struct lease lease;
    uint64_t product;

    /* The client's socket waits in here. Closing a descriptor that a client chose could block. */
    int relay;
    int routines_fd; /* that a survey fills */
    struct process process;
    uv_timer_t timer;
};

static struct compile *compile_new(struct compilers *compilers)
{
    struct compile *compile = XNEW(struct compile);

    *compile = (struct compile){.compilers = compilers, .relay = -1, .routines_fd = -1};
    TAILQ_INSERT_TAIL(&compilers->list, compile, link);
    uv_timer_init(compilers->loop, &compile->timer);
    return compile;
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(CONTAINER_OF(timer, struct compile, timer));
}

static void on_process_closed(struct process *process)
{
    uv_close((uv_handle_t *)&CONTAINER_OF(process, struct compile, process)->timer,
             on_timer_closed);
}

static void compile_end(struct compile *compile)
{
    struct account *account = compile->lease.account;
    bool was_started = compile->state != COMPILE_WAITING;

    TAILQ_REMOVE(&compile->compilers->list, compile, link);
    uv_timer_stop(&compile->timer);
    if (compile->relay >= 0)
        discard_socket(compile->relay);
    close_at_exit(&compile->routines_fd);
    if (account) {
        lease_shrink(&compile->lease, 0);
        account->running_compiles -= was_started;
        account->waiting_compiles -= !was_started;
        account->references--;
    }
    if (was_started)
        process_close(&compile->process);
    else
        on_process_closed(&compile->process);
}

/* ocloc dies with it. */
static void compile_kill(struct compile *compile)
{
    compile->state = COMPILE_KILLED;
    kill(compile->process.pid, SIGKILL);
}

static void on_line(struct process *process, enum log_level level, const char *text)
{
    const struct compile *compile = CONTAINER_OF(process, struct compile, process);

    if (compile->client)
        client_log(compile->client, level, "compiler", "%s", text);
    else if (compile->state == COMPILE_RUNNING)
        log_with_fields(level, NULL, "%s", text);
}

static void on_overdue(uv_timer_t *timer)
{
    struct compile *compile = CONTAINER_OF(timer, struct compile, timer);

    on_line(&compile->process, LOG_LEVEL_WARNING, "a compiler is overdue, and is killed");
    kill(compile->process.pid, SIGKILL);
}

static void on_packet(struct process *process, struct control_packet packet)
{
    struct compile *compile = CONTAINER_OF(process, struct compile, process);

    if (packet.kind == CONTROL_LEASE && compile->client)
        process_answer_lease(process, lease_extend(&compile->lease, packet.bytes));
}

static bool spawn(struct compile *compile, const char *name, const struct control_page *page,
                  uint64_t timeout_ms)
{
    static const struct process_callbacks callbacks = {on_packet, on_line, on_process_closed};

    if (!process_spawn(&compile->process, compile->compilers->loop, name, page, &callbacks)) {
        log_error("cannot start %s from /proc/self/exe: %m", name);
        return false;
    }
    compile->state = COMPILE_RUNNING;
    uv_timer_start(&compile->timer, on_overdue, timeout_ms, 0);
    return true;
}

/* A reload may have taken its compiler away while it waited. */
static bool start(struct compile *compile)
{
    const struct control_survey *found = &compile->compilers->found;
    const struct control_compiler *compiler =
        control_find_compiler(&found->compilers, compile->product);
    const struct policy *policy = &compile->client->policy;

    if (!compiler)
        return false;

    const struct control_page page = {
        .setup = compile->compilers->setup,
        .limits.memory_bytes = policy->memory_bytes,
        .compile.toolchain = found->toolchains[compiler - found->compilers.list],
        .compile.product = compile->product,
        .compile.max_time_ms = policy->compile_time_ms,
        .compile.max_memory_bytes = policy->compile_memory_bytes,
        .compile.niceness = policy_niceness(policy),
    };
    if (!spawn(compile, CONTROL_COMPILER_NAME, &page, policy->compile_time_ms + COMPILERS_GRACE_MS))
        return false;

    compile->lease.limit_bytes = policy->memory_bytes;
    compile->lease.account->waiting_compiles--;
    compile->lease.account->running_compiles++;
    compile->lease.account->compiles++;
    client_log(compile->client, LOG_LEVEL_DEBUG, "compiler", "compiling for %s",
               hw_products[compile->product].target);
    process_send(&compile->process, (struct control_packet){.kind = CONTROL_HAND_OVER},
                 compile->relay);
    discard_socket(take_fd(&compile->relay));
    return true;
}

static void start_waiting(struct compilers *compilers)
{
    for (struct compile *compile = TAILQ_FIRST(&compilers->list), *next; compile; compile = next) {
        const struct client *client = compile->client;

        next = TAILQ_NEXT(compile, link);
        if (compile->state == COMPILE_WAITING &&
            client->account->running_compiles < client->policy.compiles && !start(compile))
            compile_end(compile);
    }
}

int compilers_open(struct compilers *compilers, struct client *client, uint64_t product)
{
    struct account *account = client->account;
    int relay[2];

    if (account->waiting_compiles >= CONTROL_MAX_WAITING_COMPILES ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, relay) < 0)
        return -1;

    struct compile *compile = compile_new(compilers);
    compile->client = client;
    compile->lease = (struct lease){.ledger = client->lease.ledger, .account = account};
    compile->product = product;
    compile->relay = relay[0];
    account->waiting_compiles++;
    account->references++;
    start_waiting(compilers);
    return relay[1];
}

void compilers_cancel(struct compilers *compilers, const struct client *client)
{
    for (struct compile *compile = TAILQ_FIRST(&compilers->list), *next; compile; compile = next) {
        next = TAILQ_NEXT(compile, link);
        if (compile->client != client)
            continue;
        compile->client = NULL;
        if (compile->state == COMPILE_WAITING)
            compile_end(compile);
        else
            compile_kill(compile);
    }
}

static void announce(const struct control_survey *found)
{
    size_t count = 0;

    for (size_t i = 0; i < CONTROL_MAX_COMPILERS; i++) {
        const struct control_compiler *compiler = &found->compilers.list[i];
        CLEANUP(free) char *targets = product_set_format(compiler->products);

        if (!compiler->products)
            continue;
        log_info("compiling with %s, version %s, for %s", found->toolchains[i].ocloc,
                 compiler->version, targets);
        count++;
    }
    if (!count)
        log_info("compiling with nothing: there is no ocloc to use, so clients must send zebins");
}

/* Every tenant runs this code, so no worker must be able to change it. */
static int seal_routines(struct compile *survey)
{
    const int seals = F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL;

    if (lseek(survey->routines_fd, 0, SEEK_END) <= 0 ||
        fcntl(survey->routines_fd, F_ADD_SEALS, seals) < 0)
        return -1;
    return take_fd(&survey->routines_fd);
}

/* A survey has read nothing from a client, so it can be believed. It is NULL if it has failed. */
static void end_survey(struct compilers *compilers, struct compile *survey)
{
    close_at_exit(&compilers->routines_fd);
    compilers->routines_fd = survey ? seal_routines(survey) : -1;
    compilers->found = survey ? survey->process.page->survey : (struct control_survey){0};
    compilers->known = true;
    announce(&compilers->found);
    compilers->callbacks->surveyed(compilers);
}

void compilers_survey(struct compilers *compilers, const struct config *config,
                      const struct control_setup *setup)
{
    struct control_page page = {.setup = *setup, .survey = config->compilers};

    compilers->setup = *setup;
    compilers_cancel(compilers, NULL);

    struct compile *survey = compile_new(compilers);
    if (!spawn(survey, CONTROL_SURVEY_NAME, &page, COMPILERS_SURVEY_TIMEOUT_MS)) {
        compile_end(survey);
        end_survey(compilers, NULL);
        return;
    }
    survey->routines_fd = memfd_create("zebind-routines", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    process_send(&survey->process, (struct control_packet){.kind = CONTROL_ROUTINES},
                 survey->routines_fd);
}

/* Whatever befalls a compiler is no strike: Intel's crashes on some valid code. */
void compilers_note_exit(struct compilers *compilers, pid_t pid, int status)
{
    struct compile *compile;

    TAILQ_FOREACH(compile, &compilers->list, link) {
        if (compile->state != COMPILE_WAITING && compile->process.pid == pid)
            break;
    }
    if (!compile)
        return;

    process_flush(&compile->process);
    if (compile->client && WIFSIGNALED(status))
        client_log(compile->client, LOG_LEVEL_WARNING, "compiler",
                   "compiler %d ended with signal %d", pid, WTERMSIG(status));
    if (!compile->lease.account && compile->state == COMPILE_RUNNING)
        end_survey(compilers, status == 0 ? compile : NULL);
    compile_end(compile);
    start_waiting(compilers);
}

void compilers_init(struct compilers *compilers, uv_loop_t *loop,
                    const struct compilers_callbacks *callbacks)
{
    *compilers = (struct compilers){.callbacks = callbacks, .loop = loop, .routines_fd = -1};
    TAILQ_INIT(&compilers->list);
}

void compilers_finish(struct compilers *compilers)
{
    close_at_exit(&compilers->routines_fd);
}
