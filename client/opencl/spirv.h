/* SPDX-License-Identifier: MIT */
/* The little that the driver must know of SPIR-V. The compiler checks the rest. */
#pragma once

#include "base/macro.h"

/* Whether it has a module's header, and whole words. */
bool spirv_is_module(const void *bytes, size_t size);

/* The bytes of a specialisation constant, which are 1 for a bool; 0 if there is none. */
size_t spirv_constant_bytes(const uint32_t *module, size_t size, uint32_t id);
