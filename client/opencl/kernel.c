/* SPDX-License-Identifier: MIT */
#include "opencl/kernel.h"

#include <string.h>

static void count_kernels(cl_program program, int change)
{
    pthread_mutex_lock(&program->lock);
    program->kernel_count += change;
    pthread_mutex_unlock(&program->lock);
}

static void destroy_kernel(void *object)
{
    cl_kernel kernel = object;

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (kernel->parameters[i].kind == PARAMETER_VALUE)
            free((void *)kernel->parameters[i].argument.pointer);
        object_unpin(kernel->parameters[i].memory);
    }
    count_kernels(kernel->program, -1);
    object_drop(kernel->executable);
    object_drop(kernel->program);
}

const struct object_type kernel_type = {CL_INVALID_KERNEL, destroy_kernel, NULL};

static void destroy_sampler(void *object)
{
    cl_sampler sampler = object;

    free(sampler->properties);
    object_drop(sampler->context);
}

const struct object_type sampler_type = {CL_INVALID_SAMPLER, destroy_sampler, NULL};

static void describe_parameter(struct parameter *parameter, const json_t *description)
{
    static const char *const kinds[] = {
        [PARAMETER_VALUE] = "value", [PARAMETER_BUFFER] = "buffer",   [PARAMETER_LOCAL] = "local",
        [PARAMETER_IMAGE] = "image", [PARAMETER_SAMPLER] = "sampler",
    };

    parameter->description = description;
    parameter->size = member_integer(description, "size", 0);
    parameter->size_is_least = !member_string(description, "typeName") || !parameter->size;
    for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
        if (strcmp(member_string(description, "kind") ?: "", kinds[i]) == 0)
            parameter->kind = i;
    }
}

cl_kernel kernel_new(cl_program program, struct executable *executable, size_t index)
{
    const json_t *description = json_array_get(executable->kernels, index);
    const size_t count = json_array_size(json_object_get(description, "parameters"));
    cl_kernel kernel =
        object_new(&kernel_type, sizeof *kernel + count * sizeof *kernel->parameters);

    if (!kernel)
        return NULL;
    kernel->program = object_hold(program);
    kernel->executable = object_hold(executable);
    kernel->index = index;
    kernel->description = description;
    kernel->name = member_string(description, "name") ?: "";
    kernel->unsupported = member_string(description, "unsupported");
    kernel->simd = MAX(member_integer(description, "simd", 1), 1);
    kernel->max_group_size = member_integer(description, "maxGroupSize", 0);
    for (size_t i = 0; i < 3; i++)
        kernel->required_group_size[i] =
            json_integer_value(member_at(description, "requiredGroupSize", i));
    kernel->own_local_memory = member_integer(description, "localMemory", 0);
    kernel->allows_non_uniform_groups = member_is_true(description, "nonUniform");
    kernel->parameter_count = count;
    for (size_t i = 0; i < count; i++)
        describe_parameter(&kernel->parameters[i], member_at(description, "parameters", i));
    count_kernels(program, 1);
    return kernel;
}

cl_kernel kernel_clone(cl_kernel original)
{
    CLEANUP(object_drop)
    cl_kernel clone = kernel_new(original->program, original->executable, original->index);

    for (size_t i = 0; clone && i < clone->parameter_count; i++) {
        const struct parameter *from = &original->parameters[i];

        if (!from->is_set)
            continue;
        if (from->kind != PARAMETER_VALUE)
            parameter_set(&clone->parameters[i], from->argument, from->memory);
        else if (parameter_set_value(&clone->parameters[i], from->argument.pointer,
                                     from->argument.size))
            return NULL;
    }
    return TAKE_POINTER(clone);
}

bool parameter_has_qualifier(const struct parameter *parameter, const char *qualifier)
{
    return member_lists(parameter->description, "qualifiers", qualifier);
}

void parameter_set(struct parameter *parameter, struct zebind_argument argument, cl_mem memory)
{
    parameter->is_set = true;
    parameter->argument = argument;
    object_pin(memory);
    object_unpin(parameter->memory);
    parameter->memory = memory;
}

cl_int parameter_set_value(struct parameter *parameter, const void *bytes, size_t size)
{
    void *room = (void *)parameter->argument.pointer;

    if (size != parameter->argument.size && !(room = realloc(room, size)))
        return CL_OUT_OF_HOST_MEMORY;
    memcpy(room, bytes, size);
    parameter_set(parameter,
                  (struct zebind_argument){ZEBIND_ARGUMENT_VALUE, .pointer = room, .size = size},
                  NULL);
    return CL_SUCCESS;
}

uint64_t kernel_local_memory(cl_kernel kernel)
{
    uint64_t total = kernel->own_local_memory;

    for (size_t i = 0; i < kernel->parameter_count; i++) {
        if (kernel->parameters[i].kind == PARAMETER_LOCAL)
            total += MIN(kernel->parameters[i].argument.size, UINT32_MAX);
    }
    return total;
}

/* A pointer just past an allocation, such as the end of a C++ range, belongs to it too. Any other
 * goes to the kernel as it is. */
static void resolve_pointer(cl_event command, struct zebind_argument *argument)
{
    const char *pointer = argument->pointer;
    CLEANUP(object_drop)
    struct allocation *allocation = allocation_find(command->context, pointer)
                                        ?: allocation_find(command->context, pointer - 1);

    if (!allocation)
        return;

    const struct span span = allocation_span(allocation, pointer);
    *argument =
        (struct zebind_argument){ZEBIND_ARGUMENT_BUFFER, span.buffer, .offset = span.offset};
    command_use(command, allocation);
}

cl_int enqueue_launch(cl_command_queue queue, cl_command_type type, cl_kernel kernel,
                      const struct zebind_launch *range, struct order order)
{
    const size_t count = kernel->parameter_count;
    size_t size = sizeof *range + count * sizeof(struct zebind_argument);

    for (size_t i = 0; i < count; i++) {
        if (kernel->parameters[i].kind == PARAMETER_VALUE)
            size += kernel->parameters[i].argument.size;
    }

    cl_event command = command_new(queue, type, size, count + 1);
    if (!command)
        return CL_OUT_OF_HOST_MEMORY;

    struct zebind_launch *launch = command->details;
    struct zebind_argument *arguments = (void *)(launch + 1);
    char *values = (char *)(arguments + count);
    for (size_t i = 0; i < count; i++) {
        struct zebind_argument *argument = &arguments[i];
        cl_mem memory = kernel->parameters[i].memory;

        if (memory && !command_use_if_alive(command, memory)) {
            object_drop(command);
            return context_refuse(queue->context, CL_INVALID_KERNEL_ARGS,
                                  "argument %zu of kernel %s has been released", i, kernel->name);
        }
        *argument = kernel->parameters[i].argument;
        if (argument->kind == ZEBIND_ARGUMENT_ADDRESS)
            resolve_pointer(command, argument);
        if (argument->kind == ZEBIND_ARGUMENT_VALUE) {
            argument->pointer = memcpy(values, argument->pointer, argument->size);
            values += argument->size;
        }
    }
    command_use(command, kernel->executable);
    *launch = *range;
    launch->module = kernel->executable->module;
    launch->kernel = kernel->index;
    launch->arguments = arguments;
    launch->argument_count = count;
    command->work.for_daemon.launch = launch;
    return schedule_command(command, order);
}
