/* Reaching the daemon, and choosing among its devices. */
#pragma once

#include <jansson.h>

#include "libzebind/zebind.h"

/* Connects as the options say, at the first call. The connection lasts until the process exits. */
struct zebind *session_open(void);
struct zebind *session_open_admin(void);

/* Ends that connection and makes another, since each has one device. */
struct zebind *session_reopen(void);

/* Dies with the connection's latest error if `status` is one. */
void session_check(const struct zebind *zebind, int status);

/* Takes the parameters, which may be NULL. */
json_t *session_call(struct zebind *zebind, const char *method, json_t *parameters);
/* Takes a reply's text. */
json_t *session_parse_reply(char *text);

bool device_is_hardware(const struct zebind_device *device);

/* By name or by target; with NULL, the best. It honours --require-hardware. */
const struct zebind_device *session_choose_device(struct zebind *zebind, const char *wanted);
