/* What a launch needs besides its arguments, and the implicit arguments that tell of it. */
#include "launch/planner.h"
#include "launch/printf.h"

#define FIELD(type, offset, size) "{arg_type: " #type ", offset: " #offset ", size: " #size "},"
#define MEMORY(entry) "per_thread_memory_buffers: [{" entry "}], "
#define SKIP_SYMBOL "__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0"

TEST(every_thread_id_gets_scratch_and_private_memory)
{
    PLANNER(KERNEL("", "per_thread_memory_buffers: [{type: scratch, size: 3000},"
                       "{type: global, size: 100, is_simt_thread: true}]," PAYLOAD(
                           FIELD(private_base_stateless, 0, 8))));

    LAUNCH(0);
    assert_int_equal(planner->launch.scratch_bytes[0], 4096);
    assert_int_equal(planner->launch.memory_bytes[LAUNCH_MEMORY_SCRATCH], 4096 * 768);
    assert_int_equal(planner->launch.memory_bytes[LAUNCH_MEMORY_PRIVATE], 1600 * 768);
    assert_int_equal(planner->launch.memory_bytes[LAUNCH_MEMORY_PRINTF], 0);
    assert_payload(0, 8, MEMORY_ADDRESS(LAUNCH_MEMORY_PRIVATE));
}

TEST(what_a_product_lacks_is_refused_by_name)
{
    static const struct {
        const char *target, *metadata, *subject, *message;
    } cases[] = {
        {"tgllp", KERNEL("slm_size: 65537", ""), "local-memory",
         "65537 bytes of shared local memory; the limit on tgllp is 65536"},
        {"skl", KERNEL("", MEMORY("type: scratch, size: 2097153")), "scratch",
         "2097153 bytes of scratch for each thread; the limit on skl is 2097152"},
        {"dg2", KERNEL("", MEMORY("type: global, size: 2147483647, is_simt_thread: true")),
         "private-memory", "the limit on dg2 is 17179869184"},
        {"tgllp", KERNEL("", MEMORY("type: scratch, size: 1, slot: 1")), "scratch",
         "a second scratch space"},
        {"tgllp", KERNEL("barrier_count: 2", ""), "barriers", "2 barriers, which tgllp lacks"},
        {"tgllp", KERNEL("inline_data_payload_size: 32", ""), "inline-data", "inline data"},
        {"dg2", KERNEL("inline_data_payload_size: 64", ""), "inline-data", "64 bytes"},
        {"pvc", KERNEL("", "") TYPES("{index: 0, type_name: 'image2d_t;8'}"), "images",
         "pvc lacks"},
        {"bdw",
         KERNEL("", PAYLOAD("{arg_type: const_base, offset: 0, size: 4, addrmode: bindless}")),
         "bindless", "bdw lacks"},
        {"skl", METADATA("- {name: k, execution_env: {simd_size: 8, grf_count: 256}}"), "registers",
         "256 registers"},
        {"skl", KERNEL("", "per_thread_payload_arguments: [{arg_type: local_id, size: 20}]"), "",
         "20 bytes of local ids"},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        PLANNER(cases[i].metadata, .target = cases[i].target);

        assert_refused(cases[i].subject, cases[i].message, 0);
    }
}

TEST(inline_data_takes_the_start_of_the_payload)
{
    PLANNER(KERNEL("inline_data_payload_size: 32", PAYLOAD(FIELD(global_size, 28, 12))),
            .target = "dg2");

    LAUNCH(.dimensions = 3, .global = {5, 6, 7});
    assert_int_equal(planner->inline_data[28], 5);
    assert_triple(planner->payload, 6, 7, 0);
    assert_int_equal(planner->launch.regions[0].indirect_bytes, 64);
}

TEST(implicit_arguments_precede_the_payload_after_a_table_of_ids)
{
    static const struct {
        size_t stated_size, room, sync_buffer;
    } versions[] = {{112, 128, 0}, {140, 192, 120}, {156, 192, 112}};

    for (uint32_t version = 0; version < ARRAY_SIZE(versions); version++) {
        PLANNER(
            KERNEL("has_stack_calls: true, require_assert_buffer: true, require_sync_buffer: true",
                   PAYLOAD(FIELD(printf_buffer, 0, 8))),
            .target = "bmg", .implicit_arguments_version = version,
            .symbols = {{.name = SKIP_SYMBOL}}, .relocations = {{".text.k", 0, 2, SKIP_SYMBOL}});
        const size_t at = 192; /* two threads' ids */

        LAUNCH(.dimensions = 2, .global = {10, 12}, .local = {5, 4}, .offset = {100, 200});
        assert_int_equal(planner->launch.regions[0].indirect_offset, at);
        assert_payload(96 + 2, 2, 17 % 5);
        assert_payload(96 + 32 + 2, 2, 17 / 5);
        assert_memory_equal(planner->payload + at,
                            ((uint8_t[]){versions[version].stated_size, version, 2, 16}), 4);
        assert_triple(planner->payload + at + 4, 5, 4, 1);
        assert_memory_equal(planner->payload + at + 16,
                            ((uint64_t[]){10, 12, 1, MEMORY_ADDRESS(LAUNCH_MEMORY_PRINTF), 100, 200,
                                          0, PAYLOAD_ADDRESS}),
                            64);
        assert_triple(planner->payload + at + 80, 2, 3, 1);
        assert_payload(at + 104, 8, MEMORY_ADDRESS(LAUNCH_MEMORY_ASSERT));
        assert_payload(at + versions[version].room, 8, MEMORY_ADDRESS(LAUNCH_MEMORY_PRINTF));
        if (version > 0) {
            assert_payload(at + versions[version].sync_buffer, 8,
                           MEMORY_ADDRESS(LAUNCH_MEMORY_SYNC));
            assert_triple(planner->payload + at + versions[version].sync_buffer + 8, 5, 4, 1);
        }
    }
}

TEST(implicit_arguments_may_be_pointed_at)
{
    PLANNER(KERNEL("", PAYLOAD(FIELD(implicit_arg_buffer, 8, 8) FIELD(assert_buffer, 16, 8))));

    LAUNCH(.dimensions = 1, .global = {16});
    assert_int_equal(planner->launch.regions[0].indirect_offset, 128);
    assert_payload(4, 4, 16);
    assert_payload(128 + 8, 8, PAYLOAD_ADDRESS);
    assert_payload(128 + 16, 8, MEMORY_ADDRESS(LAUNCH_MEMORY_ASSERT));
    assert_int_equal(planner->launch.memory_bytes[LAUNCH_MEMORY_ASSERT], ASSERT_BUFFER_BYTES);
}

TEST(spills_get_a_hint)
{
    PLANNER(KERNEL("spill_size: 640", ""));
    struct hint hints[LAUNCH_MAX_HINTS];

    LAUNCH(.dimensions = 1, .global = {16}, .local = {16});
    assert_int_equal(launch_hints(&planner->launch, &planner->arena, hints), 1);
    assert_string_equal(hints[0].code, "register-spills");
    assert_contains(hints[0].message, "640 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_id_gets_scratch_and_private_memory),
        cmocka_unit_test(what_a_product_lacks_is_refused_by_name),
        cmocka_unit_test(inline_data_takes_the_start_of_the_payload),
        cmocka_unit_test(implicit_arguments_precede_the_payload_after_a_table_of_ids),
        cmocka_unit_test(implicit_arguments_may_be_pointed_at),
        cmocka_unit_test(spills_get_a_hint),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
