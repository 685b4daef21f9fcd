/* SPDX-License-Identifier: MIT */
/* All that the daemon said of a context's device and of a module, for our own clients. */
#pragma once

#include "libzebind/json.h"
#include "libzebind/zebind-context.h"

/* With only software devices to choose from: every version of ocloc compiles for this one. */
#define DEFAULT_SOFTWARE_TARGET "tgllp"

/* The replies to DescribeDevice and to Load. They last as long as the object. */
json_t *context_description(const struct zebind_context *context);
json_t *module_description(const struct zebind_module *module);

const char *context_socket_path(const struct zebind_context *context);
