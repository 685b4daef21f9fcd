#include "zebinctl/temporary.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>

#include "zebinctl/process_arena.h"
#include "zebinctl/report.h"

const char *absolute_path(const char *path)
{
    CLEANUP(free) char *here = path[0] == '/' ? NULL : get_current_dir_name();

    return here ? arena_printf(&process_arena, "%s/%s", here, path) : path;
}

const char *temporary_folder_new(void)
{
    /* A socket's whole path has 107 bytes at most. */
    enum {
        LONGEST_PARENT = 80
    };
    const char *parent = absolute_path(getenv("TMPDIR") ?: P_tmpdir);

    if (strlen(parent) > LONGEST_PARENT)
        parent = P_tmpdir;
    char *path = arena_printf(&process_arena, "%s/zebinctl-XXXXXX", parent);
    if (!mkdtemp(path))
        die(EXIT_SYSTEM, "cannot make a folder in %s: %s", parent, strerror(errno));
    return path;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int type UNUSED,
                        struct FTW *place UNUSED)
{
    return remove(path);
}

void temporary_folder_remove(const char *path)
{
    enum {
        OPEN_FOLDERS = 4
    };

    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}
