/* A whole connection to a software device, and its client, in one thread. */
#pragma once

#include "core/tenant.h"
#include "proto/varlink.h"
#include "worker/connection.h"

#define CHECK(condition) ((condition) ? (void)0 : abort())

struct conversation {
    struct stream client;

    /* The rest is private. */
    struct tenant *tenant;
    struct device_list devices;
    uv_loop_t loop;
    int worker_fd;
};

void conversation_init(struct conversation *conversation);

/* Sends what was queued on `client`, checks the replies, and then that all has been given back.
 * `on_reply` may be NULL. The client's side is shut down once it has returned true, or at once. */
void conversation_run(struct conversation *conversation, bool (*on_reply)(const json_t *reply));

int sealed_memfd(const void *bytes, size_t size);

/* `square`, for soft-skl. It is a memfd, so that the connection needs no thread to read it. */
int zebin_memfd(void);

#define LOAD_CALL "{\"method\":\"io.zebind.Load\",\"parameters\":{\"zebin\":{\"fd\":0}}}"
