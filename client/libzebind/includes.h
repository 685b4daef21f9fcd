/* SPDX-License-Identifier: MIT */
/* What the compiler finds at the paths that it asks for, and a record of that for the cache. */
#pragma once

#include "libzebind/zebind-compiler.h"
#include "proto/writer.h"

/* A source's own headers are in this folder, which no file system has, and beside the source. */
#define INCLUDES_OWN_FOLDER "<headers>"

/* Starts with only `source` set. */
struct includes {
    const struct zebind_source *source;
    struct writer record;
    int *own_fds; /* for each of its own headers; 0 until that is wanted */
};

void includes_finish(struct includes *includes);

struct include {
    int fd; /* the caller's, or -1 if there is no file */
    bool is_directory;
};

/* Adds to the record. Finding nothing is no failure. */
int includes_find(struct includes *includes, const char *path, struct include *found,
                  struct zebind_error *error);

/* Whether each path of a record still leads to the same. */
bool includes_match(const struct zebind_source *source, const char *record, size_t size);
