/* A kernel's parameters, and where in its payload and state tables each thing goes. */
#pragma once

#include "zebin/decoder.h"

struct argument_lists {
    const struct tree_node *infos, *payload, *binding_table, *inline_samplers;
};

/* Fills in the parameters, fields, surfaces and samplers of the kernel being read. */
bool decode_arguments(struct decoder *decoder, const struct argument_lists *lists);

/* One entry of args_info: what the source says of a parameter. */
struct parameter_info {
    uint32_t index;
    const struct tree_node *name, *type, *address_space, *access, *qualifiers;
};

bool parameter_info_read(struct decoder *decoder, const struct tree_node *node,
                         struct parameter_info *info);
void parameter_describe(struct decoder *decoder, struct program_parameter *parameter,
                        const struct parameter_info *info);

/* These take an image_type and a sampler_type, and refuse the kernel for those that we lack. */
void parameter_set_image_type(struct decoder *decoder, struct program_parameter *parameter,
                              const char *name);
void parameter_check_sampler_type(struct decoder *decoder, const char *name);
