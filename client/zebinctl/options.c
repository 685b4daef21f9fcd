/* SPDX-License-Identifier: MIT */
#include "zebinctl/options.h"

struct options options;
