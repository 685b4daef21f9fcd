/* SPDX-License-Identifier: MIT */
#include "core/diagnosis.h"

#include "base/text.h"

void diagnosis_take_watch(struct diagnosis *diagnosis, const struct launch *launch,
                          const struct soft_watch *watch)
{
    if (watch->checks)
        findings_add(&diagnosis->findings, launch, watch);
    if (watch->counts)
        profile_add(&diagnosis->profile, launch, watch);
    diagnosis->expense.budget = watch->expense.budget;
    expense_settle(&diagnosis->expense,
                   findings_bytes(&diagnosis->findings) + profile_bytes(&diagnosis->profile));
}

static const char *tell_code(const struct source_place *place, struct arena *arena)
{
    const char *text = arena_printf(arena, "kernel \"%s\"", SHORT_NAME(place->kernel));

    if (place->file)
        text = arena_printf(arena, "%s, %s", text, terms_of_line(place, arena));
    if (place->instruction)
        text = arena_printf(arena, "%s, instruction offset 0x%x", text, place->offset);
    return place->function ? arena_printf(arena, "%s of \"%s\"", text, place->function) : text;
}

/* The instruction comes last, since a long message is cut. */
static void tell(const struct source_place *place, const char *address, struct arena *arena,
                 struct error *error)
{
    const char *code = tell_code(place, arena);
    const char *text = error->kind == ERROR_TIMED_OUT
                           ? arena_printf(arena, "%s, at %s", error->message, code)
                           : arena_printf(arena, "%s: %s", code, error->message);

    if (address)
        text = arena_printf(arena, "%s: %s", text, address);
    if (place->dimensions)
        text = arena_printf(arena, "%s; in %s", text, terms_of_work_item(place, arena));
    if (place->instruction && *place->instruction)
        text = arena_printf(arena, "%s, at: %s", text, place->instruction);
    error_set(error, error->kind, NULL, "%s", text);
}

void diagnosis_place_error(struct diagnosis *diagnosis, const struct launch *launch,
                           const struct soft_place *place, const struct soft_location *location,
                           struct error *error)
{
    const bool keeps = diagnosis && !diagnosis->stop.kernel;
    struct arena scratch = {0}, *arena = keeps ? &diagnosis->stop_arena : &scratch;
    const struct source_place stop = terms_of_place(launch, place, arena);
    const char *address = location->storage ? terms_of_location(launch, location, arena) : NULL;

    tell(&stop, address, &scratch, error);
    if (keeps) {
        diagnosis->stop = stop;
        diagnosis->stop_address = address;
    }
    arena_finish(&scratch);
}

void diagnosis_finish(struct diagnosis *diagnosis)
{
    findings_finish(&diagnosis->findings);
    profile_finish(&diagnosis->profile);
    expense_finish(&diagnosis->expense);
    arena_finish(&diagnosis->stop_arena);
}
