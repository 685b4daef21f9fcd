/* SPDX-License-Identifier: MIT */
/* Takes in the zebins and the buffers that calls bring. Their bytes are in place by the call's next
 * step. */
#pragma once

#include "worker/call.h"
#include "worker/commands.h"

/* Fills in `call->zebin`. */
bool intake_fetch_zebin(struct call *call, const struct bytes_request *request,
                        struct error *error);

/* As session_choose_device(), and gives a device on trial what the buffers from before it hold. */
bool intake_choose_device(struct call *call, const char *name, const struct zebin_archive *archive,
                          struct error *error);

/* Chooses the device, and loads `call->zebin` there. */
struct module *intake_load_zebin(struct call *call, const char *device, struct error *error);

/* Makes a buffer whose name neither the session nor the scope has. If the scope has no context, it
 * waits for a device; on the null device, its data count only for their size. `field` names the
 * Buffer. */
struct buffer *intake_buffer(struct call *call, struct scope *scope,
                             const struct buffer_request *request, const char *field,
                             struct error *error);

/* Adds a job's "buffers" to the scope. */
bool intake_own_buffers(struct call *call, struct scope *scope, struct error *error);

void intake_data(struct call *call, struct buffer *buffer, uint64_t offset,
                 const struct source *data, const char *field);
