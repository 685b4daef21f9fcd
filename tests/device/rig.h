/* A device on the strict render node, or a software one, with batches that need no kernel. */
#pragma once

#include "support/unit.h"

#include "device/device.h"

struct setup {
    const char *product;
    const char *driver;
    const char *faults;
};

struct rig {
    uv_loop_t loop;
    struct device_list list;
    struct device *device;
    struct device_queue *queue;
    bool started;
    struct device_submission submission;
    bool done;
    unsigned descriptors_before;
};

/* One of each kind of device, ending with an empty row; the first is the software device. */
extern const struct setup all_setups[];
#define HARDWARE_SETUPS (all_setups + 1)

/* Sets the node up, and forgets its reports. */
void node_choose(struct setup setup);
unsigned node_report_count(const char *start);

void rig_open(struct rig *rig, struct setup setup, struct device_options options);
bool rig_try_start(struct rig *rig, int priority, struct error *error);
void rig_start(struct rig *rig, struct setup setup);

/* Fails the test if the node refused a call, or any work or resource is left over. */
void rig_close(struct rig *rig);

struct device_memory *rig_allocate(struct rig *rig, uint64_t size, enum device_memory_use use);

/* These write a batch that copies one dword, or that does so for ever, and submit it. */
bool rig_submit_copy(struct rig *rig, uint64_t to, uint64_t from, struct error *error);
void rig_submit_endless_copy(struct rig *rig, uint64_t to, uint64_t from);

/* Runs the loop until the submission is done. */
enum error_kind rig_wait(struct rig *rig);
enum error_kind rig_copy(struct rig *rig, uint64_t to, uint64_t from);

/* Has the GPU copy a dword within a new buffer, and checks the result. */
void rig_check_works(struct rig *rig);

static inline volatile uint32_t *dwords_of(const struct device_memory *memory)
{
    return (volatile uint32_t *)memory->span.map;
}
