#include "support/unit.h"

#include "supervisor/ledger.h"

static struct account *open_account(struct ledger *ledger, uid_t uid)
{
    static const char socket[] = "/socket";

    return ledger_open_account(ledger, &(struct peer){.socket = socket, .uid = uid});
}

TEST(leases_never_pass_a_limit_and_are_refused_only_at_one)
{
    enum {
        TENANTS = 3,
        LEASES = 12,
        TENANT_LIMIT = 100 * MIB,
    };
    struct lease leases[LEASES];
    struct ledger ledger;
    unsigned seed = 1, answers[CONTROL_HANG] = {0};

    ledger_init(&ledger);
    ledger.max_memory_bytes = 200 * MIB;
    for (size_t i = 0; i < LEASES; i++) {
        leases[i] = (struct lease){&ledger, open_account(&ledger, i % TENANTS), TENANT_LIMIT, 0};
        lease_begin(&leases[i]);
    }

    for (int round = 0; round < 20000; round++) {
        struct lease *lease = &leases[rand_r(&seed) % LEASES];
        uint64_t bytes = rand_r(&seed) % (60 * MIB), before = lease->bytes, all = 0, tenant = 0;

        for (size_t i = 0; i < LEASES; i++) {
            all += leases[i].bytes;
            tenant += leases[i].account == lease->account ? leases[i].bytes : 0;
        }
        assert_int_equal(ledger.leased_bytes, all);
        assert_int_equal(lease->account->leased_bytes, tenant);
        assert_true(all <= ledger.max_memory_bytes && tenant <= TENANT_LIMIT);

        if (bytes < before) {
            lease_shrink(lease, bytes);
            continue;
        }
        uint64_t more = bytes - before;
        struct control_packet answer = lease_extend(lease, bytes);

        answers[answer.kind]++;
        assert_int_equal(answer.kind, tenant + more > TENANT_LIMIT           ? CONTROL_TENANT_FULL
                                      : all + more > ledger.max_memory_bytes ? CONTROL_DAEMON_FULL
                                                                             : CONTROL_GRANT);
        assert_true(answer.kind == CONTROL_GRANT ? lease->bytes >= bytes : lease->bytes == before);
    }
    assert_true(answers[CONTROL_GRANT] && answers[CONTROL_TENANT_FULL] &&
                answers[CONTROL_DAEMON_FULL]);
    ledger_finish(&ledger);
}

TEST(a_worker_cannot_grow_its_lease_by_lying)
{
    struct ledger ledger;

    ledger_init(&ledger);
    ledger.max_memory_bytes = GIB;
    struct lease lease = {&ledger, open_account(&ledger, 0), 64 * MIB, 0};

    assert_int_equal(lease_extend(&lease, UINT64_MAX).kind, CONTROL_TENANT_FULL);
    lease_shrink(&lease, UINT64_MAX);
    assert_int_equal(ledger.leased_bytes, 0);
    ledger_finish(&ledger);
}

TEST(a_suspension_ends_when_its_oldest_strike_expires)
{
    struct account account = {.policy = {.strikes = 3, .strike_period_ms = 1000}};

    account_add_strike(&account, 0);
    account_add_strike(&account, 400);
    assert_int_equal(account_suspension_ms(&account, 400), 0);
    account_add_strike(&account, 900);
    assert_int_equal(account_suspension_ms(&account, 900), 100);
    assert_int_equal(account_suspension_ms(&account, 1000), 0);
    assert_int_equal(account_recent_strikes(&account, 1000), 2);

    for (int i = 0; i < 3 * CONFIG_MAX_STRIKES; i++)
        account_add_strike(&account, 5000);
    assert_int_equal(account_recent_strikes(&account, 5000), CONFIG_MAX_STRIKES);
    account.policy.strikes = 0;
    assert_int_equal(account_suspension_ms(&account, 5000), 0);
}

TEST(only_idle_tenants_are_forgotten)
{
    struct ledger ledger;
    const struct account *account;
    size_t count = 0;

    ledger_init(&ledger);
    struct account *busy = open_account(&ledger, 0);
    for (uid_t uid = 1; uid < 2 * LEDGER_MAX_IDLE_ACCOUNTS; uid++)
        open_account(&ledger, uid)->references--;
    TAILQ_FOREACH(account, &ledger.accounts, link)
        count++;
    assert_int_equal(count, 1 + LEDGER_MAX_IDLE_ACCOUNTS);
    assert_ptr_equal(open_account(&ledger, 0), busy);
    ledger_finish(&ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leases_never_pass_a_limit_and_are_refused_only_at_one),
        cmocka_unit_test(a_worker_cannot_grow_its_lease_by_lying),
        cmocka_unit_test(a_suspension_ends_when_its_oldest_strike_expires),
        cmocka_unit_test(only_idle_tenants_are_forgotten),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
