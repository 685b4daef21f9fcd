/* SPDX-License-Identifier: MIT */
#include "zebinctl/installation.h"

#include <libgen.h>

#include "zebinctl/process_arena.h"

const char *installation_find(const char *name, const char *installed, const char *built)
{
    const char *const folders[] = {installed, built};
    CLEANUP(free) char *self = realpath("/proc/self/exe", NULL);
    const char *home = self ? dirname(self) : NULL;

    for (size_t i = 0; home && i < ARRAY_SIZE(folders); i++) {
        const char *path = arena_printf(&process_arena, "%s/%s/%s", home, folders[i], name);

        if (access(path, F_OK) == 0)
            return path;
    }
    return name;
}
