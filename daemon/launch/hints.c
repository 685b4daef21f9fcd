/* Advice on a launch that will run all the same. */
#include <stdio.h>

#include "base/text.h"
#include "launch/groups.h"

/* A size is poor if another would keep this many times as many lanes busy. */
#define POOR_RATIO 1.25

#define OCLOC_22_MINOR 20

#define SIZE_TEXT_SIZE sizeof "4294967295x4294967295x4294967295"

static const char *size_text(char text[SIZE_TEXT_SIZE], const uint32_t size[3], unsigned dimensions)
{
    const char *const formats[] = {NULL, "%u", "%ux%u", "%ux%ux%u"};

    snprintf(text, SIZE_TEXT_SIZE, formats[dimensions], size[0], size[1], size[2]);
    return text;
}

/* The share of its threads' lanes that a group uses. */
static double lanes_used(const uint32_t size[3], uint32_t simd)
{
    uint32_t items = size[0] * size[1] * size[2];

    return (double)items / (double)align_up(items, simd);
}

static struct hint size_hint(const char *code, const char *message, const uint32_t size[3])
{
    return (struct hint){code, message, {size[0], size[1], size[2]}};
}

static struct hint describe_choice(const struct launch *launch, const uint32_t size[3],
                                   struct arena *arena)
{
    const struct program_kernel *kernel = launch->request.kernel;
    bool one_group =
        launch->group_count[0] == 1 && launch->group_count[1] == 1 && launch->group_count[2] == 1;
    char text[SIZE_TEXT_SIZE];
    const char *remark = "";

    if (kernel->required_group_size[0])
        remark = ", as the kernel requires";
    else if (!one_group && lanes_used(size, kernel->simd) <= 0.5)
        remark = arena_printf(arena,
                              "; no better one divides the global size, so round that up to a "
                              "multiple of %u if you can",
                              kernel->simd);
    return size_hint("group-size-chosen",
                     arena_printf(arena, "a group size of %s was chosen%s",
                                  size_text(text, size, launch->request.dimensions), remark),
                     size);
}

static bool criticise_size(const struct launch *launch, const uint32_t given[3],
                           struct arena *arena, struct hint *hint)
{
    const struct launch_request *request = &launch->request;
    char given_text[SIZE_TEXT_SIZE], better_text[SIZE_TEXT_SIZE];
    uint32_t simd = request->kernel->simd, better[3];

    groups_choose_size(launch, better);
    if (lanes_used(better, simd) < POOR_RATIO * lanes_used(given, simd))
        return false;
    *hint = size_hint("group-size-poor",
                      arena_printf(arena,
                                   "groups of %s use %.0f%% of the lanes of their SIMD%u threads; "
                                   "groups of %s would use %.0f%%",
                                   size_text(given_text, given, request->dimensions),
                                   100 * lanes_used(given, simd), simd,
                                   size_text(better_text, better, request->dimensions),
                                   100 * lanes_used(better, simd)),
                      better);
    return true;
}

size_t launch_hints(const struct launch *launch, struct arena *arena,
                    struct hint hints[LAUNCH_MAX_HINTS])
{
    const struct launch_request *request = &launch->request;
    const struct program_kernel *kernel = request->kernel;
    const uint32_t size[3] = {request->local[0], request->local[1], request->local[2]};
    size_t count = 0;

    if (launch_is_empty(launch))
        return 0;
    if (launch->local_chosen)
        hints[count++] = describe_choice(launch, size, arena);
    else if (criticise_size(launch, size, arena, &hints[count]))
        count++;

    /* With stack calls, the figure is the size of the stack. */
    if (kernel->spill_bytes && !kernel->has_stack_calls)
        hints[count++] = (struct hint){
            .code = "register-spills",
            .message = arena_printf(arena,
                                    "each thread of kernel %s spills %u bytes of registers to "
                                    "memory",
                                    SHORT_NAME(kernel->name), kernel->spill_bytes),
        };
    if (launch->memory_bytes[LAUNCH_MEMORY_PRIVATE] > INT32_MAX &&
        request->program->version_minor <= OCLOC_22_MINOR)
        hints[count++] = (struct hint){
            .code = "private-memory-large",
            .message =
                "the private memory of all threads is over 2 GiB, where the offsets of ocloc 22 "
                "wrap; a launch that fills the GPU may fault, so use a newer compiler",
        };
    return count;
}
