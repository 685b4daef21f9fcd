/* From a message's binding table index or state offset to the buffer that it means. */
#include <inttypes.h>

#include "hw/state.h"
#include "soft/message/transfer.h"
#include "soft/message/window.h"

static const char *const heap_names[SOFT_HEAP_COUNT] = {
    [SOFT_HEAP_GENERAL] = "general state",
    [SOFT_HEAP_SURFACE] = "surface state",
    [SOFT_HEAP_DYNAMIC] = "dynamic state",
    [SOFT_HEAP_INDIRECT_OBJECT] = "indirect object",
    [SOFT_HEAP_INSTRUCTION] = "instruction",
    [SOFT_HEAP_BINDLESS_SURFACE] = "bindless surface",
    [SOFT_HEAP_BINDLESS_SAMPLER] = "bindless sampler",
    [SOFT_HEAP_BINDING_TABLE_POOL] = "binding table",
};

void soft_memory_forget(struct soft_memory *memory)
{
    memory->epoch++;
    for (size_t i = 0; i < ARRAY_SIZE(memory->buffers); i++)
        memory->buffers[i].key = 0;
}

bool soft_heap_check(struct soft_memory *memory, enum soft_heap_kind kind, uint64_t offset,
                     uint64_t size)
{
    uint64_t heap_size = memory->bindings.heaps[kind].size;

    if (!heap_size)
        return FAIL(&memory->error, ERROR_FAULT, NULL, "the %s heap has not been programmed",
                    heap_names[kind]);
    if (!range_fits(offset, size, heap_size))
        return FAIL(&memory->error, ERROR_FAULT, NULL,
                    "offset 0x%" PRIx64 " is outside the %s heap, which has %" PRIu64 " bytes",
                    offset, heap_names[kind], heap_size);
    return true;
}

bool soft_heap_read(struct soft_memory *memory, enum soft_heap_kind kind, uint64_t offset,
                    void *data, uint64_t size)
{
    if (!soft_heap_check(memory, kind, offset, size))
        return false;
    if (soft_view_read(&memory->view, memory->bindings.heaps[kind].address + offset, data, size,
                       &memory->error))
        return true;
    error_add_context(&memory->error, "%s heap", heap_names[kind]);
    return false;
}

static bool look_up_table(struct soft_memory *memory, uint32_t index, uint64_t *state_offset)
{
    const struct soft_bindings *bindings = &memory->bindings;
    bool has_pool = bindings->heaps[SOFT_HEAP_BINDING_TABLE_POOL].size;
    uint32_t entry;

    if (index >= INDEX_FIRST_RESERVED)
        return FAIL(&memory->error, ERROR_FAULT, NULL,
                    "binding table index %" PRIu32 " names no surface", index);
    if (!soft_heap_read(memory, has_pool ? SOFT_HEAP_BINDING_TABLE_POOL : SOFT_HEAP_SURFACE,
                        bindings->binding_table_offset + index * sizeof(entry), &entry,
                        sizeof(entry)))
        return false;
    *state_offset = hw_binding_table_entry_unpack(bindings->generation->isa, &entry).surface_offset;
    return true;
}

bool soft_surface_read_state(struct soft_memory *memory, struct soft_surface surface,
                             uint32_t state[SOFT_SURFACE_STATE_DWORDS])
{
    uint64_t offset = surface.position;

    if (surface.kind == SOFT_SURFACE_BINDING_TABLE &&
        !look_up_table(memory, surface.position, &offset))
        return false;
    return soft_heap_read(memory,
                          surface.kind == SOFT_SURFACE_BINDLESS ? SOFT_HEAP_BINDLESS_SURFACE
                                                                : SOFT_HEAP_SURFACE,
                          offset, state, HW_SURFACE_STATE_BYTES);
}

static void translate(struct soft_buffer *buffer, struct soft_view *view)
{
    const struct soft_mapping *mapping = soft_view_find(view, buffer->address);

    if (!mapping)
        return;

    uint64_t offset = buffer->address - mapping->span.address;
    uint64_t size = buffer->size * MAX(buffer->thread_count, 1);
    buffer->map = mapping->span.map + offset;
    buffer->direct_bytes[SOFT_READ] = MIN(size, mapping->span.size - offset);
    buffer->direct_bytes[SOFT_WRITE] = mapping->writable ? buffer->direct_bytes[SOFT_READ] : 0;
}

const struct soft_buffer *soft_buffer_miss(struct soft_memory *memory, struct soft_surface surface)
{
    uint32_t dwords[SOFT_SURFACE_STATE_DWORDS];

    if (!soft_surface_read_state(memory, surface, dwords))
        return NULL;

    const struct hw_generation *generation = memory->bindings.generation;
    struct hw_surface_state state = hw_surface_state_unpack(generation->isa, dwords);
    struct soft_buffer buffer = {
        .key = soft_buffer_key(surface),
        .address = soft_view_plain_address(&memory->view, state.address),
    };

    if (state.type == HW_SURFACE_BUFFER) {
        buffer.size = hw_surface_elements(&state) * (state.pitch_minus_1 + 1);
    } else if (state.type == HW_SURFACE_SCRATCH && generation->has_compute_walker) {
        buffer.size = hw_surface_scratch_bytes(&state);
        buffer.thread_count = MIN(hw_surface_elements(&state), UINT32_MAX);
    } else if (state.type != HW_SURFACE_NULL) {
        error_set(&memory->error, ERROR_FAULT, NULL,
                  "an untyped message names a surface of type %" PRIu32 ", which is not a buffer",
                  state.type);
        return NULL;
    }
    translate(&buffer, &memory->view);

    struct soft_buffer *entry = soft_buffer_entry(memory, surface);
    *entry = buffer;
    return entry;
}

bool soft_message_surface(const struct soft_message *message, struct soft_port *port,
                          const struct soft_operands *operands, struct soft_surface *surface)
{
    soft_port_settle_fence(port);
    *surface = soft_surface_named(message, operands);
    return true;
}
