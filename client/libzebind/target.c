/* SPDX-License-Identifier: MIT */
#include "libzebind/target.h"

#include <string.h>

static bool is_device_name(const char *text)
{
    return strncmp(text, "pci-", strlen("pci-")) == 0 ||
           strncmp(text, "soft-", strlen("soft-")) == 0;
}

static int list_devices(struct zebind *zebind, json_t **reply)
{
    struct request request = {.method = "io.zebind.ListDevices", .parameters = json_object()};

    return connection_call(zebind, request, reply);
}

/* The question must not wait behind queued jobs, nor come between a job and one linked to it. */
static int learn_targets(struct zebind *zebind)
{
    if (!zebind->in_callback && pipeline_is_empty(&zebind->pipeline)) {
        bool latest_failed = zebind->pipeline.latest_failed;
        int status = list_devices(zebind, &zebind->targets);

        zebind->pipeline.latest_failed |= latest_failed;
        return status;
    }

    struct zebind *other = zebind_new(zebind->socket_path);
    if (!other)
        return FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "out of memory");
    int status = list_devices(other, &zebind->targets);
    if (status)
        connection_fail(zebind, &other->latest);
    zebind_free(other);
    return status;
}

int target_resolve(struct zebind *zebind, const char **device)
{
    const json_t *entry;

    if (!*device || is_device_name(*device))
        return ZEBIND_OK;
    int status = zebind->targets ? ZEBIND_OK : learn_targets(zebind);
    for (size_t i = 0; (entry = member_at(zebind->targets, "devices", i)); i++) {
        if (strcmp(member_string(entry, "target") ?: "", *device) == 0) {
            *device = member_string(entry, "name") ?: *device;
            break;
        }
    }
    return status;
}
