/* Gives a fuzz target the empty input, then each file or folder named on the command line. */

#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>

#include "base/alloc.h"
#include "tests/fuzz/target.h"

static int replay(const char *path, const struct stat *status, int kind)
{
    if (kind != FTW_F)
        return 0;

    /* Of the exact size, so that a sanitizer sees a read past its end. */
    size_t size = status->st_size;
    CLEANUP(free) uint8_t *bytes = xcalloc(MAX(size, 1), 1);
    FILE *file = fopen(path, "re");

    if (!file || fread(bytes, 1, size, file) != size)
        err(EXIT_FAILURE, "%s", path);
    fclose(file);
    fprintf(stderr, "%s\n", path);
    return LLVMFuzzerTestOneInput(bytes, size);
}

int main(int argc, char **argv)
{
    LLVMFuzzerTestOneInput((const uint8_t *)"", 0);

    /* A target with no findings has no folder. */
    for (int i = 1; i < argc; i++) {
        if (ftw(argv[i], replay, 1) < 0 && errno != ENOENT)
            err(EXIT_FAILURE, "%s", argv[i]);
    }
    return EXIT_SUCCESS;
}
