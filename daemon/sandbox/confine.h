/* SPDX-License-Identifier: MIT */
/* Takes from this process, for good, all that its role does not need. Each role has a file here
 * that says what it does need. */
#pragma once

#include <seccomp.h>

#include "base/macro.h"

enum {
    CONFINED_MAX_FDS = 2048
};

/* The kernel reads only the low half of an int. */
#define INT_MASK UINT32_MAX

/* Holds if (the call's argument & mask) == (value & mask). */
struct condition {
    int call;
    unsigned argument;
    uint64_t mask, value;
};

/* A seccomp filter in the making. It remembers its first failure, for confine() to report. */
struct filter {
    scmp_filter_ctx rules;
    int result;
};

/* Allows what any C program needs: memory that is not executable, threads, signals to itself, the
 * time, and the descriptors that it already has. Other calls fail, and do not kill: libraries probe
 * for files and for io_uring, and cope. */
struct filter filter_new(void);

void filter_allow(struct filter *filter, const int *calls, size_t count);
void filter_allow_if(struct filter *filter, const struct condition *conditions, size_t count);

#define FILTER_ALLOW(filter, calls) filter_allow(filter, calls, ARRAY_SIZE(calls))
#define FILTER_ALLOW_IF(filter, conditions) \
    filter_allow_if(filter, conditions, ARRAY_SIZE(conditions))

/* For a call whose caller must get another error than EPERM. */
void filter_fail(struct filter *filter, int call, int number);

/* Such a call waits for an answer from whoever holds the filter's listener. */
void filter_refer(struct filter *filter, struct condition condition);

/* Ends `filter`. Of the capabilities, only those in the mask stay. `listener` is NULL unless calls
 * are referred. Logs the cause of a failure, with `role` for a name. */
bool confine(const char *role, struct filter *filter, uint32_t kept_capabilities, int *listener);
