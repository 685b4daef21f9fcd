/* SPDX-License-Identifier: MIT */
/* The memory that a process has leased from the supervisor, and how much of it is in use. A charge
 * is arithmetic until the lease is used up. Any thread may call these. */
#pragma once

#include "base/budget.h"
#include "base/mutex.h"
#include "proto/control.h"

/* Some of each is not charged. Calls have their own, so that a tenant can still read and release
 * when what it keeps has brought it to its limit. */
enum heap_use {
    HEAP_KEPT,
    HEAP_FOR_CALLS,
    HEAP_USE_COUNT,
};

struct heap_account {
    struct budget budget;

    /* The rest is private. */
    struct allowance *allowance;
    uint64_t bytes, free_bytes;
};

struct allowance {
    struct heap_account heaps[HEAP_USE_COUNT];

    /* The rest is private. */
    int control_fd; /* -1 with no supervisor */
    struct control_page *page;

    pthread_mutex_t lock;
    uint64_t lease_bytes, charged_bytes;
    uint64_t heap_charge; /* by the most that they have held: free() gives no pages back */

    _Atomic uint32_t request_count;
    uint64_t requested_bytes; /* 0 once the answer has been taken */
    uint64_t refused_bytes;   /* 0 once the refusal has been passed on */
    struct control_packet refusal;
};

void allowance_init(struct allowance *allowance, int control_fd, struct control_page *page,
                    uint64_t lease_bytes);

/* For memory that is mapped, and goes back to the system when it is freed. */
bool allowance_charge(struct allowance *allowance, uint64_t bytes, struct error *error);
void allowance_refund(struct allowance *allowance, uint64_t bytes);

/* The same, only while control_spare_bytes() stay free for the tenant and for the daemon. */
bool allowance_charge_if_spare(struct allowance *allowance, uint64_t bytes);

/* Of both kinds, with the heap that is free of charge. */
uint64_t allowance_used_bytes(struct allowance *allowance);

/* Gives the heap's free pages back to the system, and refunds them. */
void allowance_trim(struct allowance *allowance);

/* Between these, the calling thread's charges fail rather than wait long for the supervisor. The
 * second says whether one did. The process then gets CONTROL_WAKE_SIGNAL with the answer. */
void allowance_begin_hurry(void);
bool allowance_end_hurry(void);

/* Whether the answer that a hurried charge did not wait for has yet to come. */
bool allowance_is_pending(const struct allowance *allowance);
