#pragma once

#include "libzebind/connection.h"

/* connection_call(), with the reply as JSON text for the caller to free. */
int raw_call(struct zebind *zebind, struct request request, char **reply);
