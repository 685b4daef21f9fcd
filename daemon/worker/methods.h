/* The methods of io.zebind. */
#pragma once

#include "worker/call.h"

extern const struct method list_devices_method, load_method, release_method, cancel_method;
extern const struct method create_buffer_method, write_buffer_method, read_buffer_method;
extern const struct method run_method, replay_method, prepare_method, explain_method;
