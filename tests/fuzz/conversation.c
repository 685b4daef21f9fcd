#include "tests/fuzz/conversation.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#define ZEBIN SOURCE_ROOT "/tests/conformance/samples/square-debug-skl-22.zebin"

static const struct tenant_limits limits = {
    .memory_bytes = 8 * MIB,
    .max_timeout_ms = 10,
    .default_timeout_ms = 10,
};

int sealed_memfd(const void *bytes, size_t size)
{
    int fd = memfd_create("input", MFD_ALLOW_SEALING);

    CHECK(write(fd, bytes, size) == (ssize_t)size && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    return fd;
}

int zebin_memfd(void)
{
    static uint8_t bytes[256 * KIB];
    static ssize_t size;

    if (!size) {
        CLEANUP(close) int fd = open(ZEBIN, O_RDONLY);
        size = read(fd, bytes, sizeof bytes);
        CHECK(size > 0);
    }
    return sealed_memfd(bytes, size);
}

void conversation_init(struct conversation *conversation)
{
    int ends[2];

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && uv_loop_init(&conversation->loop) == 0);
    conversation->tenant = tenant_new(&limits);
    device_list_open(&conversation->devices,
                     &(struct device_options){SOFT_DEVICES_ON, .soft_threads = 1});
    stream_init(&conversation->client, ends[0]);
    conversation->worker_fd = ends[1];
}

static void on_ended(void *context UNUSED)
{
}

/* Returns once the connection has answered everything, and closed. */
static void converse(struct stream *client, uv_loop_t *loop, bool (*on_reply)(const json_t *reply))
{
    enum stream_status status = STREAM_OK;
    struct stream_message message;

    while (status != STREAM_ENDED) {
        if (stream_flush(client) == STREAM_OK && !on_reply)
            shutdown(client->fd, SHUT_WR);
        uv_run(loop, UV_RUN_ONCE);
        while ((status = stream_receive(client)) == STREAM_OK) {
            while (stream_next(client, &message)) {
                json_auto_t *reply =
                    json_loadb(message.text, message.length, JSON_REJECT_DUPLICATES, NULL);

                CHECK(!message.too_long && json_is_object(json_object_get(reply, "parameters")));
                if (on_reply && on_reply(reply))
                    on_reply = NULL;
            }
        }
        CHECK(status != STREAM_FAILED);
    }
}

void conversation_run(struct conversation *conversation, bool (*on_reply)(const json_t *reply))
{
    uv_loop_t *loop = &conversation->loop;

    connection_start(loop, conversation->worker_fd, &conversation->devices, conversation->tenant,
                     on_ended, NULL);
    converse(&conversation->client, loop, on_reply);
    uv_run(loop, UV_RUN_DEFAULT);
    CHECK(tenant_charged_bytes(conversation->tenant) == 0);

    stream_finish(&conversation->client);
    device_list_close(&conversation->devices);
    CHECK(uv_loop_close(loop) == 0);
    tenant_free(conversation->tenant);
}
