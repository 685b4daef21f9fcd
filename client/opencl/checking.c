/* SPDX-License-Identifier: MIT */
#include "opencl/checking.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/macro.h"

static bool is_on;

static void read_setting(void)
{
    const char *setting = secure_getenv("ZEBIND_CHECK");

    is_on = setting && *setting && strcmp(setting, "0") != 0;
}

bool checking_is_on(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_setting);
    return is_on;
}

void checking_report(const struct zebind_finding *finding, UNUSED void *userdata)
{
    static atomic_flag has_hinted = ATOMIC_FLAG_INIT;

    fprintf(stderr, "zebind: %s", finding->text);
    if (!finding->file && !atomic_flag_test_and_set(&has_hinted))
        fputs("zebind: hint: the kernel has no source lines. They need a build from source, not "
              "from a program's own cache, by ocloc 26.27; 22.43 writes none\n",
              stderr);
}

void checking_explain(const struct zebind_error *error)
{
    if (checking_is_on())
        fprintf(stderr, "zebind: ZEBIND_CHECK: %s\n", error->message);
}

char *checking_options(const char *options)
{
    char *all;

    return asprintf(&all, "%s%s", options, checking_is_on() ? " -g" : "") < 0 ? NULL : all;
}
