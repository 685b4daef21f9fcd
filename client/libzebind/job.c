#include "libzebind/job.h"

#include <stdio.h>

#include "libzebind/handle.h"
#include "libzebind/image.h"

enum {
    CHANGE_KEY_BYTES = 2 * sizeof "18446744073709551615"
};

struct transfer *transfer_find(const struct transfer_list *list, const char *name)
{
    int64_t index = member_integer(list->indices, name, -1);

    return index < 0 ? NULL : &list->items[index];
}

static bool can_build(const struct zebind_job *job)
{
    return job && !job->mistake.status;
}

static void misuse(struct zebind_job *job, const char *message)
{
    if (can_build(job))
        SET_FAILURE(&job->mistake, ZEBIND_ERROR_USAGE, "%s", message);
}

/* Takes a result of jansson's. */
static void check(struct zebind_job *job, int result)
{
    if (result < 0)
        misuse(job, CANNOT_BUILD);
}

static void set(struct zebind_job *job, const char *key, json_t *value)
{
    check(job, json_object_set_new(job ? job->parameters : NULL, key, value));
}

/* For what an older daemon would refuse even if it were false. */
static void set_if_true(struct zebind_job *job, const char *key, bool value)
{
    if (value)
        set(job, key, json_true());
    else
        json_object_del(job->parameters, key);
}

static struct zebind_job *job_new(struct zebind *zebind, const char *list_key)
{
    struct zebind_job *job = zebind ? calloc(1, sizeof *job) : NULL;

    if (!job) {
        if (zebind)
            FAIL_WITH(zebind, ZEBIND_ERROR_SYSTEM, "out of memory");
        return NULL;
    }
    job->references = 1;
    job->zebind = connection_hold(zebind);
    job->parameters = json_object();
    set(job, list_key, json_array());
    SET_FAILURE(&job->result, ZEBIND_ERROR_USAGE, "the job has not been submitted");
    return job;
}

struct zebind_job *zebind_job_new(struct zebind *zebind)
{
    return job_new(zebind, "dispatches");
}

static void free_transfers(struct transfer_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        json_decref(list->items[i].description);
    free(list->items);
    json_decref(list->indices);
}

struct zebind_job *job_hold(struct zebind_job *job)
{
    if (job)
        job->references++;
    return job;
}

void job_release(struct zebind_job *job)
{
    if (--job->references)
        return;
    free_transfers(&job->buffers);
    free_transfers(&job->reads);
    json_decref(job->parameters);
    json_decref(job->changes);
    json_decref(job->summary);
    json_decref(job->details);
    writer_finish(&job->printed);
    descriptor_release(job->zebin_file);
    connection_release(job->zebind);
    free(job);
}

void zebind_job_free(struct zebind_job *job)
{
    if (!job || job->freed)
        return;
    job->freed = true;
    job_release(job);
}

static void refer_to(struct zebind_job *job, json_t *object, const char *key, const void *pointer)
{
    const struct handle *handle = pointer;

    if (!can_build(job))
        return;
    if (!handle || handle->zebind != job->zebind || !handle_number(handle, key)) {
        misuse(job, "the program or prepared run is not one of this connection's");
        return;
    }
    job->connection_number = job->connection_number ?: handle->connection_number;
    check(job, json_object_set(object, key, handle_number(handle, key)));
}

struct zebind_job *zebind_job_new_replay(const struct zebind_prepared *prepared, uint64_t repeat)
{
    struct zebind_job *job =
        job_new(prepared ? ((const struct handle *)prepared)->zebind : NULL, "changes");

    if (!job)
        return NULL;
    job->replay = true;
    job->changes = json_object();
    refer_to(job, job->parameters, "prepared", prepared);
    set(job, "repeat", json_integer(wire_size(repeat)));
    return job;
}

void zebind_job_set_program(struct zebind_job *job, const struct zebind_program *program)
{
    refer_to(job, job ? job->parameters : NULL, "program", program);
}

void zebind_job_set_zebin(struct zebind_job *job, const void *zebin, size_t size)
{
    if (!zebin)
        misuse(job, "the zebin is NULL");
    if (!can_build(job))
        return;
    descriptor_release(TAKE_POINTER(job->zebin_file));
    job->zebin = (struct transfer){.source = zebin, .size = size};
}

void zebind_job_set_zebin_file(struct zebind_job *job, const char *path)
{
    if (!can_build(job))
        return;
    CLEANUP(close) int fd = file_open(&job->mistake, path);
    if (fd < 0)
        return;
    descriptor_release(job->zebin_file);
    job->zebin_file = descriptor_share(&job->zebind->transport.descriptors, fd);
    if (!job->zebin_file)
        SET_FAILURE(&job->mistake, ZEBIND_ERROR_SYSTEM, "cannot keep %s open: %m", path);
    job->zebin.source = NULL;
}

void zebind_job_set_device(struct zebind_job *job, const char *device)
{
    set(job, "device", device ? json_string(device) : json_null());
}

void zebind_job_set_timeout_ms(struct zebind_job *job, uint64_t timeout_ms)
{
    set(job, "timeoutMs", json_integer(wire_size(timeout_ms)));
}

void zebind_job_set_linked(struct zebind_job *job, bool linked)
{
    set(job, "linked", json_boolean(linked));
}

static int transfer_append(struct transfer_list *list, struct transfer transfer)
{
    if (list->count == list->capacity) {
        size_t capacity = 2 * list->capacity + 4;
        struct transfer *items = reallocarray(list->items, capacity, sizeof *items);

        if (!items)
            return -1;
        list->items = items;
        list->capacity = capacity;
    }
    list->indices = list->indices ?: json_object();
    if (json_object_set_new(list->indices, transfer_name(&transfer), json_integer(list->count)))
        return -1;
    json_incref(transfer.description);
    list->items[list->count++] = transfer;
    return 0;
}

static void add_transfer(struct zebind_job *job, struct transfer transfer)
{
    json_auto_t *description = transfer.description;

    if (job && job->pending)
        misuse(job, "a buffer or a read was added while the job was running");
    if (!description)
        misuse(job, CANNOT_BUILD);
    if (!can_build(job))
        return;

    struct transfer_list *list = transfer.destination ? &job->reads : &job->buffers;
    if (transfer_find(list, transfer_name(&transfer)))
        SET_FAILURE(&job->mistake, ZEBIND_ERROR_INVALID_JOB, "'%s' is %s twice",
                    transfer_name(&transfer), transfer.destination ? "read" : "added");
    else
        check(job, transfer_append(list, transfer));
}

void zebind_job_add_buffer(struct zebind_job *job, const char *name, const void *data,
                           uint64_t size)
{
    json_t *buffer = json_pack("{s:s, s:I}", "name", name, "size", wire_size(size));

    add_transfer(job, (struct transfer){.description = buffer, .source = data, .size = size});
}

static void add_image(struct zebind_job *job, const char *name, json_t *image, const void *data,
                      uint64_t size)
{
    json_t *buffer =
        json_pack("{s:s, s:I, s:o}", "name", name, "size", wire_size(size), "image", image);

    add_transfer(job, (struct transfer){.description = buffer, .source = data, .size = size});
}

void zebind_job_add_image(struct zebind_job *job, const char *name, const char *kind,
                          const char *order, const char *channel, const uint64_t *extents,
                          const void *data, uint64_t size)
{
    add_image(job, name, image_describe_by_extents(kind, order, channel, extents), data, size);
}

void zebind_job_add_described_image(struct zebind_job *job, const char *name,
                                    const struct zebind_image *image, const void *data,
                                    uint64_t size)
{
    add_image(job, name, image_describe(image), data, size);
}

void zebind_job_add_read(struct zebind_job *job, const char *name, void *destination, uint64_t size)
{
    if (!destination)
        misuse(job, "a read has no destination");
    add_transfer(job, (struct transfer){.description = json_pack("{s:s}", "name", name),
                                        .destination = destination,
                                        .size = size});
}

/* Adds a dispatch or a change, and makes it the one that arguments go to. */
static void append(struct zebind_job *job, bool is_change, json_t *entry)
{
    if (job && job->replay != is_change)
        misuse(job, is_change ? "only a replay has changes" : "a replay has no new dispatches");
    if (!can_build(job)) {
        json_decref(entry);
        return;
    }
    json_t *list = json_object_get(job->parameters, is_change ? "changes" : "dispatches");
    check(job, json_array_append_new(list, entry));
    job->current = can_build(job) ? entry : NULL;
}

static void set_sizes(struct zebind_job *job, unsigned dimensions, const uint64_t *global,
                      const uint64_t *local, const uint64_t *offset)
{
    const struct {
        const char *key;
        const uint64_t *sizes;
    } lists[] = {{"global", global}, {"local", local}, {"offset", offset}};

    if (dimensions < 1 || dimensions > 3)
        misuse(job, "a dispatch has one to three dimensions");
    for (size_t i = 0; i < ARRAY_SIZE(lists) && can_build(job); i++) {
        if (!lists[i].sizes)
            continue;
        json_t *list = json_array();
        for (unsigned axis = 0; axis < dimensions; axis++) {
            if (lists[i].sizes[axis] > INT64_MAX)
                misuse(job, "a dispatch's sizes and offsets are below 2^63");
            check(job, json_array_append_new(list, json_integer(wire_size(lists[i].sizes[axis]))));
        }
        check(job, json_object_set_new(job->current, lists[i].key, list));
    }
}

void zebind_job_add_dispatch(struct zebind_job *job, const char *kernel, unsigned dimensions,
                             const uint64_t *global, const uint64_t *local, const uint64_t *offset)
{
    append(job, false, json_pack("{s:s, s:[]}", "kernel", kernel, "args"));
    set_sizes(job, dimensions, global, local, offset);
}

void zebind_job_set_dispatch_program(struct zebind_job *job, const struct zebind_program *program)
{
    if (job && !json_object_get(job->current, "args"))
        misuse(job, "a dispatch's program was given before the dispatch");
    refer_to(job, job ? job->current : NULL, "program", program);
}

/* A job that is changed before each run would otherwise grow, and slow down, without end. */
static void begin_change(struct zebind_job *job, const char *key, json_t *change)
{
    json_t *earlier = job ? json_object_get(job->changes, key) : NULL;

    if (earlier) {
        json_decref(change);
        job->current = earlier;
        return;
    }
    append(job, true, change);
    if (can_build(job))
        check(job, json_object_set(job->changes, key, change));
}

void zebind_job_change_argument(struct zebind_job *job, size_t dispatch, size_t argument)
{
    char key[CHANGE_KEY_BYTES];

    snprintf(key, sizeof key, "%zu.%zu", dispatch, argument);
    begin_change(
        job, key,
        json_pack("{s:I, s:I}", "dispatch", wire_size(dispatch), "argument", wire_size(argument)));
}

void zebind_job_change_sizes(struct zebind_job *job, size_t dispatch, unsigned dimensions,
                             const uint64_t *global, const uint64_t *local, const uint64_t *offset)
{
    char key[CHANGE_KEY_BYTES];

    snprintf(key, sizeof key, "%zu", dispatch);
    begin_change(job, key, json_pack("{s:I}", "dispatch", wire_size(dispatch)));
    set_sizes(job, dimensions, global, local, offset);
}

static void add_argument(struct zebind_job *job, json_t *argument)
{
    if (job && !json_object_get(job->current, job->replay ? "argument" : "args"))
        misuse(job, "an argument was given with no dispatch, or change, before it");
    if (!can_build(job))
        json_decref(argument);
    else if (job->replay)
        check(job, json_object_set_new(TAKE_POINTER(job->current), "value", argument));
    else
        check(job, json_array_append_new(json_object_get(job->current, "args"), argument));
}

void zebind_job_arg_buffer(struct zebind_job *job, const char *name, uint64_t offset)
{
    if (!name)
        add_argument(job, json_pack("{s:b}", "null", true));
    else if (!offset)
        add_argument(job, json_pack("{s:s}", "buffer", name));
    else
        add_argument(job, json_pack("{s:s, s:I}", "buffer", name, "offset", wire_size(offset)));
}

void zebind_job_arg_integer(struct zebind_job *job, int64_t value)
{
    add_argument(job, json_pack("{s:I}", "integer", (json_int_t)value));
}

void zebind_job_arg_real(struct zebind_job *job, double value)
{
    add_argument(job, json_pack("{s:f}", "real", value));
}

void zebind_job_arg_bytes(struct zebind_job *job, const void *bytes, size_t size)
{
    add_argument(job, bytes_inline(bytes, size));
}

void zebind_job_arg_local(struct zebind_job *job, uint64_t size)
{
    add_argument(job, json_pack("{s:I}", "local", wire_size(size)));
}

void zebind_job_arg_sampler(struct zebind_job *job, bool normalized, const char *addressing,
                            const char *filter)
{
    add_argument(job, json_pack("{s:{s:b, s:s, s:s}}", "sampler", "normalized", normalized,
                                "addressing", addressing, "filter", filter));
}

void zebind_job_arg_described_sampler(struct zebind_job *job, const struct zebind_sampler *sampler)
{
    add_argument(job, json_pack("{s:o}", "sampler", sampler_describe(sampler)));
}

void zebind_job_on_printf(struct zebind_job *job, zebind_printf_callback *callback, void *userdata)
{
    if (!job)
        return;
    job->on_printf = callback;
    job->printf_userdata = userdata;
    set(job, "livePrintf", json_boolean(callback));
}

void zebind_job_on_hint(struct zebind_job *job, zebind_hint_callback *callback, void *userdata)
{
    if (!job)
        return;
    job->on_hint = callback;
    job->hint_userdata = userdata;
    if (!job->replay)
        set(job, "hints", json_boolean(callback));
}

void zebind_job_on_finished(struct zebind_job *job, zebind_finished_callback *callback,
                            void *userdata)
{
    if (!job)
        return;
    job->on_finished = callback;
    job->finished_userdata = userdata;
    set(job, "profile", json_boolean(callback));
}

void zebind_job_on_finding(struct zebind_job *job, zebind_finding_callback *callback,
                           void *userdata)
{
    if (!job)
        return;
    job->on_finding = callback;
    job->finding_userdata = userdata;
    set_if_true(job, "check", callback);
}

void zebind_job_set_counting(struct zebind_job *job, bool counting)
{
    if (job)
        set_if_true(job, "count", counting);
}
