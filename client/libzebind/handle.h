/* Programs and prepared runs. The public pointers to both are to a struct handle. */
#pragma once

#include "libzebind/connection.h"

/* Makes the call, and keeps its reply for as long as the handle lasts. */
int handle_create(struct zebind *zebind, struct request request, struct handle **handle);

/* The daemon's number for it, which the reply has under `key`; NULL if that connection is gone. */
json_t *handle_number(const struct handle *handle, const char *key);
