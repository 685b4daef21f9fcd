/* A zebin is described as JSON first, so that the text for people can say nothing else. */
#include <stdio.h>
#include <string.h>

#include "zebin/layout.h"
#include "zebinctl/commands/commands.h"
#include "zebinctl/data/file.h"
#include "zebinctl/disassembly.h"
#include "zebinctl/job/document.h"
#include "zebinctl/options.h"
#include "zebinctl/table.h"

static json_t *integer_or_absent(uint64_t value)
{
    return value ? json_integer(value) : NULL;
}

static json_t *describe_parameters(const struct program_kernel *kernel)
{
    json_t *list = json_array();

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        const struct program_parameter *parameter = &kernel->parameters[i];

        json_array_append_new(list, json_pack("{s:s*, s:s*, s:s, s:o*}", "name", parameter->name,
                                              "typeName", parameter->type_name, "kind",
                                              parameter_kind_name(parameter->kind), "size",
                                              integer_or_absent(parameter->size)));
    }
    return list;
}

static json_t *describe_payload(const struct program_kernel *kernel)
{
    json_t *list = json_array();

    for (size_t i = 0; i < kernel->field_count; i++) {
        const struct payload_field *field = &kernel->fields[i];
        const char *addressing = field->addressing == ADDRESSING_NONE
                                     ? NULL
                                     : payload_addressing_name(field->addressing);

        json_array_append_new(
            list,
            json_pack("{s:i, s:i, s:s, s:s*, s:o*}", "offset", field->offset, "size", field->size,
                      "kind", payload_kind_name(field->kind), "addressing", addressing, "parameter",
                      field->parameter == NO_INDEX ? NULL : json_integer(field->parameter)));
    }
    return list;
}

static json_t *describe_kernel(const struct program *program, const struct program_kernel *kernel)
{
    const uint32_t *required = kernel->required_group_size;
    const struct {
        const char *key;
        uint64_t value;
    } figures[] = {
        {"simd", kernel->simd},
        {"registers", kernel->grf_count},
        {"barriers", kernel->barrier_count},
        {"codeBytes", kernel->code_bytes},
        {"slmBytes", kernel->slm_bytes},
        {"scratchBytes", (uint64_t)kernel->scratch_bytes[0] + kernel->scratch_bytes[1]},
        {"spillBytes", kernel->spill_bytes},
        {"privateBytes", kernel->private_bytes},
        {"payloadBytes", kernel->cross_thread_bytes},
        {"inlineBytes", kernel->inline_bytes},
        {"localIdBytes", kernel->local_id_bytes},
    };
    json_t *object = json_pack(
        "{s:s, s:o, s:s*, s:o*}", "name", kernel->name, "parameters", describe_parameters(kernel),
        "unsupported", kernel->unsupported_reason, "requiredGroupSize",
        required[0] ? json_pack("[i,i,i]", required[0], required[1], required[2]) : NULL);

    for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
        json_object_set_new(object, figures[i].key, json_integer(figures[i].value));
    if (!program_knows_spills(program, kernel))
        json_object_set_new(object, "spillBytes", json_null());
    json_object_set_new(object, "payload", describe_payload(kernel));
    return object;
}

static void add_code(json_t *target, const struct program *program,
                     const struct hw_product *product)
{
    json_t *functions = json_array(), *entry;
    size_t i;

    if (!product)
        die(EXIT_UNSUPPORTED, "cannot disassemble code for %s, which is not a known product",
            json_member_text(target, "target"));
    json_array_foreach(json_object_get(target, "kernels"), i, entry) {
        const struct program_kernel *kernel =
            program_lookup_kernel(program, json_string_value(json_object_get(entry, "name")));

        json_object_set_new(entry, "instructions",
                            disassemble(program, product, kernel->code_offset, kernel->code_bytes));
    }
    for (i = 0; i < program->layout->function_count; i++) {
        const struct function *function = &program->layout->functions[i];

        json_array_append_new(
            functions, json_pack("{s:s, s:o}", "name", function->name, "instructions",
                                 disassemble(program, product, function->offset, function->size)));
    }
    json_object_set_new(target, "functions", functions);
}

static json_t *describe_member(const struct zebin_member *member, const char *kernel_name)
{
    const struct hw_product *product = zebin_target_product(&member->target);
    char target[ZEBIN_TARGET_NAME_SIZE];
    struct error error;
    CLEANUP(program_free) struct program *program = program_decode(member, &error);
    const struct program_kernel *only =
        program && kernel_name ? program_find_kernel(program, kernel_name, &error) : NULL;

    if (!program || (kernel_name && !only))
        die_with(&error, options.operands[0]);

    json_t *kernels = json_array(), *hints = json_array();
    for (size_t i = 0; i < program->kernel_count; i++)
        if (!only || only == &program->kernels[i])
            json_array_append_new(kernels, describe_kernel(program, &program->kernels[i]));
    for (size_t i = 0; i < program->hint_count; i++)
        json_array_append_new(hints, json_string(program->hints[i].message));
    zebin_target_name(&member->target, target);

    json_t *description = json_pack(
        "{s:s, s:s*, s:s*, s:o, s:s, s:I, s:I, s:o, s:o}", "target", target, "product",
        product ? product->name : NULL, "generation", product ? product->generation->name : NULL,
        "metadataVersion", json_sprintf("%u.%u", program->version_major, program->version_minor),
        "buildOptions", program->build_options, "constantBytes",
        (json_int_t)program->segment_bytes[PROGRAM_SEGMENT_CONSTANTS], "globalBytes",
        (json_int_t)program->segment_bytes[PROGRAM_SEGMENT_GLOBALS], "hints", hints, "kernels",
        kernels);
    if (options.disassemble)
        add_code(description, program, product);
    return description;
}

static const char *bytes_of(const json_t *object, const char *key)
{
    if (json_is_null(json_object_get(object, key)))
        return "unknown";
    return format_bytes(json_member_integer(object, key));
}

static void print_payload(const json_t *kernel)
{
    struct table table = {
        .headings = NAMES("OFFSET", "SIZE", "FIELD", "ADDRESSING", "PARAMETER"),
        .indent = "    ",
    };
    const json_t *field;
    size_t i;

    printf("  Payload: %s, of which %s inline; %s of local ids for each thread\n",
           bytes_of(kernel, "payloadBytes"), bytes_of(kernel, "inlineBytes"),
           bytes_of(kernel, "localIdBytes"));
    json_array_foreach(json_object_get(kernel, "payload"), i, field) {
        const json_t *index = json_object_get(field, "parameter");
        const json_t *parameter =
            json_array_get(json_object_get(kernel, "parameters"), json_integer_value(index));

        for (const char *const *key = NAMES("offset", "size", "kind", "addressing"); *key; key++)
            table_add_member(&table, field, *key);
        table_add(&table, "%s",
                  json_display(index ? json_object_get(parameter, "name") ?: index : NULL));
    }
    table_print(&table);
}

static void print_kernel(const json_t *kernel)
{
    const json_t *parameter;
    size_t i;

    printf("\nkernel %s(", SHORT_NAME(json_member_text(kernel, "name")));
    json_array_foreach(json_object_get(kernel, "parameters"), i, parameter) {
        const char *kind = json_member_text(parameter, "kind");
        bool typed = json_object_get(parameter, "typeName");

        printf("%s%s%s %s", i ? ", " : "", typed && strcmp(kind, "local") == 0 ? "local " : "",
               SHORT_NAME(typed ? json_member_text(parameter, "typeName") : kind),
               json_member_text(parameter, "name"));
    }
    printf(")\n  SIMD%s, %s registers, %s of code, barriers: %s\n",
           json_member_text(kernel, "simd"), json_member_text(kernel, "registers"),
           bytes_of(kernel, "codeBytes"), json_member_text(kernel, "barriers"));
    printf("  SLM: %s; for each thread, scratch: %s, spills: %s, private: %s\n",
           bytes_of(kernel, "slmBytes"), bytes_of(kernel, "scratchBytes"),
           bytes_of(kernel, "spillBytes"), bytes_of(kernel, "privateBytes"));
    if (json_object_get(kernel, "requiredGroupSize"))
        printf("  Required group size: %s\n", json_member_text(kernel, "requiredGroupSize"));
    if (json_object_get(kernel, "unsupported"))
        printf("  Cannot run: it %s\n", json_member_text(kernel, "unsupported"));
    print_payload(kernel);
    if (options.disassemble)
        disassembly_print(json_object_get(kernel, "instructions"));
}

static void print_target(const json_t *target)
{
    const json_t *entry;
    size_t i;

    printf("target %s", json_member_text(target, "target"));
    if (json_object_get(target, "product"))
        printf(" (%s, %s)", json_member_text(target, "product"),
               json_member_text(target, "generation"));
    printf("\n  Metadata %s; constants: %s, globals: %s\n",
           json_member_text(target, "metadataVersion"), bytes_of(target, "constantBytes"),
           bytes_of(target, "globalBytes"));
    if (json_string_length(json_object_get(target, "buildOptions")))
        printf("  Built with: %s\n", json_member_text(target, "buildOptions"));
    json_array_foreach(json_object_get(target, "hints"), i, entry)
        printf("  Hint: %s\n", json_display(entry));
    json_array_foreach(json_object_get(target, "kernels"), i, entry)
        print_kernel(entry);
    json_array_foreach(json_object_get(target, "functions"), i, entry) {
        printf("\nfunction %s\n", SHORT_NAME(json_member_text(entry, "name")));
        disassembly_print(json_object_get(entry, "instructions"));
    }
}

void command_inspect(void)
{
    CLEANUP(zebin_archive_close) struct zebin_archive archive = {0};
    const char *kernel_name = options.operand_count > 1 ? options.operands[1] : NULL;
    json_auto_t *targets = json_array();
    struct error error;
    size_t size;
    const char *bytes = read_file(options.operands[0], ZEBIN_MAX_BYTES, &size);

    if (!zebin_archive_open(&archive, bytes, size, &error))
        die_with(&error, options.operands[0]);
    for (size_t i = 0; i < archive.member_count; i++)
        json_array_append_new(targets, describe_member(&archive.members[i], kernel_name));

    if (options.json)
        print_json_line(json_pack("{s:O}", "targets", targets));
    for (size_t i = 0; i < archive.member_count && !options.json; i++) {
        fputs(i ? "\n" : "", stdout);
        print_target(json_array_get(targets, i));
    }
}
