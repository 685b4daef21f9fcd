/* SPDX-License-Identifier: MIT */
#include "zebinctl/job/load.h"

#include <string.h>

#include "zebinctl/compile.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/session.h"

/* The kernels' descriptions must outlast this connection. */
static const char *keep(const char *text)
{
    return text ? arena_strndup(&process_arena, text, strlen(text)) : NULL;
}

static void describe_kernels(struct job_program *program)
{
    const struct zebind_kernel *kernel;

    for (size_t i = 0; (kernel = zebind_program_kernel(program->loaded, i)); i++) {
        const struct signature *signature = program_add_kernel(
            program, keep(zebind_kernel_name(kernel)), zebind_kernel_parameter_count(kernel));

        for (size_t k = 0; k < signature->parameter_count; k++)
            signature->parameters[k] = (struct parameter){
                .name = keep(zebind_kernel_parameter_name(kernel, k)),
                .type_name = keep(zebind_kernel_parameter_type(kernel, k)),
                .kind = keep(zebind_kernel_parameter_kind(kernel, k)),
                .size = zebind_kernel_parameter_size(kernel, k),
            };
    }
}

/* Without a device named, the daemon picks the best one that a zebin suits. */
static void load(struct zebind *zebind, struct job *job, struct job_program *program)
{
    const struct zebind_device *device = session_choose_device(zebind, job->device);
    const char *name = job->device || program->is_source ? zebind_device_name(device) : NULL;
    const struct zebind_code zebin = program_zebin(program, zebind_device_target(device));
    struct zebind_program *loaded;
    const char *hint;

    int status = zebind_load(zebind, zebin.bytes, zebin.size, name, &loaded);
    if (status)
        die_at(program->files, exit_code_by_name(zebind_status_name(status)), "%s: %s",
               node_path(program->files), zebind_error_message(zebind));
    program->loaded = loaded;
    if (!program->kernels)
        describe_kernels(program);

    job->device = keep(zebind_program_device(loaded));
    job->max_buffer_bytes =
        zebind_device_max_buffer_size(session_choose_device(zebind, job->device));
    for (size_t i = 0; (hint = zebind_program_hint(loaded, i)); i++)
        note("%shint: %s", node_location(program->files), hint);
}

/* Zebins go first: source can be built for whichever device they need. */
void job_load(struct job *job, struct zebind *zebind)
{
    for (int is_source = false; is_source <= true; is_source++) {
        for (size_t i = 0; i < job->program_count; i++)
            if (job->programs[i].is_source == is_source)
                load(zebind, job, &job->programs[i]);
    }
}
