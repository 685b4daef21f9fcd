/* SPDX-License-Identifier: MIT */
#include "worker/methods/methods.h"

const struct method *const methods[] = {
    &run_method,           &replay_method,
    &submit_method,        &wait_method,
    &write_buffer_method,  &read_buffer_method,
    &create_buffer_method, &release_method,
    &signal_method,        &load_method,
    &prepare_method,       &cancel_method,
    &list_devices_method,  &describe_device_method,
    &create_queue_method,  &open_ring_method,
    &explain_method,       &describe_compiler_method,
    &open_compiler_method, NULL,
};
