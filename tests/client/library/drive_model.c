/* SPDX-License-Identifier: MIT */
/* Makes the calls of tests/support/model.py with the library's own functions.
 *
 * Each line of input is a list of calls, as [method, parameters]. Their jobs are submitted with no
 * wait between them, and a line of answers follows.
 *
 * usage: drive-model ZEBIN BYTES_OF_X */
#include <err.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <zebind.h>

#include "base/alloc.h"
#include "proto/base64.h"

struct read {
    const char *name;
    void *bytes;
    size_t size;
};

struct step {
    int status;
    json_t *reply;
    struct zebind_job *job;
    struct read *reads;
    size_t read_count;
    void **inputs;
    size_t input_count;
};

static struct zebind *zebind;
static struct zebind_program *program;
static struct zebind_prepared *prepared[8];
static size_t prepared_count, x_size;

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static json_int_t number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static const void *decode_data(struct step *step, const json_t *object, size_t *size)
{
    const char *text = text_of(json_object_get(object, "data"), "base64");

    if (!text)
        return NULL;
    *size = base64_decoded_size(text, strlen(text));
    void *bytes = *XAPPEND(step->inputs, step->input_count) = xcalloc(1, *size);
    base64_decode(bytes, text, strlen(text));
    return bytes;
}

static void give_argument(struct zebind_job *job, const json_t *argument)
{
    if (text_of(argument, "buffer"))
        zebind_job_arg_buffer(job, text_of(argument, "buffer"), 0);
    else
        zebind_job_arg_integer(job, number_of(argument, "integer"));
}

static struct zebind_job *new_run(struct step *step, const json_t *parameters)
{
    struct zebind_job *job = zebind_job_new(zebind);
    json_t *entry, *argument;
    size_t i, k;

    zebind_job_set_program(job, program);
    json_array_foreach(json_object_get(parameters, "buffers"), i, entry) {
        size_t size = number_of(entry, "size");
        const void *data = decode_data(step, entry, &size);

        zebind_job_add_buffer(job, text_of(entry, "name"), data, size);
    }
    json_array_foreach(json_object_get(parameters, "dispatches"), i, entry) {
        uint64_t items = json_integer_value(json_array_get(json_object_get(entry, "global"), 0));

        zebind_job_add_dispatch(job, text_of(entry, "kernel"), 1, &items, NULL, NULL);
        json_array_foreach(json_object_get(entry, "args"), k, argument)
            give_argument(job, argument);
    }
    return job;
}

static struct zebind_job *new_replay(const json_t *parameters)
{
    struct zebind_job *job = zebind_job_new_replay(prepared[number_of(parameters, "prepared")],
                                                   number_of(parameters, "repeat"));
    json_t *change;
    size_t i;

    json_array_foreach(json_object_get(parameters, "changes"), i, change) {
        zebind_job_change_argument(job, number_of(change, "dispatch"),
                                   number_of(change, "argument"));
        give_argument(job, json_object_get(change, "value"));
    }
    return job;
}

static void add_read(struct step *step, const char *name, size_t size)
{
    struct read read = {name, xcalloc(1, size + 1), size};

    zebind_job_add_read(step->job, name, read.bytes, size);
    *XAPPEND(step->reads, step->read_count) = read;
}

static int submit(struct step *step, struct zebind_job *job, const json_t *parameters)
{
    json_t *entry;
    size_t i;

    step->job = job;
    json_array_foreach(json_object_get(parameters, "read"), i, entry)
        add_read(step, json_string_value(entry), x_size);
    json_array_foreach(json_object_get(parameters, "ranges"), i, entry)
        add_read(step, text_of(entry, "buffer"), number_of(entry, "size"));
    zebind_job_set_linked(job, json_is_true(json_object_get(parameters, "linked")));
    return zebind_job_submit(job, NULL, NULL);
}

static int prepare(struct step *step, const json_t *parameters)
{
    struct zebind_job *job = new_run(step, parameters);
    int status = zebind_job_prepare(job, &prepared[prepared_count]);

    zebind_job_free(job);
    step->reply = json_pack("{s:i}", "prepared", (int)prepared_count++);
    return status;
}

static int begin(struct step *step, const char *method, const json_t *parameters)
{
    if (strcmp(method, "Run") == 0)
        return submit(step, new_run(step, parameters), parameters);
    if (strcmp(method, "Replay") == 0)
        return submit(step, new_replay(parameters), parameters);
    if (strcmp(method, "Prepare") == 0)
        return prepare(step, parameters);
    if (strcmp(method, "WriteBuffer") != 0)
        errx(1, "the model has no %s", method);

    size_t size = 0;
    const void *data = decode_data(step, parameters, &size);
    return zebind_write_buffer(zebind, text_of(parameters, "name"), number_of(parameters, "offset"),
                               data, size);
}

static json_t *finish(struct step *step)
{
    int status = step->status ?: step->job ? zebind_job_wait(step->job) : ZEBIND_OK;
    json_t *buffers = json_object();

    for (size_t i = 0; i < step->read_count; i++) {
        const struct read *read = &step->reads[i];
        CLEANUP(free) char *text = xcalloc(1, base64_encoded_length(read->size) + 1);

        base64_encode(text, read->bytes, read->size);
        if (!status)
            json_object_set_new(buffers, read->name, json_string(text));
        free(read->bytes);
    }
    json_t *answer = json_pack("[s, s, o, o?]", status ? zebind_status_name(status) : "ok",
                               zebind_job_printf_output(step->job), buffers, step->reply);
    zebind_job_free(step->job);
    for (size_t i = 0; i < step->input_count; i++)
        free(step->inputs[i]);
    free(step->inputs);
    free(step->reads);
    return answer;
}

static void answer_calls(const json_t *calls)
{
    CLEANUP(free) struct step *steps = XNEW_ARRAY(struct step, json_array_size(calls));
    json_auto_t *answers = json_array();
    json_t *call;
    size_t i;

    json_array_foreach(calls, i, call)
        steps[i].status =
            begin(&steps[i], json_string_value(json_array_get(call, 0)), json_array_get(call, 1));
    json_array_foreach(calls, i, call)
        json_array_append_new(answers, finish(&steps[i]));
    json_dumpf(answers, stdout, JSON_COMPACT);
    puts("");
    fflush(stdout);
}

int main(int argc, char **argv)
{
    CLEANUP(free) char *line = NULL;
    size_t capacity = 0;

    if (argc != 3)
        errx(2, "usage: drive-model ZEBIN BYTES_OF_X");
    x_size = strtoul(argv[2], NULL, 10);
    zebind = zebind_new(NULL);
    if (zebind_load_file(zebind, argv[1], NULL, &program) ||
        zebind_create_buffer(zebind, "x", NULL, x_size))
        errx(1, "%s", zebind_error_message(zebind));
    while (getline(&line, &capacity, stdin) > 0) {
        json_auto_t *calls = json_loads(line, 0, NULL);

        answer_calls(calls);
    }
    zebind_free(zebind);
}
