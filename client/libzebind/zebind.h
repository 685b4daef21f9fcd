/* libzebind: run compute kernels on Intel GPUs, through the zebind daemon.
 *
 * Functions that return int give 0, or a negative enum zebind_status; zebind_error_message() then
 * says why. The library never prints, exits or raises a signal. A connection, and all that was made
 * from it, is for one thread at a time. It uses jansson with whatever allocator the program has
 * set, which must not change while a connection or a job exists. */
#ifndef ZEBIND_H
#define ZEBIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

struct zebind; /* a connection */
struct zebind_device;
struct zebind_program;
struct zebind_kernel;
struct zebind_job;
struct zebind_prepared;

/* More may come. */
enum zebind_status {
    ZEBIND_OK = 0,
    ZEBIND_ERROR_INVALID_JOB = -1,
    ZEBIND_ERROR_INVALID_ZEBIN = -2,
    ZEBIND_ERROR_NO_SUCH_DEVICE = -3,
    ZEBIND_ERROR_UNSUPPORTED = -4,
    ZEBIND_ERROR_LIMIT_EXCEEDED = -5,
    ZEBIND_ERROR_FAULT = -6,
    ZEBIND_ERROR_TIMED_OUT = -7,
    ZEBIND_ERROR_CANCELLED = -8,
    ZEBIND_ERROR_DEVICE_LOST = -9,
    ZEBIND_ERROR_CONNECTION = -10, /* there is none; zebind_connect() makes another */
    ZEBIND_ERROR_PROTOCOL = -11,   /* an error or a reply that this library does not know */
    ZEBIND_ERROR_SYSTEM = -12,     /* memory, or a file */
    ZEBIND_ERROR_USAGE = -13,      /* a function was called when it may not be */
    ZEBIND_ERROR_BUILD_FAILED = -14,
    ZEBIND_ERROR_COMPILER_CRASHED = -15,
};

const char *zebind_version(void);

/*
 * Connections
 */

/* With NULL, the socket is $ZEBIND_SOCKET or /run/zebind/io.zebind. The first call that needs the
 * daemon connects. Returns NULL only when memory runs out. */
struct zebind *zebind_new(const char *socket_path);

/* Connects now, in place of any earlier connection, whose jobs fail and whose programs and buffers
 * are gone. A forked child calls this to get a connection of its own; its parent's is untouched. */
int zebind_connect(struct zebind *zebind);

/* Cancels what is running, and frees the devices, programs and prepared runs. Unfinished jobs fail
 * before it returns, and no callback comes after. Jobs are still the caller's to free. */
void zebind_free(struct zebind *zebind);

/* The latest failure. The subject is the field of an invalid job, the feature that is unsupported,
 * the limit that was exceeded, or the full name of an error that is not known; else "". The
 * dispatch is the one that was running, or -1. */
const char *zebind_error_message(const struct zebind *zebind);
const char *zebind_error_subject(const struct zebind *zebind);
int64_t zebind_error_dispatch(const struct zebind *zebind);
/* "InvalidJob", "Connection" and so on. */
const char *zebind_status_name(int status);

/*
 * Devices
 */

/* Returns how many there are, best first. They last until the next call of this. */
int zebind_list_devices(struct zebind *zebind);
const struct zebind_device *zebind_device_at(const struct zebind *zebind, size_t index);

const char *zebind_device_name(const struct zebind_device *device);
const char *zebind_device_target(const struct zebind_device *device);
const char *zebind_device_generation(const struct zebind_device *device);
const char *zebind_device_driver(const struct zebind_device *device);
/* The version of the daemon's compiler for it, or NULL if there is none. */
const char *zebind_device_compiler(const struct zebind_device *device);
/* NULL past the last. */
const char *zebind_device_feature(const struct zebind_device *device, size_t index);
uint64_t zebind_device_max_group_size(const struct zebind_device *device);
uint64_t zebind_device_max_local_memory(const struct zebind_device *device);
uint64_t zebind_device_max_buffer_size(const struct zebind_device *device);
uint64_t zebind_device_max_timeout_ms(const struct zebind_device *device);

/*
 * Programs
 */

/* Loads a zebin or an ocloc archive. The device is a name, or a target such as "tgllp" for the best
 * device that has it. With NULL, the best that can run the zebin is taken. */
int zebind_load(struct zebind *zebind, const void *zebin, size_t size, const char *device,
                struct zebind_program **program);
int zebind_load_file(struct zebind *zebind, const char *path, const char *device,
                     struct zebind_program **program);
/* Frees it if this returns 0. The daemon refuses while a prepared run still uses it. */
int zebind_release_program(struct zebind_program *program);

/* Those that take an index give NULL past the last. */
const char *zebind_program_device(const struct zebind_program *program);
const char *zebind_program_hint(const struct zebind_program *program, size_t index);
const struct zebind_kernel *zebind_program_kernel(const struct zebind_program *program,
                                                  size_t index);

const char *zebind_kernel_name(const struct zebind_kernel *kernel);
uint64_t zebind_kernel_simd(const struct zebind_kernel *kernel);
uint64_t zebind_kernel_max_group_size(const struct zebind_kernel *kernel);
/* 0 if any size will do. */
uint64_t zebind_kernel_required_group_size(const struct zebind_kernel *kernel, unsigned dimension);
size_t zebind_kernel_parameter_count(const struct zebind_kernel *kernel);
/* "value", "buffer", "local", "image" or "sampler"; more may come. */
const char *zebind_kernel_parameter_kind(const struct zebind_kernel *kernel, size_t index);
/* NULL, or 0, where the zebin does not say. */
const char *zebind_kernel_parameter_name(const struct zebind_kernel *kernel, size_t index);
const char *zebind_kernel_parameter_type(const struct zebind_kernel *kernel, size_t index);
uint64_t zebind_kernel_parameter_size(const struct zebind_kernel *kernel, size_t index);

/*
 * Buffers that last across jobs. Load a program first: that chooses the device.
 */

/* With NULL data, the buffer is zero. */
int zebind_create_buffer(struct zebind *zebind, const char *name, const void *data, uint64_t size);

/* A buffer that is also mapped at *memory, and holds a job's results once the job is done. Leave it
 * alone while a job runs. The mapping is the caller's, to munmap() at any time. */
int zebind_create_shared_buffer(struct zebind *zebind, const char *name, uint64_t size,
                                void **memory);

/* An image of zeros, read and written as a buffer of tightly packed pixels. The names are those of
 * io.zebind: "image2d", "rgba", "unorm_int8". `extents` is the width, then as many of the height,
 * the depth and the layers as that kind has. `size` is a check on the bytes, or 0. */
int zebind_create_image(struct zebind *zebind, const char *name, const char *kind,
                        const char *order, const char *channel, const uint64_t *extents,
                        uint64_t size);

/* The names and sizes are those of an Image in io.zebind. A size that does not apply is 0. */
struct zebind_image {
    const char *kind, *order, *channel;
    uint64_t width, height, depth, layers, row_pitch, slice_pitch, levels, samples;
};

/* The same for any image, such as one with levels or samples. */
int zebind_create_described_image(struct zebind *zebind, const char *name,
                                  const struct zebind_image *image, uint64_t size);

int zebind_write_buffer(struct zebind *zebind, const char *name, uint64_t offset, const void *data,
                        uint64_t size);
int zebind_read_buffer(struct zebind *zebind, const char *name, uint64_t offset, void *data,
                       uint64_t size);

/* The daemon reads or writes the regular file or memfd itself. */
int zebind_write_buffer_fd(struct zebind *zebind, const char *name, uint64_t offset, int fd,
                           uint64_t fd_offset, uint64_t size);
int zebind_read_buffer_fd(struct zebind *zebind, const char *name, uint64_t offset, int fd,
                          uint64_t fd_offset, uint64_t size);

int zebind_release_buffer(struct zebind *zebind, const char *name);

/*
 * Jobs. The functions that build one return nothing: a job remembers its first mistake, or being
 * NULL, and reports that when it is run. Strings and arguments are copied. A zebin and buffer data
 * are borrowed, and read each time that the job is submitted.
 */

struct zebind_job *zebind_job_new(struct zebind *zebind);
/* A job that is still running goes on, with no more callbacks and no results. */
void zebind_job_free(struct zebind_job *job);

/* Give one of these three. A file is opened now, and read by the daemon when the job runs. */
void zebind_job_set_program(struct zebind_job *job, const struct zebind_program *program);
void zebind_job_set_zebin(struct zebind_job *job, const void *zebin, size_t size);
void zebind_job_set_zebin_file(struct zebind_job *job, const char *path);

/* As for zebind_load(). */
void zebind_job_set_device(struct zebind_job *job, const char *device);
void zebind_job_set_timeout_ms(struct zebind_job *job, uint64_t timeout_ms);
/* A linked job is cancelled unless the call before it succeeded. That may be a job, or any other
 * function here that needs the daemon, and one that the library itself refused has failed too. */
void zebind_job_set_linked(struct zebind_job *job, bool linked);

/* Buffers that last for this job alone. With NULL data, they are zero. */
void zebind_job_add_buffer(struct zebind_job *job, const char *name, const void *data,
                           uint64_t size);
void zebind_job_add_image(struct zebind_job *job, const char *name, const char *kind,
                          const char *order, const char *channel, const uint64_t *extents,
                          const void *data, uint64_t size);
void zebind_job_add_described_image(struct zebind_job *job, const char *name,
                                    const struct zebind_image *image, const void *data,
                                    uint64_t size);

/* `local` and `offset` may be NULL. Give the arguments next, in order. */
void zebind_job_add_dispatch(struct zebind_job *job, const char *kernel, unsigned dimensions,
                             const uint64_t *global, const uint64_t *local, const uint64_t *offset);
/* For a dispatch whose kernel is in another program than the job's. */
void zebind_job_set_dispatch_program(struct zebind_job *job, const struct zebind_program *program);

/* A NULL name is a null pointer. Images go by name too. */
void zebind_job_arg_buffer(struct zebind_job *job, const char *name, uint64_t offset);
void zebind_job_arg_integer(struct zebind_job *job, int64_t value);
/* A finite number. Vectors, structs, infinities and NaNs go as bytes. */
void zebind_job_arg_real(struct zebind_job *job, double value);
void zebind_job_arg_bytes(struct zebind_job *job, const void *bytes, size_t size);
void zebind_job_arg_local(struct zebind_job *job, uint64_t size);
void zebind_job_arg_sampler(struct zebind_job *job, bool normalized, const char *addressing,
                            const char *filter);

enum zebind_addressing {
    ZEBIND_ADDRESSING_NONE,
    ZEBIND_ADDRESSING_CLAMP_TO_EDGE,
    ZEBIND_ADDRESSING_CLAMP,
    ZEBIND_ADDRESSING_REPEAT,
    ZEBIND_ADDRESSING_MIRRORED_REPEAT,
};

struct zebind_sampler {
    enum zebind_addressing addressing;
    bool normalized, linear;
    bool blends_levels;
    bool limits_lod; /* the level of detail, to these: */
    float min_lod, max_lod;
};

void zebind_job_arg_described_sampler(struct zebind_job *job, const struct zebind_sampler *sampler);

/* If the dispatches succeed, copies the first `size` bytes of a buffer to `destination`, which must
 * last until the job is done or freed. A read past the buffer's end refuses the whole job. */
void zebind_job_add_read(struct zebind_job *job, const char *name, void *destination,
                         uint64_t size);

/* Callbacks come from zebind_dispatch(), or from any call that waits. They may submit and cancel
 * jobs, and free any job or the connection. They may not wait: a function that would, such as a
 * release, gives ZEBIND_ERROR_USAGE and does nothing. Hints and times are asked for only when there
 * is a callback for them. A dispatch of -1 is the whole job. `local` has three sizes. */
typedef void zebind_printf_callback(const char *text, void *userdata);
typedef void zebind_hint_callback(const char *code, const char *message, int64_t dispatch,
                                  void *userdata);
typedef void zebind_finished_callback(int64_t dispatch, const uint64_t *local, uint64_t device_ns,
                                      void *userdata);
typedef void zebind_done_callback(struct zebind_job *job, int status, void *userdata);

void zebind_job_on_printf(struct zebind_job *job, zebind_printf_callback *callback, void *userdata);
void zebind_job_on_hint(struct zebind_job *job, zebind_hint_callback *callback, void *userdata);
void zebind_job_on_finished(struct zebind_job *job, zebind_finished_callback *callback,
                            void *userdata);

/* A bug that checking has found. It lasts until the callback returns, and may gain members. */
struct zebind_finding {
    const char
        *kind; /* "out-of-bounds", "race", "uninitialized", "divergent-barrier"; more may come */
    const char *message, *kernel;
    const char *file; /* NULL, with line 0, where the zebin has no line table */
    uint64_t line, count;
    const char *text; /* all of it, as lines that are fit for a terminal */
    const char *json; /* all of it, as a Finding of io.zebind */
};

typedef void zebind_finding_callback(const struct zebind_finding *finding, void *userdata);

/* These two need a software device. A callback turns checking on. Findings come as the run ends,
 * and do not make it fail. Counts are in zebind_job_details(). */
void zebind_job_on_finding(struct zebind_job *job, zebind_finding_callback *callback,
                           void *userdata);
void zebind_job_set_counting(struct zebind_job *job, bool counting);

/* Runs the job and waits for it. It may be run again. */
int zebind_job_run(struct zebind_job *job);

/* Queues the job behind any others. If this returns 0, `done` is called once; it may be NULL. */
int zebind_job_submit(struct zebind_job *job, zebind_done_callback *done, void *userdata);
/* Waits for a submitted job, and returns its status, even if a callback has freed it meanwhile. */
int zebind_job_wait(struct zebind_job *job);

/* Of the latest run. The device is NULL unless it succeeded. The text is all that the kernels
 * printed, if there was no callback for it. */
const char *zebind_job_device(const struct zebind_job *job);
uint64_t zebind_job_device_ns(const struct zebind_job *job);
const char *zebind_job_printf_output(const struct zebind_job *job);

/* What else the latest run's replies held, as a JSON object for the caller to free(): "counts",
 * "omittedFindings", and where a Fault or a timeout was. NULL only when memory runs out. */
char *zebind_job_details(const struct zebind_job *job);

/* Stops every job submitted so far, and does not wait. */
int zebind_cancel(struct zebind *zebind);

/*
 * Prepared runs: dispatches that are checked and encoded once.
 */

/* Takes the program and dispatches of a job that has no zebin or buffers of its own. */
int zebind_job_prepare(struct zebind_job *job, struct zebind_prepared **prepared);
int zebind_release_prepared(struct zebind_prepared *prepared);

/* A job that runs the prepared dispatches `repeat` times over. */
struct zebind_job *zebind_job_new_replay(const struct zebind_prepared *prepared, uint64_t repeat);
/* Changes last for that job alone, and replace its earlier ones of the same thing. The next
 * zebind_job_arg_*() gives the argument's value. */
void zebind_job_change_argument(struct zebind_job *job, size_t dispatch, size_t argument);
/* What is NULL stays as it is. */
void zebind_job_change_sizes(struct zebind_job *job, size_t dispatch, unsigned dimensions,
                             const uint64_t *global, const uint64_t *local, const uint64_t *offset);

/*
 * Your own event loop: poll zebind_fd() for zebind_events(), then call zebind_dispatch(). The
 * events can change with any call, and are level-triggered. The descriptor stays until
 * zebind_connect() or zebind_free().
 */

int zebind_fd(struct zebind *zebind);
/* POLLIN, with POLLOUT while there is other work to do; 0 once the connection has ended. */
int zebind_events(const struct zebind *zebind);
/* Sends and receives what it can without blocking. Fails only once the connection has ended. */
int zebind_dispatch(struct zebind *zebind);

/*
 * Any Varlink method, by its full name, with JSON text for the parameters and the reply.
 */

/* `parameters` and `reply` may be NULL. The caller free()s *reply, and keeps the descriptors. */
int zebind_call(struct zebind *zebind, const char *method, const char *parameters, const int *fds,
                size_t fd_count, char **reply);

/* The same without waiting. The reply is NULL unless the status is 0. */
typedef void zebind_reply_callback(int status, const char *reply, void *userdata);
int zebind_call_submit(struct zebind *zebind, const char *method, const char *parameters,
                       const int *fds, size_t fd_count, zebind_reply_callback *callback,
                       void *userdata);

/* What the job would submit to the GPU: the reply of io.zebind.Explain, for the caller to free. */
int zebind_job_explain(struct zebind_job *job, char **reply);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
