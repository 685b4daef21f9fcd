/* SPDX-License-Identifier: MIT */
#include "worker/dump.h"

#include <inttypes.h>

#include "base/log.h"
#include "batch/explain.h"

static void log_item(UNUSED void *context, const struct explain_item *item)
{
    log_debug("  0x%08" PRIx64 " %s", item->address, item->name);
}

static void log_field(UNUSED void *context, const struct explain_field *field)
{
    log_debug("      %s: %s", field->name, field->value);
}

static void log_nothing(UNUSED void *context)
{
}

void dump_batch(const struct batch *batch, const struct launch *launch)
{
    log_debug("batch at 0x%" PRIx64 ", of kernel \"%.100s\"", batch->start_address,
              launch->request.kernel->name);
    batch_explain(batch, &launch,
                  &(struct explain_visitor){log_item, log_field, log_nothing, NULL});
}

void dump_outcome(const struct batch *batch, const struct device_submission *submission)
{
    const char *reached = batch_read_progress(batch).ended ? "ran to its end"
                          : batch_has_started(batch)       ? "started, and did not end"
                                                           : "did not start";

    log_debug("batch at 0x%" PRIx64 " %s%s%s", batch->start_address, reached,
              submission->error.kind ? ": " : "",
              submission->error.kind ? submission->error.message : "");
}
