/* Finds the Intel GPUs and opens them, or offers software devices in their place. */
#include <fcntl.h>
#include <grp.h>
#include <linux/sync_file.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xf86drm.h>

#include "base/alloc.h"
#include "device/i915.h"
#include "device/xe_uapi.h"

enum {
    INTEL_VENDOR_ID = 0x8086,
    MAX_DRM_DEVICES = 64,
};

static const struct node_driver *const drivers[] = {&i915_driver, &xe_driver};

const unsigned long device_ioctls[] = {
    DRM_IOCTL_GEM_CLOSE,
    DRM_IOCTL_SYNCOBJ_CREATE,
    DRM_IOCTL_SYNCOBJ_DESTROY,
    DRM_IOCTL_SYNCOBJ_HANDLE_TO_FD,
    DRM_IOCTL_SYNCOBJ_WAIT,
    SYNC_IOC_FILE_INFO,

    DRM_IOCTL_I915_GEM_CONTEXT_CREATE_EXT,
    DRM_IOCTL_I915_GEM_CONTEXT_DESTROY,
    DRM_IOCTL_I915_GEM_CONTEXT_SETPARAM,
    DRM_IOCTL_I915_GEM_CREATE_EXT,
    DRM_IOCTL_I915_GEM_EXECBUFFER2,
    DRM_IOCTL_I915_GEM_MMAP_OFFSET,
    DRM_IOCTL_I915_GEM_SET_CACHING,
    DRM_IOCTL_I915_GEM_THROTTLE,
    DRM_IOCTL_I915_GEM_USERPTR,
    DRM_IOCTL_I915_GEM_VM_CREATE,
    DRM_IOCTL_I915_GEM_VM_DESTROY,
    DRM_IOCTL_I915_GET_RESET_STATS,

    XE_IOCTL_BIND,
    XE_IOCTL_EXEC,
    XE_IOCTL_OBJECT_CREATE,
    XE_IOCTL_OBJECT_OFFSET,
    XE_IOCTL_QUEUE_CREATE,
    XE_IOCTL_QUEUE_DESTROY,
    XE_IOCTL_VM_CREATE,
    XE_IOCTL_VM_DESTROY,
    XE_IOCTL_WAIT,
};
const size_t device_ioctl_count = ARRAY_SIZE(device_ioctls);

DEFINE_CLEANUP(drmVersionPtr, drmFreeVersion)

#define REFUSE(...) FAIL(error, ERROR_NO_SUCH_DEVICE, NULL, __VA_ARGS__)

static bool explain_open_failure(const char *path, struct error *error)
{
    int cause = errno;
    struct stat status;

    if (cause != EACCES)
        return REFUSE("cannot open %s: %s", path, strerror(cause));

    const struct group *group = stat(path, &status) == 0 ? getgrgid(status.st_gid) : NULL;
    return REFUSE("cannot open %s: %s; the user that runs zebind must join the group \"%s\"", path,
                  strerror(cause), group && group->gr_gid ? group->gr_name : "render");
}

static bool identify(uint16_t pci_id, const struct hw_product **product, struct error *error)
{
    const struct hw_refusal *refusal = hw_refusal_by_pci_id(pci_id);

    if (refusal)
        return REFUSE("%s (%s) cannot be used: %s", refusal->name, refusal->generation,
                      refusal->reason);
    *product = hw_product_by_pci_id(pci_id);
    return *product || REFUSE("this version of zebind does not know the PCI id 0x%04x", pci_id);
}

static bool find_driver(int fd, const struct hw_product *product, const struct node_driver **driver,
                        struct error *error)
{
    CLEANUP(drmFreeVersion) drmVersionPtr version = drmGetVersion(fd);

    if (!version)
        return REFUSE("its kernel driver gives no name: %s", strerror(errno));
    for (size_t i = 0; i < ARRAY_SIZE(drivers); i++) {
        *driver = drivers[i];
        if (!strcmp(version->name, drivers[i]->name) &&
            product->generation->drivers & drivers[i]->id)
            return true;
    }
    return REFUSE("zebind cannot drive %s through the kernel driver \"%s\"", product->name,
                  version->name);
}

static bool add_gpu(struct device_list *list, const drmDevice *found, const char *name,
                    const struct device_options *options, struct error *error)
{
    const char *path = found->nodes[DRM_NODE_RENDER];
    const struct hw_product *product = NULL;
    const struct node_driver *driver = NULL;
    struct node *node;

    if (!identify(found->deviceinfo.pci->device_id, &product, error))
        return false;

    CLEANUP(close) int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        return explain_open_failure(path, error);
    if (!find_driver(fd, product, &driver, error))
        return false;

    int result = node_new(driver, product, name, fd, &node);
    if (result < 0)
        return REFUSE("%s does not describe the GPU at %s (zebind needs Linux 6.1 or later): %s",
                      driver->name, path, strerror(-result));
    take_fd(&fd);
    node->base.device.pci_id = found->deviceinfo.pci->device_id;

    if (!node->can_preempt && !options->allow_unpreemptible) {
        device_close(&node->base.device);
        return REFUSE("%s cannot preempt a kernel, so one client could stall all others and the "
                      "display; to use it anyway, pass --allow-unpreemptible or set "
                      "allow_unpreemptible in the configuration",
                      product->name);
    }
    *XAPPEND(list->devices, list->count) = &node->base.device;
    return true;
}

static int compare_gpus(const void *a, const void *b)
{
    const struct device *left = *(struct device *const *)a, *right = *(struct device *const *)b;

    return right->gpu.product->discrete - left->gpu.product->discrete
               ?: strcmp(left->name, right->name);
}

static void add_gpus(struct device_list *list, const struct device_options *options)
{
    drmDevicePtr found[MAX_DRM_DEVICES];
    int count = drmGetDevices2(0, found, ARRAY_SIZE(found));

    for (int i = 0; i < count; i++) {
        if (found[i]->bustype != DRM_BUS_PCI ||
            !(found[i]->available_nodes & 1 << DRM_NODE_RENDER) ||
            found[i]->deviceinfo.pci->vendor_id != INTEL_VENDOR_ID)
            continue;

        const drmPciBusInfo *bus = found[i]->businfo.pci;
        CLEANUP(free)
        char *name = xasprintf("pci-%04x:%02x:%02x.%x", bus->domain, bus->bus, bus->dev, bus->func);
        struct error error;

        if (!add_gpu(list, found[i], name, options, &error))
            *XAPPEND(list->problems, list->problem_count) =
                xasprintf("%s: %s", name, error.message);
    }
    if (count > 0)
        drmFreeDevices(found, count);
    if (list->count)
        qsort(list->devices, list->count, sizeof(void *), compare_gpus);
}

static unsigned processor_count(void)
{
    cpu_set_t set;

    return sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : 1;
}

static void add_soft_devices(struct device_list *list, unsigned threads)
{
    for (size_t i = 0; i < hw_product_count; i++)
        *XAPPEND(list->devices, list->count) = &soft_backend_new(&hw_products[i], threads)->device;
}

void device_list_open(struct device_list *list, const struct device_options *options)
{
    *list = (struct device_list){0};
    add_gpus(list, options);

    bool has_intel_gpu = list->count || list->problem_count;
    if (options->soft_devices == SOFT_DEVICES_ON ||
        (options->soft_devices == SOFT_DEVICES_AUTO && !has_intel_gpu))
        add_soft_devices(list, options->soft_threads ?: processor_count());

    for (size_t i = 0; i < list->count; i++)
        list->devices[i]->debug_batches = options->debug_batches;
}

void device_list_remove(struct device_list *list, size_t index)
{
    device_close(list->devices[index]);
    memmove(&list->devices[index], &list->devices[index + 1],
            (--list->count - index) * sizeof(void *));
}

void device_list_close(struct device_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        device_close(list->devices[i]);
    for (size_t i = 0; i < list->problem_count; i++)
        free(list->problems[i]);
    free(list->devices);
    free(list->problems);
    *list = (struct device_list){0};
}
