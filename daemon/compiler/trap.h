/* SPDX-License-Identifier: MIT */
/* A call of openat() or stat() that ocloc is stopped in, until we answer it: seccomp_unotify(2). */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/macro.h"

struct trap {
    int listener;
    uint64_t id;
    pid_t pid;            /* for the caller to set, once */
    uint64_t instruction; /* the address of the call */
    bool opens;           /* else it is a stat() */
    int open_flags;
    uint64_t stat_address;
    char path[PATH_MAX];
};

/* Call this once the listener is readable. If it returns true, one answer must follow. A call whose
 * path cannot be read is failed here. */
bool trap_receive(struct trap *trap, int listener);

/* Lets the kernel make the call, under Landlock. */
void trap_let_through(const struct trap *trap);
void trap_fail(const struct trap *trap, int number);

/* The path is that file, which stays the caller's. */
void trap_give_file(const struct trap *trap, int fd);
void trap_give_directory(const struct trap *trap);
