/* Device memory: zeroing, gaps, imports, and the parts where it is scarce or not coherent. */
#include "rig.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

static int make_memfd(uint64_t size)
{
    int fd = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    assert_int_equal(ftruncate(fd, size), 0);
    return fd;
}

/* Checks that the GPU reads and writes a range of a memfd, and gives that range. */
static struct device_memory *check_import(struct rig *rig, uint64_t offset, bool with_atomics)
{
    CLEANUP(close) int fd = make_memfd(offset + 12 * KIB);
    struct error error;
    struct device_memory *memory = device_import(rig->device, fd, offset, 10 * KIB, &error);
    uint32_t value = 7;

    assert_non_null(memory);
    uint64_t address = memory->span.address;
    assert_true(!with_atomics || device_memory_allow_atomics(rig->device, memory, &error));
    assert_int_equal(memory->span.address, address);
    assert_int_equal(address % 128, 0);

    assert_int_equal(pwrite(fd, &value, 4, offset), 4);
    device_memory_to_gpu(rig->device, memory, 0, memory->span.size);
    assert_int_equal(rig_copy(rig, address + 10 * KIB - 4, address), ERROR_NONE);
    device_memory_to_cpu(rig->device, memory, 0, memory->span.size);
    assert_int_equal(pread(fd, &value, 4, offset + 10 * KIB - 4), 4);
    assert_int_equal(value, 7);
    return memory;
}

TEST(memory_is_zero_however_often_it_is_reused)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;
        struct device_memory *held[40];

        rig_start(&rig, *setup);
        for (unsigned round = 0; round < 3; round++) {
            for (size_t i = 0; i < ARRAY_SIZE(held); i++) {
                held[i] = rig_allocate(&rig, 4 * KIB << i % 8, DEVICE_MEMORY_BUFFER);
                assert_null(memchr(held[i]->span.map, 0xff, held[i]->span.size));
                memset(held[i]->span.map, 0xff, held[i]->span.size);
            }
            for (size_t i = 0; i < ARRAY_SIZE(held); i++)
                device_free(rig.device, held[i]);
            rig_check_works(&rig);
        }
        rig_close(&rig);
    }
}

TEST(either_side_of_a_buffer_faults)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;
        struct gpu_span spans[3];

        rig_start(&rig, *setup);
        for (size_t i = 0; i < ARRAY_SIZE(spans); i++)
            spans[i] = rig_allocate(&rig, 64 * KIB, DEVICE_MEMORY_BUFFER)->span;
        assert_int_equal(rig_copy(&rig, spans[1].address - 4, spans[1].address), ERROR_FAULT);
        assert_int_equal(rig_copy(&rig, spans[1].address + 64 * KIB, spans[1].address),
                         ERROR_FAULT);
        rig_check_works(&rig);
        rig_close(&rig);
    }
}

TEST(the_software_device_faults_on_freed_memory)
{
    struct rig rig;

    rig_start(&rig, all_setups[0]);
    struct device_memory *buffer = rig_allocate(&rig, 8, DEVICE_MEMORY_BUFFER);
    uint64_t address = buffer->span.address;
    device_free(rig.device, buffer);
    rig_allocate(&rig, 8, DEVICE_MEMORY_BUFFER);
    assert_int_equal(rig_copy(&rig, address + 4, address), ERROR_FAULT);
    rig_close(&rig);
}

TEST(a_buffer_over_4_gib_does_not_wrap)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, *setup);
        struct device_memory *buffer = rig_allocate(&rig, 4 * GIB + 8, DEVICE_MEMORY_BUFFER);
        dwords_of(buffer)[0] = 5;
        assert_int_equal(rig_copy(&rig, buffer->span.address + 4 * GIB + 4, buffer->span.address),
                         ERROR_NONE);
        assert_int_equal(dwords_of(buffer)[GIB + 1], 5);
        assert_int_equal(dwords_of(buffer)[1], 0);
        rig_close(&rig);
    }
}

TEST(a_narrow_address_space_is_used_to_its_end_and_no_further)
{
    static const struct setup narrow[] = {{"skl", "i915", "address-bits=32"},
                                          {"icllp", "i915", "address-bits=36"}};

    for (size_t i = 0; i < ARRAY_SIZE(narrow); i++) {
        struct rig rig;
        struct error error;
        struct device_memory *last = NULL;

        rig_start(&rig, narrow[i]);
        assert_null(device_allocate(rig.device, rig.device->gpu.max_buffer_bytes + 1,
                                    DEVICE_MEMORY_BUFFER, &error));
        assert_string_equal(error.subject, "maxBufferSize");

        for (uint64_t size = 2 * GIB; size >= 4 * KIB; size /= 2)
            for (struct device_memory *memory;
                 (memory = device_allocate(rig.device, size, DEVICE_MEMORY_BUFFER, &error));)
                last = memory;
        assert_int_equal(error.kind, ERROR_LIMIT_EXCEEDED);

        uint64_t address = last ? last->span.address : 0;
        assert_true(address > (UINT64_C(1) << rig.device->gpu.address_bits) - 8 * MIB);
        assert_int_equal(rig_copy(&rig, address, address + 4), ERROR_NONE);
        rig_close(&rig);
    }
}

TEST(code_and_batches_lie_below_4_gib)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, *setup);
        assert_true(rig_allocate(&rig, 1, DEVICE_MEMORY_CODE)->span.address < 4 * GIB);
        assert_true(rig_allocate(&rig, 1, DEVICE_MEMORY_CONTROL)->span.address < 4 * GIB);
        assert_true(rig_allocate(&rig, 1, DEVICE_MEMORY_BUFFER)->span.address > 4 * GIB);
        rig_close(&rig);
    }
}

TEST(an_import_is_in_place_unless_it_is_misaligned)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, *setup);
        assert_false(check_import(&rig, 0, false)->copied);
        assert_false(check_import(&rig, 4 * KIB + 128, false)->copied);
        assert_true(check_import(&rig, 4 * KIB + 2, false)->copied);
        rig_close(&rig);
    }
}

TEST(an_import_is_copied_for_atomics_only_where_they_would_fault)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, *setup);
        struct device_memory *memory = check_import(&rig, 256, true);
        assert_int_equal(memory->copied, strcmp(setup->product, "bmg") == 0);
        assert_false(memory->lacks_atomics);
        rig_close(&rig);
    }
}

TEST(a_memfd_that_cannot_be_written_is_refused)
{
    CLEANUP(close) int fd = make_memfd(4 * KIB);
    struct rig rig;
    struct error error;

    assert_int_equal(fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE), 0);
    rig_start(&rig, all_setups[0]);
    assert_null(device_import(rig.device, fd, 0, 4 * KIB, &error));
    assert_int_equal(error.kind, ERROR_INVALID_JOB);
    rig_close(&rig);
}

TEST(memory_works_with_no_userptr_and_with_no_shared_cache)
{
    static const struct {
        struct setup setup;
        bool copies;
    } cases[] = {
        {{"skl", "i915", "no-userptr"}, true},
        {{"lnl", "xe", "no-userptr"}, true},
        {{"skl", "i915", "no-llc"}, false},
        {{"skl", "i915", "non-coherent"}, true},
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct rig rig;

        rig_start(&rig, cases[i].setup);
        rig_check_works(&rig);
        assert_int_equal(check_import(&rig, 0, false)->copied, cases[i].copies);
        rig_close(&rig);
    }
}

TEST(buffers_outgrow_a_small_bar)
{
    static const struct setup cards[] = {
        {"dg2", "i915", "small-bar"}, {"dg2", "xe", "small-bar"}, {"bmg", "xe", "small-bar"}};

    for (size_t i = 0; i < ARRAY_SIZE(cards); i++) {
        struct rig rig;

        rig_start(&rig, cards[i]);
        uint64_t scratch = rig_allocate(&rig, GIB, DEVICE_MEMORY_SCRATCH)->span.address;
        for (uint32_t value = 1; value <= 8; value++) {
            struct device_memory *buffer = rig_allocate(&rig, 5 * MIB, DEVICE_MEMORY_BUFFER);

            dwords_of(buffer)[0] = value;
            assert_int_equal(rig_copy(&rig, scratch, buffer->span.address), ERROR_NONE);
            assert_int_equal(rig_copy(&rig, buffer->span.address + 4, scratch), ERROR_NONE);
            assert_int_equal(dwords_of(buffer)[1], value);
        }
        rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_zero_however_often_it_is_reused),
        cmocka_unit_test(either_side_of_a_buffer_faults),
        cmocka_unit_test(the_software_device_faults_on_freed_memory),
        cmocka_unit_test(a_buffer_over_4_gib_does_not_wrap),
        cmocka_unit_test(a_narrow_address_space_is_used_to_its_end_and_no_further),
        cmocka_unit_test(code_and_batches_lie_below_4_gib),
        cmocka_unit_test(an_import_is_in_place_unless_it_is_misaligned),
        cmocka_unit_test(an_import_is_copied_for_atomics_only_where_they_would_fault),
        cmocka_unit_test(a_memfd_that_cannot_be_written_is_refused),
        cmocka_unit_test(memory_works_with_no_userptr_and_with_no_shared_cache),
        cmocka_unit_test(buffers_outgrow_a_small_bar),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
