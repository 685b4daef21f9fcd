/* SPDX-License-Identifier: MIT */
#include "zebinctl/job/comparison.h"

#include <string.h>

#include "hw/product.h"
#include "hw/product_set.h"
#include "zebinctl/job/load.h"
#include "zebinctl/job/results.h"
#include "zebinctl/job/transfer.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/session.h"

enum {
    MAX_DEVICES = 64
};

static void add_device(const char **names, size_t *count, const char *name)
{
    if (*count == MAX_DEVICES)
        die(EXIT_LIMIT_EXCEEDED, "a job can run on at most %d devices", MAX_DEVICES);
    names[(*count)++] = name;
}

const char *const *comparison_devices(const char *list)
{
    const char **names = ARENA_NEW(&process_arena, const char *, MAX_DEVICES + 1);
    char *rest = list ? arena_strndup(&process_arena, list, strlen(list)) : NULL;
    size_t count = 0;

    for (char *name; (name = strsep(&rest, ", "));) {
        const uint64_t range = strchr(name, ':') ? product_set_parse(name) : 0;

        for (size_t i = 0; i < hw_product_count; i++) {
            if (range >> i & 1)
                add_device(names, &count, hw_products[i].target);
        }
        if (*name && !range)
            add_device(names, &count, name);
    }
    if (!count)
        names[0] = list;
    return names;
}

/* What has an expected value is held to that, on every device. */
static void compare(struct buffer *first, struct execution *execution, const char *device,
                    json_t *differences)
{
    struct buffer other = *first;

    other.save_path = NULL;
    other.print = true;
    transfer_download(execution->zebind, &other);

    const char *difference =
        first->expected.kind
            ? result_compare(&other)
            : result_differ(&other, &first->result,
                            arena_printf(&process_arena, "but on %s", execution->first_device));
    if (difference)
        json_array_append_new(differences,
                              json_pack("{s:s, s:o, s:o}", "device", device, "buffer",
                                        json_text(first->name), "message", json_text(difference)));
    first->expected = other.expected;
    region_close(&other.result);
}

void comparison_run(struct job *job, struct execution *execution, const char *device,
                    json_t *differences)
{
    job->device = device;
    execution->zebind = session_reopen();
    job_load(job, execution->zebind);
    for (size_t i = 0; i < job->buffer_count; i++)
        transfer_upload(execution->zebind, &job->buffers[i]);
    execute(execution);
    for (size_t i = 0; i < job->buffer_count; i++) {
        if (buffer_is_result(&job->buffers[i]))
            compare(&job->buffers[i], execution, job->device, differences);
    }
}
