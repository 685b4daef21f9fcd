/* SPDX-License-Identifier: MIT */
#include "zebinctl/source_text.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "zebinctl/options.h"
#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"

enum {
    MAX_SOURCE_BYTES = 16 * MIB,
    MAX_FILES = 256,
    MAX_SHOWN_BYTES = 100,
};

static struct source {
    const char *name;
    const char **lines;
    size_t line_count;
} sources[MAX_FILES];
static size_t source_count;

/* The name is the zebin's, and could be that of a pipe or a device. */
static FILE *open_regular(const char *path)
{
    struct stat status;

    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size > MAX_SOURCE_BYTES)
        return NULL;
    return fopen(path, "re");
}

static void read_lines(struct source *source)
{
    const char *operand = options.operands[0];
    const char *folder = dirname(arena_strndup(&process_arena, operand, strlen(operand)));
    FILE *file = open_regular(source->name)
                     ?: open_regular(arena_printf(&process_arena, "%s/%s", folder, source->name));
    CLEANUP(free) char *line = NULL;
    size_t size;

    if (!file)
        return;
    while (getline(&line, &size, file) >= 0) {
        const char *text = line + strspn(line, " \t");
        char shown[MAX_SHOWN_BYTES];

        for (char *tab = line; (tab = strchr(tab, '\t'));)
            *tab = ' ';
        text_escape(shown, sizeof shown, text, strcspn(text, "\r\n"));
        *XAPPEND(source->lines, source->line_count) =
            arena_strndup(&process_arena, shown, strlen(shown));
    }
    fclose(file);
}

const char *source_text(const char *file, uint64_t line)
{
    struct source *source = sources;

    while (source < sources + source_count && strcmp(source->name, file) != 0)
        source++;
    if (source == sources + MAX_FILES)
        return "";
    if (source == sources + source_count) {
        source_count++;
        source->name = arena_strndup(&process_arena, file, strlen(file));
        read_lines(source);
    }
    return line - 1 < source->line_count ? source->lines[line - 1] : "";
}

void note_missing_lines(void)
{
    static bool is_said;

    if (!is_said)
        note("hint: the zebin has no source lines. ocloc 26.27 writes them with -g, and 22.43 does "
             "not; name a newer one in $ZEBIND_OCLOC, or in the daemon's 'compilers'");
    is_said = true;
}
