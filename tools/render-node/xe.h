/* What the parts of the node's xe share. */
#pragma once

#include "node.h"
#include "xe_rest.h"

bool xe_has_engine(struct xe_engine engine);
uint32_t xe_regions(void);
uint64_t xe_local_page_bytes(void);
int xe_read_syncs(struct job *job, const struct vm *vm, const struct xe_sync *syncs,
                  unsigned count);
