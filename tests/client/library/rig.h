/* SPDX-License-Identifier: MIT */
/* libzebind, as a host program sees it. test_library.py runs these programs beside a daemon, in a
 * folder of zebins.
 *
 * This host gives jansson an allocator of its own, whose blocks free() cannot take. Each test must
 * give back all of those, and all of its descriptors. */
#pragma once

#include "support/unit.h"

#include <string.h>
#include <zebind.h>

#define ASSERT_OK(call)                                   \
    do {                                                  \
        if ((call) != 0)                                  \
            fail_msg("%s", zebind_error_message(zebind)); \
    } while (0)

#define ASSERT_CONTAINS(text, part)                      \
    do {                                                 \
        if (!strstr(text, part))                         \
            fail_msg("no \"%s\" in \"%s\"", part, text); \
    } while (0)

#define UNMAPPED_ADDRESS 0x765432100000

/* Counts of ints. The library sends up to 32 KiB in the message. */
enum {
    SMALL = 4,
    LARGEST_INLINE = 32 * KIB / sizeof(int),
    SMALLEST_STAGED = LARGEST_INLINE + 1,
    LARGE = 5 * MIB,
};

extern struct zebind *zebind;
extern struct zebind_program *program; /* k.zebin */

extern struct json_heap {
    _Atomic size_t blocks;
    _Atomic size_t total_bytes;
    size_t fail_after; /* this many more allocations, unless it is 0 */
} json_heap;

int rig_set_up(void **state);
int rig_set_up_with_no_device(void **state);
int rig_tear_down(void **state);

#define CONNECTED(test) cmocka_unit_test_setup_teardown(test, rig_set_up, rig_tear_down)
#define FRESH(test) cmocka_unit_test_setup_teardown(test, rig_set_up_with_no_device, rig_tear_down)

int count_descriptors(void);
/* From malloc(). */
void *read_file(const char *path, size_t *size);
int *counting(size_t count);
void assert_counts_from(const int *values, size_t count, int first);

struct zebind_job *job_for(const char *kernel, uint64_t items);
/* to[i] = from[i] + amount */
struct zebind_job *job_that_adds(uint64_t count, int amount);
void add_own_buffers(struct zebind_job *job, const int *from, int *to, size_t count);
/* Adds 1 to the first int of a buffer that lasts. */
struct zebind_job *job_that_counts(const char *buffer);
struct zebind_job *job_that_faults(void);
struct zebind_job *endless_job(void);

int first_int_of(const char *buffer);
/* Runs the job, frees it, and returns its status. */
int run_once(struct zebind_job *job);
/* One turn of a host's event loop. */
int poll_and_dispatch(void);
