/* SPDX-License-Identifier: MIT */
/* What went wrong, as zebind_error_message() and its fellows give it. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "libzebind/zebind.h"

struct failure {
    int status;
    int64_t dispatch;
    struct error text;
};

/* Returns the status, which is never 0. */
#define SET_FAILURE_ABOUT(failure, code, subject, ...)                                        \
    (error_set(&(failure)->text, ERROR_NONE, subject, __VA_ARGS__), (failure)->dispatch = -1, \
     (failure)->status = (code))
#define SET_FAILURE(failure, code, ...) SET_FAILURE_ABOUT(failure, code, NULL, __VA_ARGS__)

/* jansson does not say why it could not build a value from the caller's. */
#define CANNOT_BUILD "a string is NULL or not UTF-8, a number is not finite, or memory ran out"

/* Takes an error that the daemon sent, by its full name. */
void failure_from_reply(struct failure *failure, const char *name, const json_t *parameters);
