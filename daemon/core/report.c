/* SPDX-License-Identifier: MIT */
#include "core/report.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "batch/explain.h"

static struct printf_source source_of(const struct launch *launch, enum launch_memory kind)
{
    return (struct printf_source){launch->memory[kind], &launch->request.program, 1};
}

void report_printf_so_far(const struct launch *launch, uint32_t *taken,
                          struct printf_output *output)
{
    const struct printf_source source = source_of(launch, LAUNCH_MEMORY_PRINTF);

    *taken = printf_peek(&source, *taken, output);
}

void report_at_end(const struct launch *launch, uint32_t taken, struct printf_output *output,
                   struct error *error)
{
    if (launch->memory_bytes[LAUNCH_MEMORY_PRINTF]) {
        const struct printf_source source = source_of(launch, LAUNCH_MEMORY_PRINTF);

        printf_drain(&source, taken, output);
        if (output->is_starved && !error->kind)
            error_set(error, ERROR_LIMIT_EXCEEDED, "memory",
                      "no memory is left for what kernel \"%s\" printed, after %zu bytes that have "
                      "not been read",
                      SHORT_NAME(launch->request.kernel->name), output->length - output->read);
    }
    if (launch->memory_bytes[LAUNCH_MEMORY_ASSERT] && error->kind != ERROR_DEVICE_LOST) {
        const struct printf_source source = source_of(launch, LAUNCH_MEMORY_ASSERT);

        assert_check(&source, error);
    }
}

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

void report_batch(const struct batch *batch, const struct launch *launch)
{
    log_debug("batch at 0x%" PRIx64 ", of kernel \"%s\"", batch->start_address,
              SHORT_NAME(launch->request.kernel->name));
    batch_explain(batch, &launch,
                  &(struct explain_visitor){log_item, log_field, log_nothing, NULL});
}

void report_outcome(const struct batch *batch, const struct device_submission *submission)
{
    const char *reached = batch_read_progress(batch).ended ? "ran to its end"
                          : batch_has_started(batch)       ? "started, and did not end"
                                                           : "did not start";

    log_debug("batch at 0x%" PRIx64 " %s%s%s", batch->start_address, reached,
              submission->error.kind ? ": " : "",
              submission->error.kind ? submission->error.message : "");
}
