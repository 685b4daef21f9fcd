#pragma once

#include "libzebind/connection.h"

/* connection_call(), with the reply as JSON text for the caller to free. */
int raw_call(struct zebind *zebind, struct request request, char **reply);

int raw_request(struct request *request, const char *method, const char *parameters, const int *fds,
                size_t fd_count, struct zebind_error *failure);

/* A reply's parameters, which may be NULL, as text from malloc(). NULL if memory runs out. */
char *raw_reply(json_t *parameters);
