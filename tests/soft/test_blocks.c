/* SPDX-License-Identifier: MIT */
/* Block messages: their sizes, and what the execution mask does to each kind. */
#include "sender.h"

#define BLOCK(type, control, index) (LEGACY(type, control, index) | LEGACY_HEADER)
#define UNTOUCHED 7
#define WRITTEN 9000

enum {
    DC0_UNALIGNED_READ = 1,
    DCRO_SAMPLER_READ = 4,
    DC1_A64_BLOCK_READ = 20,
    DC1_A64_BLOCK_WRITE,
    DC0_SCRATCH_READ = 16,
    DC0_SCRATCH_WRITE = 24,
    SCRATCH_MASKS_DWORDS = 4,
};

enum {
    LOW_OWORD,
    HIGH_OWORD,
    OWORDS_2,
    OWORDS_4,
    OWORDS_8,
    OWORDS_16,
    A64_UNALIGNED = 1 << 3,
    A64_HWORDS = 3 << 3, /* and 1 for one, to 4 for eight */
    DC0_HWORDS = 1 << 5, /* and 0 for one, to 3 for eight */
    SCRATCH_HWORDS_4 = 2 << 4,
};

struct block_case {
    const char *target;
    enum isa_sfid sfid;
    uint32_t descriptor;
    unsigned lane_count;
    uint32_t lanes;
    unsigned first, count; /* dwords of the registers that the block spans */
    uint32_t moved;        /* a bit for each of those, repeated after 32 */
};

static void send_block(const struct block_case *block, uint32_t header_dword_5)
{
    sender_begin(block->target);
    sender.host.bindings.scratch_bytes = KIB;
    sender.lanes = block->lanes;
    sender.src0.qwords[0] = block->sfid == ISA_SFID_DC1 ? SENDER_ADDRESS : 0;
    sender.src0.dwords[5] = header_dword_5;
    for (uint32_t i = 0; i < ARRAY_SIZE(sender.dst.dwords); i++) {
        sender.dst.dwords[i] = UNTOUCHED;
        sender.src1.dwords[i] = WRITTEN + i;
    }
    sender_send(block->sfid, block->descriptor, block->lane_count, 1);
}

static bool is_moved(const struct block_case *block, unsigned dword)
{
    return dword < block->count && block->moved >> dword % 32 & 1;
}

static void expect_read(const struct block_case *block, uint32_t header_dword_5)
{
    send_block(block, header_dword_5);
    for (unsigned i = 0; i < 128; i++) {
        unsigned dword = i - block->first;
        uint32_t expected = is_moved(block, dword) ? 1000 + dword : UNTOUCHED;

        if (sender.dst.dwords[i] != expected)
            fail_msg("%#x gave %u in dword %u", block->descriptor, sender.dst.dwords[i], i);
    }
}

static void expect_written(const struct block_case *block, uint32_t header_dword_5)
{
    send_block(block, header_dword_5);
    for (unsigned i = 0; i < 128; i++) {
        uint32_t expected = is_moved(block, i) ? WRITTEN + block->first + i : 1000 + i;

        if (sender.memory->dwords[i] != expected)
            fail_msg("%#x left %u in dword %u", block->descriptor, sender.memory->dwords[i], i);
    }
}

TEST(each_lane_enables_a_dword_of_a_read_or_a_write)
{
    static const struct {
        unsigned control, lane_count;
        uint32_t lanes;
        unsigned first, count;
        uint32_t moved;
    } shapes[] = {
        {LOW_OWORD, 4, 0x5, 0, 4, 0x5},
        {LOW_OWORD, 8, 0xf0, 0, 4, 0},
        {HIGH_OWORD, 8, 0x6f, 4, 4, 0x6},
        {OWORDS_2, 4, 0xf, 0, 8, 0xf},
        {OWORDS_2, 8, 0x81, 0, 8, 0x81},
        {OWORDS_4, 16, 0x07f0, 0, 16, 0x07f0},
        {OWORDS_8, 16, 0x8003, 0, 32, 0x80038003},
        {OWORDS_8, 16, 0, 0, 32, 0},
        {OWORDS_16, 16, 0x00ff, 0, 64, 0x00ff00ff},
    };
    static const struct {
        enum isa_sfid sfid;
        unsigned type, index;
        bool writes;
    } kinds[] = {
        {ISA_SFID_DC0, DC0_BLOCK_READ, SURFACE_WHOLE, false},
        {ISA_SFID_DC0, DC0_BLOCK_READ, TABLE_STATELESS, false},
        {ISA_SFID_DCRO, DC0_BLOCK_READ, SURFACE_WHOLE, false},
        {ISA_SFID_DC1, DC1_A64_BLOCK_READ, TABLE_STATELESS, false},
        {ISA_SFID_DC0, DC0_BLOCK_WRITE, SURFACE_WHOLE, true},
        {ISA_SFID_DC1, DC1_A64_BLOCK_WRITE, TABLE_STATELESS, true},
    };

    for (size_t k = 0; k < ARRAY_SIZE(kinds); k++) {
        for (size_t s = 0; s < ARRAY_SIZE(shapes); s++) {
            struct block_case block = {
                .target = "dg2",
                .sfid = kinds[k].sfid,
                .descriptor = BLOCK(kinds[k].type, shapes[s].control, kinds[k].index),
                .lane_count = shapes[s].lane_count,
                .lanes = shapes[s].lanes,
                .first = shapes[s].first,
                .count = shapes[s].count,
                .moved = shapes[s].moved,
            };

            (kinds[k].writes ? expect_written : expect_read)(&block, 0);
        }
    }
}

TEST(any_lane_enables_all_of_an_unaligned_read)
{
    static const struct block_case cases[] = {
        {"skl", ISA_SFID_DC0, BLOCK(DC0_UNALIGNED_READ, OWORDS_4, 0), 8, 2, 0, 16, UINT32_MAX},
        {"skl", ISA_SFID_DC0, BLOCK(DC0_UNALIGNED_READ, OWORDS_4, 0), 8, 0, 0, 16, 0},
        {"skl", ISA_SFID_DCRO, BLOCK(DCRO_SAMPLER_READ, OWORDS_2, 0), 8, 2, 0, 8, UINT32_MAX},
        {"skl", ISA_SFID_DC1, BLOCK(DC1_A64_BLOCK_READ, A64_UNALIGNED | OWORDS_8, TABLE_STATELESS),
         16, 2, 0, 32, UINT32_MAX},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
        expect_read(&cases[i], 0);
}

TEST(hwords_are_counted_from_1_with_64_bit_addresses_and_else_from_0)
{
    for (unsigned log = 0; log < 4; log++) {
        struct block_case block = {"dg2", ISA_SFID_DC1, 0, 16, 0x7ffe, 0, 8 << log, 0x7ffe7ffe};

        block.descriptor = BLOCK(DC1_A64_BLOCK_READ, A64_HWORDS | (1 + log), TABLE_STATELESS);
        expect_read(&block, 0);
        block.descriptor = BLOCK(DC1_A64_BLOCK_WRITE, A64_HWORDS | (1 + log), TABLE_STATELESS);
        expect_written(&block, 0);
        block.sfid = ISA_SFID_DC0;
        block.descriptor = BLOCK(DC0_UNALIGNED_READ, DC0_HWORDS | log, SURFACE_WHOLE);
        expect_read(&block, 0);
    }
}

TEST(before_gen11_hwords_are_masked_by_owords_unless_told_otherwise)
{
    struct block_case block = {"skl",
                               ISA_SFID_DC1,
                               BLOCK(DC1_A64_BLOCK_WRITE, A64_HWORDS | 3, TABLE_STATELESS),
                               .lane_count = 16,
                               .lanes = 0x0201,
                               .count = 32,
                               .moved = 0x0f0f0f0f};
    struct block_case spill = block;

    spill.sfid = ISA_SFID_DC0;
    spill.descriptor = BLOCK(DC0_SCRATCH_WRITE, SCRATCH_HWORDS_4, 0);
    expect_written(&block, 0);
    expect_written(&spill, 0);

    block.moved = spill.moved = 0x02010201;
    expect_written(&block, UINT32_C(1) << 31);
    block.target = "icllp";
    expect_written(&block, 0);
    spill.descriptor = BLOCK(DC0_SCRATCH_WRITE | SCRATCH_MASKS_DWORDS, SCRATCH_HWORDS_4, 0);
    expect_written(&spill, 0);
    spill.target = "icllp";
    spill.descriptor = BLOCK(DC0_SCRATCH_READ, SCRATCH_HWORDS_4, 0);
    expect_read(&spill, 0);
}

TEST(one_lane_enables_all_of_a_transposed_message)
{
    enum {
        VECTOR_16 = 5
    };
    struct block_case block = {"dg2", ISA_SFID_UGM,
                               LSC(LSC_LOAD, A32, D32, VECTOR_16) | LSC_TRANSPOSED | LSC_TABLE,
                               .lane_count = 1, .count = 16};

    for (; block.lanes < 2; block.lanes++) {
        block.moved = -block.lanes;
        block.descriptor &= ~LSC_STORE;
        expect_read(&block, 0);
        block.descriptor |= LSC_STORE;
        expect_written(&block, 0);
    }
}

TEST(disabled_dwords_may_be_unmapped)
{
    uint32_t descriptor = BLOCK(DC1_A64_BLOCK_READ, OWORDS_4, TABLE_STATELESS);

    sender_begin("dg2");
    sender.src0.qwords[0] = SENDER_ADDRESS + SENDER_BYTES - 16;
    sender.lanes = 0xf;
    sender_send(ISA_SFID_DC1, descriptor, 16, 1);
    assert_memory_equal(&sender.dst.dwords[3], ((uint32_t[]){2023, 0}), 8);
    sender.lanes = 0x1f;
    sender_expect_fault(ISA_SFID_DC1, descriptor, 16, 1, "unmapped address 0x500001000");

    sender.src0.qwords[0] = SENDER_ADDRESS - 16;
    sender.lanes = 0xfff0;
    sender_send(ISA_SFID_DC1, descriptor, 16, 1);
    assert_int_equal(sender.dst.dwords[4], 1000);
}

TEST(other_sizes_are_reserved)
{
    sender_begin("tgllp");
    sender_expect_fault(ISA_SFID_DC0, BLOCK(DC0_BLOCK_READ, OWORDS_16, TABLE_SLM), 16, 1,
                        "block size is reserved");
    for (unsigned size = 0; size <= 5; size += 5)
        sender_expect_fault(ISA_SFID_DC1, BLOCK(DC1_A64_BLOCK_READ, A64_HWORDS | size, 255), 16, 1,
                            "block size is reserved");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_lane_enables_a_dword_of_a_read_or_a_write),
        cmocka_unit_test(any_lane_enables_all_of_an_unaligned_read),
        cmocka_unit_test(hwords_are_counted_from_1_with_64_bit_addresses_and_else_from_0),
        cmocka_unit_test(before_gen11_hwords_are_masked_by_owords_unless_told_otherwise),
        cmocka_unit_test(one_lane_enables_all_of_a_transposed_message),
        cmocka_unit_test(disabled_dwords_may_be_unmapped),
        cmocka_unit_test(other_sizes_are_reserved),
    };

    return cmocka_run_group_tests(tests, NULL, sender_tear_down);
}
