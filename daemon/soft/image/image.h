/* The messages that reach images. They know an image only by its surface and sampler states.
 * Each of these checks `message->send` and chooses the handler. */
#pragma once

#include "soft/message/message.h"

bool soft_sampler_decode(struct soft_message *message, const struct hw_generation *generation,
                         struct error *error);

/* What sendg asks of the sampler, with no header. */
struct soft_sampling {
    unsigned type;
    unsigned sampler_index; /* from the state that the second scalar names */
    unsigned channels, gather_channel;
    bool half_parameters, half_results;
};

bool soft_sampler_decode_general(struct soft_message *message,
                                 const struct hw_generation *generation,
                                 const struct soft_sampling *sampling, struct error *error);

/* Typed reads, writes and atomics of the legacy data port. */
bool soft_typed_decode(struct soft_message *message, const struct hw_generation *generation,
                       struct error *error);

bool soft_media_block_decode(struct soft_message *message, const struct hw_generation *generation,
                             struct error *error);

/* All that goes to tgm, but for fences. */
bool soft_lsc_typed_decode(struct soft_message *message, const struct hw_generation *generation,
                           struct error *error);
