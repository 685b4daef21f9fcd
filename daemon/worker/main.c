#include "worker/main.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "base/log.h"
#include "core/tenant.h"
#include "sandbox/worker.h"
#include "worker/connection.h"

enum {
    /* How long a thread that is stuck in a client's file can put off the exit. */
    EXIT_WAIT_MS = 1000
};

struct worker {
    struct control_page *page;
    struct control_setup setup;
    int routines_fd;
    struct device_list devices;
    uv_loop_t loop;
    uv_signal_t terminate, wake;
    uv_timer_t exit_timer;
    struct connection *connection;
};

static void open_devices(struct worker *worker)
{
    static const int soft_devices[] = {
        [CONTROL_SOFT_DEVICES_AUTO] = SOFT_DEVICES_AUTO,
        [CONTROL_SOFT_DEVICES_ON] = SOFT_DEVICES_ON,
        [CONTROL_SOFT_DEVICES_OFF] = SOFT_DEVICES_OFF,
    };
    struct device_options options = {
        .soft_devices = soft_devices[worker->setup.soft_devices],
        .allow_unpreemptible = worker->setup.allow_unpreemptible,
        .soft_threads = worker->setup.soft_threads,
        .debug_batches = worker->setup.debug_batches,
    };
    struct device_list *list = &worker->devices;

    device_list_open(list, &options);
    for (size_t i = 0; i < list->problem_count && worker->setup.log_device_problems; i++)
        log_error("%s", list->problems[i]);

    worker->page->device_count = MIN(list->count, CONTROL_MAX_DEVICES);
    for (size_t i = 0; i < worker->page->device_count; i++) {
        const struct device *device = list->devices[i];
        struct control_device *entry = &worker->page->devices[i];

        snprintf(entry->name, sizeof entry->name, "%s", device->name);
        snprintf(entry->target, sizeof entry->target, "%s", device->gpu.product->target);
        snprintf(entry->driver, sizeof entry->driver, "%s", device->driver);
    }
}

/* All that is slow, or needs the file system, happens here while no client waits for it. */
static bool get_ready(struct worker *worker)
{
    setenv("UV_THREADPOOL_SIZE", "2", true);
    open_devices(worker);

    /* The loop comes second. Given the chance, libuv would open an io_uring, whose operations no
     * filter sees, and abort when it may not enter it. */
    if (worker->setup.confine && !sandbox_worker(device_ioctls, device_ioctl_count))
        return false;

    int result = uv_loop_init(&worker->loop) ?: uv_signal_init(&worker->loop, &worker->terminate);
    if (result < 0) {
        log_error("cannot make a worker's loop: %s", uv_strerror(result));
        return false;
    }
    uv_signal_init(&worker->loop, &worker->wake);
    uv_timer_init(&worker->loop, &worker->exit_timer);
    return true;
}

static void on_terminate(uv_signal_t *handle, UNUSED int number)
{
    connection_drain(CONTAINER_OF(handle, struct worker, terminate)->connection);
}

static void on_wake(uv_signal_t *handle, UNUSED int number)
{
    connection_wake(CONTAINER_OF(handle, struct worker, wake)->connection);
}

static void on_exit_overdue(UNUSED uv_timer_t *timer)
{
    _exit(EXIT_SUCCESS);
}

static void on_connection_ended(void *context)
{
    struct worker *worker = context;

    uv_signal_stop(&worker->terminate);
    uv_signal_stop(&worker->wake);
    signal(SIGTERM, SIG_IGN);
    uv_timer_start(&worker->exit_timer, on_exit_overdue, EXIT_WAIT_MS, 0);
    uv_unref((uv_handle_t *)&worker->exit_timer);
}

static bool is_chosen(const struct device *device, const struct control_device_choice *choice)
{
    for (size_t i = 0; i < choice->count; i++) {
        if (device_goes_by(device, choice->names[i]))
            return true;
    }
    return choice->count == 0;
}

/* This comes before the client's first byte, so a worker that is taken over cannot reach them. */
static void close_forbidden_devices(struct device_list *list,
                                    const struct control_device_choice *choice)
{
    const size_t count = list->count;

    for (size_t i = count; i--;) {
        if (!is_chosen(list->devices[i], choice))
            device_list_remove(list, i);
    }
    if (list->count < count)
        *XAPPEND(list->problems, list->problem_count) =
            xasprintf("the daemon's configuration limits this tenant to some of its devices");
}

static void serve(struct worker *worker, int client_fd, uint64_t lease_bytes)
{
    struct tenant *tenant = tenant_new_supervised(CONTROL_SOCKET_FD, worker->page, lease_bytes);

    tenant_set_routines_fd(tenant, worker->routines_fd);
    close_forbidden_devices(&worker->devices, &worker->page->chosen_devices);
    uv_signal_start(&worker->terminate, on_terminate, SIGTERM);
    uv_signal_start(&worker->wake, on_wake, CONTROL_WAKE_SIGNAL);
    control_send(CONTROL_SOCKET_FD, (struct control_packet){.kind = CONTROL_TAKEN}, -1);
    worker->connection = connection_start(&worker->loop, client_fd, &worker->devices, tenant,
                                          on_connection_ended, worker);
    uv_run(&worker->loop, UV_RUN_DEFAULT);
    tenant_free(tenant);
}

static void finish(struct worker *worker)
{
    uv_close((uv_handle_t *)&worker->terminate, NULL);
    uv_close((uv_handle_t *)&worker->wake, NULL);
    uv_close((uv_handle_t *)&worker->exit_timer, NULL);
    uv_run(&worker->loop, UV_RUN_DEFAULT);
    device_list_close(&worker->devices);
    uv_loop_close(&worker->loop);
    close_at_exit(&worker->routines_fd);
}

/* The supervisor closes the socket of a spare that it does not need. */
static void await_client(struct worker *worker)
{
    struct control_packet packet;

    for (int fd; control_receive(CONTROL_SOCKET_FD, &packet, &fd);) {
        if (packet.kind == CONTROL_ROUTINES) {
            worker->routines_fd = fd;
            continue;
        }
        if (fd >= 0)
            serve(worker, fd, packet.bytes);
        return;
    }
}

int worker_main(void)
{
    struct worker worker = {.page = control_attach(CONTROL_WORKER_NAME), .routines_fd = -1};

    if (!worker.page)
        return EXIT_FAILURE;
    worker.setup = worker.page->setup;
    if (!get_ready(&worker))
        return EXIT_FAILURE;

    if (control_send(CONTROL_SOCKET_FD, (struct control_packet){.kind = CONTROL_READY}, -1))
        await_client(&worker);
    finish(&worker);

    /* Exit handlers, such as a leak checker's, need calls that confinement refuses. */
    if (worker.setup.confine)
        _exit(EXIT_SUCCESS);
    return EXIT_SUCCESS;
}
