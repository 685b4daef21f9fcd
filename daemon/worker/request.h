/* The parameters of io.zebind's calls, with every check that needs no state. */
#pragma once

#include "hw/surface.h"
#include "proto/schema.h"

struct bytes_request {
    struct blob base64;
    struct count fd, offset, size;
};

struct image_request {
    enum hw_image_kind kind;
    const char *order, *channel;
    struct count width, height, depth, layers, samples, row_pitch, slice_pitch, levels;
};

struct sampler_request {
    struct hw_sampler state; /* but for these: */
    struct real min_lod, max_lod;
};

struct buffer_request {
    const char *name;
    struct count size;
    const struct bytes_request *data;
    bool shared, uninitialized, no_atomics;
    const struct image_request *image;
    const char *parent;
    struct count offset, address;
};

struct argument_request {
    const char *buffer;
    struct count offset, size, address;
    struct integer integer;
    struct real real;
    struct blob base64;
    struct count local;
    const struct sampler_request *sampler;
    bool null;
};

struct dispatch_request {
    const char *kernel;
    uint32_t kernel_index; /* if there is no name, as in the ring */
    struct dimensions global, local, offset;
    LIST_OF(const struct argument_request) args;
    struct count program;
};

struct change_request {
    struct count dispatch, argument;
    const struct argument_request *value;
    struct dimensions global, local, offset;
};

struct place_request {
    const char *buffer;
    struct count offset, row_pitch, slice_pitch;
    struct dimensions origin;
    struct count level;
};

struct copy_request {
    const struct place_request *to, *from;
    struct dimensions size;
};

struct fill_request {
    const struct place_request *to;
    struct dimensions size;
    struct blob pattern;
};

struct command_request {
    const struct dispatch_request *dispatch;
    const struct copy_request *copy;
    const struct fill_request *fill;
};

/* A Point, or Signal, Wait or Cancel. */
struct point_request {
    struct count queue, sequence, timeout_ms;
};

struct device_request {
    const char *device;
    struct count fd; /* of OpenCompiler */
};

struct queue_request {
    const char *device;
    struct count slot;
    bool check;
};

struct ring_request {
    struct count fd;
    LIST_OF(const struct count) versions;
};

struct load_request {
    const struct bytes_request *zebin;
    const char *device;
};

struct create_request {
    const struct buffer_request *buffer;
    const char *device;
};

struct write_request {
    const char *name;
    struct count offset;
    const struct bytes_request *data;
};

/* ReadBuffer, or a Range. */
struct read_request {
    const char *name;
    struct count offset, size, fd, fd_offset;
};

struct release_request {
    LIST_OF(const struct count) programs, prepared, queues;
    LIST_OF(const char *const) buffers;
};

/* Run, Prepare, Replay, Explain and Submit each take some of these. */
struct job_request {
    const struct bytes_request *zebin;
    struct count program;
    const char *device;
    LIST_OF(const struct buffer_request) buffers;
    LIST_OF(const struct dispatch_request) dispatches;

    struct count prepared, repeat;
    LIST_OF(const struct change_request) changes;

    struct count queue;
    LIST_OF(const struct command_request) commands;
    LIST_OF(const struct point_request) after;
    bool held;

    LIST_OF(const char *const) read;
    LIST_OF(const struct read_request) ranges;
    struct count timeout_ms;
    bool profile, hints, linked, live_printf, check, count;
};

union request {
    struct device_request device;
    struct queue_request queue;
    struct ring_request ring;
    struct point_request point;
    struct load_request load;
    struct create_request create;
    struct write_request write;
    struct read_request read;
    struct release_request release;
    struct job_request job;
};

extern const struct schema empty_schema, load_schema, create_schema, write_schema, read_schema,
    release_schema, run_schema, prepare_schema, replay_schema, explain_schema, device_schema,
    submit_schema, point_schema, wait_schema, cancel_schema, queue_schema, ring_schema;

/* Sizes are either absent, or as many as the dispatch has dimensions. */
bool request_check_dimensions(const struct dimensions *given, unsigned count, const char *field,
                              struct error *error);
