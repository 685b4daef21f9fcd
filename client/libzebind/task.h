/* SPDX-License-Identifier: MIT */
/* A task, as a record of the ring and as the parameters of Submit. */
#pragma once

#include "libzebind/queue.h"

/* Refuses what neither form can say. The rest is for the daemon to check. */
int task_check(const struct zebind_context *context, const struct zebind_task *task,
               struct zebind_error *error);

/* These take a task that has been checked. The second returns NULL if memory runs out. */
void task_put(struct ring_writer *writer, const struct zebind_queue *queue,
              const struct zebind_task *task);
json_t *task_describe(const struct zebind_queue *queue, const struct zebind_task *task);
