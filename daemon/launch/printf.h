/* What kernels leave for us to read: printf records and failed assertions. None of it is trusted.
 */
#pragma once

#include "base/budget.h"
#include "zebin/program.h"

/* The compiler builds this size into every kernel. */
#define PRINTF_BUFFER_BYTES (4 * MIB)
#define ASSERT_BUFFER_BYTES (64 * KIB)

/* Records point at their strings, which are in the programs that ran. */
struct printf_source {
    struct gpu_span buffer;
    const struct program *const *programs;
    size_t program_count;
};

/* Valid UTF-8 with no NUL inside. Start with all zeroed but `limit` and the expense's budget. */
struct printf_output {
    char *text; /* NULL until there is some */
    size_t length;
    size_t capacity;
    size_t limit; /* of `length`, but for one closing line that says that output was lost */
    bool full;
    size_t read; /* for the reader: how much of the text it has passed on */

    struct expense expense;
    bool is_starved; /* it is full because the budget is */
};

/* Frees the text. It can then take more. */
void printf_output_clear(struct printf_output *output);

/* Of a buffer that a kernel is still writing, only so much can be read. */
#define PRINTF_PEEK_BYTES (256 * KIB)

/* Adds the records from the offset `taken`, or 0, up to the first that is not yet whole. Returns
 * the next such offset. */
uint32_t printf_peek(const struct printf_source *source, uint32_t taken,
                     struct printf_output *output);

/* Adds the rest of the records, and resets the buffer. The kernel must have stopped. Records that
 * are damaged, or were lost to a full buffer, leave a line that says so. */
void printf_drain(const struct printf_source *source, uint32_t taken, struct printf_output *output);

/* False, with a Fault that has the kernel's message, if an assertion failed. Resets the buffer. */
bool assert_check(const struct printf_source *source, struct error *error);

void printf_reset(struct gpu_span buffer);
void assert_reset(struct gpu_span buffer);
