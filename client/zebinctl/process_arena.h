/* SPDX-License-Identifier: MIT */
#pragma once

#include "base/arena.h"

/* zebinctl does one thing and exits, so what is small is never freed. */
extern struct arena process_arena;
