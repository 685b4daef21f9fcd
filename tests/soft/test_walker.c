/* What a walker needs before it starts a thread. The kernel here is zeros, an illegal instruction,
 * so a fault with its address shows that a thread did start. */
#include "batch.h"

#include "hw/encoding.h"

#define KERNEL_OFFSET 1024
#define ADD_QWORD 0x27

static struct hw_interface_descriptor descriptor;
static struct hw_gpgpu_walker old_walker;
static struct hw_compute_walker new_walker;
static struct hw_post_sync post_sync;

enum step {
    STEP_PIPELINE = 1 << 0,
    STEP_THREADS = 1 << 1,
    STEP_HEAPS = 1 << 2,
    STEP_ALL = 7,
};

static void begin(const char *target, unsigned steps)
{
    batch_begin(target);
    descriptor = (struct hw_interface_descriptor){.kernel_offset = KERNEL_OFFSET, .threads = 1};
    old_walker = (struct hw_gpgpu_walker){.end_x = 1, .end_y = 1, .end_z = 1, .right_mask = 1};
    new_walker = (struct hw_compute_walker){.simd = 1, .end_x = 1, .end_y = 1, .end_z = 1};
    post_sync = (struct hw_post_sync){0};

    if (hw_product_by_target(target)->generation->is_heapless) {
        descriptor.kernel_offset += ADDRESS_OF(heap);
        new_walker.max_threads = steps & STEP_THREADS ? 512 : 0;
        EMIT(state_base_address, .disable_bases = steps & STEP_HEAPS);
        return;
    }
    if (steps & STEP_PIPELINE)
        EMIT(pipeline_select, .pipeline = HW_PIPELINE_GPGPU, .pipeline_mask = true);
    if (steps & STEP_THREADS && batch.isa < HW_ISA_XE_HPG)
        EMIT(media_vfe_state, .last_thread = 511);
    else if (steps & STEP_THREADS)
        EMIT(cfe_state, .max_threads = 512);
    EMIT(state_base_address, .dynamic_modify = true, .dynamic_base = ADDRESS_OF(heap),
         .dynamic_pages_modify = true, .dynamic_pages = 1);
    if (steps & STEP_HEAPS)
        EMIT(state_base_address, .instruction_modify = true, .instruction_base = ADDRESS_OF(heap),
             .instruction_pages_modify = true, .instruction_pages = 1);
}

static void walk(void)
{
    const struct hw_walker_parts parts = hw_walker_parts(batch.isa);
    uint32_t *command = batch.next;

    if (batch.isa < HW_ISA_XE_HPG) {
        hw_interface_descriptor_pack(batch.isa, batch_memory.heap, &descriptor);
        EMIT(media_interface_descriptor_load, .bytes = HW_INTERFACE_DESCRIPTOR_BYTES);
        batch.next += hw_gpgpu_walker_pack(batch.isa, batch.next, &old_walker);
        return;
    }
    batch.next += hw_pack_walker(batch.isa, command, &new_walker);
    hw_interface_descriptor_pack(batch.isa, command + parts.descriptor, &descriptor);
    for (unsigned i = 0; i < parts.post_sync_count; i++)
        hw_post_sync_pack(batch.isa, command + parts.post_syncs[i], &post_sync);
}

static void expect_refusal(const char *text)
{
    walk();
    batch_expect_fault(text);
    assert_int_equal(batch.fault.place.instruction_address, 0);
}

static void expect_start(const char *group)
{
    walk();
    batch_expect_fault(group);
    assert_int_equal(batch.fault.place.instruction_address, ADDRESS_OF(heap) + KERNEL_OFFSET);
}

static const char *const targets[] = {"bdw", "tgllp", "dg2", "pvc"};

TEST(each_piece_of_state_is_needed)
{
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        begin(targets[i], STEP_ALL);
        expect_start("group (0, 0, 0)");
        begin(targets[i], STEP_ALL & ~STEP_PIPELINE);
        expect_refusal("PIPELINE_SELECT");
        begin(targets[i], STEP_ALL & ~STEP_THREADS);
        expect_refusal("_STATE has not given it any threads");
        begin(targets[i], STEP_ALL & ~STEP_HEAPS);
        expect_refusal("the instruction heap has not been programmed");
    }
}

TEST(a_heapless_walker_needs_only_that_the_bases_are_off)
{
    begin("cri", STEP_ALL);
    expect_start("group (0, 0, 0)");
    begin("cri", STEP_ALL & ~STEP_THREADS);
    expect_refusal("it allows no threads");
    begin("cri", STEP_ALL & ~STEP_HEAPS);
    expect_refusal("has not disabled the bases");
}

TEST(a_descriptor_must_be_within_the_hardwares_means)
{
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        begin(targets[i], STEP_ALL);
        descriptor.threads = 0;
        expect_refusal("a group has 0 threads");
        descriptor.threads = 129;
        expect_refusal("a group has 129 threads");
        descriptor.threads = 1;
        descriptor.slm_size = 15;
        expect_refusal("SLM size 15 is reserved");
        descriptor.slm_size = 0;
        descriptor.kernel_offset = HW_PAGE_BYTES;
        expect_refusal("outside the instruction heap");
    }
}

TEST(gen9_needs_slm_in_its_l3_cache)
{
    uint32_t control;

    begin("skl", STEP_ALL);
    descriptor.slm_size = 1;
    expect_refusal("L3");
    hw_l3_control_pack(batch.isa, &control, &(struct hw_l3_control){.slm = true});
    EMIT(mi_load_register_imm, .register_offset = HW_REGISTER_L3_CONTROL, .data = control);
    expect_start("group (0, 0, 0)");
}

TEST(gpgpu_walker_must_agree_with_its_descriptor)
{
    begin("tgllp", STEP_ALL);
    old_walker.descriptor_index = 1;
    expect_refusal("interface descriptor 1 has not been loaded");
    old_walker.descriptor_index = 0;
    old_walker.last_thread_x = 1;
    expect_refusal("its groups have 2 threads, and its descriptor's 1");
    descriptor.threads = 2;
    descriptor.per_thread_registers = 3;
    descriptor.cross_thread_registers = 125;
    expect_refusal("does not fit a thread's registers");
}

/* The payload is the last bytes of its heap, so a read past it would be a fault. */
TEST(threads_may_read_more_payload_than_there_is)
{
    begin("tgllp", STEP_ALL);
    descriptor.cross_thread_registers = 2;
    descriptor.per_thread_registers = 1;
    expect_start("group (0, 0, 0)");

    EMIT(state_base_address, .indirect_modify = true, .indirect_base = ADDRESS_OF(heap),
         .indirect_pages_modify = true, .indirect_pages = 1);
    old_walker.indirect_offset = HW_PAGE_BYTES - 64;
    old_walker.indirect_bytes = 64;
    expect_start("group (0, 0, 0)");
    old_walker.indirect_bytes = 96;
    expect_refusal("outside the indirect");
}

TEST(state_base_address_may_end_before_the_bindless_samplers)
{
    const char *const older[] = {"icllp", "tgllp"};

    for (size_t i = 0; i < ARRAY_SIZE(older); i++) {
        begin(older[i], STEP_ALL & ~STEP_HEAPS);
        batch.next += hw_state_base_address_pack(
            HW_ISA_GEN9, batch.next,
            &(struct hw_state_base_address){.instruction_modify = true,
                                            .instruction_base = ADDRESS_OF(heap),
                                            .instruction_pages_modify = true,
                                            .instruction_pages = 1});
        expect_start("group (0, 0, 0)");

        batch.next +=
            hw_state_base_address_pack(HW_ISA_GEN8, batch.next, &(struct hw_state_base_address){0});
        expect_refusal("it has 16 dwords, and needs 19");
    }
}

TEST(hardware_local_ids_need_powers_of_two)
{
    begin("dg2", STEP_ALL);
    new_walker.generate_local_ids = true;
    new_walker.emit_local_ids = 7;
    new_walker.last_local_x = 11;
    expect_refusal("a size of 12 must be walked last");
    new_walker.walk_order = hw_walk_order_encode((const uint8_t[]){1, 2, 0});
    expect_start("group (0, 0, 0)");
}

TEST(indirect_parameters_come_from_registers)
{
    for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
        begin(targets[i], STEP_ALL);
        old_walker.indirect_parameters = new_walker.indirect_parameters = true;
        old_walker.start_y = new_walker.start_y = 5;
        walk();
        assert_true(batch_run());

        EMIT(mi_load_register_imm, .register_offset = HW_REGISTER_DISPATCH_END_X, .data = 1);
        EMIT(mi_load_register_imm, .register_offset = HW_REGISTER_DISPATCH_END_Y, .data = 6);
        EMIT(mi_load_register_imm, .register_offset = HW_REGISTER_DISPATCH_END_Z, .data = 1);
        expect_start("group (0, 5, 0)");
    }
}

TEST(compute_walker_writes_after_its_groups)
{
    begin("bmg", STEP_ALL);
    post_sync =
        (struct hw_post_sync){HW_POST_SYNC_WRITE_DATA, .address = ADDRESS_OF(data), .data = 9};
    expect_start("group (0, 0, 0)");
    assert_int_equal(batch_memory.data[0], 0);

    new_walker.end_x = 0;
    walk();
    post_sync.operation = HW_POST_SYNC_WRITE_TIMESTAMPS;
    post_sync.address += 4 * sizeof(uint64_t);
    walk();
    assert_true(batch_run());
    assert_int_equal(batch_memory.data[0], 9);
    assert_true(batch_memory.data[4] && batch_memory.data[7] >= batch_memory.data[5]);
}

TEST(compute_walker_2_has_four_operations_which_can_be_atomic)
{
    begin("nvl-p", STEP_ALL);
    new_walker.end_x = 0;
    post_sync = (struct hw_post_sync){HW_POST_SYNC_ATOMIC, .address = ADDRESS_OF(data), .data = 5,
                                      .atomic_is_qword = true, .atomic_opcode = ADD_QWORD};
    batch_memory.data[0] = UINT32_MAX;
    walk();
    assert_true(batch_run());
    assert_int_equal(batch_memory.data[0], UINT32_MAX + UINT64_C(20));
}

/* A kernel can write anything into its batch. */
TEST(damaged_batches_end_safely)
{
    unsigned seed = 1, started = 0;

    for (int round = 0; round < 2000; round++) {
        begin(targets[round % ARRAY_SIZE(targets)], STEP_ALL);
        walk();
        for (int flip = 0; flip < 6; flip++) {
            size_t dword = rand_r(&seed) % (batch.next - batch_memory.commands);

            (flip ? batch_memory.commands : batch_memory.heap)[flip ? dword : dword % 8] ^=
                1U << rand_r(&seed) % 32;
        }
        if (!batch_run()) {
            assert_int_equal(batch.fault.error.kind, ERROR_FAULT);
            started += batch.fault.place.instruction_address != 0;
        }
    }
    assert_in_range(started, 200, 1800);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_piece_of_state_is_needed),
        cmocka_unit_test(a_heapless_walker_needs_only_that_the_bases_are_off),
        cmocka_unit_test(a_descriptor_must_be_within_the_hardwares_means),
        cmocka_unit_test(gen9_needs_slm_in_its_l3_cache),
        cmocka_unit_test(gpgpu_walker_must_agree_with_its_descriptor),
        cmocka_unit_test(threads_may_read_more_payload_than_there_is),
        cmocka_unit_test(state_base_address_may_end_before_the_bindless_samplers),
        cmocka_unit_test(hardware_local_ids_need_powers_of_two),
        cmocka_unit_test(indirect_parameters_come_from_registers),
        cmocka_unit_test(compute_walker_writes_after_its_groups),
        cmocka_unit_test(compute_walker_2_has_four_operations_which_can_be_atomic),
        cmocka_unit_test(damaged_batches_end_safely),
    };

    return cmocka_run_group_tests(tests, NULL, batch_tear_down);
}
