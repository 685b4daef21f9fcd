/* What becomes of a buffer that has come back. */
#pragma once

#include "zebinctl/job/job.h"

/* Returns NULL, or how the buffer departs from what was expected. */
const char *result_compare(struct buffer *buffer);

/* The same, for other bytes, whose value is to follow `preposition`. */
const char *result_differ(const struct buffer *buffer, const struct region *other,
                          const char *preposition);

/* "NAME: 1 2 3", with a line for each row if there are several. */
void result_print(const struct buffer *buffer);

/* Nested lists, in the buffer's shape. NaN and the infinities are strings. */
void result_print_json(const struct buffer *buffer);
