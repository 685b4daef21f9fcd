/* The methods of io.zebind. */
#pragma once

#include "worker/call.h"

extern const struct method list_devices_method, describe_device_method;
extern const struct method describe_compiler_method, open_compiler_method;
extern const struct method load_method, release_method, cancel_method;
extern const struct method create_buffer_method, write_buffer_method, read_buffer_method;
extern const struct method run_method, replay_method, prepare_method, explain_method;
extern const struct method create_queue_method, submit_method, signal_method, wait_method;
extern const struct method open_ring_method;

/* The commonest first. It ends with NULL. */
extern const struct method *const methods[];
