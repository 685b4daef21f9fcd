/* SPDX-License-Identifier: MIT */
#include "core/findings.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

const char *finding_kind(const struct finding *finding)
{
    static const char *const kinds[SOFT_BUG_COUNT] = {
        [SOFT_BUG_OUT_OF_BOUNDS] = "out-of-bounds",
        [SOFT_BUG_RACE] = "race",
        [SOFT_BUG_UNINITIALIZED] = "uninitialized",
        [SOFT_BUG_DIVERGENT_BARRIER] = "divergent-barrier",
    };

    return kinds[finding->bug];
}

/* What follows a work-item. */
static const char *const verbs[] = {
    [SOFT_ACTION_READ] = "reads",
    [SOFT_ACTION_WRITE] = "writes",
    [SOFT_ACTION_ATOMIC] = "atomically accesses",
    [SOFT_ACTION_INDEX] = "indexes a private array far past its end",
    [SOFT_ACTION_BRANCH] = "branches on",
    [SOFT_ACTION_ADDRESS] = "computes an address from",
    [SOFT_ACTION_RESULT] = "stores a result that depends on",
    [SOFT_ACTION_BARRIER] = "is at another barrier",
    [SOFT_ACTION_SKIP] = "does not reach",
    [SOFT_ACTION_END] = "ends without reaching",
};

static const char *tell_barrier(const struct finding *finding, enum soft_action other_action,
                                struct arena *arena)
{
    const char *other = terms_of_work_item(&finding->other, arena);

    if (!other_action)
        return "waits at a barrier that can never complete";
    if (other_action == SOFT_ACTION_BARRIER)
        return arena_printf(arena, "waits at a barrier while %s %s, at %s", other,
                            verbs[other_action], terms_of_line(&finding->other, arena));
    return arena_printf(arena, "waits at a barrier that %s %s", other, verbs[other_action]);
}

static const char *tell(const struct finding *finding, const struct soft_finding *found,
                        struct arena *arena)
{
    const char *verb = verbs[found->event.action];
    const char *other_line = terms_of_line(&finding->other, arena);

    switch (found->bug) {
    case SOFT_BUG_OUT_OF_BOUNDS:
        return finding->address
                   ? arena_printf(arena, "%s out of bounds: %s", verb, finding->address)
                   : verb;
    case SOFT_BUG_RACE:
        return arena_printf(arena, "%s %s, which %s %s at %s, and nothing orders the two", verb,
                            finding->address, terms_of_work_item(&finding->other, arena),
                            verbs[found->other.action], other_line);
    case SOFT_BUG_UNINITIALIZED:
        return arena_printf(arena, "%s %s, which nothing had written when it was read at %s", verb,
                            finding->address, other_line);
    default:
        return tell_barrier(finding, found->other.action, arena);
    }
}

static struct finding describe(const struct launch *launch, const struct soft_finding *found,
                               struct arena *arena)
{
    struct finding finding = {
        .bug = found->bug,
        .count = found->count,
        .place = terms_of_place(launch, &found->event.place, arena),
    };

    if (found->other.action)
        finding.other = terms_of_place(launch, &found->other.place, arena);
    if (found->location.storage)
        finding.address = terms_of_location(launch, &found->location, arena);
    finding.message =
        arena_printf(arena, "%s of kernel \"%s\" %s", terms_of_work_item(&finding.place, arena),
                     SHORT_NAME(finding.place.kernel), tell(&finding, found, arena));
    return finding;
}

static bool is_same_place(const struct source_place *a, const struct source_place *b)
{
    if (a->file && b->file)
        return a->line == b->line && strcmp(a->file, b->file) == 0;
    return !a->file && !b->file && a->offset == b->offset;
}

/* Which of two racing accesses comes first is chance. */
static bool is_same(const struct finding *a, const struct finding *b)
{
    if (a->bug != b->bug || strcmp(a->place.kernel, b->place.kernel) != 0)
        return false;
    if (a->bug != SOFT_BUG_RACE)
        return is_same_place(&a->place, &b->place);
    return (is_same_place(&a->place, &b->place) && is_same_place(&a->other, &b->other)) ||
           (is_same_place(&a->place, &b->other) && is_same_place(&a->other, &b->place));
}

static struct finding *find_same(struct findings *findings, const struct launch *launch,
                                 const struct soft_finding *found)
{
    struct arena scratch = {0};
    const struct finding finding = describe(launch, found, &scratch);
    struct finding *same = NULL;

    for (size_t i = 0; i < findings->count && !same; i++)
        same = is_same(&findings->items[i], &finding) ? &findings->items[i] : NULL;
    arena_finish(&scratch);
    return same;
}

void findings_add(struct findings *findings, const struct launch *launch,
                  const struct soft_watch *watch)
{
    findings->omitted += watch->lost_findings;
    for (size_t i = 0; i < watch->finding_count; i++) {
        const struct soft_finding *found = watch->findings[i];
        struct finding *same = find_same(findings, launch, found);

        if (same)
            same->count += found->count;
        else if (findings->count < MAX_FINDINGS)
            *XAPPEND(findings->items, findings->count) = describe(launch, found, &findings->arena);
        else
            findings->omitted += found->count;
    }
}

uint64_t findings_bytes(const struct findings *findings)
{
    return findings->count * sizeof(struct finding) + arena_held_bytes(&findings->arena);
}

void findings_finish(struct findings *findings)
{
    free(findings->items);
    arena_finish(&findings->arena);
}
