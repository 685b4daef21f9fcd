/* The address space. */
#include "support/unit.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

#include "soft/space.h"

#define PAGE UINT64_C(4096)
#define BASE (1024 * PAGE)

static uint8_t memory[8 * PAGE];
static struct soft_space *space;
static struct soft_view view;
static struct error error;

static int set_up(void **state UNUSED)
{
    space = soft_space_new();
    soft_view_init(&view, space, 48);
    return 0;
}

/* One entry for each page of `memory`, which the pages show in reverse. */
static struct entry {
    bool present;
    enum soft_page_kind kind;
} table[sizeof(memory) / PAGE];

static bool walk_table(void *tables, uint64_t address, struct gpu_span *page,
                       enum soft_page_kind *kind)
{
    const struct entry *entries = tables;
    uint64_t index = (address - BASE) / PAGE;

    if (index >= ARRAY_SIZE(table) || !entries[index].present)
        return false;
    *page =
        (struct gpu_span){BASE + index * PAGE, PAGE, memory + sizeof(memory) - (index + 1) * PAGE};
    *kind = entries[index].kind;
    return true;
}

static int set_up_paged(void **state UNUSED)
{
    memset(table, 0, sizeof(table));
    memset(memory, 0, sizeof(memory));
    space = soft_space_new_paged(walk_table, table);
    soft_view_init(&view, space, 48);
    return 0;
}

static int tear_down(void **state UNUSED)
{
    soft_view_finish(&view);
    soft_space_free(space);
    return 0;
}

static bool map(uint64_t address, uint64_t size, size_t offset, bool writable)
{
    return soft_space_map(space, (struct gpu_span){address, size, memory + offset}, writable);
}

static uint8_t *reach(uint64_t address, uint64_t size)
{
    soft_view_enter(&view);
    uint8_t *host = soft_view_translate(&view, address, size, SOFT_READ);
    soft_view_leave(&view);
    return host;
}

TEST(a_mapping_ends_where_it_says)
{
    assert_true(map(BASE, 100, 0, true));
    assert_ptr_equal(reach(BASE + 96, 4), memory + 96);
    assert_null(reach(BASE + 97, 4));
    assert_null(reach(BASE - 1, 1));
    assert_null(reach(BASE + 1, UINT64_MAX));
}

TEST(overlaps_and_wraps_are_refused)
{
    assert_true(map(BASE, 2 * PAGE, 0, true));
    assert_false(map(BASE + PAGE, 2 * PAGE, 0, true));
    assert_false(map(BASE - PAGE, PAGE + 1, 0, true));
    assert_false(map(-PAGE, 2 * PAGE, 0, true));
    assert_false(map(0, 0, 0, true));
    assert_true(map(BASE - PAGE, PAGE, 0, true));
}

TEST(only_canonical_addresses_lose_their_top_bits)
{
    const uint64_t high = UINT64_C(1) << 47, extension = ~low_bits(48);

    assert_true(map(high, PAGE, 0, true) && map(BASE, PAGE, PAGE, true));
    assert_ptr_equal(reach(high, 1), memory);
    assert_ptr_equal(reach(high | extension, 1), memory);
    assert_null(reach(BASE | extension, 1));
    assert_null(reach(BASE | UINT64_C(1) << 61, 1));
}

TEST(copies_cross_mappings_and_name_the_first_bad_address)
{
    char text[9] = "";

    assert_true(map(BASE, PAGE, 4 * PAGE, true) && map(BASE + PAGE, PAGE, 0, true));
    assert_true(map(BASE + 2 * PAGE, PAGE, PAGE, false));
    assert_true(soft_view_write(&view, BASE + PAGE - 3, "abcdefgh", 8, &error));
    assert_memory_equal(memory, "defgh", 5);
    assert_true(soft_view_read(&view, BASE + PAGE - 3, text, 8, &error));
    assert_string_equal(text, "abcdefgh");

    assert_false(soft_view_write(&view, BASE + 2 * PAGE - 3, text, 8, &error));
    assert_string_equal(error.message, "write to read-only address 0x402000");
    assert_false(soft_view_read(&view, BASE + 3 * PAGE - 3, text, 8, &error));
    assert_string_equal(error.message, "read of unmapped address 0x403000");
}

TEST(unmapping_keeps_what_lies_outside_the_range)
{
    assert_true(map(BASE, 4 * PAGE, 0, true) && map(BASE + 4 * PAGE, 4 * PAGE, 4 * PAGE, true));
    assert_non_null(reach(BASE + PAGE, 1));
    soft_space_unmap(space, BASE + PAGE, PAGE);
    soft_space_unmap(space, BASE + 3 * PAGE, 3 * PAGE);

    for (size_t page = 0; page < 8; page++)
        assert_ptr_equal(reach(BASE + page * PAGE, PAGE),
                         "x.x...xx"[page] == 'x' ? memory + page * PAGE : NULL);
}

TEST(many_small_neighbours_stay_apart)
{
    for (size_t i = 0; i < 500; i++)
        assert_true(map(BASE + i * 7 % 500 * 64, 32, i * 7 % 500 * 32, true));
    for (size_t i = 0; i < 5000; i++) {
        assert_ptr_equal(reach(BASE + i * i % 500 * 64, 32), memory + i * i % 500 * 32);
        assert_null(reach(BASE + i % 500 * 64 + 32, 1));
    }
}

static atomic_bool writer_stops;

static void *keep_writing(void *argument UNUSED)
{
    soft_view_enter(&view);
    while (!writer_stops) {
        atomic_uchar *host = (atomic_uchar *)soft_view_translate(&view, BASE, 1, SOFT_WRITE);

        usleep(50);
        if (host)
            *host = 1;
        soft_view_refresh(&view);
    }
    soft_view_leave(&view);
    return NULL;
}

/* A late write would hit a page that is gone. */
TEST(unmapping_waits_for_a_view_that_holds_a_pointer)
{
    pthread_t writer;

    assert_int_equal(pthread_create(&writer, NULL, keep_writing, NULL), 0);
    for (int round = 0; round < 20; round++) {
        uint8_t *page =
            mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        assert_true(soft_space_map(space, (struct gpu_span){BASE, PAGE, page}, true));
        while (!*(atomic_uchar *)page)
            usleep(50);
        soft_space_unmap(space, BASE, PAGE);
        munmap(page, PAGE);
        usleep(100);
    }
    writer_stops = true;
    pthread_join(writer, NULL);
}

TEST(a_new_page_shows_at_once_and_an_old_one_until_an_invalidation)
{
    assert_null(reach(BASE, 1));
    table[0].present = true;
    assert_ptr_equal(reach(BASE, 1), memory + 7 * PAGE);
    table[0].present = false;
    assert_non_null(reach(BASE, 1));
    soft_space_invalidate(space);
    assert_null(reach(BASE, 1));
}

TEST(a_null_page_drops_writes_and_reads_as_zeros)
{
    char text[4];

    table[0] = (struct entry){true, SOFT_PAGE_WRITABLE};
    table[1] = (struct entry){true, SOFT_PAGE_NULL};
    assert_true(soft_view_write(&view, BASE + PAGE - 2, "abcd", 4, &error));
    assert_true(soft_view_read(&view, BASE + PAGE - 2, text, 4, &error));
    assert_memory_equal(text, "ab\0\0", 4);
    assert_int_equal(memory[6 * PAGE], 0);
    for (int i = 0; i < 2; i++)
        assert_int_equal((*soft_view_translate(&view, BASE + PAGE, 1, SOFT_WRITE_ATOMICALLY))++, 0);
}

TEST(a_page_can_refuse_atomics_or_all_writes)
{
    table[0] = (struct entry){true, SOFT_PAGE_NO_ATOMICS};
    table[1] = (struct entry){true, SOFT_PAGE_READ_ONLY};
    assert_true(soft_view_write(&view, BASE, "a", 1, &error));
    assert_int_equal(memory[7 * PAGE], 'a');

    assert_null(soft_view_translate(&view, BASE, 4, SOFT_WRITE_ATOMICALLY));
    assert_false(soft_view_fault(&view, BASE, 4, SOFT_WRITE_ATOMICALLY, &error));
    assert_string_equal(error.message, "the page at address 0x400000 allows no atomics");
    assert_false(soft_view_write(&view, BASE + PAGE, "a", 1, &error));
    assert_string_equal(error.message, "write to read-only address 0x401000");
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
#define PAGED_CASE(name) cmocka_unit_test_setup_teardown(name, set_up_paged, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_mapping_ends_where_it_says),
        CASE(overlaps_and_wraps_are_refused),
        CASE(only_canonical_addresses_lose_their_top_bits),
        CASE(copies_cross_mappings_and_name_the_first_bad_address),
        CASE(unmapping_keeps_what_lies_outside_the_range),
        CASE(many_small_neighbours_stay_apart),
        CASE(unmapping_waits_for_a_view_that_holds_a_pointer),
        PAGED_CASE(a_new_page_shows_at_once_and_an_old_one_until_an_invalidation),
        PAGED_CASE(a_null_page_drops_writes_and_reads_as_zeros),
        PAGED_CASE(a_page_can_refuse_atomics_or_all_writes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
