/* SPDX-License-Identifier: MIT */
#include "zebinctl/job/profile.h"

#include <stdio.h>
#include <string.h>

#include "zebinctl/job/document.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/source_text.h"
#include "zebinctl/table.h"

enum {
    SHOWN_LINES = 10
};

static const char *const storages[] = {"global", "local", "private", "spill", "image"};

/* Adding up */

static void add_member(json_t *total, const json_t *more, const char *key)
{
    json_object_set_new(
        total, key, json_integer(json_member_integer(total, key) + json_member_integer(more, key)));
}

static void add_counts(json_t *total, const json_t *more)
{
    for (const char *const *key = NAMES("instructions", "lanes", "activeLanes"); *key; key++)
        add_member(total, more, *key);
    for (size_t i = 0; i < ARRAY_SIZE(storages); i++) {
        const json_t *traffic = json_object_get(more, storages[i]);

        if (traffic && !json_object_get(total, storages[i]))
            json_object_set_new(total, storages[i], json_object());
        for (const char *const *key = NAMES("readBytes", "writtenBytes", "cacheLines");
             traffic && *key; key++)
            add_member(json_object_get(total, storages[i]), traffic, *key);
    }
}

static json_t *find_like(const json_t *list, const json_t *like, const char *key, const char *other)
{
    json_t *entry;
    size_t i;

    json_array_foreach(list, i, entry) {
        if (json_equal(json_object_get(entry, key), json_object_get(like, key)) &&
            json_equal(json_object_get(entry, other), json_object_get(like, other)))
            return entry;
    }
    return NULL;
}

static json_int_t instructions_per_dispatch(const json_t *kernel)
{
    return json_member_integer(json_object_get(kernel, "total"), "instructions") /
           MAX(json_member_integer(kernel, "dispatches"), 1);
}

static void add_kernel(json_t *total, const json_t *more)
{
    json_t *lines = json_object_get(total, "lines"), *line;
    size_t i;

    if (instructions_per_dispatch(more) > instructions_per_dispatch(total))
        json_object_set(total, "occupancy", json_object_get(more, "occupancy"));
    add_member(total, more, "dispatches");
    add_member(total, more, "threads");
    add_counts(json_object_get(total, "total"), json_object_get(more, "total"));
    json_array_foreach(json_object_get(more, "lines"), i, line) {
        json_t *known = find_like(lines, line, "line", "file");

        if (known)
            add_counts(known, line);
        else
            json_array_append(lines, line);
    }
}

void profile_take(json_t *profile, const json_t *counts, const char *device)
{
    json_t *kernel;
    size_t i;

    json_array_foreach(counts, i, kernel) {
        json_object_set_new(kernel, "device", json_string(device));

        json_t *known = find_like(profile, kernel, "kernel", "device");
        if (known)
            add_kernel(known, kernel);
        else
            json_array_append(profile, kernel);
    }
}

static int compare_heat(const void *left, const void *right)
{
    const json_t *const *a = left, *const *b = right;
    const json_int_t more =
        json_member_integer(*b, "instructions") - json_member_integer(*a, "instructions");
    const json_int_t order =
        more ?: json_member_integer(*a, "line") - json_member_integer(*b, "line");

    return (order > 0) - (order < 0);
}

void profile_sort(json_t *profile)
{
    json_t *kernel;
    size_t i;

    json_array_foreach(profile, i, kernel) {
        const json_t *lines = json_object_get(kernel, "lines");
        const size_t count = json_array_size(lines);
        json_t **order = ARENA_NEW(&process_arena, json_t *, count + 1), *sorted = json_array();

        for (size_t k = 0; k < count; k++)
            order[k] = json_array_get(lines, k);
        qsort(order, count, sizeof(json_t *), compare_heat);
        for (size_t k = 0; k < count; k++)
            json_array_append(sorted, order[k]);
        json_object_set_new(kernel, "lines", sorted);
    }
}

/* Printing */

static const char *percentage(json_int_t part, json_int_t whole)
{
    return whole ? arena_printf(&process_arena, "%.0f%%", 100.0 * (double)part / (double)whole)
                 : "-";
}

static const char *active_share(const json_t *counts)
{
    return percentage(json_member_integer(counts, "activeLanes"),
                      json_member_integer(counts, "lanes"));
}

static void print_occupancy(const json_t *occupancy)
{
    const json_t *limit = json_object_get(occupancy, "limit");

    printf("  Occupancy: %s of the product's %s threads (%s)%s%s\n",
           json_member_text(occupancy, "residentThreads"),
           json_member_text(occupancy, "deviceThreads"),
           percentage(json_member_integer(occupancy, "residentThreads"),
                      json_member_integer(occupancy, "deviceThreads")),
           limit ? ", limited by " : "", limit ? json_display(limit) : "");
}

static void print_traffic(const json_t *total)
{
    struct table table = {NAMES("MEMORY", "BYTES READ", "BYTES WRITTEN", "CACHE LINES"),
                          .indent = "  "};

    for (size_t i = 0; i < ARRAY_SIZE(storages); i++) {
        const json_t *traffic = json_object_get(total, storages[i]);

        table_add(&table, "%s", storages[i]);
        for (const char *const *key = NAMES("readBytes", "writtenBytes", "cacheLines"); *key; key++)
            table_add(&table, "%" JSON_INTEGER_FORMAT, json_member_integer(traffic, *key));
    }
    table_print(&table);
}

static const char *describe_traffic(const json_t *line)
{
    const char *text = "";

    for (size_t i = 0; i < ARRAY_SIZE(storages); i++) {
        const json_t *traffic = json_object_get(line, storages[i]);

        if (traffic)
            text = arena_printf(&process_arena, "%s%s%s %" JSON_INTEGER_FORMAT "/%s", text,
                                *text ? ", " : "", storages[i],
                                json_member_integer(traffic, "readBytes") +
                                    json_member_integer(traffic, "writtenBytes"),
                                json_member_text(traffic, "cacheLines"));
    }
    return *text ? text : "-";
}

static void print_lines_of(const json_t *kernel)
{
    struct table table = {
        NAMES("LINE", "INSTRUCTIONS", "SHARE", "LANES", "BYTES/CACHE LINES", "SOURCE"),
        .indent = "  "};
    const json_int_t all = json_member_integer(json_object_get(kernel, "total"), "instructions");
    const json_t *lines = json_object_get(kernel, "lines"), *line;

    for (size_t i = 0; i < SHOWN_LINES && (line = json_array_get(lines, i)); i++) {
        const char *file = json_string_value(json_object_get(line, "file")) ?: "";

        table_add(&table, "%s:%s", file, json_member_text(line, "line"));
        table_add_member(&table, line, "instructions");
        table_add(&table, "%s", percentage(json_member_integer(line, "instructions"), all));
        table_add(&table, "%s", active_share(line));
        table_add(&table, "%s", describe_traffic(line));
        table_add(&table, "%s", source_text(file, json_member_integer(line, "line")));
    }
    table_print(&table);
    if (!json_array_size(lines))
        note_missing_lines();
}

void profile_print(const json_t *profile)
{
    const json_t *kernel;
    size_t i;

    progress_clear();
    json_array_foreach(profile, i, kernel) {
        const json_t *total = json_object_get(kernel, "total");

        printf("%skernel %s on %s: SIMD%s, %s registers, dispatches: %s, threads: %s\n",
               i ? "\n" : "", SHORT_NAME(json_member_text(kernel, "kernel")),
               json_member_text(kernel, "device"), json_member_text(kernel, "simd"),
               json_member_text(kernel, "registers"), json_member_text(kernel, "dispatches"),
               json_member_text(kernel, "threads"));
        printf("  Instructions: %s, with %s of their lanes active\n",
               json_member_text(total, "instructions"), active_share(total));
        print_occupancy(json_object_get(kernel, "occupancy"));
        print_traffic(total);
        print_lines_of(kernel);
    }
}
