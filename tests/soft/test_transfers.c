/* Loads and stores, legacy and LSC. */
#include "sender.h"

#include <stdio.h>
#include <string.h>

#include "soft/eu/code.h"
#include "soft/eu/gang.h"
#include "soft/eu/translate.h"
#include "soft/message/transfer.h"
#include "soft/router/router.h"

#define UNTYPED_SIMD16(channels) (1 << 4 | (~(channels)&15))

static unsigned seed = 1;

static unsigned below(unsigned limit)
{
    return (uint64_t)rand_r(&seed) * limit / (RAND_MAX + UINT64_C(1));
}

static void spread_addresses(uint32_t first, uint32_t step)
{
    for (uint32_t lane = 0; lane < 32; lane++)
        sender.src0.dwords[lane] = first + lane * step;
}

/* The registers of a trial. A load's data may overlap its addresses. */
enum {
    TRIAL_GRF_BYTES = 32,
    TRIAL_GRF_COUNT = 48,
    ADDRESS_REGISTER = 16,
    TRIAL_THREADS = 2,
};

struct trial {
    enum {
        FLAT,
        GENERAL,
        SLM,
        SHORT
    } place;
    bool stores;
    unsigned size; /* D8_IN_32, D16_IN_32, D32 or D64 */
    unsigned bytes, lane_count, element_count;
    unsigned data_register;
};

static uint32_t trial_limit(const struct trial *trial)
{
    return trial->place == SHORT ? SHORT_SURFACE_BYTES : SENDER_BYTES;
}

static struct trial random_trial(void)
{
    static const unsigned sizes[][2] = {
        {D8_IN_32, 1}, {D16_IN_32, 2}, {D32, 4}, {D32, 4}, {D64, 8}};
    const unsigned *size = sizes[below(ARRAY_SIZE(sizes))];
    struct trial trial = {below(4), below(2), size[0], size[1], 8 << below(3), 1, 0};

    if (trial.bytes >= 4 && below(2))
        trial.element_count += below(trial.bytes == 4 ? 4 : 2);
    if (trial.size == D32 && below(4) == 0) {
        trial.lane_count = 1; /* a block */
        trial.element_count = below(8) ? 1U << below(7) : 3;
    }
    trial.data_register = below(2) ? ADDRESS_REGISTER : below(32);
    return trial;
}

/* Equal, evenly spaced, close or scattered, often with one odd lane. They run past the end of the
 * memory where that is no Fault. */
static void random_offsets(const struct trial *trial, uint32_t offsets[static 32])
{
    uint32_t lane_bytes = trial->bytes * trial->element_count;
    uint32_t room = trial_limit(trial) + (trial->place == FLAT ? 1 - lane_bytes : 64);
    uint32_t unit = trial->bytes < 4 ? 1 : below(4) ? trial->bytes : 16;
    uint32_t steps[] = {0, lane_bytes, lane_bytes, 2 * lane_bytes}, step = steps[below(4)];
    uint32_t spreads[] = {1, 1, 1, 70, room}, spread = spreads[below(5)];
    uint32_t first = below(2) ? room - trial->lane_count * step - below(96) : below(room);

    for (unsigned lane = 0; lane < trial->lane_count; lane++)
        offsets[lane] = align_down((first + lane * step + below(spread)) % room, unit);
    if (below(3) == 0)
        offsets[below(trial->lane_count)] = align_down(below(room), unit);
}

static uint8_t *trial_register(struct eu_thread *thread, size_t number)
{
    return thread->registers.grf + number * TRIAL_GRF_BYTES;
}

static unsigned address_bytes(const struct trial *trial)
{
    return trial->place == FLAT ? 8 : 4;
}

static void start_trial_thread(struct eu_thread *thread, const struct trial *trial)
{
    uint32_t lanes = below(4) ? UINT32_MAX : (uint32_t)rand_r(&seed) << below(20);
    uint32_t offsets[32];

    random_offsets(trial, offsets);
    eu_thread_reset(thread, &(struct eu_start){.lanes = lanes});
    thread->port = sender.port;
    for (unsigned byte = 0; byte < TRIAL_GRF_COUNT * TRIAL_GRF_BYTES; byte++)
        thread->registers.grf[byte] = byte * 7 + seed;
    for (size_t lane = 0; lane < trial->lane_count; lane++) {
        uint64_t address = offsets[lane] + (trial->place == FLAT ? SENDER_ADDRESS : 0);

        address ^= lanes >> lane & 1 ? 0 : UINT64_MAX;
        memcpy(trial_register(thread, ADDRESS_REGISTER) + lane * address_bytes(trial), &address,
               address_bytes(trial));
    }
}

/* What the trial should do to a thread's registers and to memory. */
static void model_trial(struct eu_thread *thread, const struct trial *trial, union bytes *memory)
{
    size_t pitch = MAX(trial->bytes, 4);
    uint8_t addresses[32 * 8];

    memcpy(addresses, trial_register(thread, ADDRESS_REGISTER), sizeof(addresses));
    FOR_EACH_BIT(lane, thread->dispatched_lanes & low_bits(trial->lane_count)) {
        for (unsigned i = 0; i < trial->element_count; i++) {
            uint32_t offset =
                dword_at(addresses, lane * address_bytes(trial) / 4) + i * trial->bytes;
            uint8_t *data = trial_register(thread, trial->data_register) +
                            (i * trial->lane_count + lane) * pitch;

            if (!trial->stores)
                memset(data, 0, pitch);
            if (offset + trial->bytes > trial_limit(trial))
                continue;
            if (trial->stores)
                memcpy(&memory->bytes[offset], data, trial->bytes);
            else
                memcpy(data, &memory->bytes[offset], trial->bytes);
        }
    }
}

static void run_trial(struct eu_code *code, struct eu_gang *gang, const struct trial *trial)
{
    unsigned src0_length =
        div_round_up((size_t)trial->lane_count * address_bytes(trial), TRIAL_GRF_BYTES);
    unsigned data_length = div_round_up(
        (size_t)trial->element_count * trial->lane_count * MAX(trial->bytes, 4), TRIAL_GRF_BYTES);
    unsigned vector =
        trial->element_count <= 4 ? trial->element_count - 1 : log2_ceil(trial->element_count) + 1;
    struct isa_operand data = {ISA_FILE_GRF, .number = trial->data_register},
                       null = {.file = ISA_FILE_NULL};
    struct isa_instruction send = {
        .opcode = ISA_OP_SEND,
        .lanes = trial->lane_count,
        .dst = trial->stores ? null : data,
        .src = {{ISA_FILE_GRF, .number = ADDRESS_REGISTER}, trial->stores ? data : null},
        .send =
            {
                .sfid = trial->place == SLM ? ISA_SFID_SLM : ISA_SFID_UGM,
                .descriptor = LSC(trial->stores ? LSC_STORE : LSC_LOAD,
                                  trial->place == FLAT ? A64 : A32, trial->size, vector) |
                              (trial->lane_count == 1 ? LSC_TRANSPOSED : 0) |
                              (trial->place == SHORT ? LSC_TABLE : 0) | src0_length << 25 |
                              data_length << 20,
                .extended = trial->place == SHORT ? SURFACE_SHORT << 24 : 0,
                .src1_length = data_length,
            },
    };

    arena_reset(&code->arena);
    eu_begin_block(&code->builder, 0);
    assert_true(eu_translate(&code->builder, &send, &sender.host.error));
    eu_end_block(&code->builder, 0);
    code->builder.ops->run(gang, code->builder.ops);
    assert_false(gang->has_faulted);
}

static void try_every_pattern(struct eu_code *code)
{
    static struct eu_thread expected[TRIAL_THREADS], actual[TRIAL_THREADS];

    for (unsigned round = 0; round < 15000; round++) {
        struct trial trial = random_trial();
        union bytes *target = trial.place == SLM ? sender.slm : sender.memory, memory = *target;
        struct eu_gang gang = {0};
        struct eu_muster muster = eu_muster_begin(&gang);

        for (unsigned i = 0; i < TRIAL_THREADS; i++) {
            unsigned same_seed = seed;

            start_trial_thread(&expected[i], &trial);
            seed = same_seed;
            start_trial_thread(&actual[i], &trial);
            model_trial(&expected[i], &trial, &memory);
            eu_muster_add(&muster, &actual[i]);
        }
        eu_muster_end(&muster, &gang);
        run_trial(code, &gang, &trial);
        assert_true(!memcmp(target->bytes, memory.bytes, SENDER_BYTES));
        for (unsigned i = 0; i < TRIAL_THREADS; i++)
            assert_true(!memcmp(actual[i].registers.grf, expected[i].registers.grf,
                                (size_t)TRIAL_GRF_COUNT * TRIAL_GRF_BYTES));
    }
}

TEST(every_pattern_of_addresses_agrees_with_one_lane_at_a_time_on_every_path)
{
    sender_begin("dg2");

    struct eu_code *code = eu_code_new(sender.generation);
    eu_code_begin_dispatch(code, TRIAL_GRF_COUNT);
    for (enum eu_path path = 0; path <= eu_fastest_path(); path++) {
        eu_code_set_path(code, path);
        try_every_pattern(code);
    }
    eu_code_free(code);
}

TEST(surfaces_end_silently_and_mappings_with_a_fault)
{
    sender_begin("skl");
    spread_addresses(SENDER_BYTES - 60, 4);
    sender_send(ISA_SFID_DC1, LEGACY(DC1_READ, UNTYPED_SIMD16(1), SURFACE_WHOLE), 16, 2);
    assert_memory_equal(&sender.dst.dwords[14], ((uint32_t[]){2023, 0}), 8);
    sender_send(ISA_SFID_DC1, LEGACY(DC1_READ, UNTYPED_SIMD16(1), SURFACE_NULL), 16, 2);
    assert_int_equal(sender.dst.dwords[14], 0);
    sender_expect_fault(ISA_SFID_DC1, LEGACY(DC1_WRITE, UNTYPED_SIMD16(1), SURFACE_OVERSIZED), 16,
                        2, "write to unmapped address 0x500001000");
    sender_expect_fault(ISA_SFID_DC1, LEGACY(DC1_READ, UNTYPED_SIMD16(1), 200), 16, 2,
                        "outside the surface state heap");
}

TEST(one_lane_four_gibibytes_away_is_not_taken_for_a_neighbour)
{
    sender_begin("tgllp");
    for (uint64_t lane = 0; lane < 16; lane++)
        sender.src0.qwords[lane] = SENDER_ADDRESS + 4 * lane + (lane == 9 ? 4 * GIB : 0);
    sender_expect_fault(ISA_SFID_DC1, LEGACY(DC1_A64_READ, UNTYPED_SIMD16(1), TABLE_STATELESS), 16,
                        4, "read of unmapped address 0x600000024");
}

TEST(channels_skip_memory_but_not_registers)
{
    sender_begin("dg2");
    spread_addresses(2, 16); /* the low bits of a legacy dword's address do not count */
    sender_send(ISA_SFID_DC1, LEGACY(DC1_READ, UNTYPED_SIMD16(10), TABLE_SLM), 16, 2);
    assert_int_equal(sender.dst.dwords[2], 5000 + 8 + 1);
    assert_int_equal(sender.dst.dwords[16 + 2], 5000 + 8 + 3);

    spread_addresses(0, 16);
    sender.src1.dwords[8 + 1] = 7;
    sender_send(ISA_SFID_SLM, LSC(LSC_STORE_QUAD, A32, D32, 9), 8, 1);
    assert_memory_equal(&sender.slm->dwords[4], ((uint32_t[]){0, 5005, 5006, 7}), 16);
}

TEST(a_payload_can_be_split_anywhere)
{
    for (unsigned split = 1; split <= 4; split++) {
        uint32_t payload[32];

        sender_begin("skl");
        for (uint32_t lane = 0; lane < 16; lane++) {
            payload[lane] = 4 * lane;
            payload[16 + lane] = 70 + lane;
        }
        memcpy(sender.src0.bytes, payload, 32 * split);
        memcpy(sender.src1.bytes, payload + 8 * split, 32 * (4 - split));
        assert_true(sender_try(
            (struct soft_send){.sfid = ISA_SFID_DC1,
                               .descriptor = LEGACY(DC1_WRITE, UNTYPED_SIMD16(1), SURFACE_WHOLE),
                               .lane_count = 16,
                               .src0_length = split,
                               .src1_length = 4 - split}));
        assert_memory_equal(sender.memory, payload + 16, 64);
    }
}

TEST(a_header_adds_an_offset_in_the_messages_own_unit)
{
    enum {
        FOUR_OWORDS = 3,
        HIGH_OWORD = 1,
        TWO_BYTES = 1 << 2
    };

    sender_begin("bdw");
    sender.src0.dwords[2] = 60;
    sender.src1.dwords[1] = 4;
    sender_send(ISA_SFID_DCRO, LEGACY(DC0_DWORD_READ, 0, SURFACE_WHOLE) | LEGACY_HEADER, 8, 1);
    assert_int_equal(sender.dst.dwords[1], 1064);
    sender_send(ISA_SFID_DC0, LEGACY(DC0_BYTE_READ, TWO_BYTES, SURFACE_WHOLE) | LEGACY_HEADER, 8,
                1);
    assert_int_equal(sender.dst.dwords[1], 1016);

    sender_send(ISA_SFID_DC0, LEGACY(DC0_BLOCK_READ, FOUR_OWORDS, SURFACE_SHORT) | LEGACY_HEADER, 8,
                1);
    assert_memory_equal(&sender.dst.dwords[8], ((uint32_t[]){1248, 1249, 0}), 12);

    sender.src1.dwords[4] = 77;
    sender_send(ISA_SFID_DC0, LEGACY(DC0_BLOCK_WRITE, HIGH_OWORD, TABLE_SLM) | LEGACY_HEADER, 8, 1);
    assert_memory_equal(&sender.slm->dwords[240], ((uint32_t[]){77, 0, 0, 0, 5244}), 20);
}

TEST(small_elements_are_packed_or_extended)
{
    sender_begin("pvc");
    for (uint16_t lane = 0; lane < 16; lane++)
        sender.src0.words[lane] = 4 * lane;

    sender_send(ISA_SFID_SLM, LSC(LSC_LOAD, A16, D16, 0), 16, 1);
    assert_int_equal(sender.dst.words[3], 5003);
    sender_send(ISA_SFID_SLM, LSC(LSC_LOAD, A16, D8, 1), 16, 1);
    assert_int_equal(sender.dst.bytes[3] | sender.dst.bytes[64 + 3] << 8, 5003);
    sender_send(ISA_SFID_SLM, LSC(LSC_LOAD, A16, D8_IN_32, 0), 16, 1);
    assert_int_equal(sender.dst.dwords[3], 5003 % 256);
    sender_send(ISA_SFID_SLM, LSC(LSC_LOAD, A16, D16_IN_HIGH, 0), 16, 1);
    assert_int_equal(sender.dst.dwords[3], 5003 << 16);

    sender.src1.dwords[3] = 9 << 16 | 8;
    sender_send(ISA_SFID_SLM, LSC(LSC_STORE, A16, D16_IN_HIGH, 0), 16, 1);
    assert_int_equal(sender.slm->dwords[3], 9);
}

TEST(strides_and_immediate_offsets_move_every_lane)
{
    sender_begin("bmg");
    sender.src0.qwords[0] = SENDER_ADDRESS + 400;
    sender.src0.dwords[2] = 12;
    sender.extended = (uint32_t)-40 << 12;
    sender_send(ISA_SFID_UGM, LSC(LSC_LOAD_STRIDED, A64, D32, 1), 32, 1);
    assert_int_equal(sender.dst.dwords[32 + 5], 1090 + 5 * 3 + 1);

    sender.src0.qwords[0] = 400;
    sender.extended = SURFACE_WHOLE << 24 | 40 << 12;
    sender_send(ISA_SFID_UGM, LSC(LSC_LOAD, A32, D64, 2) | LSC_TRANSPOSED | LSC_TABLE, 1, 1);
    assert_memory_equal(sender.dst.dwords, &sender.memory->dwords[110], 24);

    sender.lanes = 5;
    sender.extended = 0;
    sender_send(ISA_SFID_UGM, LSC(LSC_STATUS, A64, D32, 0), 32, 4);
    assert_int_equal(sender.dst.dwords[0], 5);
}

TEST(messages_that_cannot_be_done_are_faults_that_name_them)
{
    enum {
        DC0_DUAL_BLOCK_READ = 2,
        LSC_COMPRESSION = 29
    };

    sender_begin("dg2");
    sender_expect_fault(ISA_SFID_DC0, LEGACY(DC0_DUAL_BLOCK_READ, 0, 0), 8, 1,
                        "oword dual block read: not implemented");
    sender_expect_fault(ISA_SFID_UGM, LSC_COMPRESSION, 8, 1, "opcode 29 is not implemented");
    sender_expect_fault(ISA_SFID_UGM, LSC(LSC_LOAD, A32, D64, 5), 16, 2,
                        "its response has 2048 bytes, and room for 512");
    sender_expect_fault(ISA_SFID_URB, 0, 8, 1, "not implemented");
    sender_begin("bmg");
    sender_expect_fault(ISA_SFID_DC1, LEGACY(DC1_READ, UNTYPED_SIMD16(1), 0), 16, 1,
                        "no such data port");
}

TEST(bits_that_no_field_has_are_faults_that_name_them)
{
    enum {
        SIGNAL_BARRIER = 4,
        SCRATCH_READ = 16,
    };
    static const struct {
        const char *target;
        enum isa_sfid sfid;
        uint32_t descriptor;
        uint32_t reserved, reserved_extended; /* the bits to try */
    } cases[] = {
        {"skl", ISA_SFID_DC0, LEGACY(DC0_BLOCK_READ, 0, 0) | LEGACY_HEADER, 0xe0001800, 0},
        {"skl", ISA_SFID_DC0, LEGACY(DC0_BYTE_READ, 0, 0), 0xe0001000, 0},
        {"skl", ISA_SFID_DC1, LEGACY(DC1_READ, UNTYPED_SIMD16(1), 0), 0xe0000000, 0},
        {"skl", ISA_SFID_DC1, LEGACY(DC1_FLOAT_ATOMIC, 1, 0), 0xe0000800, 0},
        {"skl", ISA_SFID_DC0, LEGACY(SCRATCH_READ, 0, 0) | LEGACY_HEADER, 0xe0004000, 0},
        {"skl", ISA_SFID_GATEWAY, SIGNAL_BARRIER, 0xe00e77f0, 0},
        {"pvc", ISA_SFID_SLM, LSC(LSC_LOAD, A32, D32, 0), 0x80000040, 0xfffff800},
        {"pvc", ISA_SFID_UGM, LSC(LSC_LOAD, A32, D32, 0) | LSC_TABLE, 0x80000040, 0x00fff800},
        {"bmg", ISA_SFID_UGM, LSC(LSC_LOAD, A32, D32, 0) | LSC_TABLE, 0x80000040, 0x00000800},
    };
    char text[64];

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        sender_begin(cases[i].target);
        sender.host.bindings.scratch_bytes = KIB;
        sender_send(cases[i].sfid, cases[i].descriptor, 16, 2);
        FOR_EACH_BIT(bit, cases[i].reserved) {
            snprintf(text, sizeof(text), "bit %u of the descriptor", bit);
            sender_expect_fault(cases[i].sfid, cases[i].descriptor | 1U << bit, 16, 2, text);
        }
        FOR_EACH_BIT(bit, cases[i].reserved_extended) {
            snprintf(text, sizeof(text), "bit %u of the extended descriptor", bit);
            sender.extended = 1U << bit;
            sender_expect_fault(cases[i].sfid, cases[i].descriptor, 16, 2, text);
        }
    }
}

TEST(reserved_values_are_faults)
{
    enum {
        EIGHT_BYTES = 3 << 2,
        SPAWN = 1,
        LSC_LOAD_BLOCK_2D = 3,
    };

    sender_begin("skl");
    sender_expect_fault(ISA_SFID_DC0, LEGACY(DC0_BYTE_READ, EIGHT_BYTES, 0), 8, 1,
                        "data size is reserved");
    assert_false(sender_try((struct soft_send){
        .sfid = ISA_SFID_THREAD_SPAWNER, .descriptor = SPAWN, .end_of_thread = true}));
    sender_begin("pvc");
    sender_expect_fault(ISA_SFID_SLM, LSC(LSC_LOAD, A32, D32, 0) | LSC_TABLE, 16, 1,
                        "SLM has no surfaces");
    sender.src0.dwords[7] = 1 << 20;
    sender_expect_fault(ISA_SFID_UGM, LSC(LSC_LOAD_BLOCK_2D, 0, D32, 0), 1, 1,
                        "bit 20 of the 2D block's shape");
}

/* Each operand is as long as the instruction says and no longer, so a sanitizer sees any overrun.
 */
static bool send_random_message(void)
{
    static const enum isa_sfid sfids[] = {ISA_SFID_DC0, ISA_SFID_DC1, ISA_SFID_DCRO,
                                          ISA_SFID_UGM, ISA_SFID_SLM, ISA_SFID_GATEWAY};
    struct soft_send send = {
        .sfid = sfids[below(ARRAY_SIZE(sfids))],
        .descriptor = (uint32_t)rand_r(&seed) & (below(2) ? UINT32_MAX : ~UINT32_C(252)) &
                      (below(2) ? UINT32_MAX : low_bits(29)),
        .lane_count = 1 << below(6),
        .src0_length = below(9),
        .src1_length = below(9),
        .dst_length = below(9),
    };
    size_t grf_bytes = sender.generation->grf_bytes;
    CLEANUP(free) uint32_t *src0 = calloc(1, send.src0_length * grf_bytes + 1);
    CLEANUP(free) uint8_t *src1 = calloc(1, send.src1_length * grf_bytes + 1);
    CLEANUP(free) uint8_t *dst = calloc(1, send.dst_length * grf_bytes + 1);
    struct soft_operands operands = {(uint8_t *)src0, src1, dst,
                                     .lanes = low_bits(send.lane_count)};
    struct soft_message message;
    bool wide = below(2);

    for (size_t i = 0; i < send.src0_length * grf_bytes / 4; i++)
        src0[i] = wide && i % 2 ? SENDER_ADDRESS >> 32 : 8 * below(SENDER_BYTES / 8 + 1);
    sender.host.error.kind = ERROR_NONE;
    return soft_message_decode(&message, sender.generation, &send, &sender.host.error) &&
           message.handler(&message, sender.port, &operands);
}

TEST(random_messages_stay_within_their_registers)
{
    static const char *const targets[] = {"bdw", "dg2", "pvc", "bmg"};

    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        unsigned done = 0;

        sender_begin(targets[i]);
        for (int round = 0; round < 20000; round++) {
            if (send_random_message())
                done++;
            else
                assert_int_equal(sender.host.error.kind, ERROR_FAULT);
        }
        assert_in_range(done, 400, 19000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pattern_of_addresses_agrees_with_one_lane_at_a_time_on_every_path),
        cmocka_unit_test(surfaces_end_silently_and_mappings_with_a_fault),
        cmocka_unit_test(one_lane_four_gibibytes_away_is_not_taken_for_a_neighbour),
        cmocka_unit_test(channels_skip_memory_but_not_registers),
        cmocka_unit_test(a_payload_can_be_split_anywhere),
        cmocka_unit_test(a_header_adds_an_offset_in_the_messages_own_unit),
        cmocka_unit_test(small_elements_are_packed_or_extended),
        cmocka_unit_test(strides_and_immediate_offsets_move_every_lane),
        cmocka_unit_test(messages_that_cannot_be_done_are_faults_that_name_them),
        cmocka_unit_test(bits_that_no_field_has_are_faults_that_name_them),
        cmocka_unit_test(reserved_values_are_faults),
        cmocka_unit_test(random_messages_stay_within_their_registers),
    };

    return cmocka_run_group_tests(tests, NULL, sender_tear_down);
}
