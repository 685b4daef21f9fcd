/* .ze_info: what is read from it, and what is refused. */
#include <stdio.h>

#include "base/alloc.h"
#include "zebin/forge.h"
#include "zebin/refusal.h"

#define PROGRAM(...)      \
    CLEANUP(program_free) \
    struct program *program = forge_program(&(struct blueprint){.metadata = __VA_ARGS__})
#define OTHER KERNEL_ENTRY("other", "simd_size: 8", "")
#define POINTER(rest) PAYLOAD("{arg_type: arg_bypointer, arg_index: 0, " rest "}")

static void assert_refused(const char *metadata, enum error_kind kind, const char *part)
{
    struct error error;

    if (forge_and_load(&(struct blueprint){.metadata = metadata}, &error))
        fail_msg("loaded: %.300s", metadata);
    assert_contains(error.message, part);
    assert_int_equal(error.kind, kind);
}

/* The zebin's second kernel must be left alone. */
static void assert_kernel_refused(const char *metadata, const char *feature)
{
    PROGRAM(metadata);
    struct error error;

    assert_false(program_kernel_is_supported(&program->kernels[0], &error));
    assert_int_equal(error.kind, ERROR_UNSUPPORTED);
    assert_string_equal(error.subject, feature);
    assert_true(program_kernel_is_supported(&program->kernels[1], &error));
    assert_string_equal(program->hints[0].code, "kernel-unsupported");
}

TEST(the_environment_is_read)
{
    PROGRAM(KERNEL("barrier_count: 1, slm_size: 0x100, work_group_walk_order_dimensions: [1, 0, 0],"
                   "required_work_group_size: [8, 2, 0], thread_scheduling_mode: round_robin",
                   "per_thread_memory_buffers: [{type: scratch, size: 2048, slot: 1},"
                   "{type: global, usage: private_space, size: 10, is_simt_thread: true}]"));
    const struct program_kernel *kernel = &program->kernels[0];

    assert_int_equal(kernel->barrier_count, 1);
    assert_int_equal(kernel->slm_bytes, 256);
    assert_memory_equal(kernel->walk_order, ((uint32_t[]){1, 0, 2}), 12);
    assert_memory_equal(kernel->required_group_size, ((uint32_t[]){8, 2, 1}), 12);
    assert_int_equal(kernel->thread_scheduling, THREAD_SCHEDULING_ROUND_ROBIN);
    assert_memory_equal(kernel->scratch_bytes, ((uint32_t[]){0, 2048}), 8);
    assert_int_equal(kernel->private_bytes, 160);
    assert_int_equal(program->hint_count, 0);
}

TEST(types_describe_even_parameters_that_the_kernel_never_reads)
{
    PROGRAM(KERNEL("", "")
                TYPES("{index: 0, name: \"a\\e\", type_name: 'float3;16'},"
                      "{index: 1, type_name: 'int8;1'},"
                      "{index: 2, type_name: 'int*;8', address_qualifier: __constant},"
                      "{index: 3, type_name: 'int*;8', address_qualifier: __local},"
                      "{index: 4, type_name: 'image3d_t;8', address_qualifier: __global},"
                      "{index: 5, type_name: 'sampler_t;8'}"));
    const struct program_parameter *parameters = program->kernels[0].parameters;

    assert_int_equal(program->kernels[0].parameter_count, 6);
    assert_string_equal(parameters[0].name, "a\\x1b");
    assert_string_equal(parameters[0].type_name, "float3");
    assert_int_equal(parameters[0].value_class, VALUE_REAL);
    assert_int_equal(parameters[0].element_count, 3);
    assert_int_equal(parameters[0].size, 16);
    assert_int_equal(parameters[1].value_class, VALUE_UNKNOWN);
    assert_int_equal(parameters[2].kind, PARAMETER_BUFFER);
    assert_int_equal(parameters[3].kind, PARAMETER_LOCAL);
    assert_int_equal(parameters[4].image_kinds, 1 << HW_IMAGE_3D);
    assert_int_equal(parameters[5].kind, PARAMETER_SAMPLER);
}

TEST(non_uniform_groups_follow_the_language_version)
{
    static const struct {
        const char *options;
        bool allowed;
    } cases[] = {
        {NULL, false},
        {"-cl-std=CL1.2", false},
        {"-g -cl-std=CL2.0", true},
        {"-cl-std=CL3.0", true},
        {"-cl-std=CL3.0 -cl-uniform-work-group-size", false},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        PROGRAM(KERNEL("", ""), .options = cases[i].options);
        assert_int_equal(program->kernels[0].allows_nonuniform_groups, cases[i].allowed);
    }
}

TEST(versions_have_bounds)
{
    PROGRAM("version: '1.99'\nkernels:\n" OTHER);

    assert_string_equal(program->hints[0].code, "newer-metadata");
    assert_refused("version: '2.0'", ERROR_UNSUPPORTED, "1.0 to 1.73");
    assert_refused("version: new", ERROR_INVALID_ZEBIN, "like '1.20'");
}

TEST(what_intels_driver_loads_is_loaded)
{
#define IDS(entries) "per_thread_payload_arguments: [" entries "]"
    static const char *const cases[] = {
        "version: 1.8\nkernels:\n" OTHER,
        "version: '1.0.3'\nkernels:\n" OTHER,
        "kernels:\n" OTHER,
        METADATA(OTHER) "required_libs: [a]",
        METADATA("- {name: k, execution_env: {simd_size: 8}}"),
        KERNEL("hw_preemption_mode: 2", ""),
        KERNEL("", "user_attributes: {new_hint_kind: 1}"),
        KERNEL("",
               IDS("{arg_type: local_id, size: 96}, {arg_type: local_id, offset: 96, size: 0}")),
        KERNEL("", IDS("{arg_type: packed_local_ids, size: 6}")),
        KERNEL("", PAYLOAD("{arg_type: global_size, size: 4}")),
        KERNEL("", PAYLOAD("{arg_type: image_width, arg_index: 0, offset: 0, size: 8}")),
        KERNEL("", "per_thread_memory_buffers: [{type: global, size: 4}, {type: global, size: 8}]"),
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        PROGRAM(cases[i]);

        assert_int_equal(program->kernel_count, 1);
        assert_null(program->kernels[0].unsupported_reason);
        assert_int_equal(program->kernels[0].grf_count, 128);
    }
}

TEST(what_it_loads_but_we_cannot_run_refuses_only_its_kernel)
{
#define BOUND(entries) POINTER("addrmode: stateful") "binding_table_indices: [" entries "]"
#define SAMPLER_AT(index) "{sampler_index: " #index ", addrmode: none, filtermode: linear},"
    static const char *const cases[] = {
        METADATA(KERNEL_ENTRY("\"k\\n\"", "simd_size: 8", "")) OTHER,
        KERNEL("work_group_walk_order_dimensions: [0, 1, 3]", "") OTHER,
        KERNEL("offset_to_skip_per_thread_data_load: 256", "") OTHER,
        KERNEL("", POINTER("addrmode: stateless, offset: 0, size: 4")) OTHER,
        KERNEL("", POINTER("addrmode: stateless, addrspace: local")) OTHER,
        KERNEL("", POINTER("addrmode: slm, slm_alignment: 3")) OTHER,
        KERNEL("", PAYLOAD("{arg_type: inline_sampler, offset: 0, size: 8, sampler_index: 2}"))
            OTHER,
        KERNEL("", BOUND("{bti_value: 250, arg_index: 0}")) OTHER,
        KERNEL("", "inline_samplers: [" SAMPLER_AT(200) "]") OTHER,
        KERNEL("", "inline_samplers: [" SAMPLER_AT(1) SAMPLER_AT(1) "]") OTHER,
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_kernel_refused(cases[i], "metadata");
}

TEST(assembled_code_starts_where_the_hardware_would_and_takes_any_groups)
{
    PROGRAM(KERNEL("offset_to_skip_per_thread_data_load: 208", ""), .target = "dg2",
            .assembled = true);

    assert_string_equal(zebin_target_product(&program->target)->generation->name, "Xe-HPG");
    assert_int_equal(program->kernels[0].skip_local_id_bytes, 192);
    assert_true(program->kernels[0].allows_nonuniform_groups);
}

TEST(an_unknown_attribute_that_could_change_execution_is_unsupported)
{
    assert_refused(KERNEL("", "") "required_lasers: 2", ERROR_UNSUPPORTED, "required_lasers");
    assert_refused(KERNEL("warp_speed: 9", ""), ERROR_UNSUPPORTED, "warp_speed");
    assert_refused(KERNEL("", "new_table: []"), ERROR_UNSUPPORTED, "new_table");
    assert_refused(KERNEL("", "user_attributes: {reqd_x: 1}"), ERROR_UNSUPPORTED, "reqd_x");
    assert_refused(KERNEL("", POINTER("addrmode: quantum")), ERROR_UNSUPPORTED, "quantum");
    assert_kernel_refused(KERNEL("warp_speed: 9", "") OTHER, "warp_speed");
    assert_kernel_refused(KERNEL("", PAYLOAD("{arg_type: novel}")) OTHER, "novel");
}

TEST(an_unknown_description_is_a_hint)
{
    PROGRAM(KERNEL("", "user_attributes: {unroll_hint: 4}")
                TYPES("{index: 0, colour: red}, {index: 1, colour: blue}") "kernels_heat_info: []");

    assert_null(program->kernels[0].unsupported_feature);
    assert_int_equal(program->hint_count, 3);
    for (size_t i = 0; i < program->hint_count; i++)
        assert_string_equal(program->hints[i].code, "unknown-attribute");
}

TEST(what_needs_another_runtime_refuses_only_its_kernel)
{
#define IMAGE(type) POINTER("addrmode: stateful, addrspace: image, image_type: " type)
#define SAMPLER(type) \
    POINTER("addrmode: stateful, addrspace: sampler, sampler_index: 0, sampler_type: " type)
    assert_kernel_refused(KERNEL("has_device_enqueue: true", "") OTHER, "device-enqueue");
    assert_kernel_refused(KERNEL("has_rtcalls: true", "") OTHER, "ray-tracing");
    assert_kernel_refused(KERNEL("quantum_size: 4", "") OTHER, "quantum-dispatch");
    assert_kernel_refused(KERNEL("", IMAGE("image_cube")) OTHER, "cube-images");
    assert_kernel_refused(KERNEL("", SAMPLER("vme")) OTHER, "vme");
    assert_kernel_refused(KERNEL("", SAMPLER("sample_8x8_erode")) OTHER, "media-samplers");
    assert_kernel_refused(KERNEL("", POINTER("addrmode: stateless, is_pipe: true")) OTHER, "pipes");
    assert_kernel_refused(KERNEL("", "") OTHER TYPES("{index: 0, type_name: 'queue_t;8'}"),
                          "device-enqueue");
    assert_kernel_refused(KERNEL("", "user_attributes: {invalid_kernel: uses-fp64-math}") OTHER,
                          "invalid-kernel");
    assert_kernel_refused(KERNEL("", PAYLOAD("{arg_type: global_size, offset: 9000, size: 4}"))
                              OTHER,
                          "payload-size");

    for (const struct refused_name *kind = refused_payload_kinds; kind->name; kind++) {
        CLEANUP(free)
        char *metadata = xasprintf(KERNEL("", PAYLOAD("{arg_type: %s}")) OTHER, kind->name);

        assert_kernel_refused(metadata, refusal_feature(kind->refusal));
    }
}

TEST(callers_inherit_what_functions_need)
{
    PROGRAM(KERNEL("has_stack_calls: true", "") OTHER
            "functions: [{name: f, execution_env: {simd_size: 16, grf_count: 128,"
            "barrier_count: 1, has_printf_calls: true}}]");

    assert_true(program->kernels[0].barrier_count == 1 && program->kernels[0].has_printf);
    assert_true(program->kernels[1].barrier_count == 0 && !program->kernels[1].has_printf);
}

TEST(contradictions_are_refused_with_their_line)
{
    static const char *const cases[][2] = {
        {"{", "line 2"},
        {METADATA(KERNEL_ENTRY("k", "simd_size: 12", "")), "line 3: simd_size is 12"},
        {METADATA(KERNEL_ENTRY("k", "", "")), "lacks its simd_size"},
        {METADATA("- {name: k}"), "lacks its execution_env"},
        {METADATA("- 7"), "lacks its name"},
        {METADATA(OTHER OTHER), "two kernels are named other"},
        {METADATA(KERNEL_ENTRY("absent", "simd_size: 8", "")), "absent has no code"},
        {KERNEL("slm_size: -2", ""), "slm_size must be a number"},
        {KERNEL("has_dpas: 7", ""), "true or false"},
        {KERNEL("required_work_group_size: [1, 2]", ""), "three numbers"},
        {KERNEL("", "payload_arguments: 3"), "must be a list"},
        {KERNEL("", PAYLOAD("{arg_type: arg_byvalue, offset: 0, size: 4}")), "lacks its arg_index"},
        {KERNEL("", PAYLOAD("{arg_type: global_size, offset: 0, size: 16}")), "a size of 16"},
        {KERNEL("", POINTER("addrmode: stateless, addrspace: image")), "cannot have the addrmode"},
        {KERNEL(
             "",
             PAYLOAD(
                 "{arg_type: image_width, arg_index: 0}, {arg_type: buffer_size, arg_index: 0}")),
         "argument 0 is both"},
        {KERNEL("", "binding_table_indices: [{bti_value: 0, arg_index: 3}]"), "no buffer or image"},
        {KERNEL("", "per_thread_memory_buffers: [{type: scratch, size: 1, slot: 2}]"), "slot 2"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        assert_refused(cases[i][0], ERROR_INVALID_ZEBIN, cases[i][1]);
}

static char *repeat(const char *head, const char *part, size_t count, const char *tail)
{
    char *text = xcalloc(1, strlen(head) + count * strlen(part) + strlen(tail) + 1);
    char *end = stpcpy(text, head);

    while (count--)
        end = stpcpy(end, part);
    stpcpy(end, tail);
    return text;
}

static void assert_over_limit(char *metadata, const char *part)
{
    assert_refused(metadata, ERROR_LIMIT_EXCEEDED, part);
    free(metadata);
}

TEST(limits_are_stated)
{
    assert_over_limit(repeat("", " ", PROGRAM_MAX_METADATA_BYTES + 1, ""), "bytes of .ze_info");
    assert_over_limit(repeat("", "[", 100000, ""), "nesting");
    assert_over_limit(xstrdup("a: &x 1"), "anchors");
    assert_over_limit(repeat("version: '1.20'\nkernels: [", "0,", PROGRAM_MAX_KERNELS + 1, "]"),
                      "kernels");
    assert_over_limit(xstrdup(KERNEL("", "") TYPES("{index: 2048}")), "parameters");
    assert_over_limit(repeat(METADATA(""),
                             KERNEL_ENTRY("k", "simd_size: 8",
                                          PAYLOAD("{arg_type: buffer_size, arg_index: 2047}")),
                             2000, ""),
                      "once decoded");
}

TEST(a_misspelt_kernel_gets_the_near_name)
{
    PROGRAM(KERNEL("", "") OTHER);
    struct error error;

    assert_ptr_equal(program_find_kernel(program, "other", &error), &program->kernels[1]);
    assert_null(program_find_kernel(program, "othre", &error));
    assert_string_equal(error.subject, "kernel");
    assert_contains(error.message, "did you mean 'other'");
    assert_null(program_find_kernel(program, "multiply", &error));
    assert_contains(error.message, "it has k, other");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_environment_is_read),
        cmocka_unit_test(types_describe_even_parameters_that_the_kernel_never_reads),
        cmocka_unit_test(non_uniform_groups_follow_the_language_version),
        cmocka_unit_test(versions_have_bounds),
        cmocka_unit_test(what_intels_driver_loads_is_loaded),
        cmocka_unit_test(what_it_loads_but_we_cannot_run_refuses_only_its_kernel),
        cmocka_unit_test(assembled_code_starts_where_the_hardware_would_and_takes_any_groups),
        cmocka_unit_test(an_unknown_attribute_that_could_change_execution_is_unsupported),
        cmocka_unit_test(an_unknown_description_is_a_hint),
        cmocka_unit_test(what_needs_another_runtime_refuses_only_its_kernel),
        cmocka_unit_test(callers_inherit_what_functions_need),
        cmocka_unit_test(contradictions_are_refused_with_their_line),
        cmocka_unit_test(limits_are_stated),
        cmocka_unit_test(a_misspelt_kernel_gets_the_near_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
