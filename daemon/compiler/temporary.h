/* SPDX-License-Identifier: MIT */
/* ocloc's temporary files, as memfds. With -g it writes each kernel's debug information to one, and
 * links those. If it cannot, it leaves the information out without a word. */
#pragma once

#include "compiler/trap.h"

#define TEMPORARY_FOLDER "/temporary"

enum {
    MAX_TEMPORARIES = 1024
};

/* A zeroed one is empty. A file lasts until the end, since ocloc can remove none. */
struct temporaries {
    struct temporary {
        char *path;
        int fd;
    } * items;
    size_t count;
};

/* Answers the trap if its path is in the folder, and says whether it was. */
bool temporaries_answer(struct temporaries *temporaries, const struct trap *trap);

uint64_t temporaries_bytes(const struct temporaries *temporaries);
void temporaries_finish(struct temporaries *temporaries);
