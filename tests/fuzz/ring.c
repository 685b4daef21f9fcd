/* A ring's records, through a whole connection that has a program, buffers and two queues. */
#include "proto/ring.h"

#include <string.h>
#include <sys/mman.h>

#include "proto/schema.h"
#include "tests/fuzz/conversation.h"
#include "tests/fuzz/target.h"

#define CALL(method, ...) "{\"method\":\"io.zebind." method "\",\"parameters\":" #__VA_ARGS__ "}"

/* clang-format off */
static const char open_call[] = CALL("OpenRing", {"fd": 0, "versions": [1]});
static const char *const setup_calls[] = {
    CALL("CreateBuffer", {"buffer": {"name": "a", "size": 4096, "address": 70368744177664}}),
    CALL("CreateBuffer", {"buffer": {"name": "i", "image": {"kind": "image3d", "order": "rg",
         "channel": "float", "width": 3, "height": 2, "depth": 2}}}),
    CALL("CreateQueue", {"slot": 0}),
    CALL("CreateQueue", {}),
};
static const char *const last_calls[] = {
    CALL("Wait", {"queue": 1, "sequence": 1, "timeoutMs": 1}),
    CALL("Release", {"queues": [2], "buffers": ["i"]}),
};
/* clang-format on */

static struct conversation conversation;
static struct ring_memory *memory;
static struct blob records;

static void queue_call(const char *text, int fd)
{
    CHECK(stream_queue(&conversation.client, text, strlen(text), &fd, fd >= 0));
    if (fd >= 0)
        close(fd);
}

/* The records can be written once the second queue is there. */
static bool on_reply(const json_t *reply)
{
    CHECK(!json_object_get(reply, "error"));
    if (json_integer_value(json_object_get(json_object_get(reply, "parameters"), "queue")) != 2)
        return false;

    ring_store(memory, 0, records.bytes, records.size);
    memory->written = records.size;
    for (size_t i = 0; i < ARRAY_SIZE(last_calls); i++)
        queue_call(last_calls[i], -1);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct ring_memory zeros;
    const int fd = sealed_memfd(&zeros, sizeof zeros);

    memory = mmap(NULL, sizeof *memory, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(memory != MAP_FAILED);
    records = (struct blob){data, MIN(size, RING_RECORD_SPACE)};

    conversation_init(&conversation);
    queue_call(LOAD_CALL, zebin_memfd());
    queue_call(open_call, fd);
    for (size_t i = 0; i < ARRAY_SIZE(setup_calls); i++)
        queue_call(setup_calls[i], -1);
    conversation_run(&conversation, on_reply);
    munmap(memory, sizeof *memory);
    return 0;
}
