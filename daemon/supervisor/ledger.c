#include "supervisor/ledger.h"

#include "base/alloc.h"

enum {
    FIRST_LEASE_DIVISOR = 2048
};

void usage_add(struct usage *total, const struct usage *part)
{
    total->runs += part->runs;
    total->failed_runs += part->failed_runs;
    total->dispatches += part->dispatches;
    total->device_ns += part->device_ns;
}

void ledger_init(struct ledger *ledger)
{
    *ledger = (struct ledger){0};
    TAILQ_INIT(&ledger->accounts);
}

void ledger_finish(struct ledger *ledger)
{
    for (struct account *account = TAILQ_FIRST(&ledger->accounts), *next; account; account = next) {
        next = TAILQ_NEXT(account, link);
        free(account);
    }
}

static void forget_an_idle_account(struct ledger *ledger)
{
    struct account *account, *oldest = NULL;
    size_t idle = 0;

    TAILQ_FOREACH(account, &ledger->accounts, link) {
        if (account->references == 0 && idle++ == 0)
            oldest = account;
    }
    if (idle >= LEDGER_MAX_IDLE_ACCOUNTS) {
        TAILQ_REMOVE(&ledger->accounts, oldest, link);
        free(oldest);
    }
}

struct account *ledger_open_account(struct ledger *ledger, const struct peer *peer)
{
    struct account *account;

    TAILQ_FOREACH(account, &ledger->accounts, link) {
        if (account->uid == peer->uid && account->socket == peer->socket)
            break;
    }
    if (account) {
        TAILQ_REMOVE(&ledger->accounts, account, link);
    } else {
        forget_an_idle_account(ledger);
        account = XNEW(struct account);
        account->socket = peer->socket;
        account->uid = peer->uid;
    }
    TAILQ_INSERT_TAIL(&ledger->accounts, account, link);
    account->references++;
    return account;
}

/* A reload can put a limit below what is already leased. */
static uint64_t unleased(uint64_t limit_bytes, uint64_t leased_bytes)
{
    return limit_bytes - MIN(limit_bytes, leased_bytes);
}

static uint64_t tenant_room(const struct lease *lease)
{
    return unleased(lease->limit_bytes, lease->account->leased_bytes);
}

static uint64_t room(const struct lease *lease)
{
    uint64_t daemon_room = unleased(lease->ledger->max_memory_bytes, lease->ledger->leased_bytes);

    return MIN(tenant_room(lease), daemon_room);
}

static void resize(struct lease *lease, uint64_t bytes)
{
    lease->account->leased_bytes += bytes - lease->bytes;
    lease->ledger->leased_bytes += bytes - lease->bytes;
    lease->bytes = bytes;
}

void lease_begin(struct lease *lease)
{
    resize(lease, MIN(room(lease) / FIRST_LEASE_DIVISOR, 2 * MIB));
}

struct control_packet lease_extend(struct lease *lease, uint64_t needed_bytes)
{
    uint64_t most_bytes = lease->bytes + room(lease);

    if (needed_bytes > most_bytes) {
        bool tenant_is_full = needed_bytes > lease->bytes + tenant_room(lease);

        return (struct control_packet){tenant_is_full ? CONTROL_TENANT_FULL : CONTROL_DAEMON_FULL,
                                       most_bytes};
    }
    /* Slack grows with use, so that many small connections do not hold much between them. */
    uint64_t slack_bytes = MIN(needed_bytes, control_lease_step_bytes(lease->limit_bytes));

    resize(lease, MIN(needed_bytes + slack_bytes, most_bytes));
    return (struct control_packet){CONTROL_GRANT, lease->bytes};
}

static bool leaves_spare(uint64_t limit_bytes, uint64_t leased_bytes, uint64_t more_bytes)
{
    return range_fits(more_bytes, control_spare_bytes(limit_bytes),
                      unleased(limit_bytes, leased_bytes));
}

struct control_packet lease_extend_if_spare(struct lease *lease, uint64_t wanted_bytes)
{
    const struct ledger *ledger = lease->ledger;
    const uint64_t more_bytes = wanted_bytes - MIN(wanted_bytes, lease->bytes);

    if (leaves_spare(lease->limit_bytes, lease->account->leased_bytes, more_bytes) &&
        leaves_spare(ledger->max_memory_bytes, ledger->leased_bytes, more_bytes))
        return lease_extend(lease, wanted_bytes);
    return (struct control_packet){CONTROL_GRANT, lease->bytes};
}

void lease_shrink(struct lease *lease, uint64_t kept_bytes)
{
    resize(lease, MIN(kept_bytes, lease->bytes));
}

void account_add_strike(struct account *account, uint64_t now_ms)
{
    account->strike_times_ms[account->strike_count++ % CONFIG_MAX_STRIKES] = now_ms;
}

/* When a strike stops counting. The latest is number 1. */
static uint64_t strike_expiry_ms(const struct account *account, uint64_t number)
{
    if (number == 0 || number > MIN(account->strike_count, CONFIG_MAX_STRIKES))
        return 0;
    return account->strike_times_ms[(account->strike_count - number) % CONFIG_MAX_STRIKES] +
           account->policy.strike_period_ms;
}

uint64_t account_recent_strikes(const struct account *account, uint64_t now_ms)
{
    uint64_t count = 0;

    while (strike_expiry_ms(account, count + 1) > now_ms)
        count++;
    return count;
}

uint64_t account_suspension_ms(const struct account *account, uint64_t now_ms)
{
    uint64_t expiry_ms = strike_expiry_ms(account, account->policy.strikes);

    return expiry_ms - MIN(expiry_ms, now_ms);
}
