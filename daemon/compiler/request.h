/* SPDX-License-Identifier: MIT */
/* The parameters of io.zebind.compiler's methods. */
#pragma once

#include "proto/schema.h"

struct constant_request {
    struct count id;
    struct integer value;
};

/* Compile and Link each take some of these. */
struct build_request {
    struct count code, output;
    LIST_OF(const struct count) objects;
    const char *name, *options;
    LIST_OF(const struct constant_request) constants;
    LIST_OF(const char *const) extensions;
    bool object;
};

struct provide_request {
    struct count file;
    bool directory;
};

extern const struct schema compile_schema, link_schema, provide_schema;
