/* CreateBuffer, WriteBuffer and ReadBuffer. */
#include <inttypes.h>

#include "worker/bounds.h"
#include "worker/intake.h"
#include "worker/methods/methods.h"
#include "worker/reading.h"
#include "worker/reply.h"

/* Before a device is chosen, a buffer that none could take would get every zebin refused. */
static bool check_size_for_some_device(const struct call *call, struct error *error)
{
    const struct device_list *list = call->session->devices;
    uint64_t size = call->request.create.buffer->size.value, largest = 0;

    for (size_t i = 0; i < list->count; i++)
        largest = MAX(largest, list->devices[i]->gpu.max_buffer_bytes);
    return size <= largest ||
           FAIL(error, ERROR_LIMIT_EXCEEDED, "buffer-size",
                "the buffer needs %" PRIu64 " bytes, and no device takes more than %" PRIu64, size,
                largest);
}

static bool choose_device(struct call *call, struct error *error)
{
    const char *device = call->request.create.device;

    return !device || intake_choose_device(call, device, NULL, error);
}

static bool make_buffer(struct call *call, struct error *error)
{
    if (!call->session->context && !check_size_for_some_device(call, error))
        return false;
    if (call->session->buffers.count == MAX_BUFFERS)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "buffers",
                    "a connection can have %d buffers; release some", MAX_BUFFERS);

    struct scope scope = {call->session, call->session->context, .arena = &call->arena};
    call->state = intake_buffer(call, &scope, call->request.create.buffer, "buffer", error);
    return call->state;
}

static bool keep_buffer(struct call *call, struct error *error UNUSED)
{
    /* A device on trial settles the buffers from before it, and this is none of those. */
    session_end_trial(call->session, true);
    session_add_buffer(call->session, TAKE_POINTER(call->state));
    return true;
}

static void drop_buffer(struct call *call)
{
    buffer_free(call->state);
}

const struct method create_buffer_method = {
    .name = "io.zebind.CreateBuffer",
    .schema = &create_schema,
    .steps = {choose_device, make_buffer, keep_buffer},
    .finish = drop_buffer,
};

static struct buffer *find_buffer(const struct call *call, const char *name, struct error *error)
{
    struct buffer *buffer = session_find_buffer(call->session, NULL, name, error);

    if (!buffer)
        error_nest_field(error, "name");
    return buffer;
}

static bool write_buffer(struct call *call, struct error *error)
{
    const struct write_request *request = &call->request.write;
    struct buffer *buffer = find_buffer(call, request->name, error);
    struct source data;

    if (!buffer)
        return false;
    if (!files_find_source(&call->files, request->data, &data, error)) {
        error_nest_field(error, "data");
        return false;
    }
    if (!buffer_check_range(buffer, request->offset.value, data.size, "data", error))
        return false;
    intake_data(call, buffer, request->offset.value, &data, "data");
    return true;
}

const struct method write_buffer_method = {
    .name = "io.zebind.WriteBuffer",
    .schema = &write_schema,
    .steps = {write_buffer},
};

static bool read_buffer(struct call *call, struct error *error)
{
    const struct read_request *request = &call->request.read;
    struct buffer *buffer = find_buffer(call, request->name, error);
    struct readings *readings = call->state = ARENA_NEW(&call->arena, struct readings, 1);

    readings->items = ARENA_NEW(&call->arena, struct reading, 1);
    if (!buffer || !readings_add(readings, call, buffer, request, "fd", error))
        return false;
    return (call->more || reply_check_fits(call, readings_chunk_bytes(readings), error)) &&
           readings_reserve(readings, call, error);
}

static enum reply_status send_chunks(struct call *call, struct writer *writer)
{
    struct readings *readings = call->state;

    if (readings_fetch(readings, call))
        return REPLY_CONTINUES;
    varlink_begin_reply(writer);
    readings_write(readings, call, writer);
    varlink_end_reply(writer, readings->count);
    return readings->count ? REPLY_CONTINUES : REPLY_WAS_LAST;
}

const struct method read_buffer_method = {
    .name = "io.zebind.ReadBuffer",
    .schema = &read_schema,
    .steps = {read_buffer},
    .reply = send_chunks,
};
