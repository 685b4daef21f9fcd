#include <stdio.h>

#include "zebin/program.h"
#include "zebinctl/commands/commands.h"
#include "zebinctl/compile.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/session.h"
#include "zebinctl/table.h"

/* Any product will do, whether or not the daemon has one; NULL leaves it to the zebin. */
static const struct hw_product *choose_product(struct zebind *zebind, const struct job *job)
{
    const struct hw_product *product = job->device ? hw_product_by_target(job->device) : NULL;

    if (product || (!job->device && !job->is_source))
        return product;
    return hw_product_by_target(zebind_device_target(session_choose_device(zebind, job->device)));
}

/* Loading would tie the connection to a device, so the signatures come from our own decoder. */
static void bind_to_zebin(struct job *job, const void *bytes, size_t size,
                          const struct hw_product *product)
{
    static struct program *program;
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};
    struct error error;

    if (!zebin_archive_open(&archive, bytes, size, &error))
        die_with(&error, node_path(job->code));
    const struct zebin_member *member =
        product ? zebin_archive_pick(&archive, product) : archive.members;
    if (!member)
        zebin_archive_refuse(&archive, product, &error);
    if (!member || !(program = program_decode(member, &error)))
        die_with(&error, node_path(job->code));

    struct signature *signatures =
        ARENA_NEW(&process_arena, struct signature, program->kernel_count);
    for (size_t i = 0; i < program->kernel_count; i++) {
        const struct program_kernel *kernel = &program->kernels[i];

        signatures[i] = signature_new(kernel->name, kernel->parameter_count);
        for (size_t k = 0; k < kernel->parameter_count; k++) {
            const struct program_parameter *parameter = &kernel->parameters[k];

            signatures[i].parameters[k] = (struct parameter){
                parameter->name,
                parameter->type_name,
                parameter_kind_name(parameter->kind),
                parameter->size_is_least ? 0 : parameter->size,
            };
        }
    }
    job->max_buffer_bytes = INT64_MAX / 16;
    job_bind(job, signatures, program->kernel_count);
}

static void print_structure(const json_t *structure)
{
    const json_t *dispatch = json_object_get(structure, "dispatch");
    const json_t *field;
    size_t i;

    printf("\n%s (%s at 0x%llx%s%s)\n", json_member_text(structure, "name"),
           json_member_text(structure, "kind"),
           (unsigned long long)json_member_integer(structure, "address"),
           json_is_integer(dispatch) ? ", dispatch " : "",
           json_is_integer(dispatch) ? json_display(dispatch) : "");
    json_array_foreach(json_object_get(structure, "fields"), i, field)
        printf("    %-44s %s\n", json_member_text(field, "name"), json_member_text(field, "value"));
}

void command_explain(void)
{
    static struct job job;
    char *text = NULL;

    job_read(&job);
    struct zebind *zebind = session_open();
    const struct hw_product *product = choose_product(zebind, &job);
    struct region zebin = job_zebin(&job, product ? product->target : job.device ?: "");
    void *bytes = region_map(&zebin, false);
    bind_to_zebin(&job, bytes, zebin.size, product);

    struct zebind_job *call = zebind_job_new(zebind);
    struct step all = {.dispatches = job.dispatches, .dispatch_count = job.dispatch_count};
    zebind_job_set_zebin(call, bytes, zebin.size);
    zebind_job_set_device(call, job.device ?: (product ? product->target : NULL));
    for (const struct buffer *buffer = job.buffers; buffer < job.buffers + job.buffer_count;
         buffer++) {
        if (buffer->image.kind)
            zebind_job_add_image(call, buffer->name, buffer->image.kind, buffer->image.order,
                                 buffer->image.channel, buffer->image.extents, NULL, buffer->size);
        else
            zebind_job_add_buffer(call, buffer->name, NULL, buffer->size);
    }
    step_describe(&all, call);
    int status = zebind_job_explain(call, &text);
    zebind_job_free(call);
    if (status)
        step_die(&all, zebind, status);

    json_auto_t *reply = session_parse_reply(text);
    const json_t *structure;
    size_t i;
    if (options.json) {
        print_json_line(json_incref(reply));
        return;
    }
    printf("Target: %s\n", json_member_text(reply, "target"));
    json_array_foreach(json_object_get(reply, "structures"), i, structure)
        print_structure(structure);
}
