/* SPDX-License-Identifier: MIT */
/* Keeps the first finding at each pair of instructions, and counts the others. */
#include "soft/check/state.h"

static struct soft_event describe(const struct checker *checker, const struct act *act)
{
    const struct soft_watch *watch = checker->watch;
    uint32_t group = act->thread / watch->group_threads;
    struct soft_event event = {
        .action = act->action,
        .place.instruction_address = act->site->counts.instruction_address,
        .place.thread = act->thread % watch->group_threads,
        .place.lane = act->lane % ANY_LANE,
    };

    for (unsigned axis = 0; axis < 3; axis++) {
        event.place.group[axis] = group % watch->group_counts[axis];
        group /= watch->group_counts[axis];
    }
    if (event.place.instruction_address)
        eu_disassemble(checker->memory, act->site->ip, event.place.instruction);
    return event;
}

void check_report(struct checker *checker, enum soft_bug bug, struct act act,
                  const struct act *other, const struct soft_location *location)
{
    struct soft_watch *watch = checker->watch;
    const uint64_t other_address = other ? other->site->counts.instruction_address : 0;

    for (size_t i = 0; i < watch->finding_count; i++) {
        struct soft_finding *finding = watch->findings[i];

        if (finding->bug == bug &&
            finding->event.place.instruction_address == act.site->counts.instruction_address &&
            finding->other.place.instruction_address == other_address) {
            finding->count++;
            return;
        }
    }

    /* In unrolled code one bug shows at many instructions, and must leave room for the others. */
    size_t alike = 0;
    for (size_t i = 0; i < watch->finding_count; i++)
        alike += watch->findings[i]->bug == bug;
    if (alike == SOFT_MAX_FINDINGS / SOFT_BUG_COUNT) {
        watch->lost_findings++;
        return;
    }

    struct soft_finding *finding = ARENA_NEW(&watch->arena, struct soft_finding, 1);
    *finding = (struct soft_finding){bug, .count = 1, .event = describe(checker, &act)};
    if (other)
        finding->other = describe(checker, other);
    if (location)
        finding->location = *location;
    watch->findings[watch->finding_count++] = finding;
}
