/* SPDX-License-Identifier: MIT */
/* What our own clients may know of a context and a module, beyond zebind-context.h. */
#pragma once

#include "libzebind/json.h"
#include "libzebind/zebind-context.h"

/* With only software devices to choose from: every version of ocloc compiles for this one. */
#define DEFAULT_SOFTWARE_TARGET "tgllp"

/* The replies to DescribeDevice and to Load. They last as long as the object. */
json_t *context_description(const struct zebind_context *context);
json_t *module_description(const struct zebind_module *module);

const char *context_socket_path(const struct zebind_context *context);

/* False if the daemon has hung up, or the context is a parent process's. It makes no call. */
bool context_is_connected(struct zebind_context *context);
