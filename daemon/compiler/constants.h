/* SPDX-License-Identifier: MIT */
/* Specialisation constants. Older versions of ocloc take none, so each value is written into the
 * SPIR-V, in place of the constant's default. */
#pragma once

#include "compiler/request.h"

/* Also puts the words in this machine's byte order. */
bool spirv_specialise(uint32_t *words, size_t size, const struct constant_request *constants,
                      size_t count, struct error *error);
