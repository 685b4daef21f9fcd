/* SPDX-License-Identifier: MIT */
/* pci-gpu TARGET SOCKET: serve one QEMU.  pci-gpu --firmware FILE: write the stand-in firmware. */
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <time.h>

#include "pci_gpu.h"

#define GMD_ID(architecture, release, step) ((architecture) << 22 | (release) << 14 | (step))

enum {
    POLL_MS = 1 /* nothing tells us when the guest writes to a semaphore */
};

static const struct model models[] = {
    {"tgllp", 0x9a49, .table_levels = 4, .subslice_mask = 0x3f},
    {"mtl", 0x7d45, GMD_ID(12, 70, 4), .table_levels = 4, .subslice_mask = 0xf, .eu_fuse = 0xff,
     .l3_fuse = 0x1},
    {"lnl", 0x64a0, GMD_ID(20, 4, 4), .table_levels = 5, .subslice_mask = 0xff, .eu_fuse = 0xff,
     .l3_fuse = 0x300f0},
    {"ptl", 0xb080, GMD_ID(30, 0, 4), .table_levels = 5, .subslice_mask = 0xfff, .eu_fuse = 0xff,
     .l3_fuse = 0x300f0},
};

const struct model *model;
bool tracing;
static int wake_event;

void note(const char *format, ...)
{
    char text[512];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof(text), format, arguments);
    va_end(arguments);
    fprintf(stderr, "pci-gpu: %s\n", text);
}

void die(const char *what)
{
    note("%s: %m", what);
    exit(EXIT_FAILURE);
}

uint64_t now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * UINT64_C(1000000) + now.tv_nsec / 1000;
}

void wake_main_loop(void)
{
    eventfd_write(wake_event, 1);
}

static void serve(int socket)
{
    struct pollfd files[] = {{socket, POLLIN, 0}, {wake_event, POLLIN, 0}};

    for (;;) {
        bool busy = guc_run();

        busy |= execlists_run();
        poll(files, ARRAY_SIZE(files), busy ? POLL_MS : -1);
        if (files[0].revents && !vfio_user_serve(socket))
            return;
        if (files[1].revents)
            eventfd_read(wake_event, &(eventfd_t){0});
    }
}

int main(int argc, char **argv)
{
    if (argc == 3 && !strcmp(argv[1], "--firmware")) {
        guc_write_firmware(argv[2]);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; argc == 3 && i < ARRAY_SIZE(models); i++)
        if (!strcmp(argv[1], models[i].target))
            model = &models[i];
    if (!model) {
        note("usage: pci-gpu TARGET SOCKET, or pci-gpu --firmware FILE");
        return EXIT_FAILURE;
    }

    tracing = getenv("PCI_GPU_TRACE");
    wake_event = eventfd(0, 0);
    registers_init();
    serve(vfio_user_accept(argv[2]));
    return EXIT_SUCCESS;
}
