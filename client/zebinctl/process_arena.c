/* SPDX-License-Identifier: MIT */
#include "zebinctl/process_arena.h"

struct arena process_arena;
