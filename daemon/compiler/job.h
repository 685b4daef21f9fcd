/* SPDX-License-Identifier: MIT */
/* Compile and Link: from a client's call to a command for ocloc, and from its end to a reply. */
#pragma once

#include "compiler/caller.h"
#include "compiler/ocloc.h"
#include "core/tenant.h"

/* Reads one job, has the started ocloc do it, and answers. */
void job_serve(struct caller *caller, struct ocloc *ocloc, struct tenant *tenant,
               const struct control_compile *setup);
