/* SPDX-License-Identifier: MIT */
#include "opencl/extensions.h"

#include <stdio.h>
#include <string.h>

#include "libzebind/zebind-compiler.h"

enum provider {
    BY_COMPILER, /* if it defines a macro */
    BY_DRIVER,   /* or by every compiler, though not all say so by themselves */
    BY_PLATFORM, /* the driver, and for every device */
};

/* Only Xe-HPG has both DPAS and pairs of threads that share their operands. */
static bool has_fused_dpas(cl_device_id device)
{
    return device_has_feature(device, "dpas") && device_element(device, "subGroupSizes", 0) == 8;
}

/* Debian's ocloc 22.43 defines the macro, but leaves the calls undefined. */
static bool can_split_barriers(cl_device_id device)
{
    return device->compiler && strtol(device->compiler, NULL, 10) > 22;
}

static const struct extension {
    const char *name;
    enum provider provider;
    const char *macro;           /* if it is not the name */
    const char *device_feature;  /* that it needs */
    bool (*suits)(cl_device_id); /* or another test */
    cl_version version;          /* if it is not the first */
} known[] = {
#define PLATFORM(name_) .name = #name_, .provider = BY_PLATFORM
#define DRIVER(name_) .name = #name_, .provider = BY_DRIVER
#define LANGUAGE(name_) .name = #name_, .provider = BY_COMPILER
#define NEEDS(feature) .device_feature = #feature
    {PLATFORM(cl_khr_icd)},
    {PLATFORM(cl_khr_create_command_queue)},
    {PLATFORM(cl_khr_extended_versioning)},
    {PLATFORM(cl_intel_device_attribute_query)},
    {DRIVER(cl_intel_unified_shared_memory), NEEDS(addresses)},
    {DRIVER(cl_khr_il_program), NEEDS(compiler)},
    {DRIVER(cl_khr_spirv_no_integer_wrap_decoration), NEEDS(compiler)},
    {DRIVER(cl_khr_image2d_from_buffer), NEEDS(images)},
    {DRIVER(cl_khr_depth_images), NEEDS(images)},
    {DRIVER(cl_khr_3d_image_writes), NEEDS(images)},
    {DRIVER(cl_khr_mipmap_image), .suits = device_has_mipmaps},
    {DRIVER(cl_khr_mipmap_image_writes), .suits = device_has_mipmaps},
    {DRIVER(cl_khr_byte_addressable_store)},
    {DRIVER(cl_khr_global_int32_base_atomics)},
    {DRIVER(cl_khr_global_int32_extended_atomics)},
    {DRIVER(cl_khr_local_int32_base_atomics)},
    {DRIVER(cl_khr_local_int32_extended_atomics)},
    {DRIVER(cl_khr_fp16)},
    {DRIVER(cl_khr_fp64), NEEDS(fp64)},
    {DRIVER(cl_intel_subgroup_local_block_io), .suits = device_has_dp4a},
    {DRIVER(cl_intel_subgroup_matrix_multiply_accumulate), NEEDS(dpas)},
    {DRIVER(cl_intel_subgroup_split_matrix_multiply_accumulate), .suits = has_fused_dpas},
    {LANGUAGE(cl_khr_int64_base_atomics)},
    {LANGUAGE(cl_khr_int64_extended_atomics)},
    {LANGUAGE(cl_khr_expect_assume)},
    {LANGUAGE(cl_khr_extended_bit_ops)},
    {LANGUAGE(cl_khr_integer_dot_product), .version = CL_MAKE_VERSION(2, 0, 0)},
    {LANGUAGE(cl_khr_spirv_linkonce_odr)},
    {LANGUAGE(cl_khr_subgroup_ballot)},
    {LANGUAGE(cl_khr_subgroup_clustered_reduce)},
    {LANGUAGE(cl_khr_subgroup_extended_types)},
    {LANGUAGE(cl_khr_subgroup_non_uniform_arithmetic)},
    {LANGUAGE(cl_khr_subgroup_non_uniform_vote)},
    {LANGUAGE(cl_khr_subgroup_shuffle)},
    {LANGUAGE(cl_khr_subgroup_shuffle_relative)},
    {LANGUAGE(cl_intel_bfloat16_conversions)},
    {LANGUAGE(cl_intel_media_block_io), .macro = "cl_intel_spirv_media_block_io", NEEDS(images)},
    {LANGUAGE(cl_intel_required_subgroup_size)},
    {LANGUAGE(cl_intel_spirv_media_block_io), NEEDS(images)},
    {LANGUAGE(cl_intel_spirv_subgroups)},
    {LANGUAGE(cl_intel_split_work_group_barrier), .suits = can_split_barriers},
    {LANGUAGE(cl_intel_subgroup_2d_block_io)},
    {LANGUAGE(cl_intel_subgroup_buffer_prefetch)},
    {LANGUAGE(cl_intel_subgroup_extended_block_read)},
    {LANGUAGE(cl_intel_subgroup_matrix_multiply_accumulate_tf32), NEEDS(dpas)},
    {LANGUAGE(cl_intel_subgroups)},
    {LANGUAGE(cl_intel_subgroups_char)},
    {LANGUAGE(cl_intel_subgroups_long)},
    {LANGUAGE(cl_intel_subgroups_short)},
    {DRIVER(__opencl_c_3d_image_writes), NEEDS(images)},
    {DRIVER(__opencl_c_atomic_order_acq_rel)},
    {DRIVER(__opencl_c_atomic_order_seq_cst)},
    {DRIVER(__opencl_c_atomic_scope_all_devices)},
    {DRIVER(__opencl_c_atomic_scope_device)},
    {DRIVER(__opencl_c_fp64), NEEDS(fp64)},
    {DRIVER(__opencl_c_generic_address_space)},
    {DRIVER(__opencl_c_images), NEEDS(images)},
    {DRIVER(__opencl_c_int64)},
    {DRIVER(__opencl_c_program_scope_global_variables)},
    {DRIVER(__opencl_c_read_write_images), NEEDS(images)},
    {DRIVER(__opencl_c_subgroups)},
    {DRIVER(__opencl_c_work_group_collective_functions)},
    {LANGUAGE(__opencl_c_integer_dot_product_input_4x8bit), .macro = "cl_khr_integer_dot_product"},
    {LANGUAGE(__opencl_c_integer_dot_product_input_4x8bit_packed),
     .macro = "cl_khr_integer_dot_product"},
};

static bool is_provided(const struct extension *extension, cl_device_id device, bool is_defined)
{
    return (extension->provider != BY_COMPILER || is_defined) &&
           (!extension->device_feature || device_has_feature(device, extension->device_feature)) &&
           (!extension->suits || extension->suits(device));
}

static bool is_language_feature(const struct extension *extension)
{
    return extension->name[0] == '_';
}

static void add(struct name_list *list, const struct extension *extension)
{
    cl_name_version *entry = &list->entries[list->count++];

    entry->version =
        extension->version ?: CL_MAKE_VERSION(is_language_feature(extension) ? 3 : 1, 0, 0);
    snprintf(entry->name, sizeof entry->name, "%s", extension->name);
}

static bool ask_compiler(cl_device_id device, bool defined[ARRAY_SIZE(known)],
                         struct zebind_error *error)
{
    const char *macros[ARRAY_SIZE(known)];
    struct zebind_compiler *compiler = NULL;
    struct zebind_context *connection = NULL;

    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        macros[i] = known[i].macro ?: known[i].name;

    int status = device_connect(device, &connection, error);
    if (status == 0)
        status = zebind_compiler_open(connection, NULL, &compiler, error);
    if (status == 0)
        status = zebind_compiler_defines(compiler, NULL, macros, ARRAY_SIZE(known), defined, error);
    zebind_compiler_free(compiler);
    device_keep_spare(device, connection);
    if (status < 0)
        debug("cannot ask the compiler for its extensions: %s", error->message);
    return status == 0;
}

static struct extensions *find_extensions(cl_device_id device, struct zebind_error *error)
{
    bool defined[ARRAY_SIZE(known)] = {0};

    if (device->compiler && !ask_compiler(device, defined, error))
        return NULL;

    struct extensions *found = calloc(1, sizeof *found);
    if (!found)
        run_out_of_memory(error);
    for (size_t i = 0; found && i < ARRAY_SIZE(known); i++) {
        if (is_provided(&known[i], device, defined[i]))
            add(is_language_feature(&known[i]) ? &found->features : &found->extensions, &known[i]);
    }
    return found;
}

const struct extensions *device_extensions(cl_device_id device, struct zebind_error *error)
{
    struct extensions *earlier = device->extensions;

    if (earlier)
        return earlier;

    /* Threads may each find them, since a lock could be held across a fork. */
    struct extensions *found = find_extensions(device, error);
    if (!found || atomic_compare_exchange_strong(&device->extensions, &earlier, found))
        return found;
    free(found);
    return earlier;
}

size_t extensions_for_compiler(const struct extensions *extensions, const char *options,
                               const char *names[MAX_COMPILER_EXTENSIONS])
{
    /* Earlier languages have no optional features. */
    const bool has_features =
        strstr(options, "-cl-std=CL3") || strstr(options, "-cl-std=CLC++2021");
    size_t count = 0;

    for (size_t i = 0; i < extensions->extensions.count; i++)
        names[count++] = extensions->extensions.entries[i].name;
    for (size_t i = 0; has_features && i < extensions->features.count; i++)
        names[count++] = extensions->features.entries[i].name;
    return count;
}

void platform_extensions(struct name_list *list)
{
    *list = (struct name_list){0};
    for (size_t i = 0; i < ARRAY_SIZE(known); i++) {
        if (known[i].provider == BY_PLATFORM)
            add(list, &known[i]);
    }
}

bool name_list_has(const struct name_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->entries[i].name, name) == 0)
            return true;
    }
    return false;
}
