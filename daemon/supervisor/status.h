/* The reply to io.zebind.admin.Status. */
#pragma once

#include "proto/writer.h"
#include "supervisor/pool.h"

void status_write(struct writer *out, const struct ledger *ledger, struct pool *pool,
                  uint64_t start_ms, uint64_t now_ms);
