/* SPDX-License-Identifier: MIT */
/* Keeps a shared buffer in step with the copy, its mirror, that a device which cannot use it in
 * place gets instead.
 *
 * The client may change other bytes during a run, and so may the mirror of another buffer on the
 * same memory. So only the bytes that the run changed are written back. A snapshot tells which. */
#pragma once

#include "worker/buffer.h"

/* Whether runs must keep it in step, from the next on. */
bool buffer_is_mirrored(const struct buffer *buffer);

/* At a run's start and end. */
bool mirror_refresh(struct buffer *buffer, struct error *error);
void mirror_write_back(const struct buffer *buffer);
