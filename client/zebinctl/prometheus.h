#pragma once

#include <jansson.h>

/* Prints the reply of io.zebind.admin.Status in Prometheus's text format. */
void prometheus_print(const json_t *status);
