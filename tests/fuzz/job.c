/* A client's bytes, through a whole connection to a software device: framing, decoding, planning
 * and replies. The connection first loads a zebin, and the input comes with a memfd. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "core/tenant.h"
#include "proto/varlink.h"
#include "tests/fuzz/target.h"
#include "worker/connection.h"

#define ZEBIN TESTS "/conformance/samples/square-debug-skl-22.zebin"

#define CHECK(condition) ((condition) ? (void)0 : abort())

enum {
    MEMFD_BYTES = 8 * KIB
};

static const struct tenant_limits limits = {
    .memory_bytes = 8 * MIB,
    .max_timeout_ms = 10,
    .default_timeout_ms = 10,
};

static int sealed_memfd(const void *bytes, size_t size)
{
    int fd = memfd_create("input", MFD_ALLOW_SEALING);

    CHECK(write(fd, bytes, size) == (ssize_t)size && fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0);
    return fd;
}

/* A memfd, so that the connection needs no thread to read it. */
static int zebin_memfd(void)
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

static void queue_calls(struct stream *client, const uint8_t *data, size_t size)
{
    static const char load[] =
        "{\"method\":\"io.zebind.Load\",\"parameters\":{\"zebin\":{\"fd\":0}}}";
    static const uint8_t zeros[MEMFD_BYTES];
    const int fds[] = {sealed_memfd(zeros, sizeof zeros), zebin_memfd()};

    /* An input that starts with a NUL gets a connection with no device. */
    if (size && data[0])
        CHECK(stream_queue(client, load, strlen(load), &fds[1], 1));
    CHECK(stream_queue(client, (const char *)data, size, fds, ARRAY_SIZE(fds)));
    close(fds[0]);
    close(fds[1]);
}

static void check_reply(const struct stream_message *message)
{
    json_t *reply = json_loadb(message->text, message->length, JSON_REJECT_DUPLICATES, NULL);

    CHECK(!message->too_long && json_is_object(json_object_get(reply, "parameters")));
    json_decref(reply);
}

static void on_ended(void *context UNUSED)
{
}

/* Returns once the connection has answered everything, and closed. */
static void converse(struct stream *client, uv_loop_t *loop)
{
    enum stream_status status = STREAM_OK;
    struct stream_message message;

    while (status != STREAM_ENDED) {
        if (stream_flush(client) == STREAM_OK)
            shutdown(client->fd, SHUT_WR);
        uv_run(loop, UV_RUN_ONCE);
        while ((status = stream_receive(client)) == STREAM_OK) {
            while (stream_next(client, &message))
                check_reply(&message);
        }
        CHECK(status != STREAM_FAILED);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tenant *tenant = tenant_new(&limits);
    struct device_list devices;
    struct stream client;
    uv_loop_t loop;
    int ends[2];

    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && uv_loop_init(&loop) == 0);
    device_list_open(&devices, &(struct device_options){SOFT_DEVICES_ON, .soft_threads = 1});
    stream_init(&client, ends[0]);
    queue_calls(&client, data, size);

    connection_start(&loop, ends[1], &devices, tenant, on_ended, NULL);
    converse(&client, &loop);
    uv_run(&loop, UV_RUN_DEFAULT);
    CHECK(tenant_charged_bytes(tenant) == 0);

    stream_finish(&client);
    device_list_close(&devices);
    CHECK(uv_loop_close(&loop) == 0);
    tenant_free(tenant);
    return 0;
}
