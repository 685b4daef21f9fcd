/* A connection's account with the supervisor: what it may use, and what it has used. Usage goes to
 * a page that the supervisor can read, so a run costs no system call. Only memory may be charged
 * and refunded off the loop's thread. */
#pragma once

#include "core/allowance.h"
#include "device/sharing.h"

struct tenant;

struct tenant *tenant_new_supervised(int control_fd, struct control_page *page,
                                     uint64_t lease_bytes);

/* An account with no supervisor behind it, for tests and fuzzing. */
struct tenant *tenant_new(const struct tenant_limits *limits);
void tenant_free(struct tenant *tenant);

/* A reload can change the limits at any time. */
const struct tenant_limits *tenant_limits(const struct tenant *tenant);

/* Charge mapped memory before allocating it. This fails with LimitExceeded. */
bool tenant_charge(struct tenant *tenant, uint64_t bytes, struct error *error);
void tenant_refund(struct tenant *tenant, uint64_t bytes);

/* For memory that a job can do without. See control_spare_bytes(). */
bool tenant_charge_if_spare(struct tenant *tenant, uint64_t bytes, struct error *error);

/* For memory from the heap. */
struct expense tenant_new_expense(struct tenant *tenant);
/* For what goes once a call has been answered. */
struct expense tenant_new_call_expense(struct tenant *tenant);

struct allowance *tenant_allowance(struct tenant *tenant);
uint64_t tenant_charged_bytes(struct tenant *tenant);

/* While the device is another connection's, nothing is submitted, and what is running should stop
 * soon. A worker that has set a deadline gets CONTROL_WAKE_SIGNAL when this changes. */
bool tenant_must_wait(const struct tenant *tenant);
bool tenant_is_contended(const struct tenant *tenant);
uint64_t tenant_waited_ns(const struct tenant *tenant);
struct device_sharing tenant_sharing(struct tenant *tenant);

/* A reload can change these too. */
const struct control_compilers *tenant_compilers(const struct tenant *tenant);

/* The file of system routines, which is borrowed; else -1. */
void tenant_set_routines_fd(struct tenant *tenant, int fd);
int tenant_routines_fd(const struct tenant *tenant);

/* Has a compiler for one of hw_products serve a duplicate of `socket`, now or in its turn. */
bool tenant_open_compiler(struct tenant *tenant, uint64_t product, int socket, struct error *error);

/* Names the device that the connection has settled on. */
void tenant_set_device(struct tenant *tenant, const char *name);

/* There is work for the device, which will have been stopped by this monotonic_ns(); 0 says none.
 * A worker that is still at work some seconds later is killed. So waiting for the client is rest.
 */
void tenant_set_deadline(struct tenant *tenant, uint64_t deadline_ns);

/* Counts a run that has ended, or was refused. `outcome` is ERROR_NONE for success. */
void tenant_count_run(struct tenant *tenant, enum error_kind outcome, uint64_t dispatches);
void tenant_count_time(struct tenant *tenant, uint64_t device_ns);

/* A strike: a run used up all of max_timeout_ms, was slow to stop, or made the kernel driver reset
 * the GPU. A run that stops promptly at a shorter timeout of the client's choice is not one. */
void tenant_report_hang(struct tenant *tenant);
