/* The commands of the command streamer itself. */
#include "batch.h"

#include <pthread.h>

#define GPR(number) (HW_REGISTER_GENERAL_PURPOSE + 8 * (number))
#define DATA(index) (ADDRESS_OF(data) + sizeof(uint64_t) * (index))

static uint64_t *const data = batch_memory.data;

static void set_register(uint32_t offset, uint64_t value)
{
    uint32_t *command = batch.next;

    EMIT(mi_load_register_imm, .register_offset = offset, .data = (uint32_t)value);
    batch_extend(command, offset + 4);
    batch_extend(command, value >> 32);
}

static void save_register(uint32_t offset, unsigned index)
{
    EMIT(mi_store_register_mem, .register_offset = offset, .address = DATA(index));
    EMIT(mi_store_register_mem, .register_offset = offset + 4, .address = DATA(index) + 4);
}

static void mark(unsigned index)
{
    EMIT(mi_store_data_imm, .address = DATA(index), .data = 1);
}

static void count(unsigned index)
{
    enum {
        INCREMENT_QWORD = 0x25
    };

    EMIT(mi_atomic, .opcode = INCREMENT_QWORD, .data_size = 1, .address = DATA(index));
}

/* Register 2 becomes the accumulator or flag that an operation on registers 0 and 1 leaves. */
static void compute(enum hw_alu_opcode opcode, enum hw_alu_operand result)
{
    EMIT(mi_math, .opcode = HW_ALU_LOAD, .operand1 = HW_ALU_SOURCE_A, .operand2 = 0);
    EMIT(mi_math, .opcode = HW_ALU_LOAD, .operand1 = HW_ALU_SOURCE_B, .operand2 = 1);
    EMIT(mi_math, .opcode = opcode);
    EMIT(mi_math, .opcode = HW_ALU_STORE, .operand1 = 2, .operand2 = result);
}

TEST(second_level_batches_chain_and_return)
{
    batch_begin("tgllp");
    batch.next = batch_memory.subroutine;
    count(0);
    EMIT(mi_batch_buffer_start, .address = ADDRESS_OF(heap));
    mark(1);
    batch.next = batch_memory.heap;
    count(0);
    EMIT(mi_batch_buffer_end, .end_context = false);

    batch.next = batch_memory.commands;
    EMIT(mi_batch_buffer_start, .second_level = true, .address = ADDRESS_OF(subroutine));
    EMIT(mi_batch_buffer_start, .second_level = true, .address = ADDRESS_OF(subroutine));
    mark(2);
    assert_true(batch_run());
    assert_memory_equal(data, ((uint64_t[]){4, 0, 1}), 3 * sizeof(*data));
}

TEST(a_conditional_end_goes_on_while_its_comparison_holds)
{
    static const char *const outcomes[] = {"..x", ".xx", "x..", "xx.", ".x.", "x.x"};

    batch_begin("dg2");
    for (unsigned operation = 0; operation < ARRAY_SIZE(outcomes); operation++) {
        for (unsigned value = 0; value < 3; value++) {
            data[0] = 6 + value;
            data[1] = 0;
            EMIT(mi_conditional_batch_buffer_end, .compare_semaphore = true,
                 .compare_operation = operation, .data = 7, .address = DATA(0));
            mark(1);
            assert_true(batch_run());
            assert_int_equal(data[1], outcomes[operation][value] == 'x');
        }
    }
}

TEST(registers_compute_and_last_from_batch_to_batch)
{
    static const struct {
        enum hw_alu_opcode opcode;
        enum hw_alu_operand result;
        uint64_t a, b, expected;
    } sums[] = {
        {HW_ALU_ADD, HW_ALU_ACCUMULATOR, UINT32_MAX, 2, (UINT64_C(1) << 32) + 1},
        {HW_ALU_ADD, HW_ALU_CARRY_FLAG, UINT64_MAX, 1, UINT64_MAX},
        {HW_ALU_SUBTRACT, HW_ALU_ACCUMULATOR, 3, 5, -2},
        {HW_ALU_SUBTRACT, HW_ALU_CARRY_FLAG, 5, 3, 0},
        {HW_ALU_SUBTRACT, HW_ALU_ZERO_FLAG, 5, 5, UINT64_MAX},
        {HW_ALU_AND, HW_ALU_ACCUMULATOR, 12, 10, 8},
        {HW_ALU_OR, HW_ALU_ACCUMULATOR, 12, 10, 14},
        {HW_ALU_XOR, HW_ALU_ACCUMULATOR, 12, 10, 6},
        {HW_ALU_SHIFT_LEFT, HW_ALU_ACCUMULATOR, 3, 32, UINT64_C(3) << 32},
        {HW_ALU_SHIFT_RIGHT, HW_ALU_ACCUMULATOR, -1, 32, UINT32_MAX},
        {HW_ALU_SHIFT_RIGHT_SIGNED, HW_ALU_ACCUMULATOR, -64, 4, -4},
    };

    batch_begin("dg2");
    for (size_t i = 0; i < ARRAY_SIZE(sums); i++) {
        set_register(GPR(0), sums[i].a);
        set_register(GPR(1), sums[i].b);
        assert_true(batch_run());
        compute(sums[i].opcode, sums[i].result);
        save_register(GPR(2), 0);
        assert_true(batch_run());
        assert_int_equal(data[0], sums[i].expected);
    }
}

TEST(values_move_between_memory_and_registers)
{
    batch_begin("tgllp");
    data[0] = 1234;
    EMIT(mi_load_register_mem, .register_offset = GPR(3), .address = DATA(0));
    EMIT(mi_load_register_reg, .source = GPR(3), .destination_engine_relative = true,
         .destination = GPR(4) % HW_PAGE_BYTES);
    save_register(GPR(4), 1);
    EMIT(mi_copy_mem_mem, .source = DATA(1), .destination = DATA(2));

    uint32_t *command = batch.next;
    EMIT(mi_store_data_imm, .store_qword = true, .address = DATA(3), .data = 5);
    batch_extend(command, 6);
    assert_true(batch_run());
    assert_memory_equal(data, ((uint64_t[]){1234, 1234, 1234, UINT64_C(6) << 32 | 5}), 32);
}

/* As Intel's driver builds its loops. */
TEST(a_predicated_jump_makes_a_loop)
{
    enum {
        SKIP_IF_RESULT_2_CLEAR = 1
    };

    batch_begin("pvc");
    set_register(GPR(1), 9);

    uint64_t loop = BATCH_BASE + (batch.next - batch_memory.commands) * sizeof(uint32_t);
    EMIT(mi_set_predicate, .mode = 0);
    count(0);
    EMIT(mi_load_register_mem, .register_offset = GPR(0), .address = DATA(0));
    compute(HW_ALU_SUBTRACT, HW_ALU_CARRY_FLAG);
    EMIT(mi_load_register_reg, .source = GPR(2), .destination = HW_REGISTER_PREDICATE_RESULT_2);
    EMIT(mi_set_predicate, .mode = SKIP_IF_RESULT_2_CLEAR);
    EMIT(mi_batch_buffer_start, .predicated = true, .address = loop);
    EMIT(mi_set_predicate, .mode = 0);
    assert_true(batch_run());
    assert_int_equal(data[0], 9);
}

TEST(mi_predicate_governs_predicated_commands)
{
    enum {
        SOURCES_EQUAL = 2,
        LOAD_INVERTED = 3
    };

    batch_begin("skl");
    set_register(GPR(0), 1);
    set_register(HW_REGISTER_PREDICATE_SOURCE_0, 1);
    for (unsigned i = 0; i < 3; i++) {
        set_register(HW_REGISTER_PREDICATE_SOURCE_1, i);
        EMIT(mi_predicate, .compare_operation = SOURCES_EQUAL, .load_operation = LOAD_INVERTED);
        EMIT(mi_store_register_mem, .predicated = true, .register_offset = GPR(0),
             .address = DATA(i));
    }
    assert_true(batch_run());
    assert_memory_equal(data, ((uint64_t[]){1, 0, 1}), 3 * sizeof(*data));
}

TEST(an_atomic_takes_inline_operands_and_returns_the_old_value)
{
    enum {
        COMPARE_EXCHANGE = 0x0e
    };
    uint32_t *command;

    batch_begin("tgllp");
    data[0] = 7;
    command = batch.next;
    EMIT(mi_atomic, .opcode = COMPARE_EXCHANGE, .inline_data = true, .return_data = true,
         .address = DATA(0));
    for (uint32_t i = 0; i < 8; i++)
        batch_extend(command, 7 + i);
    save_register(GPR(4), 1);
    assert_true(batch_run());
    assert_memory_equal(data, ((uint64_t[]){8, 7}), 2 * sizeof(*data));
}

static void *answer_first_mark(void *argument)
{
    while (!*(_Atomic uint64_t *)data)
        usleep(100);
    if (argument)
        batch.cancel = true;
    else
        *(_Atomic uint64_t *)&data[1] = 1;
    return NULL;
}

static bool run_with_partner(bool cancels)
{
    pthread_t partner;

    assert_int_equal(pthread_create(&partner, NULL, answer_first_mark, cancels ? &batch : NULL), 0);
    bool completed = batch_run();
    pthread_join(partner, NULL);
    return completed;
}

TEST(a_semaphore_waits_for_the_processor_or_for_cancelling)
{
    for (int cancels = 0; cancels < 2; cancels++) {
        batch_begin("tgllp");
        mark(0);
        EMIT(mi_semaphore_wait, .polling = true, .data = 0, .address = DATA(1));
        EMIT(mi_copy_mem_mem, .source = DATA(1), .destination = DATA(2));
        assert_int_equal(run_with_partner(cancels), !cancels);
        assert_int_equal(data[2], !cancels);
    }
    assert_int_equal(batch.fault.error.kind, ERROR_CANCELLED);
}

TEST(a_wide_semaphore_compares_qwords)
{
    batch_begin("cri");
    data[1] = UINT64_C(1) << 32;
    EMIT(mi_semaphore_wait_64, .data = UINT32_MAX, .address = DATA(1));
    mark(0);
    assert_true(batch_run());
    assert_true(data[0]);
}

TEST(an_endless_batch_can_be_cancelled)
{
    batch_begin("bmg");
    mark(0);
    EMIT(mi_batch_buffer_start, .address = BATCH_BASE);
    assert_false(run_with_partner(true));
    assert_int_equal(batch.fault.error.kind, ERROR_CANCELLED);
}

TEST(post_sync_writes_give_data_and_time)
{
    batch_begin("bmg");
    EMIT(pipe_control, .post_sync_operation = HW_PIPE_CONTROL_WRITE_DATA, .address = DATA(0),
         .data = UINT64_MAX - 1);
    EMIT(pipe_control, .post_sync_operation = HW_PIPE_CONTROL_WRITE_TIMESTAMP, .address = DATA(1));
    assert_true(batch_run());
    usleep(1000);
    save_register(HW_REGISTER_TIMESTAMP, 2);
    assert_true(batch_run());
    assert_int_equal(data[0], UINT64_MAX - 1);
    assert_true((uint32_t)(data[2] - data[1]) >= 19200);
}

TEST(bad_commands_are_faults_that_name_them)
{
    batch_begin("tgllp");
    EMIT(mi_noop, .identification = 0);
    EMIT(cfe_state, .max_threads = 1);
    batch_expect_fault("command at 0x400004: 0x72000004 is not a command that is known for Xe-LP");
    assert_int_equal(batch.fault.place.instruction_address, 0);

    EMIT(pipe_control, .cs_stall = true);
    batch_memory.commands[0]--;
    batch_expect_fault("PIPE_CONTROL at 0x400000: it has 5 dwords, and needs 6");

    EMIT(mi_store_data_imm, .address = 64);
    batch_expect_fault("MI_STORE_DATA_IMM at 0x400000: write to unmapped address 0x40");

    EMIT(mi_store_data_imm, .global_gtt = true, .address = DATA(0));
    batch_expect_fault("global addresses");

    EMIT(mi_batch_buffer_start, .address = ADDRESS_OF(heap));
    batch_expect_fault("read of unmapped address 0x404000");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(second_level_batches_chain_and_return),
        cmocka_unit_test(a_conditional_end_goes_on_while_its_comparison_holds),
        cmocka_unit_test(registers_compute_and_last_from_batch_to_batch),
        cmocka_unit_test(values_move_between_memory_and_registers),
        cmocka_unit_test(a_predicated_jump_makes_a_loop),
        cmocka_unit_test(mi_predicate_governs_predicated_commands),
        cmocka_unit_test(an_atomic_takes_inline_operands_and_returns_the_old_value),
        cmocka_unit_test(a_semaphore_waits_for_the_processor_or_for_cancelling),
        cmocka_unit_test(a_wide_semaphore_compares_qwords),
        cmocka_unit_test(an_endless_batch_can_be_cancelled),
        cmocka_unit_test(post_sync_writes_give_data_and_time),
        cmocka_unit_test(bad_commands_are_faults_that_name_them),
    };

    return cmocka_run_group_tests(tests, NULL, batch_tear_down);
}
