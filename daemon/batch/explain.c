/* Walks a batch as the command streamer would, but runs nothing. */
#include <inttypes.h>

#include "base/alloc.h"
#include "batch/decoder.h"

/* A batch that jumps backwards would otherwise never end. */
#define MAX_COMMANDS (BATCH_MAX_BYTES / 4)

const char *explain_kind_name(enum explain_kind kind)
{
    static const char *const names[] = {"command", "state", "payload"};

    return names[kind];
}

static enum hw_layout_id register_layout(enum hw_isa isa, uint32_t offset)
{
    for (enum hw_layout_id id = HW_UNKNOWN_COMMAND + 1; id < HW_LAYOUT_COUNT; id++)
        if (offset && hw_layouts[id].opcode == offset && hw_layouts[id].generations >> isa & 1)
            return id;
    return HW_UNKNOWN_COMMAND;
}

/* The register's own fields stand in for the data. False if it has none. */
static bool show_register_load(struct decoder *decoder, uint64_t address, const uint32_t *dwords)
{
    const enum hw_layout_id id = HW_MI_LOAD_REGISTER_IMM;
    const struct hw_mi_load_register_imm load =
        hw_mi_load_register_imm_unpack(decoder->isa, dwords);
    const enum hw_layout_id target = register_layout(decoder->isa, load.register_offset);
    const unsigned count = hw_layout_dwords(id, decoder->isa);

    if (target == HW_UNKNOWN_COMMAND || hw_command_dwords(dwords[0]) != count)
        return false;
    decoder_begin(decoder, EXPLAIN_COMMAND, address, "%s %s", hw_layouts[id].name,
                  hw_layouts[target].name);
    decoder_fields(decoder, id, dwords, count - 1);
    decoder_fields(decoder, target, &load.data, 1);
    decoder_end(decoder);
    return true;
}

static void show_command(struct decoder *decoder, enum hw_layout_id id, uint64_t address,
                         const uint32_t *dwords)
{
    const unsigned count = hw_command_dwords(dwords[0]);

    if (id == HW_MI_LOAD_REGISTER_IMM && show_register_load(decoder, address, dwords))
        return;

    decoder_begin(decoder, EXPLAIN_COMMAND, address, "%s", hw_layouts[id].name);
    if (id == HW_MI_MATH) {
        for (unsigned step = 1; step < count; step++) {
            decoder_field(decoder, "step", "%u", step);
            decoder_fields(decoder, id, (const uint32_t[]){dwords[0], dwords[step]}, 2);
        }
    } else if (id == HW_COMPUTE_WALKER || id == HW_COMPUTE_WALKER_2) {
        decoder_fields(decoder, id, dwords, hw_walker_parts(decoder->isa).descriptor);
    } else {
        decoder_fields(decoder, id, dwords, count);
    }
    decoder_end(decoder);
}

static bool next_kernel(struct decoder *decoder, struct decoded_walker *walker)
{
    const struct explain_source *source = decoder->source;

    if (decoder->launch >= 0 &&
        decoder->walkers_seen == source->launches[decoder->launch].walker_count) {
        decoder->launch++;
        decoder->walkers_seen = 0;
    }
    if ((size_t)decoder->launch >= source->launch_count)
        return FAIL(decoder->error, ERROR_FAULT, NULL, "the batch has more walkers than expected");
    decoder->walkers_seen++;

    const struct explain_launch *launch = &source->launches[decoder->launch];

    walker->kernel = launch->kernel;
    if (launch->kernel->implicit_arguments == IMPLICIT_ARGUMENTS_BEFORE_PAYLOAD)
        walker->indirect_address += implicit_arguments_bytes(launch->program);
    return true;
}

static bool follow_walker(struct decoder *decoder, struct decoded_walker *walker,
                          uint64_t descriptor_address)
{
    const uint32_t *descriptor =
        next_kernel(decoder, walker)
            ? decoder_state(decoder, HW_INTERFACE_DESCRIPTOR, descriptor_address, -1)
            : NULL;

    if (!descriptor)
        return false;
    walker->descriptor = hw_interface_descriptor_unpack(decoder->isa, descriptor);
    return decode_walker_data(decoder, walker);
}

static bool follow_gpgpu_walker(struct decoder *decoder, const uint32_t *dwords)
{
    const struct hw_gpgpu_walker fields = hw_gpgpu_walker_unpack(decoder->isa, dwords);
    struct decoded_walker walker = {
        .indirect_address = decoder->bases.indirect_base + fields.indirect_offset,
        .last_thread_mask = fields.right_mask,
    };

    return follow_walker(decoder, &walker,
                         decoder->descriptors +
                             fields.descriptor_index * HW_INTERFACE_DESCRIPTOR_BYTES);
}

static bool follow_compute_walker(struct decoder *decoder, uint64_t address, const uint32_t *dwords)
{
    const struct hw_compute_walker fields = hw_compute_walker_unpack(decoder->isa, dwords);
    const struct hw_walker_parts parts = hw_walker_parts(decoder->isa);
    struct decoded_walker walker = {
        .indirect_address = decoder->bases.general_base + fields.indirect_offset,
        .inline_data = fields.emit_inline_data ? (const uint8_t *)&dwords[parts.inline_data] : NULL,
        .last_thread_mask = fields.right_mask,
        .hardware_local_ids = fields.generate_local_ids,
    };

    if (decoder->source->generation->is_heapless)
        memcpy(&walker.indirect_address, &dwords[parts.inline_data], sizeof(uint64_t));
    for (unsigned i = 0; i < parts.post_sync_count; i++) {
        const unsigned start = parts.post_syncs[i];

        if (hw_post_sync_unpack(decoder->isa, &dwords[start]).operation)
            decoder_state(decoder, HW_POST_SYNC, address + start * sizeof(*dwords), -1);
    }
    return follow_walker(decoder, &walker, address + parts.descriptor * sizeof(*dwords));
}

/* The surface state base may be set after the front end, so this waits for the next walker. */
static bool show_new_scratch(struct decoder *decoder)
{
    const uint64_t offset = (uint64_t)decoder->new_scratch_surface * HW_SURFACE_STATE_BYTES;

    decoder->new_scratch_surface = 0;
    return !offset || decode_scratch(decoder, decoder->bases.surface_base + offset);
}

static bool follow(struct decoder *decoder, enum hw_layout_id id, uint64_t address,
                   const uint32_t *dwords)
{
    switch (id) {
    case HW_STATE_BASE_ADDRESS:
        decoder->bases = hw_state_base_address_unpack(decoder->isa, dwords);
        return true;
    case HW_3DSTATE_BINDING_TABLE_POOL_ALLOC:
        decoder->binding_table_base = hw_binding_table_pool_alloc_unpack(decoder->isa, dwords).base;
        return true;
    case HW_MEDIA_INTERFACE_DESCRIPTOR_LOAD:
        decoder->descriptors =
            decoder->bases.dynamic_base +
            hw_media_interface_descriptor_load_unpack(decoder->isa, dwords).offset;
        return true;
    case HW_CFE_STATE:
        decoder->new_scratch_surface = hw_cfe_state_unpack(decoder->isa, dwords).scratch_surface;
        return true;
    case HW_GPGPU_WALKER:
        return follow_gpgpu_walker(decoder, dwords);
    case HW_COMPUTE_WALKER:
    case HW_COMPUTE_WALKER_2:
        return show_new_scratch(decoder) && follow_compute_walker(decoder, address, dwords);
    default:
        return true;
    }
}

static const uint32_t *read_command(struct decoder *decoder, uint64_t address,
                                    enum hw_layout_id *id)
{
    const uint32_t *header = decoder_read(decoder, address, sizeof(*header));

    if (!header)
        return NULL;
    *id = hw_command_id(decoder->isa, *header);
    if (*id == HW_UNKNOWN_COMMAND ||
        hw_command_dwords(*header) < hw_layout_dwords(*id, decoder->isa)) {
        error_set(decoder->error, ERROR_FAULT, NULL,
                  "0x%08" PRIx32 " at 0x%" PRIx64 " is no command of %s", *header, address,
                  decoder->source->generation->name);
        return NULL;
    }
    return decoder_read(decoder, address, hw_command_dwords(*header) * sizeof(*header));
}

bool explain(const struct explain_source *source, const struct explain_visitor *visitor,
             struct error *error)
{
    struct decoder decoder = {source, visitor, error, source->generation->isa,
                              .launch = source->launch_count ? 0 : -1};
    uint64_t address = source->start_address;

    for (size_t count = 0; count < MAX_COMMANDS; count++) {
        enum hw_layout_id id;
        const uint32_t *dwords = read_command(&decoder, address, &id);

        if (!dwords)
            return false;
        if (id == HW_MI_BATCH_BUFFER_END) {
            decoder.launch = -1;
        } else if (id == HW_MI_CONDITIONAL_BATCH_BUFFER_END &&
                   (size_t)decoder.launch + 1 < source->launch_count) {
            decoder.launch++;
            decoder.walkers_seen = 0;
        }

        show_command(&decoder, id, address, dwords);
        if (id == HW_MI_BATCH_BUFFER_END)
            return true;
        if (!follow(&decoder, id, address, dwords))
            return false;

        if (id == HW_MI_BATCH_BUFFER_START)
            address = hw_mi_batch_buffer_start_unpack(decoder.isa, dwords).address;
        else
            address += hw_command_dwords(dwords[0]) * sizeof(*dwords);
    }
    return FAIL(error, ERROR_FAULT, NULL, "the batch does not end");
}

void batch_explain(const struct batch *batch, const struct launch *const *launches,
                   const struct explain_visitor *visitor)
{
    CLEANUP(free)
    struct explain_launch *kernels = XNEW_ARRAY(struct explain_launch, batch->launch_count + 1);
    const struct explain_source source = {
        .generation = batch->gpu->product->generation,
        .memory = &batch->memory,
        .memory_count = 1,
        .start_address = batch->start_address,
        .launches = kernels,
        .launch_count = batch->launch_count,
    };
    struct error error;

    for (size_t i = 0; i < batch->launch_count; i++)
        kernels[i] = (struct explain_launch){
            launches[i]->request.program, launches[i]->request.kernel, launches[i]->region_count};

    /* Metadata whose fields overlap can make a payload point anywhere. */
    if (!explain(&source, visitor, &error)) {
        visitor->begin(visitor->context,
                       &(struct explain_item){EXPLAIN_STATE, "UNREADABLE", 0, -1});
        visitor->field(visitor->context, &(struct explain_field){"reason", error.message});
        visitor->end(visitor->context);
    }
}
