/* One client: reads its calls, answers them in order, and owns all that they make. */
#pragma once

#include "base/error.h"
#include "device/device.h"

struct connection;
struct tenant;

/* Serves the client on `fd`, which it takes over. `ended` is called on the loop once the client
 * has gone and the device has stopped. All is freed when the loop runs out, which a thread that is
 * stuck in a client's file can put off for ever. The devices are then the caller's to close.
 * A process has one connection at a time, because jansson's allocator is global. */
struct connection *connection_start(uv_loop_t *loop, int fd, const struct device_list *devices,
                                    struct tenant *tenant, void (*ended)(void *context),
                                    void *context);

/* Reads no more calls, and ends once those already read are answered. */
void connection_drain(struct connection *connection);

/* The supervisor has news: of a turn, or of a lease. */
void connection_wake(struct connection *connection);

/* Stops the device's work and ends, as if the client had hung up. */
void connection_abort(struct connection *connection);
