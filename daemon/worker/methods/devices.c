/* SPDX-License-Identifier: MIT */
/* ListDevices and DescribeDevice. */
#include "base/clock.h"
#include "core/save_area.h"
#include "hw/encoding.h"
#include "worker/methods/methods.h"

/* A software device stops anywhere, and needs nothing for it. */
static void write_preemption(struct writer *writer, const struct device *device,
                             const struct tenant *tenant)
{
    const struct hw_generation *generation = device->gpu.product->generation;
    const char *obstacle = device->is_software ? NULL : save_area_obstacle(tenant, &device->gpu);
    const char *coarser = generation->can_preempt ? "group" : "dispatch";

    writer_string(writer, "preemption", obstacle ? coarser : "mid-thread");
    if (obstacle && hw_can_save_threads(generation))
        writer_string(writer, "whyNotMidThread", obstacle);
}

static void write_device(struct writer *writer, const char *key, const struct device *device,
                         const struct tenant *tenant)
{
    const struct tenant_limits *limits = tenant_limits(tenant);
    const struct control_compiler *compiler =
        control_find_compiler(tenant_compilers(tenant), device->gpu.product - hw_products);
    const struct hw_generation *generation = device->gpu.product->generation;
    const struct {
        const char *name;
        bool present;
    } features[] = {
        {"images", generation->has_images},
        {"fp64", generation->has_fp64},
        {"dpas", generation->has_dpas},
    };

    writer_begin_object(writer, key);
    writer_string(writer, "name", device->name);
    writer_string(writer, "target", device->gpu.product->target);
    writer_string(writer, "generation", generation->name);
    writer_string(writer, "driver", device->driver);
    writer_begin_array(writer, "features");
    for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
        if (features[i].present)
            writer_string(writer, NULL, features[i].name);
    }
    writer_end_array(writer);
    writer_integer(writer, "maxGroupSize", launch_device_max_group_size(&device->gpu));
    writer_integer(writer, "maxLocalMemory", generation->max_slm_bytes);
    writer_integer(writer, "maxBufferSize",
                   (int64_t)MIN(device->gpu.max_buffer_bytes, limits->memory_bytes));
    writer_integer(writer, "maxTimeoutMs", limits->max_timeout_ms);
    if (compiler)
        writer_string(writer, "compiler", compiler->version);
    write_preemption(writer, device, tenant);
    writer_end_object(writer);
}

static enum reply_status list_devices(struct call *call, struct writer *writer)
{
    const struct device_list *list = call->session->devices;

    varlink_begin_reply(writer);
    writer_begin_array(writer, "devices");
    for (size_t i = 0; i < list->count; i++)
        write_device(writer, NULL, list->devices[i], call->session->tenant);
    writer_end_array(writer);
    varlink_end_reply(writer, false);
    return REPLY_WAS_LAST;
}

const struct method list_devices_method = {
    .name = "io.zebind.ListDevices",
    .schema = &empty_schema,
    .reply = list_devices,
};

static void write_sub_group_sizes(struct writer *writer, const struct hw_generation *generation)
{
    writer_begin_array(writer, "subGroupSizes");
    for (unsigned size = generation->grf_bytes / sizeof(uint32_t); size <= HW_MAX_SIMD; size *= 2)
        writer_integer(writer, NULL, size);
    writer_end_array(writer);
}

static void write_images(struct writer *writer, const struct hw_generation *generation)
{
    writer_begin_object(writer, "images");
    writer_integer(writer, "maxSide", HW_IMAGE_MAX_SIDE);
    writer_integer(writer, "maxSide3d", HW_IMAGE_MAX_3D_SIDE);
    writer_integer(writer, "maxLayers", HW_IMAGE_MAX_LAYERS);
    writer_integer(writer, "maxBufferPixels", HW_IMAGE_MAX_BUFFER_PIXELS);
    writer_integer(writer, "maxLevels", HW_IMAGE_MAX_LEVELS);
    writer_integer(writer, "maxSamples", generation->images.max_samples);
    writer_bool(writer, "levels3d", generation->images.has_3d_pitch);
    writer_integer(writer, "alignment", HW_IMAGE_ALIGNMENT_BYTES);
    writer_integer(writer, "sliceRows", HW_IMAGE_SLICE_ALIGNMENT_ROWS);
    if (generation->images.layers_share_a_row)
        writer_integer(writer, "layerPixels", HW_IMAGE_LAYER_ALIGNMENT_PIXELS);
    writer_begin_array(writer, "formats");
    for (size_t i = 0; i < hw_format_count; i++) {
        writer_begin_object(writer, NULL);
        writer_string(writer, "order", hw_order_name(hw_formats[i].order));
        writer_string(writer, "channel", hw_channel_name(hw_formats[i].channel));
        writer_bool(writer, "writable", !hw_formats[i].read_only);
        writer_end_object(writer);
    }
    writer_end_array(writer);
    writer_end_object(writer);
}

static void write_details(struct writer *writer, const struct device *device,
                          const struct tenant_limits *limits)
{
    const struct hw_gpu *gpu = &device->gpu;
    const uint32_t version = gpu->product->ip_version;
    const uint64_t address_limit = device_chosen_address_limit(device);

    writer_string(writer, "product", gpu->product->name);
    writer_integer(writer, "pciId", device->pci_id);
    writer_integers(
        writer, "ipVersion",
        (uint64_t[]){HW_IP_ARCHITECTURE(version), HW_IP_RELEASE(version), HW_IP_REVISION(version)},
        3);
    writer_bool(writer, "discrete", gpu->product->discrete);
    writer_bool(writer, "sharedAtomics", !device->imports_lack_atomics);
    writer_integer(writer, "subslices", gpu->topology.subslices);
    writer_integer(writer, "eusPerSubslice", gpu->topology.eus_per_subslice);
    writer_integer(writer, "threadsPerEu", gpu->topology.threads_per_eu);
    write_sub_group_sizes(writer, gpu->product->generation);
    writer_integer(writer, "memory", (int64_t)MIN(device->memory_bytes, limits->memory_bytes));
    writer_integer(writer, "pageSize", (int64_t)device->page_bytes);
    writer_integer(writer, "timerResolutionNs", (int64_t)div_round_up(NS_PER_S, gpu->timestamp_hz));
    if (address_limit)
        writer_integers(writer, "addresses",
                        (uint64_t[]){DEVICE_FIRST_CHOSEN_ADDRESS, address_limit}, 2);
    if (gpu->product->generation->has_images)
        write_images(writer, gpu->product->generation);
}

static bool describe_device(struct call *call, struct error *error)
{
    const struct tenant_limits *limits = tenant_limits(call->session->tenant);
    const char *name = call->request.device.device;
    const struct device *device = name ? session_find_device(call->session, name, error)
                                       : session_best_device(call->session, NULL, error);

    if (!device)
        return false;
    varlink_begin_reply(&call->answer);
    write_device(&call->answer, "device", device, call->session->tenant);
    write_details(&call->answer, device, limits);
    varlink_end_reply(&call->answer, false);
    return true;
}

const struct method describe_device_method = {
    .name = "io.zebind.DescribeDevice",
    .schema = &device_schema,
    .steps = {describe_device},
};
