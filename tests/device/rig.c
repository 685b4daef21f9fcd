/* See rig.h. */
#include "rig.h"

#include <fcntl.h>

#include "base/alloc.h"
#include "hw/layout.h"
#include "tools/render-node/listen.h"

const struct setup all_setups[] = {
    {"tgllp", "soft", ""}, {"skl", "i915", ""}, {"dg2", "i915", ""}, {"mtl", "i915", ""},
    {"tgllp", "xe", ""},   {"mtl", "xe", ""},   {"bmg", "xe", ""},   {0},
};

static char **reports;
static size_t report_count;

static void keep_report(const char *report)
{
    *XAPPEND(reports, report_count) = xstrdup(report);
}

void node_choose(struct setup setup)
{
    while (report_count)
        free(reports[--report_count]);
    free(TAKE_POINTER(reports));
    render_node_listen(keep_report);
    setenv("RENDER_NODE_PRODUCT", setup.product, true);
    setenv("RENDER_NODE_DRIVER", strcmp(setup.driver, "xe") == 0 ? "xe" : "i915", true);
    setenv("RENDER_NODE_FAULTS", setup.faults, true);
}

unsigned node_report_count(const char *start)
{
    unsigned count = 0;

    for (size_t i = 0; i < report_count; i++)
        count += strncmp(reports[i], start, strlen(start)) == 0;
    return count;
}

static unsigned count_descriptors(void)
{
    unsigned count = 0;

    for (int fd = 0; fd < 256; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

/* libuv and the node each keep descriptors from their first use on. */
static void warm_up(void)
{
    uv_loop_t loop;

    assert_int_equal(uv_loop_init(&loop), 0);
    assert_int_equal(uv_loop_close(&loop), 0);
    node_choose(*HARDWARE_SETUPS);
    close(open("/dev/dri/renderD128", O_RDWR));
}

void rig_open(struct rig *rig, struct setup setup, struct device_options options)
{
    warm_up();
    *rig = (struct rig){.descriptors_before = count_descriptors()};
    node_choose(setup);
    assert_int_equal(uv_loop_init(&rig->loop), 0);
    device_list_open(&rig->list, &options);

    for (size_t i = 0; i < rig->list.count && !rig->device; i++)
        if (strcmp(rig->list.devices[i]->driver, setup.driver) == 0)
            rig->device = rig->list.devices[i];
}

bool rig_try_start(struct rig *rig, int priority, struct error *error)
{
    rig->started = rig->started ||
                   device_start(rig->device, (struct device_sharing){.priority = priority}, error);
    if (rig->started)
        rig->queue = device_queue_new(rig->device, &rig->loop, error);
    return rig->queue;
}

void rig_start(struct rig *rig, struct setup setup)
{
    struct error error;

    rig_open(rig, setup,
             (struct device_options){.soft_devices = SOFT_DEVICES_ON, .allow_unpreemptible = true});
    assert_non_null(rig->device);
    if (!rig_try_start(rig, 0, &error))
        fail_msg("%s", error.message);
}

void rig_close(struct rig *rig)
{
    if (rig->started)
        device_stop(rig->device);
    uv_run(&rig->loop, UV_RUN_DEFAULT);
    device_list_close(&rig->list);
    assert_int_equal(uv_loop_close(&rig->loop), 0);

    if (node_report_count("refused") || node_report_count("outlived") ||
        node_report_count("leaked") !=
            node_report_count("leaked: 0 handles, 0 mappings, 0 descriptors")) {
        for (size_t i = 0; i < report_count; i++)
            print_error("%s\n", reports[i]);
        fail_msg("on %s", getenv("RENDER_NODE_PRODUCT"));
    }
    assert_int_equal(count_descriptors(), rig->descriptors_before);
}

struct device_memory *rig_allocate(struct rig *rig, uint64_t size, enum device_memory_use use)
{
    struct error error;
    struct device_memory *memory = device_allocate(rig->device, size, use, &error);

    if (!memory)
        fail_msg("%s", error.message);
    return memory;
}

static void on_done(struct device_submission *submission)
{
    CONTAINER_OF(submission, struct rig, submission)->done = true;
}

/* A batch first copies its own first dword, which is not 0, to this one. */
enum {
    START_MARK = 1023
};

static bool has_started(const struct device_submission *submission)
{
    return dwords_of(submission->batch)[START_MARK];
}

static bool submit(struct rig *rig, uint64_t to, uint64_t from, bool endless, struct error *error)
{
    enum hw_isa isa = rig->device->gpu.product->generation->isa;
    struct device_submission *submission = &rig->submission;

    if (!submission->batch)
        submission->batch = device_allocate(rig->device, 4 * KIB, DEVICE_MEMORY_CONTROL, error);
    if (!submission->batch)
        return false;

    const struct gpu_span *span = &submission->batch->span;
    uint32_t *next = (uint32_t *)span->map;
    next[START_MARK] = 0;
    next += hw_mi_copy_mem_mem_pack(
        isa, next,
        &(struct hw_mi_copy_mem_mem){.destination = span->address + START_MARK * sizeof(*next),
                                     .source = span->address});
    next += hw_mi_copy_mem_mem_pack(
        isa, next, &(struct hw_mi_copy_mem_mem){.destination = to, .source = from});
    if (endless)
        next += hw_mi_batch_buffer_start_pack(
            isa, next,
            &(struct hw_mi_batch_buffer_start){.per_process_gtt = true, .address = span->address});
    next += hw_mi_batch_buffer_end_pack(isa, next, &(struct hw_mi_batch_buffer_end){0});

    submission->start_address = span->address;
    submission->command_bytes = (uint8_t *)next - span->map;
    submission->done = on_done;
    submission->has_started = has_started;
    rig->done = false;
    return device_submit(rig->queue, submission, error);
}

bool rig_submit_copy(struct rig *rig, uint64_t to, uint64_t from, struct error *error)
{
    return submit(rig, to, from, false, error);
}

void rig_submit_endless_copy(struct rig *rig, uint64_t to, uint64_t from)
{
    struct error error;

    assert_true(submit(rig, to, from, true, &error));
}

enum error_kind rig_wait(struct rig *rig)
{
    uv_run(&rig->loop, UV_RUN_DEFAULT);
    assert_true(rig->done);
    return rig->submission.error.kind;
}

enum error_kind rig_copy(struct rig *rig, uint64_t to, uint64_t from)
{
    struct error error;

    return rig_submit_copy(rig, to, from, &error) ? rig_wait(rig) : error.kind;
}

void rig_check_works(struct rig *rig)
{
    struct device_memory *buffer = rig_allocate(rig, 8, DEVICE_MEMORY_BUFFER);

    dwords_of(buffer)[0] = 42;
    assert_int_equal(rig_copy(rig, buffer->span.address + 4, buffer->span.address), ERROR_NONE);
    assert_int_equal(dwords_of(buffer)[1], 42);
    device_free(rig->device, buffer);
}
