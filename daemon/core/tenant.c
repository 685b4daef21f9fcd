#include "core/tenant.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

struct tenant {
    int control_fd; /* -1 with no supervisor; the page is then our own */
    struct control_page *page;
    int routines_fd;
    struct allowance allowance;
};

struct tenant *tenant_new_supervised(int control_fd, struct control_page *page,
                                     uint64_t lease_bytes)
{
    struct tenant *tenant = XNEW(struct tenant);

    *tenant = (struct tenant){.control_fd = control_fd, .page = page, .routines_fd = -1};
    allowance_init(&tenant->allowance, control_fd, page, lease_bytes);
    return tenant;
}

struct tenant *tenant_new(const struct tenant_limits *limits)
{
    struct control_page *page = XNEW(struct control_page);

    page->limits = *limits;
    return tenant_new_supervised(-1, page, 0);
}

void tenant_free(struct tenant *tenant)
{
    if (tenant && tenant->control_fd < 0)
        free(tenant->page);
    free(tenant);
}

const struct tenant_limits *tenant_limits(const struct tenant *tenant)
{
    return &tenant->page->limits;
}

/* A failure needs no handling: a worker is killed when its supervisor goes. */
static void tell(const struct tenant *tenant, enum control_kind kind, uint64_t bytes)
{
    if (tenant->control_fd >= 0)
        control_send(tenant->control_fd, (struct control_packet){kind, bytes}, -1);
}

bool tenant_charge(struct tenant *tenant, uint64_t bytes, struct error *error)
{
    return allowance_charge(&tenant->allowance, bytes, error);
}

bool tenant_charge_if_spare(struct tenant *tenant, uint64_t bytes, struct error *error)
{
    return allowance_charge_if_spare(&tenant->allowance, bytes) ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "memory", "there is no memory to spare");
}

void tenant_refund(struct tenant *tenant, uint64_t bytes)
{
    allowance_refund(&tenant->allowance, bytes);
}

struct expense tenant_new_expense(struct tenant *tenant)
{
    return (struct expense){.budget = &tenant->allowance.heaps[HEAP_KEPT].budget};
}

struct expense tenant_new_call_expense(struct tenant *tenant)
{
    return (struct expense){.budget = &tenant->allowance.heaps[HEAP_FOR_CALLS].budget};
}

struct allowance *tenant_allowance(struct tenant *tenant)
{
    return &tenant->allowance;
}

uint64_t tenant_charged_bytes(struct tenant *tenant)
{
    return allowance_used_bytes(&tenant->allowance);
}

bool tenant_must_wait(const struct tenant *tenant)
{
    return tenant->page->must_wait;
}

bool tenant_is_contended(const struct tenant *tenant)
{
    return tenant->page->is_contended;
}

uint64_t tenant_waited_ns(const struct tenant *tenant)
{
    return tenant->page->waited_ns;
}

struct device_sharing tenant_sharing(struct tenant *tenant)
{
    struct control_page *page = tenant->page;

    return (struct device_sharing){
        .priority = page->limits.priority,
        .budget = &tenant->allowance.heaps[HEAP_KEPT].budget,
        .must_wait = &page->must_wait,
        .changed = &page->changed,
        .busy_count = &page->busy_count,
    };
}

const struct control_compilers *tenant_compilers(const struct tenant *tenant)
{
    return &tenant->page->compilers;
}

void tenant_set_routines_fd(struct tenant *tenant, int fd)
{
    tenant->routines_fd = fd;
}

int tenant_routines_fd(const struct tenant *tenant)
{
    return tenant->routines_fd;
}

bool tenant_open_compiler(struct tenant *tenant, uint64_t product, int socket, struct error *error)
{
    struct control_packet answer;
    CLEANUP(close) int relay = -1;

    tell(tenant, CONTROL_COMPILE, product);
    if (!control_receive(tenant->control_fd, &answer, &relay) || answer.kind != CONTROL_COMPILING)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "compiles",
                    "this tenant has reached its limit of %d compiles that wait their turn",
                    CONTROL_MAX_WAITING_COMPILES);
    if (!control_send(relay, (struct control_packet){.kind = CONTROL_HAND_OVER}, socket))
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "compiles",
                    "cannot reach a compiler: %s; the daemon's log may say why", strerror(errno));
    return true;
}

void tenant_set_device(struct tenant *tenant, const char *name)
{
    snprintf(tenant->page->device_name, sizeof tenant->page->device_name, "%s", name);
}

void tenant_set_deadline(struct tenant *tenant, uint64_t deadline_ns)
{
    struct control_page *page = tenant->page;

    if (deadline_ns == page->deadline_ns)
        return;

    /* The supervisor clears `watched` and then reads the deadline: one of us sees the other. */
    page->deadline_ns = deadline_ns;
    if (deadline_ns && !page->watched) {
        page->watched = true;
        tell(tenant, CONTROL_WATCH, 0);
    }
}

/* With one writer, a counter needs no locked instruction. */
static void add(_Atomic uint64_t *counter, uint64_t amount)
{
    atomic_store_explicit(counter, *counter + amount, memory_order_relaxed);
}

void tenant_count_run(struct tenant *tenant, enum error_kind outcome, uint64_t dispatches)
{
    add(&tenant->page->runs, 1);
    add(&tenant->page->failed_runs, outcome != ERROR_NONE);
    add(&tenant->page->dispatches, dispatches);
}

void tenant_count_time(struct tenant *tenant, uint64_t device_ns)
{
    add(&tenant->page->device_ns, device_ns);
}

void tenant_report_hang(struct tenant *tenant)
{
    tell(tenant, CONTROL_HANG, 0);
}
