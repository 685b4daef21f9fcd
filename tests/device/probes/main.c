/* SPDX-License-Identifier: MIT */
/* ioctl-probes NODE: prints "name: answer" for each probe, where the answer is "ok" or an errno. */
#include <drm.h>
#include <err.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "probes.h"

enum {
    MI_ARB_CHECK = 0x05 << 23,
    MI_BATCH_BUFFER_END = 0x0a << 23,
    MI_STORE_DATA_IMM = 0x20 << 23 | 2,
    MI_BATCH_BUFFER_START = 0x31 << 23 | 1 << 8 | 1, /* in the process's space; three dwords */
};

int node_fd;
struct subject subject;

int call(unsigned long request, void *argument)
{
    while (ioctl(node_fd, request, argument) < 0)
        if (errno != EINTR)
            return errno;
    return 0;
}

void must(int code, const char *text)
{
    if (code)
        errx(EXIT_FAILURE, "%s: %s", text, strerrorname_np(code));
}

void print_answer(const char *name, int code)
{
    printf("%s, %s: %s\n", subject.name, name, code ? strerrorname_np(code) : "ok");
}

void send_probe(const char *name, void *argument)
{
    int code = call(subject.request, argument);

    print_answer(name, code);
    if (!code && subject.settle)
        subject.settle();
}

static void *map(int protection, int flags, int fd, uint64_t offset)
{
    void *memory = mmap(NULL, OBJECT_BYTES, protection, flags, fd, offset);

    if (memory == MAP_FAILED)
        err(EXIT_FAILURE, "mmap");
    return memory;
}

uintptr_t user_memory(int protection)
{
    return (uintptr_t)map(protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

uint32_t *map_object(uint64_t offset)
{
    return map(PROT_READ | PROT_WRITE, MAP_SHARED, node_fd, offset);
}

void write_end(volatile uint32_t *batch)
{
    batch[0] = MI_BATCH_BUFFER_END;
}

void write_store(volatile uint32_t *batch, uint64_t address)
{
    batch[0] = MI_STORE_DATA_IMM;
    batch[1] = address;
    batch[2] = address >> 32;
    batch[3] = 1;
    write_end(batch + 4);
}

void write_loop(volatile uint32_t *batch, uint64_t address)
{
    batch[0] = MI_ARB_CHECK;
    batch[1] = MI_BATCH_BUFFER_START;
    batch[2] = address;
    batch[3] = address >> 32;
}

/* The drivers allow root more, and a worker is never root. */
static void drop_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    if (syscall(SYS_capset, &header, none) < 0)
        err(EXIT_FAILURE, "capset");
}

int main(int argc, char **argv)
{
    char driver[16] = "";
    struct drm_version version = {.name = driver, .name_len = sizeof(driver) - 1};

    if (argc != 2)
        errx(2, "usage: ioctl-probes NODE");
    node_fd = open(argv[1], O_RDWR | O_CLOEXEC);
    if (node_fd < 0)
        err(EXIT_FAILURE, "%s", argv[1]);
    drop_capabilities();
    setlinebuf(stdout);
    MUST(call(DRM_IOCTL_VERSION, &version));

    probe_drm();
    if (strcmp(driver, "i915") == 0) {
        probe_i915_queries();
        probe_i915_objects();
        probe_i915_contexts();
        probe_i915_execbuffer();
    } else if (strcmp(driver, "xe") == 0) {
        probe_xe_queries();
        probe_xe_objects();
        probe_xe_binds();
        probe_xe_queues();
    } else {
        errx(EXIT_FAILURE, "there are no probes for the driver \"%s\"", driver);
    }
    return close(node_fd) < 0;
}
