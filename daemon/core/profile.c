/* SPDX-License-Identifier: MIT */
#include "core/profile.h"

#include <string.h>

#include "base/alloc.h"
#include "base/search.h"
#include "zebin/source.h"

static struct kernel_profile *find_kernel(struct profile *profile,
                                          const struct program_kernel *kernel)
{
    for (size_t i = 0; i < profile->kernel_count; i++) {
        if (strncmp(profile->kernels[i].name, kernel->name, TERMS_MAX_NAME_BYTES) == 0)
            return &profile->kernels[i];
    }
    if (profile->kernel_count == PROFILE_MAX_KERNELS)
        return NULL;

    struct kernel_profile *found = XAPPEND(profile->kernels, profile->kernel_count);
    found->name =
        arena_strndup(&profile->arena, kernel->name, strnlen(kernel->name, TERMS_MAX_NAME_BYTES));
    found->simd = kernel->simd;
    found->registers = kernel->grf_count;
    return found;
}

static struct line_profile *find_line(struct profile *profile, struct kernel_profile *kernel,
                                      const struct source_line *line)
{
    size_t index = FIRST_WHERE(i, kernel->line_count, kernel->lines[i].line >= line->number);

    for (; index < kernel->line_count && kernel->lines[index].line == line->number; index++) {
        if (strcmp(kernel->lines[index].file, line->file) == 0)
            return &kernel->lines[index];
    }
    if (profile->line_count == PROFILE_MAX_LINES)
        return NULL;

    profile->line_count++;
    *XAPPEND(kernel->lines, kernel->line_count) = (struct line_profile){0};

    struct line_profile *found = &kernel->lines[index];
    memmove(found + 1, found, (kernel->line_count - 1 - index) * sizeof *found);
    *found = (struct line_profile){arena_strndup(&profile->arena, line->file, strlen(line->file)),
                                   .line = line->number};
    return found;
}

static void add(struct counts *counts, const struct soft_counts *instruction)
{
    counts->instructions += instruction->executions;
    counts->lanes += instruction->lanes;
    counts->active_lanes += instruction->active_lanes;
    for (int storage = 0; instruction->traffic && storage < SOFT_STORAGE_COUNT; storage++) {
        const struct soft_traffic *traffic = &instruction->traffic[storage];

        counts->traffic[storage].read_bytes += traffic->read_bytes;
        counts->traffic[storage].written_bytes += traffic->written_bytes;
        counts->traffic[storage].cache_lines += traffic->cache_lines;
    }
}

void profile_add(struct profile *profile, const struct launch *launch,
                 const struct soft_watch *watch)
{
    const struct program *program = launch->request.program;
    const uint64_t code_address = program->segments[PROGRAM_SEGMENT_CODE].address;
    struct kernel_profile *kernel = find_kernel(profile, launch->request.kernel);
    uint64_t instructions = 0;

    if (!kernel)
        return;
    for (const struct soft_counts *counts = watch->instructions; counts; counts = counts->next) {
        const struct source_line *source =
            program_find_line(program, counts->instruction_address - code_address);
        struct line_profile *line =
            source && counts->executions ? find_line(profile, kernel, source) : NULL;

        instructions += counts->executions;
        add(&kernel->counts, counts);
        if (line)
            add(&line->counts, counts);
    }

    kernel->dispatches++;
    kernel->threads += launch_thread_count(launch);
    if (instructions >= kernel->most_instructions) {
        kernel->most_instructions = instructions;
        kernel->occupancy = launch_occupancy(launch);
    }
}

uint64_t profile_bytes(const struct profile *profile)
{
    return profile->kernel_count * sizeof(struct kernel_profile) +
           profile->line_count * sizeof(struct line_profile) + arena_held_bytes(&profile->arena);
}

void profile_finish(struct profile *profile)
{
    for (size_t i = 0; i < profile->kernel_count; i++)
        free(profile->kernels[i].lines);
    free(profile->kernels);
    arena_finish(&profile->arena);
}
