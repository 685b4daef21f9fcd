/* SPDX-License-Identifier: MIT */
#include "zebinctl/job/program.h"

#include <string.h>

#include "base/alloc.h"
#include "zebinctl/data/element.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"

/* The daemon takes bits, and knows a constant's width, but a fraction's bits depend on that. */
static uint64_t read_constant(const struct tree_node *node)
{
    const struct scalar_type *type =
        scalar_type_of(node->text[0] == '-' ? SCALAR_SIGNED : SCALAR_UNSIGNED, sizeof(uint64_t));
    const bool is_typed = node->kind == TREE_MAP && node->count == 1;
    uint64_t bits = 0;
    bool truth;

    if (is_typed) {
        const struct element_type named = element_type_by_name(node->first->key);

        type = named.lanes == 1 ? named.scalar : NULL;
    } else if (strchr(node->text, '.')) {
        type = NULL;
    }
    if (type && !scalar_parse(type, is_typed ? node->first->text : node->text, &bits))
        return bits;
    if (tree_to_bool(node, &truth))
        return truth;
    JOB_MISTAKE(node,
                "constant %s must be a whole number, true, false, or a type and a value that fits "
                "it, such as {float: 1.5}",
                node->key);
}

static void read_constants(struct job_program *program, const struct tree_node *map)
{
    const struct scalar_type *id_type = scalar_type_of(SCALAR_UNSIGNED, sizeof(uint32_t));

    if (map->kind != TREE_MAP)
        JOB_MISTAKE(map, "'constants' is a map from ids to values, such as {1: 64}");
    program->constants = ARENA_NEW(&process_arena, struct zebind_constant, map->count);
    TREE_FOR_EACH(node, map) {
        struct zebind_constant *constant = &program->constants[program->constant_count++];

        if (scalar_parse(id_type, node->key, &constant->id))
            JOB_MISTAKE(node, "a constant's id is a whole number, not '%s'", node->key);
        constant->value = read_constant(node);
    }
}

static void read_files(struct job_program *program, const struct tree_node *code)
{
    const bool is_list = program->is_source && code->kind == TREE_LIST && code->count;

    program->files = is_list ? code->first : code;
    program->file_count = is_list ? code->count : 1;
    node_text(program->files);
}

void program_read(struct job_program *program, const struct tree_node *map,
                  const char *shared_options)
{
    const struct tree_node *code = node_one_of(map, NAMES("zebin", "source"));
    const struct tree_node *own_options = node_member(map, "options");
    const struct tree_node *constants = options.constants
                                            ? document_parse_value("--constants", options.constants)
                                            : node_member(map, "constants");

    if (!code)
        JOB_MISTAKE(map, "a %s needs a 'zebin' or a 'source'", program->name ? "program" : "job");
    program->is_source = strcmp(code->key, "source") == 0;
    read_files(program, code);
    program->options =
        options.compiler_options ?: (own_options ? node_text(own_options) : shared_options);
    if (options.check || options.profile)
        program->options = arena_printf(&process_arena, "%s -g", program->options ?: "");

    if (!program->is_source && (own_options || (options.compiler_options && !program->name)))
        JOB_MISTAKE(own_options, "compiler options go with source, not with a zebin");
    if (constants && (!program->is_source || program->file_count > 1))
        JOB_MISTAKE(options.constants ? NULL : constants, "constants go with one source of SPIR-V");
    if (constants)
        read_constants(program, constants);
}

struct signature *program_add_kernel(struct job_program *program, const char *name,
                                     size_t parameter_count)
{
    struct signature *kernel = XAPPEND(program->kernels, program->kernel_count);

    kernel->name = name;
    kernel->parameters = ARENA_NEW(&process_arena, struct parameter, parameter_count);
    kernel->parameter_count = parameter_count;
    kernel->program = program;
    return kernel;
}
