/* SPDX-License-Identifier: MIT */
#include "zebinctl/job/kernel.h"

#include <string.h>

#include "zebinctl/process_arena.h"

/* Of the Itanium C++ ABI, whose header is for C++ alone. */
char *cxa_demangle(const char *name, char *room, size_t *size,
                   int *status) __asm__("__cxa_demangle");

/* The ways in which a name can fit a kernel, best first. The first that any kernel has decides. */
enum fit {
    FIT_EXACT,
    FIT_SHORTENED, /* as we show it: a command line has no room for the longest names */
    FIT_OWN_NAME,  /* its demangled name, without its scopes or its parameters */
    FIT_PART,      /* of its demangled name */
    FIT_NONE,
};

struct search {
    const char *given; /* NULL fits every kernel */
    const struct job_program *first, *end;
    enum fit fit;
};

#define FOR_EACH_KERNEL(kernel, search)                                                        \
    for (const struct job_program *its = (search)->first; its < (search)->end; its++)          \
        for (size_t index = 0; index < its->kernel_count && ((kernel) = &its->kernels[index]); \
             index++)

/* NULL unless it is a C++ name. SYCL names a kernel after a type. A name that is too long for the
 * demangler still has each identifier in it. */
static const char *demangled(struct signature *kernel)
{
    static const char of_type[] = "typeinfo name for ";
    const size_t length = strlen(of_type);

    if (kernel->demangled || strncmp(kernel->name, "_Z", 2) != 0)
        return kernel->demangled;

    CLEANUP(free) char *text = cxa_demangle(kernel->name, NULL, NULL, NULL);
    const char *name = text ?: kernel->name;

    name += strncmp(name, of_type, length) == 0 ? length : 0;
    return kernel->demangled = arena_strndup(&process_arena, name, strlen(name));
}

/* Parameters that "::" follows are those of an enclosing function. */
static bool is_own_name(const char *given, const char *whole)
{
    for (const char *at = whole; (at = strstr(at, given)); at++) {
        const char *after = at + strlen(given);

        if ((at == whole || at[-1] == ':') && (!*after || (*after == '(' && !strstr(after, ")::"))))
            return true;
    }
    return false;
}

static bool fits(const struct search *search, struct signature *kernel)
{
    const char *given = search->given;

    if (!given || search->fit == FIT_NONE)
        return true;
    if (search->fit == FIT_EXACT)
        return strcmp(given, kernel->name) == 0;
    if (search->fit == FIT_SHORTENED)
        return strcmp(given, SHORT_NAME(kernel->name)) == 0;
    if (!*given || !demangled(kernel))
        return false;
    return search->fit == FIT_OWN_NAME ? is_own_name(given, demangled(kernel))
                                       : strstr(demangled(kernel), given) != NULL;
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

static noreturn void die_of_search(const struct search *search, const struct tree_node *where)
{
    const char *given = search->given, *listed = "";
    struct near_name near = {.given = given ?: ""};
    struct signature *kernel;

    FOR_EACH_KERNEL(kernel, search) {
        const char *program = kernel->program->name;

        near_name_offer(&near, kernel->name);
        if (fits(search, kernel))
            listed = arena_printf(&process_arena, "%.500s%s%s%s%s", listed, *listed ? ", " : "",
                                  SHORT_NAME(demangled(kernel) ?: kernel->name),
                                  program ? " in " : "", program ?: "");
    }
    if (!given && !*listed)
        JOB_MISTAKE(where, "the program has no kernels");
    if (!given)
        JOB_MISTAKE(where, "say which kernel to run, of: %s", listed);
    if (search->fit == FIT_SHORTENED)
        JOB_MISTAKE(where,
                    "several kernels are shown as '%s'; 'zebinctl inspect --json' has their whole "
                    "names",
                    given);
    if (search->fit != FIT_NONE)
        JOB_MISTAKE(where, "'%s' fits several kernels; give %s, of: %s", SHORT_NAME(given),
                    search->fit == FIT_EXACT ? "the 'program'" : "more of the name", listed);
    listed = *listed ? arena_printf(&process_arena, "; there are: %s", listed) : "; there are none";
    JOB_MISTAKE(where, "no kernel is named '%s'%s", SHORT_NAME(given),
                did_you_mean(&near, "'%s'", listed));
}

const struct signature *kernel_find(const struct job *job, const struct tree_node *dispatch)
{
    const struct tree_node *name = node_member(dispatch, "kernel");
    const struct tree_node *program = node_member(dispatch, "program");
    struct search search = {.given = name ? node_text(name) : NULL,
                            .first = program ? find_program(job, program) : job->programs};

    search.end = search.first + (program ? 1 : job->program_count);
    for (; search.fit < FIT_NONE; search.fit++) {
        struct signature *kernel, *found = NULL;

        FOR_EACH_KERNEL(kernel, &search) {
            if (!fits(&search, kernel))
                continue;
            if (found)
                die_of_search(&search, name ?: dispatch);
            found = kernel;
        }
        if (found)
            return found;
    }
    die_of_search(&search, name ?: dispatch);
}
