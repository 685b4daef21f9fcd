/* SPDX-License-Identifier: MIT */
/* Connections that always have work, in simulated time. */
#include "support/unit.h"

#include "supervisor/turns.h"

#define TICK_NS (2 * NS_PER_MS)

struct connection {
    struct contender contender;
    struct spell spell;
    uint64_t held_ns;
};

struct world {
    struct resource resource;
    struct standing standings[3];
    struct connection connections[80];
    size_t count;
    uint64_t unused_ns;
};

static void add(struct world *world, size_t tenant, unsigned weight, unsigned demand, size_t count)
{
    while (count--) {
        struct connection *connection = &world->connections[world->count++];

        connection->contender = (struct contender){
            &world->standings[tenant], weight, demand, .is_long = true, .spell = &connection->spell,
            .owner = connection};
    }
}

static void tick(struct world *world)
{
    struct contender contenders[ARRAY_SIZE(world->connections)];
    unsigned held = 0;

    for (size_t i = 0; i < world->count; i++)
        contenders[i] = world->connections[i].contender;
    turns_decide(&world->resource, contenders, world->count, TICK_NS);
    for (size_t i = 0; i < world->count; i++) {
        struct contender *own = &((struct connection *)contenders[i].owner)->contender;

        own->must_wait = contenders[i].must_wait;
        held += own->must_wait ? 0 : own->demand;
    }
    world->unused_ns += held < world->resource.places ? TICK_NS : 0;

    for (struct connection *each = world->connections; each < world->connections + world->count;
         each++) {
        const struct contender *own = &each->contender;
        const uint64_t ns = TICK_NS * own->demand / (MAX(held, world->resource.places) ?: 1);

        if (!own->must_wait) {
            turns_charge(&world->resource, own->standing, own->weight, ns);
            each->held_ns += ns;
        }
    }
}

static void run(struct world *world, uint64_t ms)
{
    for (uint64_t ns = 0; ns < ms * NS_PER_MS; ns += TICK_NS)
        tick(world);
}

static uint64_t held_ms(const struct world *world, size_t first, size_t count)
{
    uint64_t ns = 0;

    for (size_t i = first; i < first + count; i++)
        ns += world->connections[i].held_ns;
    return ns / NS_PER_MS;
}

TEST(tenants_get_shares_by_weight_however_many_connections_they_have)
{
    for (unsigned places = 1; places <= 16; places *= 4) {
        struct world world = {.resource.places = places};

        add(&world, 0, 1, places, 64);
        add(&world, 1, 3, places, 1);
        add(&world, 2, 4, places, 5);
        run(&world, 16000);
        assert_in_range(held_ms(&world, 0, 64), 1970, 2030);
        assert_in_range(held_ms(&world, 64, 1), 5970, 6030);
        assert_in_range(held_ms(&world, 65, 5), 7970, 8030);
        for (size_t i = 0; i < 64; i++)
            assert_in_range(held_ms(&world, i, 1), 20, 45);
        assert_int_equal(world.unused_ns, 0);
    }
}

TEST(places_that_one_tenant_has_no_use_for_go_to_another)
{
    struct world world = {.resource.places = 8};

    add(&world, 0, 100, 1, 1);
    add(&world, 1, 1, 8, 3);
    run(&world, 1000);
    assert_false(world.connections[0].contender.must_wait);
    assert_in_range(held_ms(&world, 1, 3), 875, 1000);
    assert_int_equal(world.unused_ns, 0);
}

TEST(a_newcomer_goes_first_but_not_for_all_the_time_that_it_was_away)
{
    struct world world = {.resource.places = 1};

    add(&world, 0, 1, 1, 64);
    run(&world, 5000);
    assert_false(turns_is_barred(&world.resource, &world.standings[1], 1));
    add(&world, 1, 1, 1, 1);
    run(&world, 50);
    assert_int_equal(held_ms(&world, 64, 1), 50);
    run(&world, 200);
    assert_in_range(held_ms(&world, 64, 1), 135, 165);
}

TEST(time_that_is_taken_out_of_turn_is_paid_back_up_to_a_limit)
{
    struct world world = {.resource.places = 1};

    add(&world, 0, 1, 1, 1);
    run(&world, 100);
    turns_charge(&world.resource, &world.standings[1], 1, 3600 * NS_PER_S);
    tick(&world);
    assert_true(turns_is_barred(&world.resource, &world.standings[1], 1));
    add(&world, 1, 1, 1, 1);
    run(&world, 480);
    assert_int_equal(held_ms(&world, 1, 1), 0);
    run(&world, 60);
    assert_true(held_ms(&world, 1, 1) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tenants_get_shares_by_weight_however_many_connections_they_have),
        cmocka_unit_test(places_that_one_tenant_has_no_use_for_go_to_another),
        cmocka_unit_test(a_newcomer_goes_first_but_not_for_all_the_time_that_it_was_away),
        cmocka_unit_test(time_that_is_taken_out_of_turn_is_paid_back_up_to_a_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
