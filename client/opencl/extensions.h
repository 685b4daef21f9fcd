/* SPDX-License-Identifier: MIT */
/* The extensions and the optional features of OpenCL C that a device has. Those of the language
 * depend on the daemon's compiler too, so the first question about them costs a build. */
#pragma once

#include "opencl/device.h"

#define MAX_EXTENSIONS 64
#define MAX_COMPILER_EXTENSIONS (2 * MAX_EXTENSIONS)

struct name_list {
    cl_name_version entries[MAX_EXTENSIONS];
    size_t count;
};

struct extensions {
    struct name_list extensions, features;
};

/* Returns NULL if the compiler could not be asked. */
const struct extensions *device_extensions(cl_device_id device, struct zebind_error *error);

/* The names that a source is to see, with these options. Returns how many there are. */
size_t extensions_for_compiler(const struct extensions *extensions, const char *options,
                               const char *names[MAX_COMPILER_EXTENSIONS]);

void platform_extensions(struct name_list *list);

bool name_list_has(const struct name_list *list, const char *name);
