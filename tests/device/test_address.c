/* The allocator of GPU addresses. */
#include "support/unit.h"

#include "device/address.h"

#define UNIT (64 * KIB)

static const struct address_range bounds = {16 * UNIT, 1024 * UNIT};

TEST(ranges_keep_their_distance)
{
    struct address_zone zone;
    struct address_range held[40] = {0};
    unsigned seed = 1, granted = 0;

    address_zone_init(&zone, bounds, UNIT, 3 * UNIT);
    for (unsigned round = 0; round < 20000; round++) {
        struct address_range *range = &held[rand_r(&seed) % ARRAY_SIZE(held)];
        uint64_t size = 1 + rand_r(&seed) % (50 * UNIT);

        if (range->start)
            address_zone_free(&zone, range->start);
        range->start = address_zone_allocate(&zone, size);
        range->end = range->start + size;
        if (!range->start)
            continue;

        granted++;
        assert_int_equal(range->start % UNIT, 0);
        assert_true(range->start >= bounds.start + 3 * UNIT && range->end + 3 * UNIT <= bounds.end);
        for (const struct address_range *other = held; other < held + ARRAY_SIZE(held); other++)
            assert_true(other == range || !other->start || other->end + 3 * UNIT <= range->start ||
                        range->end + 3 * UNIT <= other->start);
    }
    assert_in_range(granted, 10000, 19999);
    address_zone_finish(&zone);
}

TEST(a_freed_address_is_used_last)
{
    struct address_zone zone;

    address_zone_init(&zone, (struct address_range){0, 7 * UNIT}, UNIT, UNIT);
    for (unsigned i = 0; i < 7; i++) {
        uint64_t address = address_zone_allocate(&zone, 1);

        assert_int_equal(address, (1 + i % 3 * 2) * UNIT);
        address_zone_free(&zone, address);
    }
    address_zone_finish(&zone);
}

TEST(the_largest_range_fits_and_no_more)
{
    struct address_zone zone;
    uint64_t largest = bounds.end - bounds.start - 2 * UNIT;

    address_zone_init(&zone, bounds, UNIT, UNIT);
    assert_int_equal(address_zone_allocate(&zone, UINT64_MAX), 0);
    assert_int_equal(address_zone_allocate(&zone, largest + 1), 0);
    assert_int_equal(address_zone_allocate(&zone, largest), bounds.start + UNIT);
    assert_int_equal(address_zone_allocate(&zone, 1), 0);
    address_zone_finish(&zone);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_keep_their_distance),
        cmocka_unit_test(a_freed_address_is_used_last),
        cmocka_unit_test(the_largest_range_fits_and_no_more),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
