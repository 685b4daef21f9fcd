/* SPDX-License-Identifier: MIT */
/* A compiler is two processes, which do one job for one client.
 *
 * One is Intel's ocloc, which is not trusted with anything. The other is this one: it talks to the
 * client, answers for the files that ocloc opens, and watches its time and memory. Both are
 * confined before the first byte of the client's is read. */
#include "compiler/main.h"

#include <sys/resource.h>

#include "base/clock.h"
#include "compiler/job.h"
#include "sandbox/compiler.h"

/* The supervisor hands over a relay, in which the worker has left the client's socket. */
static int receive_socket(void)
{
    struct control_packet packet;
    CLEANUP(close) int relay = -1;
    int socket = -1;

    if (control_receive(CONTROL_SOCKET_FD, &packet, &relay) && relay >= 0)
        control_receive(relay, &packet, &socket);
    return socket;
}

static void serve(struct control_page *page, struct ocloc *ocloc,
                  const struct control_compile *setup)
{
    struct caller caller = {.deadline_ns = monotonic_ns() + setup->max_time_ms * NS_PER_MS};
    int socket = receive_socket();

    if (socket < 0)
        return;

    struct tenant *tenant = tenant_new_supervised(CONTROL_SOCKET_FD, page, 0);
    stream_init(&caller.stream, socket);
    job_serve(&caller, ocloc, tenant, setup);
    caller_finish(&caller);
    tenant_free(tenant);
}

int compiler_main(void)
{
    struct control_page *page = control_attach(CONTROL_COMPILER_NAME);

    if (!page)
        return EXIT_FAILURE;

    const struct control_compile setup = page->compile;
    const bool confine = page->setup.confine;
    struct ocloc ocloc;

    if (setup.niceness)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + setup.niceness);
    bool ready = ocloc_start(&ocloc, &setup.toolchain, setup.max_memory_bytes) &&
                 (!confine || sandbox_compiler(ocloc.pid));
    if (ready)
        serve(page, &ocloc, &setup);
    ocloc_finish(&ocloc);

    /* Exit handlers, such as a leak checker's, need calls that confinement refuses. */
    int status = ready ? EXIT_SUCCESS : EXIT_FAILURE;
    if (confine)
        _exit(status);
    return status;
}
