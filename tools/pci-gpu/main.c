/* SPDX-License-Identifier: MIT */
/* Serves one QEMU, and exits when it has gone. */
#include <fcntl.h>
#include <getopt.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>

#include "pci_gpu.h"

#define POLL_MS 1 /* nothing tells us when the guest writes to a semaphore */
#define EXIT_USAGE 2

/* Ids that the oldest driver for each product knows. */
static const struct {
    const char *target;
    uint16_t pci_id;
} parts[] = {
    {"tgllp", 0x9a49}, {"mtl", 0x7d45}, {"lnl", 0x64a0}, {"bmg", 0xe20b}, {"ptl", 0xb080},
};

struct model model = {.read_count_file = -1};
static int wake_event;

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

static void choose_model(const char *target, bool small_bar)
{
    for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
        if (!strcmp(target, parts[i].target))
            model.pci_id = parts[i].pci_id;
    }
    if (!model.pci_id)
        errx(EXIT_USAGE, "the target is tgllp, mtl, lnl, bmg or ptl, not %s", target);

    model.product = hw_product_by_target(target);
    model.isa = model.product->generation->isa;
    model.bar_bytes = model.product->discrete && !small_bar ? CARD_BYTES : SMALL_BAR_BYTES;
    if (!model.product->discrete && (small_bar || model.read_count_file >= 0))
        errx(EXIT_USAGE, "--small-bar and --count-reads are for a card, which %s is not", target);
}

static _Noreturn void usage(void)
{
    fputs("usage: pci-gpu [--small-bar] [--count-reads FILE] TARGET SOCKET\n"
          "       pci-gpu --firmware FILE\n",
          stderr);
    exit(EXIT_USAGE);
}

int main(int argc, char **argv)
{
    static const struct option options[] = {
        {"small-bar", no_argument, NULL, 's'},
        {"count-reads", required_argument, NULL, 'c'},
        {"firmware", required_argument, NULL, 'f'},
        {0},
    };
    bool small_bar = false;

    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        switch (option) {
        case 's':
            small_bar = true;
            break;
        case 'c':
            model.read_count_file = creat(optarg, 0666);
            if (model.read_count_file < 0 || dprintf(model.read_count_file, "0\n") < 0)
                err(EXIT_FAILURE, "%s", optarg);
            break;
        case 'f':
            guc_write_firmware(optarg);
            return EXIT_SUCCESS;
        default:
            usage();
        }
    }
    if (argc - optind != 2)
        usage();

    choose_model(argv[optind], small_bar);
    model.tracing = getenv("PCI_GPU_TRACE");
    wake_event = eventfd(0, 0);
    registers_init();
    serve(vfio_user_accept(argv[optind + 1]));
    return EXIT_SUCCESS;
}
