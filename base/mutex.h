/* SPDX-License-Identifier: MIT */
#pragma once

#include <pthread.h>

#include "base/macro.h"

static inline pthread_mutex_t *lock_mutex(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    return mutex;
}

DEFINE_CLEANUP(pthread_mutex_t *, pthread_mutex_unlock)

/* To the end of the scope. */
#define HOLD_MUTEX(mutex) \
    CLEANUP(pthread_mutex_unlock) pthread_mutex_t *held_mutex = lock_mutex(mutex)
