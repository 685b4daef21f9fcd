/* SPDX-License-Identifier: MIT */
/* The daemon's devices. Each is on a platform of its own, so a context has just one: devices share
 * no memory, and a connection uses only one of them.
 *
 * They are found once, never change, and stay valid after fork(). */
#pragma once

#include "libzebind/json.h"
#include "libzebind/zebind-context.h"
#include "opencl/object.h"

/* The largest type of OpenCL C is a long16. */
#define LARGEST_TYPE_BYTES 128

struct _cl_platform_id {
    const cl_icd_dispatch *dispatch;
    cl_device_id device;
};

struct _cl_device_id {
    const cl_icd_dispatch *dispatch;
    struct _cl_platform_id platform;
    json_t *description;            /* the reply of DescribeDevice */
    const json_t *summary, *images; /* its "device", and its "images" or NULL */
    const char *name, *compiler;    /* the compiler's version, or NULL */
    bool is_software;
    bool has_shared_atomics; /* on memory that the program has mapped */
    bool has_own_memory;     /* which serves kernels better, and the processor cannot reach */
    uint64_t max_allocation, max_local_memory, max_group_size, max_timeout_ms;

    struct zebind_context *_Atomic spare; /* a connection that nothing has been made on */
    struct extensions *_Atomic extensions;
};

/* Best first. With no daemon there are none. */
size_t devices_find(cl_device_id *devices);

cl_int platform_validate(cl_platform_id platform);
cl_int device_validate(cl_device_id device);

/* Whether a list of strings in one of the daemon's replies has a word. */
bool member_lists(const json_t *object, const char *key, const char *word);

/* One of its "features", or a part of its description that not all have, such as "compiler". */
bool device_has_feature(cl_device_id device, const char *feature);
bool device_has_mipmaps(cl_device_id device); /* of every kind, as OpenCL demands */

static inline uint64_t device_number(cl_device_id device, const char *key)
{
    return member_integer(device->description, key, 0);
}

static inline uint64_t device_element(cl_device_id device, const char *key, size_t index)
{
    return json_integer_value(member_at(device->description, key, index));
}

/* That is, from Xe-LP on. */
static inline bool device_has_dp4a(cl_device_id device)
{
    return device_element(device, "ipVersion", 0) >= 12;
}

static inline uint64_t device_image_limit(cl_device_id device, const char *key)
{
    return member_integer(device->images, key, 0);
}

int device_connect(cl_device_id device, struct zebind_context **connection,
                   struct zebind_error *error);
/* Keeps a connection on which nothing was made for the next device_connect(). */
void device_keep_spare(cl_device_id device, struct zebind_context *connection);

static inline int run_out_of_memory(struct zebind_error *error)
{
    *error = (struct zebind_error){ZEBIND_ERROR_SYSTEM, .message = "out of memory"};
    return error->status;
}

/* A line on standard error, if $ZEBIND_DEBUG is set. */
void debug(const char *format, ...) PRINTF_LIKE(1);
