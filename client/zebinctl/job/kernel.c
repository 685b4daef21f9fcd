/* SPDX-License-Identifier: MIT */
#include "zebinctl/job/kernel.h"

#include <string.h>

#include "zebinctl/process_arena.h"

/* Of the Itanium C++ ABI, whose header is for C++ alone. */
char *cxa_demangle(const char *name, char *room, size_t *size,
                   int *status) __asm__("__cxa_demangle");

/* How well a name fits a kernel. The best fit must be the only one so good. */
enum fit {
    FIT_NONE,
    FIT_PART,      /* of its demangled name */
    FIT_OWN_NAME,  /* that, without its scopes or its parameters */
    FIT_SHORTENED, /* as we show it: a command line has no room for the longest names */
    FIT_EXACT,
};

struct search {
    const char *given; /* NULL fits every kernel */
    enum fit fit;
    const struct signature *found;
    size_t count;
    const char *listed; /* those that fit best; with no fit, all */
    struct near_name near;
};

/* NULL unless it is a C++ name. SYCL names a kernel after a type. One that is too long for the
 * demangler still has each identifier in it. */
static const char *demangle(const char *name)
{
    static const char of_type[] = "typeinfo name for ";
    const size_t length = strlen(of_type);

    if (strncmp(name, "_Z", 2) != 0)
        return NULL;

    CLEANUP(free) char *text = cxa_demangle(name, NULL, NULL, NULL);
    if (!text)
        return name;
    return arena_printf(&process_arena, "%s", text + (strncmp(text, of_type, length) ? 0 : length));
}

static enum fit judge(const char *given, const char *name, const char *demangled)
{
    enum fit fit = FIT_NONE;

    if (!given || strcmp(given, name) == 0)
        return FIT_EXACT;
    if (strcmp(given, SHORT_NAME(name)) == 0)
        return FIT_SHORTENED;
    for (const char *at = demangled; at && *given && (at = strstr(at, given)); at++) {
        const char *after = at + strlen(given);

        fit = FIT_PART;
        if ((at == demangled || at[-1] == ':') &&
            (!*after || (*after == '(' && !strstr(after, ")::"))))
            return FIT_OWN_NAME;
    }
    return fit;
}

static void offer(struct search *search, const struct signature *kernel)
{
    const char *demangled = demangle(kernel->name), *program = kernel->program->name;
    const enum fit fit = judge(search->given, kernel->name, demangled);

    near_name_offer(&search->near, kernel->name);
    if (fit < search->fit)
        return;
    if (fit > search->fit)
        search->count = 0;
    search->listed =
        arena_printf(&process_arena, "%.500s%s%s%s%s", search->count ? search->listed : "",
                     search->count ? ", " : "", SHORT_NAME(demangled ?: kernel->name),
                     program ? " in " : "", program ?: "");
    search->fit = fit;
    search->found = kernel;
    search->count++;
}

static const struct job_program *find_program(const struct job *job, const struct tree_node *node)
{
    struct near_name search = {.given = node_text(node)};

    for (size_t i = 0; i < job->program_count && job->programs[i].name; i++) {
        if (strcmp(job->programs[i].name, search.given) == 0)
            return &job->programs[i];
        near_name_offer(&search, job->programs[i].name);
    }
    JOB_MISTAKE(node, "'programs' has no '%s'%s", search.given, did_you_mean(&search, "'%s'", ""));
}

static noreturn void die_of_search(struct search *search, const struct tree_node *where)
{
    const char *given = search->given;

    if (!given && !search->count)
        JOB_MISTAKE(where, "the program has no kernels");
    if (!given)
        JOB_MISTAKE(where, "say which kernel to run, of: %s", search->listed);
    if (search->fit == FIT_SHORTENED)
        JOB_MISTAKE(where,
                    "several kernels are shown as '%s'; 'zebinctl inspect --json' has their whole "
                    "names",
                    given);
    if (search->fit != FIT_NONE)
        JOB_MISTAKE(where, "'%s' fits %zu kernels; give %s, of: %s", SHORT_NAME(given),
                    search->count, search->fit == FIT_EXACT ? "the 'program'" : "more of the name",
                    search->listed);

    const char *listed = search->count
                             ? arena_printf(&process_arena, "; there are: %s", search->listed)
                             : "; there are none";
    JOB_MISTAKE(where, "no kernel is named '%s'%s", SHORT_NAME(given),
                did_you_mean(&search->near, "'%s'", listed));
}

const struct signature *kernel_find(const struct job *job, const struct tree_node *dispatch)
{
    const struct tree_node *name = node_member(dispatch, "kernel");
    const struct tree_node *program = node_member(dispatch, "program");
    const struct job_program *first = program ? find_program(job, program) : job->programs;
    const struct job_program *end = first + (program ? 1 : job->program_count);
    struct search search = {.given = name ? node_text(name) : NULL};
    const struct signature *exact = NULL;
    size_t exact_count = 0;

    /* A job may have thousands of dispatches, and most give a whole name. */
    for (const struct job_program *each = first; each < end; each++) {
        for (size_t i = 0; i < each->kernel_count; i++) {
            if (!search.given || strcmp(search.given, each->kernels[i].name) == 0) {
                exact = &each->kernels[i];
                exact_count++;
            }
        }
    }
    if (exact_count == 1)
        return exact;

    search.near.given = search.given ?: "";
    for (const struct job_program *each = first; each < end; each++) {
        for (size_t i = 0; i < each->kernel_count; i++)
            offer(&search, &each->kernels[i]);
    }
    if (search.fit == FIT_NONE || search.count > 1)
        die_of_search(&search, name ?: dispatch);
    return search.found;
}
