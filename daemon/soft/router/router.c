#include "soft/router/router.h"

#include <inttypes.h>

#include "soft/image/image.h"
#include "soft/message/transfer.h"
#include "soft/router/descriptor.h"

/* 0 ends the thread. The other bits say which of its resources go with it, and here all do. */
enum {
    SPAWNER_OPERATION = BIT_RANGE(0, 0)
};

static bool decode_for_function(struct soft_message *message,
                                const struct hw_generation *generation, struct error *error)
{
    switch (message->send.sfid) {
    case ISA_SFID_DC0:
    case ISA_SFID_DC1:
    case ISA_SFID_DC2:
    case ISA_SFID_DCRO:
        return soft_legacy_decode(message, generation, error);
    case ISA_SFID_UGM:
    case ISA_SFID_UGML:
    case ISA_SFID_SLM:
    case ISA_SFID_TGM:
        return soft_lsc_decode(message, generation, error);
    case ISA_SFID_GATEWAY:
        return soft_gateway_decode(message, generation, error);
    case ISA_SFID_SAMPLER:
        soft_legacy_decode_surface(message);
        return soft_sampler_decode(message, generation, error);
    case ISA_SFID_THREAD_SPAWNER:
        message->handler = soft_no_effect;
        return (message->send.end_of_thread &&
                !range_get(message->send.descriptor, SPAWNER_OPERATION)) ||
               FAIL(error, ERROR_FAULT, NULL, "spawning threads is not implemented");
    default:
        return FAIL(error, ERROR_FAULT, NULL, "this shared function is not implemented");
    }
}

bool soft_message_decode(struct soft_message *message, const struct hw_generation *generation,
                         const struct soft_send *send, struct error *error)
{
    *message = (struct soft_message){.send = *send, .grf_bytes = generation->grf_bytes};
    if ((send->is_general ? soft_general_decode : decode_for_function)(message, generation, error))
        return true;

    const uint64_t high_bits = send->is_general ? send->extended_descriptor : 0;
    error_add_context(error, "message 0x%08" PRIx64 " to %s", high_bits << 32 | send->descriptor,
                      isa_sfid_name(send->sfid));
    return false;
}
