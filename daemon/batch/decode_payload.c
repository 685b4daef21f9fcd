/* Follows a walker to its states and payloads, with its kernel's metadata as the map. */
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "batch/decoder.h"
#include "hw/state.h"

#define MAX_SHOWN_BYTES 128
#define MAX_LANES 32
#define BYTES_PER_LOCAL_ID 2

/* Until Xe-HPG, a bindless surface is given as the bits of a message's extended descriptor. */
#define EXTENDED_DESCRIPTOR_SHIFT 6

static uint64_t little_endian(const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;

    memcpy(&value, bytes, MIN(size, sizeof(value)));
    return value;
}

static bool holds_location(const struct payload_field *field)
{
    switch (field->kind) {
    case PAYLOAD_POINTER:
        return field->addressing != ADDRESSING_SLM;
    case PAYLOAD_BUFFER_ADDRESS:
    case PAYLOAD_PRIVATE_BASE:
    case PAYLOAD_CONSTANT_BASE:
    case PAYLOAD_GLOBAL_BASE:
    case PAYLOAD_PRINTF_BUFFER:
    case PAYLOAD_ASSERT_BUFFER:
    case PAYLOAD_SYNC_BUFFER:
    case PAYLOAD_IMPLICIT_ARGUMENTS:
    case PAYLOAD_INDIRECT_DATA:
    case PAYLOAD_SCRATCH_SURFACE:
    case PAYLOAD_FLAT_IMAGE_BASE:
    case PAYLOAD_INLINE_SAMPLER:
        return true;
    default:
        return false;
    }
}

static void name_field(char *name, size_t size, const struct program_kernel *kernel,
                       const struct payload_field *field)
{
    int length = snprintf(name, size, "+%u %s", field->offset, payload_kind_name(field->kind));

    if (field->parameter == NO_INDEX)
        return;
    if (kernel->parameters[field->parameter].name)
        snprintf(name + length, size - length, " %s", kernel->parameters[field->parameter].name);
    else
        snprintf(name + length, size - length, " args[%u]", field->parameter);
}

/* Values are shown as bytes, and everything else as 32-bit numbers. */
static void show_field(struct decoder *decoder, const struct program_kernel *kernel,
                       const struct payload_field *field, const uint8_t *bytes)
{
    const bool as_numbers = field->kind != PAYLOAD_VALUE && field->size % 4 == 0;
    char name[128], value[4 * MAX_SHOWN_BYTES] = "";
    size_t length = 0;

    name_field(name, sizeof(name), kernel, field);
    if (holds_location(field) || (field->kind == PAYLOAD_VALUE && field->size <= 8))
        return decoder_field(decoder, name, "0x%" PRIx64, little_endian(bytes, field->size));

    for (size_t i = 0; i < MIN(field->size, MAX_SHOWN_BYTES); i += as_numbers ? 4 : 1)
        length += as_numbers ? sprintf(value + length, " %" PRIu64, little_endian(bytes + i, 4))
                             : sprintf(value + length, " %02x", bytes[i]);
    decoder_field(decoder, name, "%s%s", value + 1, field->size > MAX_SHOWN_BYTES ? " ..." : "");
}

static uint32_t inline_bytes(const struct decoded_walker *walker)
{
    return walker->inline_data ? walker->kernel->inline_bytes : 0;
}

/* The cross-thread payload in one piece, whether or not its start travels in the walker. */
static bool gather_cross_thread(struct decoder *decoder, const struct decoded_walker *walker,
                                uint8_t *payload)
{
    const uint32_t in_memory = walker->kernel->cross_thread_bytes - inline_bytes(walker);

    if (walker->inline_data)
        memcpy(payload, walker->inline_data, inline_bytes(walker));
    if (!in_memory)
        return true;

    const uint8_t *rest = decoder_read(decoder, walker->indirect_address, in_memory);
    if (rest)
        memcpy(payload + inline_bytes(walker), rest, in_memory);
    return rest;
}

static void show_lanes(struct decoder *decoder, const char *name, const uint8_t *ids,
                       uint32_t lanes)
{
    char value[MAX_LANES * sizeof(" 65535")] = " ";
    size_t length = 0;

    for (unsigned lane = 0; lane < MAX_LANES; lane++)
        if (lanes >> lane & 1)
            length += sprintf(value + length, " %" PRIu64,
                              little_endian(ids + lane * BYTES_PER_LOCAL_ID, BYTES_PER_LOCAL_ID));
    decoder_field(decoder, name, "%s", value + 1);
}

static bool show_local_ids(struct decoder *decoder, const struct decoded_walker *walker)
{
    static const char *const names[] = {"local_id_x", "local_id_y", "local_id_z"};
    const struct program_kernel *kernel = walker->kernel;
    const uint32_t grf_bytes = decoder->source->generation->grf_bytes;
    const uint32_t thread_bytes = align_up(kernel->local_id_bytes, grf_bytes);
    const uint32_t axis_bytes = kernel->packed_local_ids
                                    ? BYTES_PER_LOCAL_ID
                                    : align_up(kernel->simd * BYTES_PER_LOCAL_ID, grf_bytes);
    uint64_t address = walker->indirect_address + kernel->cross_thread_bytes - inline_bytes(walker);

    for (uint32_t thread = 0; thread < walker->descriptor.threads; thread++) {
        const uint8_t *ids = decoder_read(decoder, address, thread_bytes);
        uint32_t lanes = low_bits(kernel->simd);

        if (!ids)
            return false;
        if (thread + 1 == walker->descriptor.threads)
            lanes &= walker->last_thread_mask;
        decoder_begin(decoder, EXPLAIN_PAYLOAD, address, "PER_THREAD[%u]", thread);
        for (unsigned axis = 0; axis < MIN(3, kernel->local_id_bytes / axis_bytes); axis++)
            show_lanes(decoder, names[axis], ids + axis * axis_bytes, lanes);
        decoder_end(decoder);
        address += thread_bytes;
    }
    return true;
}

static bool show_binding_table(struct decoder *decoder, const struct decoded_walker *walker)
{
    const size_t count = walker->kernel->binding_table_count;
    const uint64_t address = (decoder->binding_table_base ?: decoder->bases.surface_base) +
                             walker->descriptor.binding_table_offset;
    const uint32_t *table = count ? decoder_read(decoder, address, count * sizeof(*table)) : NULL;

    for (size_t i = 0; i < count; i++)
        if (!table || !decoder_state(
                          decoder, HW_SURFACE_STATE,
                          decoder->bases.surface_base +
                              hw_binding_table_entry_unpack(decoder->isa, &table[i]).surface_offset,
                          i))
            return false;
    return true;
}

static bool is_sampler(const struct program_kernel *kernel, const struct payload_field *field)
{
    return field->kind == PAYLOAD_INLINE_SAMPLER ||
           (field->parameter != NO_INDEX &&
            kernel->parameters[field->parameter].kind == PARAMETER_SAMPLER);
}

static bool show_bindless_surfaces(struct decoder *decoder, const struct program_kernel *kernel,
                                   const uint8_t *payload)
{
    for (size_t i = 0; i < kernel->field_count; i++) {
        const struct payload_field *field = &kernel->fields[i];

        if (field->addressing != ADDRESSING_BINDLESS || field->slot == NO_INDEX ||
            is_sampler(kernel, field))
            continue;

        uint64_t offset = little_endian(payload + field->offset, MIN(field->size, 4));

        if (decoder->source->generation->messages.shifts_surface_offsets)
            offset >>= EXTENDED_DESCRIPTOR_SHIFT;
        if (!decoder_state(decoder, HW_SURFACE_STATE,
                           decoder->bases.bindless_surface_base +
                               align_down(offset, HW_SURFACE_STATE_BYTES),
                           field->slot))
            return false;
    }
    return true;
}

/* Bindless or not, a kernel's samplers lie in one table. */
static bool show_samplers(struct decoder *decoder, const struct decoded_walker *walker)
{
    uint64_t table = decoder->bases.dynamic_base + walker->descriptor.sampler_offset;
    size_t size = hw_sampler_state_bytes(decoder->source->generation);

    for (size_t i = 0; i < walker->kernel->sampler_count; i++)
        if (walker->kernel->samplers[i].source != SLOT_UNUSED &&
            !decoder_state(decoder, HW_SAMPLER_STATE, table + i * size, i))
            return false;
    return true;
}

bool decode_scratch(struct decoder *decoder, uint64_t address)
{
    for (unsigned slot = 0; slot < SCRATCH_SLOTS; slot++, address += HW_SURFACE_STATE_BYTES) {
        const uint32_t *state = decoder_read(decoder, address, HW_SURFACE_STATE_BYTES);

        if (!state)
            return false;
        if (hw_surface_state_unpack(decoder->isa, state).address) {
            decoder_begin(decoder, EXPLAIN_STATE, address, "SCRATCH_SURFACE[%u]", slot);
            decoder_fields(decoder, HW_SURFACE_STATE, state, HW_SURFACE_STATE_DWORDS);
            decoder_end(decoder);
        }
    }
    return true;
}

static bool show_states_in_heaps(struct decoder *decoder, const struct decoded_walker *walker,
                                 const uint8_t *payload)
{
    return show_binding_table(decoder, walker) &&
           show_bindless_surfaces(decoder, walker->kernel, payload) &&
           show_samplers(decoder, walker);
}

static bool show_heapless_states(struct decoder *decoder, const struct decoded_walker *walker,
                                 const uint8_t *payload)
{
    const struct program_kernel *kernel = walker->kernel;

    for (size_t i = 0; i < kernel->field_count; i++) {
        const struct payload_field *field = &kernel->fields[i];
        const uint64_t address = little_endian(payload + field->offset, field->size);

        if (field->kind == PAYLOAD_SCRATCH_SURFACE && address && !decode_scratch(decoder, address))
            return false;
        if (field->addressing == ADDRESSING_BINDLESS && field->slot != NO_INDEX &&
            !decoder_state(decoder, is_sampler(kernel, field) ? HW_SAMPLER_STATE : HW_SURFACE_STATE,
                           address, field->slot))
            return false;
    }
    return true;
}

bool decode_walker_data(struct decoder *decoder, const struct decoded_walker *walker)
{
    const struct program_kernel *kernel = walker->kernel;
    CLEANUP(free) uint8_t *payload = XNEW_ARRAY(uint8_t, kernel->cross_thread_bytes + 1);

    if (!gather_cross_thread(decoder, walker, payload) ||
        !(decoder->source->generation->is_heapless ? show_heapless_states : show_states_in_heaps)(
            decoder, walker, payload))
        return false;

    decoder_begin(decoder, EXPLAIN_PAYLOAD, walker->indirect_address, "CROSS_THREAD");
    for (size_t i = 0; i < kernel->field_count; i++)
        if (kernel->fields[i].size)
            show_field(decoder, kernel, &kernel->fields[i], payload + kernel->fields[i].offset);
    decoder_end(decoder);

    return walker->hardware_local_ids || !kernel->local_id_bytes || show_local_ids(decoder, walker);
}
