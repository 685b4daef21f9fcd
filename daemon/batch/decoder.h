/* What the parts of the batch decoder share. */
#pragma once

#include "batch/explain.h"

struct decoder {
    const struct explain_source *source;
    const struct explain_visitor *visitor;
    struct error *error;
    enum hw_isa isa;

    long launch;
    size_t walkers_seen; /* of that launch */

    /* What the commands so far have set. */
    struct hw_state_base_address bases;
    uint64_t binding_table_base; /* 0: the surface state base */
    uint64_t descriptors;
    uint32_t new_scratch_surface; /* until it has been shown */
};

/* A walker, as far as its payload goes. */
struct decoded_walker {
    const struct program_kernel *kernel;
    struct hw_interface_descriptor descriptor;
    uint64_t indirect_address;  /* of the cross-thread data that is not inline */
    const uint8_t *inline_data; /* or NULL */
    uint32_t last_thread_mask;
    bool hardware_local_ids;
};

/* NULL, with the error set, unless all of the range is there. */
const void *decoder_read(struct decoder *decoder, uint64_t address, uint64_t size);

void decoder_begin(struct decoder *decoder, enum explain_kind kind, uint64_t address,
                   const char *format, ...) PRINTF_LIKE(4);
void decoder_field(struct decoder *decoder, const char *name, const char *format, ...)
    PRINTF_LIKE(3);
void decoder_end(struct decoder *decoder);

/* Also reports any bit of the first `count` dwords that is set and has no name. */
void decoder_fields(struct decoder *decoder, enum hw_layout_id layout, const uint32_t *dwords,
                    unsigned count);

/* One item for a state in memory. An index below 0 is not shown. */
const uint32_t *decoder_state(struct decoder *decoder, enum hw_layout_id layout, uint64_t address,
                              long index);

/* Those slots that are in use, of the states at that address. */
bool decode_scratch(struct decoder *decoder, uint64_t address);

/* The states and payloads of a walker. */
bool decode_walker_data(struct decoder *decoder, const struct decoded_walker *walker);
