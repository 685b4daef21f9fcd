/* A job's buffers: their names, types and shapes. */
#pragma once

#include "zebinctl/job/job.h"

/* Checks the keys, and no more. */
struct buffer *buffer_define(struct job *job, const char *name, const struct tree_node *node);

struct buffer *buffer_find(const struct job *job, const char *name);
/* Dies, with the near name, if there is none. */
struct buffer *buffer_named(const struct job *job, const struct tree_node *where, const char *name);

/* Settles the type and shape, once the buffer's first parameter is known. */
void buffer_resolve(const struct job *job, struct buffer *buffer);

/* Warns if the kernel would misread the elements. */
void buffer_check_parameter(const struct buffer *buffer, const struct parameter *parameter,
                            const struct tree_node *where);
