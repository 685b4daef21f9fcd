/* SPDX-License-Identifier: MIT */
#include "opencl/api/api.h"
#include "opencl/kernel.h"

struct sampler_values {
    cl_properties normalized, addressing, filter;
};

static cl_int create_sampler(cl_context context, const cl_sampler_properties *properties,
                             struct sampler_values defaults, cl_sampler *made)
{
    static const cl_properties names[] = {CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE,
                                          CL_SAMPLER_FILTER_MODE};
    static const enum zebind_addressing addressings[] = {
        [CL_ADDRESS_NONE - CL_ADDRESS_NONE] = ZEBIND_ADDRESSING_NONE,
        [CL_ADDRESS_CLAMP_TO_EDGE - CL_ADDRESS_NONE] = ZEBIND_ADDRESSING_CLAMP_TO_EDGE,
        [CL_ADDRESS_CLAMP - CL_ADDRESS_NONE] = ZEBIND_ADDRESSING_CLAMP,
        [CL_ADDRESS_REPEAT - CL_ADDRESS_NONE] = ZEBIND_ADDRESSING_REPEAT,
        [CL_ADDRESS_MIRRORED_REPEAT - CL_ADDRESS_NONE] = ZEBIND_ADDRESSING_MIRRORED_REPEAT,
    };
    cl_properties values[] = {defaults.normalized, defaults.addressing, defaults.filter};
    size_t size;

    TRY(context_validate(context));
    if (!context->device->images)
        return CL_INVALID_OPERATION;
    if (!read_properties(properties, names, values, ARRAY_SIZE(names), &size))
        return CL_INVALID_VALUE;

    const struct sampler_values given = {values[0], values[1], values[2]};
    if (given.normalized > CL_TRUE ||
        given.addressing - CL_ADDRESS_NONE >= ARRAY_SIZE(addressings) ||
        (given.filter != CL_FILTER_NEAREST && given.filter != CL_FILTER_LINEAR))
        return CL_INVALID_VALUE;

    cl_sampler sampler = *made = object_new(&sampler_type, sizeof *sampler);
    if (!sampler)
        return CL_OUT_OF_HOST_MEMORY;
    sampler->context = object_hold(context);
    sampler->addressing = given.addressing;
    sampler->state = (struct zebind_sampler){
        .addressing = addressings[given.addressing - CL_ADDRESS_NONE],
        .normalized = given.normalized,
        .linear = given.filter == CL_FILTER_LINEAR,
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
    case CL_SAMPLER_PROPERTIES:
        return answer_bytes(answer, sampler->properties, sampler->properties_size);
    default:
        return CL_INVALID_VALUE;
    }
}
