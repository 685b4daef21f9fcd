/* SPDX-License-Identifier: MIT */
#include "soft/eu/chain.h"

#include <string.h>

static unsigned members_before(const struct eu_chain *chain, const struct eu_op *op)
{
    return chain->next_ip == op->ip ? chain->length : 0;
}

const uint8_t *eu_chain_source(struct eu_thread *thread, const struct eu_op *op, unsigned source,
                               unsigned size, uint8_t spare[static EU_DPAS_OPERAND_BYTES])
{
    const struct eu_chain *chain = &thread->chain;
    unsigned members = members_before(chain, op), offset = op->src[source];

    if (!members || (source == 0 && chain->forwards))
        return eu_at(thread, offset);

    /* Undo the results that are still in flight, the newest first. */
    memcpy(spare, eu_at(thread, offset), size);
    for (unsigned age = 1; age <= MIN(members, EU_DPAS_IN_FLIGHT); age++) {
        const struct eu_replaced *old = &chain->replaced[(members - age) % EU_DPAS_IN_FLIGHT];
        unsigned start = MAX(offset, old->offset), end = MIN(offset + size, old->end);

        if (start < end)
            memcpy(spare + (start - offset), old->bytes + (start - old->offset), end - start);
    }
    return spare;
}

void eu_chain_advance(struct eu_thread *thread, const struct eu_op *op, unsigned size)
{
    struct eu_chain *chain = &thread->chain;
    unsigned members = members_before(chain, op);
    struct eu_replaced *old = &chain->replaced[members % EU_DPAS_IN_FLIGHT];

    if (!op->instruction->dpas.chained) {
        chain->length = 0;
        return;
    }
    old->offset = op->dst;
    old->end = op->dst + size;
    memcpy(old->bytes, eu_at(thread, op->dst), size);
    chain->length = members + 1;
    chain->next_ip = op->ip + op->size_bytes;
    chain->forwards = op->instruction->dpas.forwards;
}
