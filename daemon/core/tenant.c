#include "core/tenant.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"

struct tenant {
    int control_fd; /* -1 with no supervisor; the page is then our own */
    struct control_page *page;
    uint64_t charged_bytes;
    uint64_t lease_bytes;
};

struct tenant *tenant_new_supervised(int control_fd, struct control_page *page,
                                     uint64_t lease_bytes)
{
    struct tenant *tenant = XNEW(struct tenant);

    *tenant = (struct tenant){.control_fd = control_fd, .page = page, .lease_bytes = lease_bytes};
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

static struct control_packet ask_for_lease(const struct tenant *tenant, uint64_t bytes)
{
    uint64_t limit_bytes = tenant->page->limits.memory_bytes;
    struct control_packet answer;

    if (tenant->control_fd < 0)
        return (struct control_packet){bytes <= limit_bytes ? CONTROL_GRANT : CONTROL_TENANT_FULL,
                                       limit_bytes};
    tell(tenant, CONTROL_LEASE, bytes);
    if (!control_receive(tenant->control_fd, &answer, NULL))
        return (struct control_packet){CONTROL_DAEMON_FULL, 0};
    return answer;
}

static bool extend_lease(struct tenant *tenant, uint64_t more_bytes, struct error *error)
{
    uint64_t needed = tenant->charged_bytes + MIN(more_bytes, UINT64_MAX - tenant->charged_bytes);
    struct control_packet answer = ask_for_lease(tenant, needed);
    uint64_t left = answer.bytes - MIN(answer.bytes, tenant->charged_bytes);

    if (answer.kind == CONTROL_TENANT_FULL)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "memory",
                    "%" PRIu64 " more bytes of memory are needed, and %" PRIu64
                    " are left of this tenant's limit of %" PRIu64,
                    more_bytes, left, tenant->page->limits.memory_bytes);
    if (answer.kind != CONTROL_GRANT)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "memory",
                    "%" PRIu64 " more bytes of memory are needed, and the daemon has %" PRIu64
                    " left for all of its clients",
                    more_bytes, left);
    tenant->lease_bytes = answer.bytes;
    return true;
}

static void set_charged_bytes(struct tenant *tenant, uint64_t bytes)
{
    tenant->charged_bytes = bytes;
    atomic_store_explicit(&tenant->page->memory_bytes, bytes, memory_order_relaxed);
}

bool tenant_charge(struct tenant *tenant, uint64_t bytes, struct error *error)
{
    if (!range_fits(tenant->charged_bytes, bytes, tenant->lease_bytes) &&
        !extend_lease(tenant, bytes, error))
        return false;
    set_charged_bytes(tenant, tenant->charged_bytes + bytes);
    return true;
}

void tenant_refund(struct tenant *tenant, uint64_t bytes)
{
    uint64_t step_bytes = control_lease_step_bytes(tenant->page->limits.memory_bytes);

    assert(bytes <= tenant->charged_bytes);
    set_charged_bytes(tenant, tenant->charged_bytes - bytes);
    if (tenant->lease_bytes - tenant->charged_bytes > 2 * step_bytes) {
        tenant->lease_bytes = tenant->charged_bytes + step_bytes;
        tell(tenant, CONTROL_RETURN, tenant->lease_bytes);
    }
}

uint64_t tenant_charged_bytes(const struct tenant *tenant)
{
    return tenant->charged_bytes;
}

const struct control_compilers *tenant_compilers(const struct tenant *tenant)
{
    return &tenant->page->compilers;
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
                    "the daemon cannot start a compiler; its log says why");
    return true;
}

void tenant_set_device(struct tenant *tenant, const char *name)
{
    snprintf(tenant->page->device_name, sizeof tenant->page->device_name, "%s", name);
}

void tenant_set_deadline(struct tenant *tenant, uint64_t deadline_ns)
{
    struct control_page *page = tenant->page;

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

void tenant_count_run(struct tenant *tenant, enum error_kind outcome, uint64_t dispatches,
                      uint64_t device_ns)
{
    add(&tenant->page->runs, 1);
    add(&tenant->page->failed_runs, outcome != ERROR_NONE);
    add(&tenant->page->dispatches, dispatches);
    add(&tenant->page->device_ns, device_ns);
}

void tenant_report_hang(struct tenant *tenant)
{
    tell(tenant, CONTROL_HANG, 0);
}
