/* A job file, understood. job_read() needs only the file; job_bind() needs its programs' kernels.
 */
#pragma once

#include <string.h>

#include "libzebind/zebind.h"
#include "zebinctl/job/contents.h"
#include "zebinctl/job/program.h"

enum {
    JOB_MAX_BUFFERS = 1024,
    JOB_MAX_PROGRAMS = 256,
};

struct tolerance {
    long double absolute, relative;
    uint64_t ulps;
};

struct buffer {
    const char *name;
    const struct tree_node *node;
    const struct parameter *parameter; /* the first that it is passed to, or NULL */
    enum {
        BUFFER_UNRESOLVED,
        BUFFER_RESOLVING,
        BUFFER_RESOLVED
    } state;

    struct element_type type;
    struct shape shape;        /* of a mipmapped image, that of its first level */
    uint64_t size;             /* with all its levels */
    struct zebind_image image; /* of no kind for a plain buffer */
    uint64_t contents_count;   /* of the elements that its contents give */
    /* The part that is printed, saved and compared. */
    struct shape result_shape;
    uint64_t result_offset;

    struct contents contents, expected;
    struct tolerance tolerance;
    bool print;
    const char *save_path;
    int save_fd;
    struct region result;
};

static inline bool buffer_is_passed_as_image(const struct buffer *buffer)
{
    return buffer->parameter && strcmp(buffer->parameter->kind, "image") == 0;
}

static inline bool buffer_is_result(const struct buffer *buffer)
{
    return buffer->save_path || buffer->print || buffer->expected.kind;
}

struct value {
    enum {
        VALUE_OF_BUFFER,
        VALUE_OF_BYTES,
        VALUE_OF_LOCAL,
        VALUE_OF_SAMPLER
    } kind;
    const struct buffer *buffer; /* NULL for a null pointer */
    uint64_t offset;
    uint8_t *bytes;
    uint64_t size;
    struct zebind_sampler sampler;
};

/* One of the last three is set, unless it stands still. */
struct counter {
    const struct scalar_type *type; /* NULL if there is no counter */
    long double first;
    long double step, multiplier, divisor;
};

/* In a repeated step, the values are taken in turn, or else counted. */
struct argument {
    const struct tree_node *node;
    const struct parameter *parameter;
    struct value *values;
    size_t value_count;
    struct counter counter;
};

/* A dispatch's size along one axis, which can change in the same ways. */
struct extent {
    uint64_t *values;
    size_t value_count; /* 0 if it is not given */
    struct counter counter;
};

struct dispatch {
    const struct tree_node *node;
    const struct signature *kernel;
    unsigned dimensions;
    struct extent global[3], local[3], offset[3];
    struct argument *arguments;
    uint64_t repeat; /* 0 outside a repeated step */
};

/* Dispatches that go to the daemon in one call. */
struct step {
    const struct tree_node *node;
    struct dispatch *dispatches;
    size_t dispatch_count;
    uint64_t repeat;
};

struct job {
    struct job_program *programs;
    size_t program_count;
    const char *device;  /* or NULL */
    bool compares;       /* the results of several devices */
    uint64_t timeout_ms; /* or 0 */
    uint64_t max_buffer_bytes;

    struct buffer *buffers; /* room for JOB_MAX_BUFFERS */
    size_t buffer_count;
    struct dispatch *dispatches;
    size_t dispatch_count;
    struct step *steps;
    size_t step_count;
};

/* From the operands: a job file, or a kernel's file and its arguments. */
void job_read(struct job *job);
void job_bind(struct job *job);

bool job_saves_to_standard_output(const struct job *job);

/* Adds the dispatches, with the values of the first repetition. */
void step_describe(const struct step *step, struct zebind_job *call);

/* Dies with the connection's latest error, at the line that it is about. */
noreturn void step_die(const struct step *step, const struct zebind *zebind, int status);
