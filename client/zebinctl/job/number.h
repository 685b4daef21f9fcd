/* SPDX-License-Identifier: MIT */
/* Numbers that a job works out: a buffer's extents, and values that change within a repeat. */
#pragma once

#include "zebinctl/job/job.h"

/* A number in place of "NAME.count", "NAME.width" and the like; any other node as it is. */
const struct tree_node *number_expand(const struct job *job, const struct tree_node *node);

/* A whole number, or one of those. */
uint64_t size_evaluate(const struct job *job, const struct tree_node *node, uint64_t least);

/* The list of {each: [...]}, or NULL for any other node. Dies if this, or a counter, is in a
 * dispatch that does not repeat. */
const struct tree_node *changing_list(const struct dispatch *dispatch,
                                      const struct tree_node *node);

/* From {from: ...}, for values of `type` that are at least `least`. Dies if one would not be. */
struct counter counter_read(const struct job *job, const struct tree_node *node, uint64_t repeat,
                            const struct scalar_type *type, long double least);
long double counter_value(const struct counter *counter, uint64_t repetition);
