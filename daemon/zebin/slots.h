/* The tables of surface and sampler states that the kernel being read needs. */
#pragma once

#include "zebin/decoder.h"

struct slots {
    struct decoder *decoder;
    struct program_slot *surfaces;
    struct program_slot samplers[KERNEL_MAX_SAMPLERS];

    /* By sampler_index. Bindless ones are numbered apart from the arguments. */
    struct {
        bool is_bindless;
        const struct hw_sampler *state;
    } inline_samplers[KERNEL_MAX_SAMPLERS];
};

void slots_begin(struct slots *slots, struct decoder *decoder, size_t most_bindless);

/* Gives the tables to the kernel, and frees the rest. */
void slots_end(struct slots *slots);

/* The entries that the metadata places. `node` is what an error points at. */
bool slots_bind_surface(struct slots *slots, const struct tree_node *node, uint32_t index,
                        struct program_slot slot);
bool slots_bind_sampler(struct slots *slots, const struct tree_node *node, uint32_t index,
                        struct program_slot slot);

/* The kernel's parameters must be known, and which inline samplers are bindless. */
bool slots_read_binding_table(struct slots *slots, const struct tree_node *list);
bool slots_read_inline_samplers(struct slots *slots, const struct tree_node *list);

/* Bindless states follow those, so they come last. */
uint16_t slots_add_surface(struct slots *slots, struct program_slot slot);
bool slots_add_sampler(struct slots *slots, const struct tree_node *node, struct program_slot slot,
                       uint16_t *index);
