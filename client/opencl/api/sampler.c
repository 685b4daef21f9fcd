/* SPDX-License-Identifier: MIT */
#include <float.h>

#include "opencl/api/api.h"
#include "opencl/kernel.h"

struct sampler_values {
    cl_properties normalized, addressing, filter;
};

enum {
    NORMALIZED,
    ADDRESSING,
    FILTER,
    MIP_FILTER, /* this and the rest come with cl_khr_mipmap_image */
    MIN_LOD,
    MAX_LOD,
};

/* A property holds a float's bits in its low half. */
union lod {
    cl_properties property;
    float value;
};

static bool is_filter(cl_properties value)
{
    return value == CL_FILTER_NEAREST || value == CL_FILTER_LINEAR;
}

static cl_int create_sampler(cl_context context, const cl_sampler_properties *properties,
                             struct sampler_values defaults, cl_sampler *made)
{
    static const cl_properties names[] = {
        [NORMALIZED] = CL_SAMPLER_NORMALIZED_COORDS, [ADDRESSING] = CL_SAMPLER_ADDRESSING_MODE,
        [FILTER] = CL_SAMPLER_FILTER_MODE,           [MIP_FILTER] = CL_SAMPLER_MIP_FILTER_MODE_KHR,
        [MIN_LOD] = CL_SAMPLER_LOD_MIN_KHR,          [MAX_LOD] = CL_SAMPLER_LOD_MAX_KHR,
    };
    static const enum zebind_addressing addressings[] = {
        [CL_ADDRESS_NONE - CL_ADDRESS_NONE] = ZEBIND_ADDRESSING_NONE,
        [CL_ADDRESS_CLAMP_TO_EDGE - CL_ADDRESS_NONE] = ZEBIND_ADDRESSING_CLAMP_TO_EDGE,
        [CL_ADDRESS_CLAMP - CL_ADDRESS_NONE] = ZEBIND_ADDRESSING_CLAMP,
        [CL_ADDRESS_REPEAT - CL_ADDRESS_NONE] = ZEBIND_ADDRESSING_REPEAT,
        [CL_ADDRESS_MIRRORED_REPEAT - CL_ADDRESS_NONE] = ZEBIND_ADDRESSING_MIRRORED_REPEAT,
    };
    cl_properties values[] = {
        [NORMALIZED] = defaults.normalized,
        [ADDRESSING] = defaults.addressing,
        [FILTER] = defaults.filter,
        [MIP_FILTER] = CL_FILTER_NEAREST,
        [MAX_LOD] = (union lod){.value = FLT_MAX}.property,
    };
    size_t size;

    TRY(context_validate(context));
    if (!context->device->images)
        return CL_INVALID_OPERATION;
    if (!read_properties(properties, names, values,
                         device_has_mipmaps(context->device) ? ARRAY_SIZE(names) : MIP_FILTER,
                         &size) ||
        values[NORMALIZED] > CL_TRUE ||
        values[ADDRESSING] - CL_ADDRESS_NONE >= ARRAY_SIZE(addressings) ||
        !is_filter(values[FILTER]) || !is_filter(values[MIP_FILTER]))
        return CL_INVALID_VALUE;

    cl_sampler sampler = *made = object_new(&sampler_type, sizeof *sampler);
    if (!sampler)
        return CL_OUT_OF_HOST_MEMORY;
    sampler->context = object_hold(context);
    sampler->addressing = values[ADDRESSING];
    sampler->state = (struct zebind_sampler){
        .addressing = addressings[values[ADDRESSING] - CL_ADDRESS_NONE],
        .normalized = values[NORMALIZED],
        .linear = values[FILTER] == CL_FILTER_LINEAR,
        .blends_levels = values[MIP_FILTER] == CL_FILTER_LINEAR,
        .limits_lod = true,
        .min_lod = (union lod){values[MIN_LOD]}.value,
        .max_lod = (union lod){values[MAX_LOD]}.value,
    };
    sampler->properties = duplicate(properties, size);
    sampler->properties_size = size;
    return sampler->properties ? CL_SUCCESS : CL_OUT_OF_HOST_MEMORY;
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
                                         const cl_sampler_properties *properties,
                                         cl_int *status_out)
{
    const struct sampler_values defaults = {CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST};
    cl_sampler sampler = NULL;
    const cl_int status = create_sampler(context, properties, defaults, &sampler);

    return created(sampler, status, status_out);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized, cl_addressing_mode addressing,
                           cl_filter_mode filter, cl_int *status_out)
{
    const struct sampler_values values = {normalized, addressing, filter};
    cl_sampler sampler = NULL;
    const cl_int status = create_sampler(context, NULL, values, &sampler);

    return created(sampler, status, status_out);
}

cl_int clRetainSampler(cl_sampler sampler)
{
    return object_retain(sampler, &sampler_type);
}

cl_int clReleaseSampler(cl_sampler sampler)
{
    return object_release(sampler, &sampler_type);
}

cl_int clGetSamplerInfo(cl_sampler sampler, cl_sampler_info name, size_t room, void *value,
                        size_t *size)
{
    const struct answer answer = {room, value, size};

    TRY(object_validate(sampler, &sampler_type));
    switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT:
        return answer_uint(answer, sampler->object.handles);
    case CL_SAMPLER_CONTEXT:
        return answer_pointer(answer, sampler->context);
    case CL_SAMPLER_NORMALIZED_COORDS:
        return answer_uint(answer, sampler->state.normalized);
    case CL_SAMPLER_ADDRESSING_MODE:
        return answer_uint(answer, sampler->addressing);
    case CL_SAMPLER_FILTER_MODE:
        return answer_uint(answer, sampler->state.linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
    case CL_SAMPLER_MIP_FILTER_MODE_KHR:
        return answer_uint(answer,
                           sampler->state.blends_levels ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
    case CL_SAMPLER_LOD_MIN_KHR:
        return answer_bytes(answer, &sampler->state.min_lod, sizeof(cl_float));
    case CL_SAMPLER_LOD_MAX_KHR:
        return answer_bytes(answer, &sampler->state.max_lod, sizeof(cl_float));
    case CL_SAMPLER_PROPERTIES:
        return answer_bytes(answer, sampler->properties, sampler->properties_size);
    default:
        return CL_INVALID_VALUE;
    }
}
