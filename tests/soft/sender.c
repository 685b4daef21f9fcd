#include "sender.h"

#include "base/alloc.h"
#include "hw/fixture.h"
#include "hw/state.h"
#include "soft/router/router.h"

#define HEAP_ADDRESS MIB

struct sender sender;

static struct {
    uint32_t table[HW_SURFACE_STATE_DWORDS];
    uint32_t states[SURFACE_COUNT][HW_SURFACE_STATE_DWORDS];
} heap;

int sender_tear_down(void **state UNUSED)
{
    if (sender.space)
        soft_view_finish(&sender.host.view);
    soft_space_free(sender.space);
    free(sender.memory);
    free(sender.slm);
    memset(&sender, 0, sizeof(sender));
    return 0;
}

static void lay_out_memory(void)
{
    const uint64_t sizes[SURFACE_COUNT] = {SENDER_BYTES, SHORT_SURFACE_BYTES, 0, 2 * SENDER_BYTES};

    sender.memory = XNEW(union bytes);
    sender.slm = XNEW(union bytes);
    for (uint32_t i = 0; i < ARRAY_SIZE(sender.memory->dwords); i++) {
        sender.memory->dwords[i] = 1000 + i;
        sender.slm->dwords[i] = 5000 + i;
    }
    for (unsigned i = 0; i < SURFACE_COUNT; i++) {
        heap.table[i] = (1 + i) * HW_SURFACE_STATE_BYTES;
        hw_encode_buffer(sender.generation, heap.states[i], SENDER_ADDRESS, sizes[i],
                         HW_L1_WRITE_BACK);
    }

    sender.space = soft_space_new();
    soft_space_map(sender.space,
                   (struct gpu_span){SENDER_ADDRESS, SENDER_BYTES, sender.memory->bytes}, true);
    soft_space_map(sender.space, (struct gpu_span){HEAP_ADDRESS, sizeof(heap), (uint8_t *)&heap},
                   false);
    soft_view_init(&sender.host.view, sender.space, 48);
}

void sender_begin(const char *target)
{
    sender_tear_down(NULL);
    sender.generation = generation_of(target);
    lay_out_memory();
    sender.host.bindings = (struct soft_bindings){
        .generation = sender.generation,
        .heaps[SOFT_HEAP_GENERAL] = {SENDER_ADDRESS, SENDER_BYTES},
        .heaps[SOFT_HEAP_SURFACE] = {HEAP_ADDRESS, sizeof(heap)},
    };
    sender.shared = (struct soft_shared){
        .slm = sender.slm->bytes,
        .slm_bytes = SENDER_BYTES,
        .thread_count = SENDER_THREADS,
        .barrier_count = sender.generation->max_barriers,
        .has_named_barriers = sender.generation->max_barriers > 1,
    };
    for (unsigned i = 0; i < SENDER_THREADS; i++) {
        sender.ports[i].memory = &sender.host;
        soft_port_begin_thread(&sender.ports[i], &sender.shared, i);
    }
    sender.port = sender.ports;
    sender.lanes = UINT32_MAX;
}

bool sender_try(struct soft_send send)
{
    struct soft_operands operands = {sender.src0.bytes, sender.src1.bytes,
                                     sender.dst.bytes,  sender.lanes & low_bits(send.lane_count),
                                     sender.extended,   NULL};
    struct soft_message message;

    send.extended_descriptor = sender.extended;
    return soft_message_decode(&message, sender.generation, &send, &sender.host.error) &&
           message.handler(&message, sender.port, &operands);
}

static struct soft_send roomy(enum isa_sfid sfid, uint32_t descriptor, unsigned lane_count,
                              unsigned src0_length)
{
    return (struct soft_send){.sfid = sfid,
                              .descriptor = descriptor,
                              .lane_count = lane_count,
                              .src0_length = src0_length,
                              .src1_length = 16,
                              .dst_length = 16};
}

void sender_send(enum isa_sfid sfid, uint32_t descriptor, unsigned lane_count, unsigned src0_length)
{
    if (!sender_try(roomy(sfid, descriptor, lane_count, src0_length)))
        fail_msg("%s", sender.host.error.message);
}

void sender_expect_fault(enum isa_sfid sfid, uint32_t descriptor, unsigned lane_count,
                         unsigned src0_length, const char *text)
{
    assert_false(sender_try(roomy(sfid, descriptor, lane_count, src0_length)));
    if (!strstr(sender.host.error.message, text))
        fail_msg("\"%s\" is not in \"%s\"", text, sender.host.error.message);
}
