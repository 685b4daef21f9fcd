/* A thread that makes one blocking call at a time for a loop that must not block. */
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <uv.h>

#include "base/macro.h"

struct waiter {
    void (*block)(struct waiter *waiter); /* on the thread */
    void (*done)(struct waiter *waiter);  /* then on the loop */
    atomic_bool interrupted;              /* asks block() to return soon */

    uv_async_t wake_loop;
    sem_t wake_thread;
    pthread_t thread;
    bool has_thread;
    atomic_bool returned;
    atomic_bool stopping;
};

/* The two callbacks are set beforehand. These return 0 or a negated errno. */
int waiter_init(struct waiter *waiter, uv_loop_t *loop);
int waiter_run(struct waiter *waiter);

/* Interrupts block(), and waits for it. done() is not called again. `wake_loop` is then the owner's
 * to close. */
void waiter_stop(struct waiter *waiter);
