#include <stdio.h>

#include "zebin/program.h"
#include "zebinctl/commands/commands.h"
#include "zebinctl/compile.h"
#include "zebinctl/job/job.h"
#include "zebinctl/options.h"
#include "zebinctl/session.h"
#include "zebinctl/table.h"

static bool has_zebin(const struct job *job)
{
    for (size_t i = 0; i < job->program_count; i++)
        if (!job->programs[i].is_source)
            return true;
    return false;
}

/* Any product will do, whether or not the daemon has one; NULL leaves it to a zebin. */
static const struct hw_product *choose_product(struct zebind *zebind, const struct job *job)
{
    const struct hw_product *product = job->device ? hw_product_by_target(job->device) : NULL;

    if (product || (!job->device && has_zebin(job)))
        return product;
    return hw_product_by_target(zebind_device_target(session_choose_device(zebind, job->device)));
}

/* Loading would tie the connection to a device, so the signatures come from our own decoder.
 * Returns the product that they are for. */
static const struct hw_product *describe_kernels(struct job_program *program,
                                                 struct zebind_code zebin,
                                                 const struct hw_product *product)
{
    static struct program *decoded[JOB_MAX_PROGRAMS], **next = decoded;
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};
    struct error error;

    if (!zebin_archive_open(&archive, zebin.bytes, zebin.size, &error))
        die_with(&error, node_path(program->files));
    const struct zebin_member *member =
        product ? zebin_archive_pick(&archive, product) : archive.members;
    if (!member)
        zebin_archive_refuse(&archive, product, &error);
    if (!member || !(*next = program_decode(member, &error)))
        die_with(&error, node_path(program->files));

    for (size_t i = 0; i < (*next)->kernel_count; i++) {
        const struct program_kernel *kernel = &(*next)->kernels[i];
        const struct signature *signature =
            program_add_kernel(program, kernel->name, kernel->parameter_count);

        for (size_t k = 0; k < kernel->parameter_count; k++) {
            const struct program_parameter *parameter = &kernel->parameters[k];

            signature->parameters[k] = (struct parameter){
                parameter->name,
                parameter->type_name,
                parameter_kind_name(parameter->kind),
                parameter->size_is_least ? 0 : parameter->size,
            };
        }
    }
    next++;
    return product ?: zebin_target_product(&member->target);
}

/* Zebins go first: source can be built for whichever product they are for. */
static void fetch_zebins(struct job *job, struct zebind_code *zebins)
{
    const struct hw_product *product = choose_product(session_open(), job);

    for (int is_source = false; is_source <= true; is_source++) {
        for (size_t i = 0; i < job->program_count; i++) {
            if (job->programs[i].is_source != is_source)
                continue;
            zebins[i] = program_zebin(&job->programs[i], product ? product->target : "");
            product = describe_kernels(&job->programs[i], zebins[i], product);
        }
    }
    if (!job->device && product && (job->program_count > 1 || !has_zebin(job)))
        job->device = product->target;
}

static json_t *explain(const struct job *job, const struct step *step, struct zebind_code zebin)
{
    struct zebind *zebind = session_open();
    struct zebind_job *call = zebind_job_new(zebind);
    char *text = NULL;

    zebind_job_set_zebin(call, zebin.bytes, zebin.size);
    zebind_job_set_device(call, job->device);
    for (const struct buffer *buffer = job->buffers; buffer < job->buffers + job->buffer_count;
         buffer++) {
        if (buffer->image.kind)
            zebind_job_add_described_image(call, buffer->name, &buffer->image, NULL, buffer->size);
        else
            zebind_job_add_buffer(call, buffer->name, NULL, buffer->size);
    }
    step_describe(step, call);
    int status = zebind_job_explain(call, &text);
    zebind_job_free(call);
    if (status)
        step_die(step, zebind, status);
    return session_parse_reply(text);
}

/* A call takes one zebin, so each stretch of dispatches from one program is explained apart. */
static json_t *explain_all(const struct job *job, const struct zebind_code *zebins)
{
    json_t *whole = NULL, *structure;
    size_t i;

    for (size_t first = 0, end = 0; first < job->dispatch_count; first = end) {
        const struct job_program *program = job->dispatches[first].kernel->program;

        while (end < job->dispatch_count && job->dispatches[end].kernel->program == program)
            end++;

        const struct step step = {.dispatches = job->dispatches + first,
                                  .dispatch_count = end - first};
        json_auto_t *part = explain(job, &step, zebins[program - job->programs]);
        json_t *structures = json_object_get(part, "structures");

        json_array_foreach(structures, i, structure) {
            json_t *dispatch = json_object_get(structure, "dispatch");

            json_integer_set(dispatch, json_integer_value(dispatch) + (json_int_t)first);
        }
        if (whole)
            json_array_extend(json_object_get(whole, "structures"), structures);
        else
            whole = json_incref(part);
    }
    return whole;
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
    struct zebind_code zebins[JOB_MAX_PROGRAMS];

    job_read(&job);
    fetch_zebins(&job, zebins);
    job.max_buffer_bytes = INT64_MAX / 16;
    job_bind(&job);

    json_auto_t *reply = explain_all(&job, zebins);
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
