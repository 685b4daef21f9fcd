/* SPDX-License-Identifier: MIT */
/* A zebin as libdw can read it. That relocates nothing for a machine that it does not know. */
#pragma once

#include "zebin/object.h"

/* `original` is the object's whole file. The copy has the same size, and is for free(). */
uint8_t *debug_copy_new(const struct object *object, const uint8_t *original, size_t size);
