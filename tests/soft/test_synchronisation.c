/* Atomic operations and barriers. */
#include "sender.h"

#include <math.h>

#include "base/half.h"
#include "soft/message/atomic.h"

enum {
    SIMD8 = 1 << 4,
    RETURNS = 1 << 5,
};

TEST(integer_operations_respect_their_width)
{
    static const struct {
        enum soft_atomic operation;
        int64_t old, first, second, stored;
    } cases[] = {
        {SOFT_ATOMIC_LOAD, 5, 0, 0, 5},
        {SOFT_ATOMIC_INCREMENT, -1, 0, 0, 0},
        {SOFT_ATOMIC_DECREMENT, 0, 0, 0, -1},
        {SOFT_ATOMIC_PREDECREMENT, 0, 0, 0, -1},
        {SOFT_ATOMIC_STORE, 5, -6, 0, -6},
        {SOFT_ATOMIC_ADD, -5, 7, 0, 2},
        {SOFT_ATOMIC_SUBTRACT, 5, 7, 0, -2},
        {SOFT_ATOMIC_REVERSE_SUBTRACT, 5, 7, 0, 2},
        {SOFT_ATOMIC_AND, 12, 10, 0, 8},
        {SOFT_ATOMIC_OR, 12, 10, 0, 14},
        {SOFT_ATOMIC_XOR, 12, 10, 0, 6},
        {SOFT_ATOMIC_SIGNED_MIN, 3, -4, 0, -4},
        {SOFT_ATOMIC_SIGNED_MAX, -4, 3, 0, 3},
        {SOFT_ATOMIC_UNSIGNED_MIN, -4, 3, 0, 3},
        {SOFT_ATOMIC_UNSIGNED_MAX, 3, -4, 0, -4},
        {SOFT_ATOMIC_COMPARE_EXCHANGE, -4, -4, 9, 9},
        {SOFT_ATOMIC_COMPARE_EXCHANGE, -4, 4, 9, -4},
    };

    for (unsigned bytes = 2; bytes <= 8; bytes *= 2) {
        for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
            uint64_t mask = low_bits(8 * bytes), cell = cases[i].old & mask;
            bool returns_new = cases[i].operation == SOFT_ATOMIC_PREDECREMENT;

            assert_int_equal(soft_atomic_apply(cases[i].operation, bytes, &cell, cases[i].first,
                                               cases[i].second),
                             (returns_new ? cases[i].stored : cases[i].old) & mask);
            assert_int_equal(cell, cases[i].stored & mask);
        }
    }
}

TEST(float_messages_compare_numbers_and_not_bits)
{
    enum {
        FLOAT_MAX = 1,
        FLOAT_EXCHANGE = 3
    };

    sender_begin("tgllp");
    sender.lanes = 3;
    sender.src0.dwords[1] = 4;
    sender.memory->floats[0] = -0.0F;
    sender.memory->floats[1] = sender.src1.floats[1] = NAN;
    sender.src1.floats[8] = sender.src1.floats[9] = 2.5F;
    sender_send(ISA_SFID_DC1, LEGACY(DC1_FLOAT_ATOMIC, FLOAT_EXCHANGE | SIMD8 | RETURNS, 0), 8, 1);
    assert_true(sender.memory->floats[0] == 2.5F && isnan(sender.memory->floats[1]));
    assert_true(signbit(sender.dst.floats[0]));

    sender.src0.dwords[1] = 2;
    sender.slm->words[0] = sender.src1.dwords[1] = half_from_double(-1);
    sender.slm->words[1] = sender.src1.dwords[0] = half_from_double(-3);
    sender_send(ISA_SFID_DC1, LEGACY(DC1_HALF_ATOMIC, FLOAT_MAX | SIMD8, TABLE_SLM), 8, 1);
    assert_true(half_to_float(sender.slm->words[0]) == -1 &&
                half_to_float(sender.slm->words[1]) == -1);
    /* That one did not ask for the old values. */
    assert_int_equal(sender.dst.dwords[0], UINT32_C(1) << 31);
}

TEST(lanes_with_one_address_take_turns)
{
    sender_begin("pvc");
    sender.memory->doubles[1] = 0.5;
    for (unsigned lane = 0; lane < 32; lane++) {
        sender.src0.qwords[lane] = SENDER_ADDRESS + 8;
        sender.src1.doubles[lane] = 1;
    }
    sender_send(ISA_SFID_UGM, LSC(LSC_FLOAT_ADD, A64, D64, 0), 32, 4);
    assert_true(sender.memory->doubles[1] == 32.5 && sender.dst.doubles[20] == 20.5);
}

TEST(atomics_keep_to_bounds_and_alignment)
{
    sender_begin("dg2");
    sender.extended = SURFACE_SHORT << 24;
    sender.src0.dwords[7] = SHORT_SURFACE_BYTES;
    sender.dst.dwords[7] = 1;
    sender_send(ISA_SFID_UGM, LSC(LSC_INCREMENT, A32, D32, 0) | LSC_TABLE, 8, 1);
    assert_int_equal(sender.memory->dwords[0], 1007);
    assert_int_equal(sender.memory->dwords[SHORT_SURFACE_BYTES / 4], 1250);
    assert_int_equal(sender.dst.dwords[7], 0);

    sender.src0.dwords[7] = 6;
    sender_expect_fault(ISA_SFID_UGM, LSC(LSC_INCREMENT, A32, D32, 0) | LSC_TABLE, 8, 1,
                        "misaligned address 0x500000006");
}

enum {
    SIGNAL_BARRIER = 4,
    BOTH = 0,
    PRODUCER = 1 << 14,
    CONSUMER = 2 << 14,
    ACTIVE_THREADS_ONLY = 1 << 8,
};

static void signal_barrier(unsigned thread, uint32_t id, uint32_t role, uint32_t producers,
                           uint32_t consumers)
{
    sender.port = &sender.ports[thread];
    sender.src0.dwords[2] = id | role | producers << 16 | consumers << 24;
    sender_send(ISA_SFID_GATEWAY, SIGNAL_BARRIER, 1, 1);
}

static bool passes(unsigned thread, unsigned id)
{
    return soft_port_pass_barrier(&sender.ports[thread], id);
}

TEST(a_barrier_lets_each_thread_pass_once)
{
    sender_begin("tgllp");
    for (int phase = 0; phase < 3; phase++) {
        for (unsigned thread = 0; thread < SENDER_THREADS; thread++) {
            assert_false(passes(0, 0));
            signal_barrier(thread, 0, BOTH, 0, 0);
        }
        for (unsigned thread = 0; thread < SENDER_THREADS; thread++)
            assert_true(passes(thread, 0));
    }
}

TEST(before_xe_hpg_a_barrier_can_wait_for_part_of_the_group)
{
    enum {
        HAS_COUNT = 1 << 15
    };

    for (unsigned shift = 8; shift <= 9; shift++) {
        sender_begin(shift == 9 ? "skl" : "tgllp");
        for (unsigned thread = 0; thread < 3; thread++) {
            assert_false(passes(0, 0));
            signal_barrier(thread, 0, HAS_COUNT | 3 << shift, 0, 0);
        }
        assert_true(passes(0, 0) && passes(2, 0));
    }
}

TEST(a_barrier_of_the_fourth_type_is_a_fault)
{
    sender_begin("pvc");
    sender.src0.dwords[2] = PRODUCER | CONSUMER;
    sender_expect_fault(ISA_SFID_GATEWAY, SIGNAL_BARRIER, 1, 1, "barrier type 3 is reserved");
}

TEST(named_barriers_notify_their_own_consumers)
{
    sender_begin("pvc");
    signal_barrier(0, 5, CONSUMER, 2, 1);
    signal_barrier(1, 5, PRODUCER, 2, 1);
    signal_barrier(2, 31, BOTH, 2, 2);
    signal_barrier(3, 31, BOTH, 2, 2);
    assert_int_equal(soft_port_notifications(&sender.ports[3]), UINT32_C(1) << 31);
    assert_true(passes(2, 31) && passes(3, 31));
    assert_false(passes(0, 5) || passes(0, 31));

    signal_barrier(3, 5, PRODUCER, 2, 1);
    assert_true(passes(0, 5));
    assert_false(passes(0, 5) || passes(1, 5) || passes(3, 5));
}

TEST(xe2_can_excuse_threads_that_have_ended)
{
    sender_begin("bmg");
    soft_port_end_thread(&sender.ports[3]);
    for (unsigned thread = 0; thread < 2; thread++) {
        signal_barrier(thread, 0, ACTIVE_THREADS_ONLY, SENDER_THREADS, SENDER_THREADS);
        signal_barrier(thread, 1, BOTH, SENDER_THREADS, SENDER_THREADS);
    }
    assert_false(passes(0, 0));
    soft_port_end_thread(&sender.ports[2]);
    assert_true(passes(0, 0) && passes(1, 0));
    assert_false(passes(0, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integer_operations_respect_their_width),
        cmocka_unit_test(float_messages_compare_numbers_and_not_bits),
        cmocka_unit_test(lanes_with_one_address_take_turns),
        cmocka_unit_test(atomics_keep_to_bounds_and_alignment),
        cmocka_unit_test(a_barrier_lets_each_thread_pass_once),
        cmocka_unit_test(before_xe_hpg_a_barrier_can_wait_for_part_of_the_group),
        cmocka_unit_test(a_barrier_of_the_fourth_type_is_a_fault),
        cmocka_unit_test(named_barriers_notify_their_own_consumers),
        cmocka_unit_test(xe2_can_excuse_threads_that_have_ended),
    };

    return cmocka_run_group_tests(tests, NULL, sender_tear_down);
}
