/* A dispatch's arguments, held against its kernel's parameters. */
#pragma once

#include "launch/launch.h"

#define SURFACE_ALIGNMENT 4
#define SURFACE_ADDRESS_LIMIT (UINT64_C(1) << 47)

/* Checks them, and fills in the launch's surfaces, samplers and SLM. */
bool arguments_plan(struct launch *launch, struct arena *arena, struct error *error);

/* Where the surface for a buffer argument starts. Where it can, it spans the whole buffer, so that
 * a kernel can reach what lies before its pointer. */
static inline uint64_t argument_surface_address(const struct program_parameter *parameter,
                                                const struct launch_argument *argument)
{
    const struct launch_buffer *buffer = argument->buffer;
    bool whole = buffer->size <= HW_SURFACE_MAX_BYTES - SURFACE_ALIGNMENT;

    if (!parameter->has_buffer_offset)
        return buffer->address + argument->offset;
    return align_down(buffer->address + (whole ? 0 : argument->offset), SURFACE_ALIGNMENT);
}
