/* SPDX-License-Identifier: MIT */
/* Filling in a struct zebind_error, which may be NULL. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "libzebind/zebind-context.h"

void failure_set(struct zebind_error *failure, int status, const char *subject, const char *format,
                 ...) PRINTF_LIKE(4);

/* These return the status, which is never 0. */
#define SET_FAILURE_ABOUT(failure, code, subject, ...)    \
    ({                                                    \
        failure_set(failure, code, subject, __VA_ARGS__); \
        (code);                                           \
    })
#define SET_FAILURE(failure, code, ...) SET_FAILURE_ABOUT(failure, code, NULL, __VA_ARGS__)
#define OUT_OF_MEMORY(failure) SET_FAILURE(failure, ZEBIND_ERROR_SYSTEM, "out of memory")

static inline int failure_copy(struct zebind_error *failure, const struct zebind_error *cause)
{
    if (failure)
        *failure = *cause;
    return cause->status;
}

/* jansson does not say why it could not build a value from the caller's. */
#define CANNOT_BUILD "a string is NULL or not UTF-8, a number is not finite, or memory ran out"

/* These take an error that the daemon sent, by its full name, and a queue's Failure. */
void failure_from_reply(struct zebind_error *failure, const char *name, const json_t *parameters);
void failure_from_queue(struct zebind_error *failure, const json_t *description);
