/* Finds the devices. */
#include <sched.h>

#include "base/alloc.h"
#include "device/backend.h"

const unsigned long device_ioctls[] = {0};
const size_t device_ioctl_count = 0;

static unsigned processor_count(void)
{
    cpu_set_t set;

    return sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set) : 1;
}

void device_list_open(struct device_list *list, const struct device_options *options)
{
    unsigned threads = options->soft_threads ?: processor_count();

    *list = (struct device_list){0};
    for (size_t i = 0; i < hw_product_count && options->soft_devices != SOFT_DEVICES_OFF; i++)
        *XAPPEND(list->devices, list->count) = &soft_backend_new(&hw_products[i], threads)->device;
}

void device_list_close(struct device_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct backend *backend = backend_of(list->devices[i]);

        if (backend->started)
            backend_memory_finish(backend);
        backend->ops->destroy(backend);
    }
    for (size_t i = 0; i < list->problem_count; i++)
        free(list->problems[i]);
    free(list->devices);
    free(list->problems);
    *list = (struct device_list){0};
}
