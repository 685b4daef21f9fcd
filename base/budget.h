/* SPDX-License-Identifier: MIT */
/* Heap memory that grows with a client's input is paid for before it is taken. Whatever holds such
 * memory keeps an expense, and sets it to what it holds. Who pays is no concern of its own. */
#pragma once

#include "base/error.h"

struct budget {
    /* For any thread. It can only refuse more, and does not if `error` is NULL. */
    bool (*change)(struct budget *budget, uint64_t from_bytes, uint64_t to_bytes,
                   struct error *error);
};

struct expense {
    struct budget *budget; /* with NULL, all is free */
    uint64_t bytes;
};

/* Fails with LimitExceeded, and is then as it was. */
static inline bool expense_set(struct expense *expense, uint64_t bytes, struct error *error)
{
    if (bytes != expense->bytes && expense->budget &&
        !expense->budget->change(expense->budget, expense->bytes, bytes, error))
        return false;
    expense->bytes = bytes;
    return true;
}

static inline bool expense_raise(struct expense *expense, uint64_t bytes, struct error *error)
{
    return bytes <= expense->bytes || expense_set(expense, bytes, error);
}

/* For less, or for a little more that has been taken already. If that is past the budget, the next
 * expense to grow is refused. */
static inline void expense_settle(struct expense *expense, uint64_t bytes)
{
    expense_set(expense, bytes, NULL);
}

static inline void expense_finish(struct expense *expense)
{
    expense_settle(expense, 0);
}

static inline void expense_finish_at_exit(struct expense *expense)
{
    expense_finish(expense);
}
