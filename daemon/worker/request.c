#include "worker/request.h"

#include "proto/schema_table.h"
#include "worker/bounds.h"

#define INVALID(error, field, ...) FAIL(error, ERROR_INVALID_JOB, field, __VA_ARGS__)

static bool check_bytes(const void *object, struct error *error)
{
    const struct bytes_request *bytes = object;

    if (!!bytes->base64.bytes == bytes->fd.given)
        return INVALID(error, "", "give exactly one of \"base64\" and \"fd\"");
    if (!bytes->fd.given && (bytes->offset.given || bytes->size.given))
        return INVALID(error, bytes->offset.given ? "offset" : "size",
                       "\"offset\" and \"size\" select a range of \"fd\", not of \"base64\"");
    return true;
}

static bool check_not_zero(struct count count, const char *field, struct error *error)
{
    return !count.given || count.value || INVALID(error, field, "\"%s\" cannot be 0", field);
}

static bool check_image(const void *object, struct error *error)
{
    const struct image_request *image = object;

    return check_not_zero(image->width, "width", error) &&
           check_not_zero(image->height, "height", error) &&
           check_not_zero(image->depth, "depth", error) &&
           check_not_zero(image->layers, "layers", error) &&
           check_not_zero(image->samples, "samples", error) &&
           check_not_zero(image->levels, "levels", error) &&
           check_not_zero(image->row_pitch, "rowPitch", error) &&
           check_not_zero(image->slice_pitch, "slicePitch", error);
}

static bool check_buffer(const void *object, struct error *error)
{
    const struct buffer_request *buffer = object;

    if (buffer->shared && !(buffer->data && buffer->data->fd.given))
        return INVALID(error, "data", "a shared buffer needs a memfd in \"data.fd\"");
    if (buffer->parent && (buffer->data || buffer->address.given))
        return INVALID(error, buffer->data ? "data" : "address",
                       "a buffer with a \"parent\" has that one's bytes and addresses");
    if (buffer->parent && buffer->uninitialized)
        return INVALID(error, "uninitialized", "a buffer with a \"parent\" has that one's bytes");
    if (!buffer->parent && buffer->offset.given)
        return INVALID(error, "offset", "\"offset\" goes with \"parent\"");
    if (buffer->image && buffer->address.given)
        return INVALID(error, "address", "an image cannot choose its address, but its parent can");
    if (!buffer->size.given && !buffer->data && !buffer->image && !buffer->parent)
        return INVALID(error, "size", "a buffer needs \"size\", \"data\" or \"image\"");
    return check_not_zero(buffer->size, "size", error) &&
           check_not_zero(buffer->address, "address", error);
}

static bool check_argument(const void *object, struct error *error)
{
    const struct argument_request *argument = object;
    int set = !!argument->buffer + argument->integer.given + argument->real.given +
              !!argument->base64.bytes + argument->local.given + !!argument->sampler +
              argument->null + argument->address.given;

    if (set != 1)
        return INVALID(error, "",
                       "an argument needs exactly one of \"buffer\", \"address\", \"integer\", "
                       "\"real\", \"base64\", \"local\", \"sampler\" and \"null\", and has %d",
                       set);
    if ((argument->offset.given || argument->size.given) && !argument->buffer)
        return INVALID(error, "", "\"%s\" goes with \"buffer\"",
                       argument->offset.given ? "offset" : "size");
    return check_not_zero(argument->size, "size", error);
}

static bool check_no_zeros(const struct dimensions *sizes, const char *field, struct error *error)
{
    for (unsigned i = 0; i < sizes->count; i++) {
        if (!sizes->values[i])
            return INVALID(error, field, "\"%s\" has a size of 0", field);
    }
    return true;
}

bool request_check_dimensions(const struct dimensions *given, unsigned count, const char *field,
                              struct error *error)
{
    return !given->count || given->count == count ||
           INVALID(error, field, "\"%s\" has %u dimensions, and the dispatch has %u", field,
                   given->count, count);
}

static bool check_dispatch(const void *object, struct error *error)
{
    const struct dispatch_request *dispatch = object;

    return request_check_dimensions(&dispatch->local, dispatch->global.count, "local", error) &&
           request_check_dimensions(&dispatch->offset, dispatch->global.count, "offset", error) &&
           check_no_zeros(&dispatch->local, "local", error);
}

static bool check_change(const void *object, struct error *error)
{
    const struct change_request *change = object;

    if (change->argument.given != !!change->value)
        return INVALID(error, change->value ? "argument" : "value",
                       "\"argument\" and \"value\" go together");
    return check_no_zeros(&change->local, "local", error);
}

static bool check_command(const void *object, struct error *error)
{
    const struct command_request *command = object;

    return !!command->dispatch + !!command->copy + !!command->fill == 1 ||
           INVALID(error, "", "a command is exactly one of \"dispatch\", \"copy\" and \"fill\"");
}

static bool check_read(const void *object, struct error *error)
{
    const struct read_request *read = object;

    return read->fd.given || !read->fd_offset.given ||
           INVALID(error, "fdOffset", "\"fdOffset\" goes with \"fd\"");
}

static bool every_dispatch_has_program(const struct job_request *job)
{
    for (size_t i = 0; i < job->dispatches.count; i++) {
        if (!job->dispatches.items[i].program.given)
            return false;
    }
    return job->dispatches.count > 0;
}

static bool check_prepare(const void *object, struct error *error)
{
    const struct job_request *job = object;

    return job->program.given || every_dispatch_has_program(job) ||
           INVALID(error, "program", "\"program\" is missing");
}

static bool check_run(const void *object, struct error *error)
{
    const struct job_request *job = object;

    if (job->zebin && job->program.given)
        return INVALID(error, "program", "give \"zebin\" or \"program\", not both");
    if (!job->zebin && !job->program.given && !every_dispatch_has_program(job))
        return INVALID(error, "program", "give \"zebin\" or \"program\"");
    return check_not_zero(job->timeout_ms, "timeoutMs", error);
}

static bool check_submit(const void *object, struct error *error)
{
    const struct job_request *job = object;

    return check_not_zero(job->timeout_ms, "timeoutMs", error);
}

static bool check_replay(const void *object, struct error *error)
{
    const struct job_request *job = object;

    if (job->repeat.value > MAX_REPEAT)
        return FAIL(error, ERROR_LIMIT_EXCEEDED, "repeat", "\"repeat\" is at most %d", MAX_REPEAT);
    return check_not_zero(job->repeat, "repeat", error) &&
           check_not_zero(job->timeout_ms, "timeoutMs", error);
}

/* clang-format off */

const struct schema empty_schema = {0, (const struct field[]){{0}}, NULL};

#define TYPE struct bytes_request
static const struct schema bytes_schema = SCHEMA(check_bytes,
    OPTIONAL("base64", base64, A(BASE64)),
    OPTIONAL("fd",     fd,     A(COUNT)),
    OPTIONAL("offset", offset, A(COUNT)),
    OPTIONAL("size",   size,   A(COUNT)));
#undef TYPE

#define TYPE struct image_request
static const struct schema image_schema = SCHEMA(check_image,
    REQUIRED("kind",     kind,      ONE_OF(hw_image_kind_names)),
    REQUIRED("order",    order,     A(STRING)),
    REQUIRED("channel",  channel,   A(STRING)),
    REQUIRED("width",    width,     A(COUNT)),
    OPTIONAL("height",   height,    A(COUNT)),
    OPTIONAL("depth",    depth,     A(COUNT)),
    OPTIONAL("layers",   layers,    A(COUNT)),
    OPTIONAL("samples",  samples,   A(COUNT)),
    OPTIONAL("levels",   levels,    A(COUNT)),
    OPTIONAL("rowPitch", row_pitch, A(COUNT)),
    OPTIONAL("slicePitch", slice_pitch, A(COUNT)));
#undef TYPE

#define TYPE struct buffer_request
static const struct schema buffer_schema = SCHEMA(check_buffer,
    REQUIRED("name",   name,   A(NAME)),
    OPTIONAL("size",   size,   A(COUNT)),
    OPTIONAL("data",   data,   OBJECT(bytes_schema)),
    OPTIONAL("shared", shared, A(BOOL)),
    OPTIONAL("uninitialized", uninitialized, A(BOOL)),
    OPTIONAL("noAtomics", no_atomics, A(BOOL)),
    OPTIONAL("image",  image,  OBJECT(image_schema)),
    OPTIONAL("parent", parent, A(NAME)),
    OPTIONAL("offset", offset, A(COUNT)),
    OPTIONAL("address", address, A(COUNT)));
#undef TYPE

#define TYPE struct sampler_request
static const struct schema sampler_schema = SCHEMA(NULL,
    REQUIRED("normalized",  state.normalized,   A(BOOL)),
    REQUIRED("addressing",  state.addressing,   ONE_OF(hw_addressing_names)),
    REQUIRED("filter",      state.filter,       ONE_OF(hw_filter_names)),
    OPTIONAL("levelFilter", state.level_filter, ONE_OF(hw_filter_names)),
    OPTIONAL("minLod",      min_lod,            A(REAL)),
    OPTIONAL("maxLod",      max_lod,            A(REAL)));
#undef TYPE

#define TYPE struct argument_request
static const struct schema argument_schema = SCHEMA(check_argument,
    OPTIONAL("buffer",  buffer,  A(NAME)),
    OPTIONAL("offset",  offset,  A(COUNT)),
    OPTIONAL("size",    size,    A(COUNT)),
    OPTIONAL("integer", integer, A(INTEGER)),
    OPTIONAL("real",    real,    A(REAL)),
    OPTIONAL("base64",  base64,  A(BASE64)),
    OPTIONAL("local",   local,   A(COUNT)),
    OPTIONAL("sampler", sampler, OBJECT(sampler_schema)),
    OPTIONAL("null",    null,    A(BOOL)),
    OPTIONAL("address", address, A(COUNT)));
#undef TYPE

#define TYPE struct dispatch_request
static const struct schema dispatch_schema = SCHEMA(check_dispatch,
    REQUIRED("kernel",  kernel,  A(STRING)),
    REQUIRED("global",  global,  A(DIMENSIONS)),
    OPTIONAL("local",   local,   A(DIMENSIONS)),
    OPTIONAL("offset",  offset,  A(DIMENSIONS)),
    REQUIRED("args",    args,    LIST(OBJECT(argument_schema), MAX_ARGUMENTS)),
    OPTIONAL("program", program, A(COUNT)));
#undef TYPE

#define TYPE struct change_request
static const struct schema change_schema = SCHEMA(check_change,
    REQUIRED("dispatch", dispatch, A(COUNT)),
    OPTIONAL("argument", argument, A(COUNT)),
    OPTIONAL("value",    value,    OBJECT(argument_schema)),
    OPTIONAL("global",   global,   A(DIMENSIONS)),
    OPTIONAL("local",    local,    A(DIMENSIONS)),
    OPTIONAL("offset",   offset,   A(DIMENSIONS)));
#undef TYPE

#define TYPE struct place_request
static const struct schema place_schema = SCHEMA(NULL,
    REQUIRED("buffer",     buffer,      A(NAME)),
    OPTIONAL("offset",     offset,      A(COUNT)),
    OPTIONAL("rowPitch",   row_pitch,   A(COUNT)),
    OPTIONAL("slicePitch", slice_pitch, A(COUNT)),
    OPTIONAL("origin",     origin,      A(DIMENSIONS)),
    OPTIONAL("level",      level,       A(COUNT)));
#undef TYPE

#define TYPE struct copy_request
static const struct schema copy_schema = SCHEMA(NULL,
    REQUIRED("to",   to,   OBJECT(place_schema)),
    REQUIRED("from", from, OBJECT(place_schema)),
    REQUIRED("size", size, A(DIMENSIONS)));
#undef TYPE

#define TYPE struct fill_request
static const struct schema fill_schema = SCHEMA(NULL,
    REQUIRED("to",      to,      OBJECT(place_schema)),
    REQUIRED("size",    size,    A(DIMENSIONS)),
    REQUIRED("pattern", pattern, A(BASE64)));
#undef TYPE

#define TYPE struct command_request
static const struct schema command_schema = SCHEMA(check_command,
    OPTIONAL("dispatch", dispatch, OBJECT(dispatch_schema)),
    OPTIONAL("copy",     copy,     OBJECT(copy_schema)),
    OPTIONAL("fill",     fill,     OBJECT(fill_schema)));
#undef TYPE

#define TYPE struct point_request
const struct schema point_schema = SCHEMA(NULL,
    REQUIRED("queue",     queue,      A(COUNT)),
    REQUIRED("sequence",  sequence,   A(COUNT)));

const struct schema wait_schema = SCHEMA(NULL,
    REQUIRED("queue",     queue,      A(COUNT)),
    REQUIRED("sequence",  sequence,   A(COUNT)),
    OPTIONAL("timeoutMs", timeout_ms, A(COUNT)));

const struct schema cancel_schema = SCHEMA(NULL,
    OPTIONAL("queue",     queue,      A(COUNT)));
#undef TYPE

#define TYPE struct device_request
const struct schema device_schema = SCHEMA(NULL,
    OPTIONAL("device", device, A(STRING)));
#undef TYPE

#define TYPE struct queue_request
const struct schema queue_schema = SCHEMA(NULL,
    OPTIONAL("device", device, A(STRING)),
    OPTIONAL("check",  check,  A(BOOL)),
    OPTIONAL("slot",   slot,   A(COUNT)));
#undef TYPE

#define TYPE struct ring_request
const struct schema ring_schema = SCHEMA(NULL,
    REQUIRED("fd",       fd,       A(COUNT)),
    REQUIRED("versions", versions, LIST(A(COUNT), MAX_RING_VERSIONS)));
#undef TYPE

#define TYPE struct load_request
const struct schema load_schema = SCHEMA(NULL,
    REQUIRED("zebin",  zebin,  OBJECT(bytes_schema)),
    OPTIONAL("device", device, A(STRING)));
#undef TYPE

#define TYPE struct create_request
const struct schema create_schema = SCHEMA(NULL,
    REQUIRED("buffer", buffer, OBJECT(buffer_schema)),
    OPTIONAL("device", device, A(STRING)));
#undef TYPE

#define TYPE struct write_request
const struct schema write_schema = SCHEMA(NULL,
    REQUIRED("name",   name,   A(NAME)),
    OPTIONAL("offset", offset, A(COUNT)),
    REQUIRED("data",   data,   OBJECT(bytes_schema)));
#undef TYPE

#define TYPE struct read_request
#define RANGE_FIELDS \
    OPTIONAL("offset",   offset,    A(COUNT)), \
    OPTIONAL("size",     size,      A(COUNT)), \
    OPTIONAL("fd",       fd,        A(COUNT)), \
    OPTIONAL("fdOffset", fd_offset, A(COUNT))

const struct schema read_schema = SCHEMA(check_read,
    REQUIRED("name",     name,      A(NAME)),
    RANGE_FIELDS);

static const struct schema range_schema = SCHEMA(check_read,
    REQUIRED("buffer",   name,      A(NAME)),
    RANGE_FIELDS);
#undef TYPE

#define TYPE struct release_request
const struct schema release_schema = SCHEMA(NULL,
    OPTIONAL("programs", programs, LIST(A(COUNT), MAX_PROGRAMS)),
    OPTIONAL("buffers",  buffers,  LIST(A(NAME), MAX_BUFFERS)),
    OPTIONAL("prepared", prepared, LIST(A(COUNT), MAX_PREPARED_RUNS)),
    OPTIONAL("queues",   queues,   LIST(A(COUNT), MAX_QUEUES)));
#undef TYPE

#define TYPE struct job_request
#define DISPATCH_FIELDS \
    OPTIONAL("program",    program,    A(COUNT)), \
    REQUIRED("dispatches", dispatches, LIST(OBJECT(dispatch_schema), MAX_DISPATCHES))
#define SETTING_FIELDS \
    OPTIONAL("zebin",      zebin,      OBJECT(bytes_schema)), \
    OPTIONAL("device",     device,     A(STRING)), \
    OPTIONAL("buffers",    buffers,    LIST(OBJECT(buffer_schema), MAX_BUFFERS))
#define EXECUTION_FIELDS \
    OPTIONAL("read",       read,       LIST(A(NAME), 2 * MAX_BUFFERS)), \
    OPTIONAL("ranges",     ranges,     LIST(OBJECT(range_schema), 2 * MAX_BUFFERS)), \
    OPTIONAL("timeoutMs",  timeout_ms, A(COUNT)), \
    OPTIONAL("profile",    profile,    A(BOOL)), \
    OPTIONAL("check",      check,       A(BOOL)), \
    OPTIONAL("count",      count,       A(BOOL)), \
    OPTIONAL("livePrintf", live_printf, A(BOOL)), \
    OPTIONAL("linked",     linked,     A(BOOL))

const struct schema run_schema = SCHEMA(check_run,
    DISPATCH_FIELDS, SETTING_FIELDS, EXECUTION_FIELDS,
    OPTIONAL("hints",      hints,      A(BOOL)));

const struct schema prepare_schema = SCHEMA(check_prepare,
    DISPATCH_FIELDS,
    OPTIONAL("hints",      hints,      A(BOOL)));

const struct schema replay_schema = SCHEMA(check_replay,
    REQUIRED("prepared",   prepared,   A(COUNT)),
    OPTIONAL("changes",    changes,    LIST(OBJECT(change_schema), MAX_DISPATCHES)),
    OPTIONAL("repeat",     repeat,     A(COUNT)),
    EXECUTION_FIELDS);

const struct schema submit_schema = SCHEMA(check_submit,
    REQUIRED("queue",      queue,      A(COUNT)),
    OPTIONAL("program",    program,    A(COUNT)),
    REQUIRED("commands",   commands,   LIST(OBJECT(command_schema), MAX_DISPATCHES)),
    OPTIONAL("after",      after,      LIST(OBJECT(point_schema), MAX_POINTS)),
    OPTIONAL("held",       held,       A(BOOL)),
    OPTIONAL("timeoutMs",  timeout_ms, A(COUNT)),
    OPTIONAL("profile",    profile,    A(BOOL)));

const struct schema explain_schema = SCHEMA(check_run,
    DISPATCH_FIELDS, SETTING_FIELDS);
#undef TYPE

/* clang-format on */
