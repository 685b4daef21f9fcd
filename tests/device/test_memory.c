/* Device memory: zeroing, gaps, imports, and the parts where it is scarce or not coherent. */
#include "rig.h"

#include <string.h>
#include <sys/mman.h>

static int make_memfd(uint64_t size)
{
    int fd = memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    assert_int_equal(ftruncate(fd, size), 0);
    return fd;
}

/* Imports a range of a memfd, and checks that the GPU then reads and writes the file itself. */
static struct device_memory *check_import(struct rig *rig, uint64_t offset, uint64_t size)
{
    CLEANUP(close) int fd = make_memfd(offset + 12 * KIB);
    struct device_memory *memory = device_import(rig->device, fd, offset, size, 0);
    uint32_t value = 7;

    if (!memory)
        return NULL;

    uint64_t address = memory->span.address;
    assert_int_equal(address % 128, 0);
    assert_int_equal(pwrite(fd, &value, 4, offset), 4);
    assert_int_equal(rig_copy(rig, address + size - 4, address), ERROR_NONE);
    assert_int_equal(pread(fd, &value, 4, offset + size - 4), 4);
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
                held[i] = rig_allocate(&rig, 4 * KIB << i % 8, DEVICE_MEMORY_MAPPED);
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

TEST(either_side_of_a_buffer_faults_but_for_what_a_prefetch_may_reach)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;
        struct gpu_span spans[3];

        rig_start(&rig, *setup);
        for (size_t i = 0; i < ARRAY_SIZE(spans); i++)
            spans[i] = rig_allocate(&rig, 64 * KIB, DEVICE_MEMORY_BUFFER)->span;
        assert_int_equal(rig_copy(&rig, spans[1].address - 4, spans[1].address), ERROR_FAULT);

        uint64_t end = spans[1].address + 64 * KIB;
        if (!rig.device->is_software && rig.device->gpu.product->generation->prefetch_faults) {
            end += 2 * MIB;
            spans[1].map[0] = 1;
            assert_int_equal(rig_copy(&rig, spans[1].address, end - 4), ERROR_NONE);
            assert_int_equal(spans[1].map[0], 0);
        }
        assert_int_equal(rig_copy(&rig, end, spans[1].address), ERROR_FAULT);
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
        struct device_memory *buffer = rig_allocate(&rig, 4 * GIB + 8, DEVICE_MEMORY_MAPPED);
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

TEST(an_import_must_be_aligned_and_share_no_cache_line)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;

        rig_start(&rig, *setup);
        assert_non_null(check_import(&rig, 0, 10 * KIB));
        assert_non_null(check_import(&rig, 4 * KIB + 128, 10 * KIB + 64));
        assert_null(check_import(&rig, 4 * KIB + 64, 10 * KIB));
        assert_int_equal(!!check_import(&rig, 0, 10 * KIB + 4), rig.device->is_software);

        int fd = make_memfd(12);
        assert_non_null(device_import(rig.device, fd, 0, 12, 0));
        close(fd);
        rig_close(&rig);
    }
}

TEST(an_import_that_lacks_atomics_is_replaced_at_its_address)
{
    for (const struct setup *setup = all_setups; setup->product; setup++) {
        struct rig rig;
        struct error error;

        rig_start(&rig, *setup);
        struct device_memory *memory = check_import(&rig, 256, 10 * KIB);
        uint64_t address = memory->span.address;

        assert_int_equal(memory->lacks_atomics, strcmp(setup->product, "bmg") == 0);
        if (memory->lacks_atomics) {
            assert_true(device_replace_import(rig.device, memory, &error));
            assert_false(memory->lacks_atomics || memory->is_import);
            assert_int_equal(dwords_of(memory)[0], 0);
            dwords_of(memory)[0] = 9;
            assert_int_equal(rig_copy(&rig, address + 4, address), ERROR_NONE);
            assert_int_equal(dwords_of(memory)[1], 9);
        }
        rig_close(&rig);
    }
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
        assert_int_equal(!check_import(&rig, 0, 10 * KIB), cases[i].copies);
        rig_close(&rig);
    }
}

TEST(large_buffers_are_on_the_card_whatever_its_bar)
{
    static const struct setup cards[] = {
        {"dg2", "i915", "small-bar"}, {"dg2", "xe", "small-bar"}, {"bmg", "xe", "small-bar"}};

    for (size_t i = 0; i < ARRAY_SIZE(cards); i++) {
        struct rig rig;

        rig_start(&rig, cards[i]);
        struct device_memory *small = rig_allocate(&rig, 64 * KIB, DEVICE_MEMORY_BUFFER);
        for (uint32_t value = 1; value <= 8; value++) {
            struct gpu_span large = rig_allocate(&rig, 5 * MIB, DEVICE_MEMORY_BUFFER)->span;

            assert_null(large.map);
            dwords_of(small)[0] = value;
            assert_int_equal(rig_copy(&rig, large.address, small->span.address), ERROR_NONE);
            assert_int_equal(rig_copy(&rig, small->span.address + 4, large.address), ERROR_NONE);
            assert_int_equal(dwords_of(small)[1], value);
        }
        rig_close(&rig);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_zero_however_often_it_is_reused),
        cmocka_unit_test(either_side_of_a_buffer_faults_but_for_what_a_prefetch_may_reach),
        cmocka_unit_test(the_software_device_faults_on_freed_memory),
        cmocka_unit_test(a_buffer_over_4_gib_does_not_wrap),
        cmocka_unit_test(a_narrow_address_space_is_used_to_its_end_and_no_further),
        cmocka_unit_test(code_and_batches_lie_below_4_gib),
        cmocka_unit_test(an_import_must_be_aligned_and_share_no_cache_line),
        cmocka_unit_test(an_import_that_lacks_atomics_is_replaced_at_its_address),
        cmocka_unit_test(memory_works_with_no_userptr_and_with_no_shared_cache),
        cmocka_unit_test(large_buffers_are_on_the_card_whatever_its_bar),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
