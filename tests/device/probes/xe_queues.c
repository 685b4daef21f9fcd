/* SPDX-License-Identifier: MIT */
/* xe's queues and batches. */
#include "xe.h"

#define BATCH_ADDRESS MIB
#define FENCE_ADDRESS (BATCH_ADDRESS + PAGE)
#define DATA_ADDRESS GIB

/* A queue, in a VM of its own that holds a batch and a user fence. */
struct runner {
    uint32_t vm, queue;
    uint32_t *batch;
    uint64_t *fence;
};

uint32_t xe_new_queue(uint32_t vm, uint16_t engine_class)
{
    struct xe_engine engine = {.engine_class = engine_class};
    struct xe_queue_create create = {
        .width = 1, .engine_count = 1, .engines = AT(engine), .vm = vm};

    MUST(call(XE_IOCTL_QUEUE_CREATE, &create));
    return create.queue;
}

static struct runner new_runner(uint32_t vm_flags)
{
    uint32_t vm = xe_new_vm(vm_flags), object = xe_new_object(vm, XE_CPU_WRITE_BACK);
    uint32_t *batch = xe_map(object);

    write_end(batch);
    xe_bind_now(vm, (struct xe_binding){.handle = object,
                                        .address = BATCH_ADDRESS,
                                        .size = OBJECT_BYTES,
                                        .pat_index = xe_coherent_pat_index()});
    return (struct runner){vm, xe_new_queue(vm, XE_ENGINE_RENDER), batch,
                           (uint64_t *)batch + PAGE / sizeof(uint64_t)};
}

static int submit(struct runner runner, struct xe_sync sync)
{
    return call(XE_IOCTL_EXEC, &(struct xe_exec){.queue = runner.queue,
                                                 .address = BATCH_ADDRESS,
                                                 .batch_count = 1,
                                                 .sync_count = 1,
                                                 .syncs = AT(sync)});
}

static struct xe_sync user_fence(uint64_t address, uint64_t value)
{
    return (struct xe_sync){
        .type = XE_SYNC_USER_FENCE, .flags = XE_SYNC_SIGNAL, .address = address, .value = value};
}

static int run(struct runner runner)
{
    *runner.fence = 0;
    return submit(runner, user_fence(FENCE_ADDRESS, 1))
               ?: xe_wait_for(runner.fence, 1, runner.queue);
}

static void probe_create(void)
{
    struct {
        struct xe_queue_create call;
        struct xe_engine engines[10];
    } it, valid = {.call = {.width = 1,
                            .engine_count = 1,
                            .engines = AT(it.engines),
                            .vm = xe_new_vm(XE_VM_LONG_RUNNING)}};

    SUBJECT("EXEC_QUEUE_CREATE", XE_IOCTL_QUEUE_CREATE);
    PROBE("valid", UNCHANGED);
    PROBE("reserved", it.call.zero[1] = 1);
    PROBE("unknown flag", it.call.flags = UNKNOWN_FLAG);
    PROBE("low latency", it.call.flags = XE_QUEUE_LOW_LATENCY);
    PROBE("unknown VM", it.call.vm = UNKNOWN_ID);
    PROBE("no width", it.call.width = 0);
    PROBE("one engine side by side", it.call.width = 2);
    PROBE("no engines", it.call.engine_count = 0);
    PROBE("one engine nine times", it.call.engine_count = 9);
    PROBE("one engine ten times", it.call.engine_count = 10);
    PROBE("two classes", it.call.engine_count = 2, it.engines[1].engine_class = XE_ENGINE_COPY);
    PROBE("unmapped engines", it.call.engines = UNMAPPED);
    PROBE("engine's padding", it.engines->zero = 1);
    PROBE("copy engine", it.engines->engine_class = XE_ENGINE_COPY);
    PROBE("compute engine", it.engines->engine_class = XE_ENGINE_COMPUTE);
    PROBE("unknown class", it.engines->engine_class = 9);
    PROBE("unknown instance", it.engines->instance = 9);
    PROBE("unknown GT", it.engines->gt = 9);

    valid.engines->engine_class = XE_ENGINE_BIND;
    SUBJECT("EXEC_QUEUE_CREATE for binds", XE_IOCTL_QUEUE_CREATE);
    PROBE("valid", UNCHANGED);
    PROBE("two engines", it.call.engine_count = 2);
    PROBE("second instance", it.engines->instance = 1);
    PROBE("unknown VM", it.call.vm = UNKNOWN_ID);
}

static void probe_properties(void)
{
    const struct xe_engine engine = {0};
    struct {
        struct xe_queue_create call;
        struct xe_property set;
    } it, valid = {{.extensions = AT(it.set),
                    .width = 1,
                    .engine_count = 1,
                    .engines = AT(engine),
                    .vm = xe_new_vm(XE_VM_LONG_RUNNING)},
                   {.property = XE_QUEUE_PRIORITY, .value = XE_PRIORITY_LOW}};

    SUBJECT("EXEC_QUEUE_CREATE with a property", XE_IOCTL_QUEUE_CREATE);
    PROBE("low priority", UNCHANGED);
    PROBE("high priority", it.set.value = XE_PRIORITY_HIGH);
    PROBE("unknown priority", it.set.value = XE_PRIORITY_HIGH + 1);
    PROBE("timeslice of 1 us", it.set.property = XE_QUEUE_TIMESLICE, it.set.value = 1);
    PROBE("timeslice of 10 s", it.set.property = XE_QUEUE_TIMESLICE, it.set.value = 10000000);
    PROBE("longer timeslice", it.set.property = XE_QUEUE_TIMESLICE, it.set.value = 10000001);
    PROBE("no timeslice", it.set.property = XE_QUEUE_TIMESLICE);
    PROBE("unknown property", it.set.property = UNKNOWN_ID);
    PROBE("unknown extension", it.set.zero = 1);
    PROBE("extension's padding", it.set.zero = UINT64_C(1) << 32);
    PROBE("padding", it.set.more_zero = 1);
    PROBE("reserved", it.set.last_zero[1] = 1);
    PROBE("unmapped", it.set.next = UNMAPPED);
    PROBE("endless chain", it.set.next = AT(it.set));
}

static void probe_ban(void)
{
    struct xe_queue_ban it, valid = {.queue = xe_new_queue(xe_new_vm(0), XE_ENGINE_RENDER)};

    SUBJECT("EXEC_QUEUE_GET_PROPERTY", XE_IOCTL_QUEUE_BAN);
    PROBE("valid", UNCHANGED);
    PROBE("extension", it.extensions = AT(it));
    PROBE("reserved", it.zero[1] = 1);
    PROBE("unknown queue", it.queue = UNKNOWN_ID);
    PROBE("unknown property", it.property = UNKNOWN_ID);
    PROBE("both unknown", it.property = it.queue = UNKNOWN_ID);
}

static void probe_destroy(void)
{
    struct xe_destroy it, valid = {.id = xe_new_queue(xe_new_vm(0), XE_ENGINE_RENDER)};

    SUBJECT("EXEC_QUEUE_DESTROY", XE_IOCTL_QUEUE_DESTROY);
    PROBE("padding", it.zero[0] = 1);
    PROBE("reserved", it.zero[4] = 1);
    PROBE("valid", UNCHANGED);
    PROBE("again", UNCHANGED);
}

static void probe_exec(void)
{
    const struct runner runner = new_runner(XE_VM_LONG_RUNNING), ordinary = new_runner(0);
    const struct xe_sync done = {.type = XE_SYNC_SYNCOBJ, .address = new_syncobj(true)};
    struct {
        struct xe_exec call;
        struct xe_sync syncs[2];
    } it, valid = {{.queue = runner.queue,
                    .address = BATCH_ADDRESS,
                    .batch_count = 1,
                    .sync_count = 1,
                    .syncs = AT(it.syncs)},
                   {user_fence(FENCE_ADDRESS + 8, 1)}};

    SUBJECT("EXEC", XE_IOCTL_EXEC);
    PROBE("valid", UNCHANGED);
    PROBE("extension", it.call.extensions = AT(it));
    PROBE("padding", it.call.zero[0] = 1);
    PROBE("reserved", it.call.zero[10] = 1);
    PROBE("unknown queue", it.call.queue = UNKNOWN_ID);
    PROBE("a queue for binds", it.call.queue = xe_new_queue(runner.vm, XE_ENGINE_BIND));
    PROBE("no batch", it.call.batch_count = 0);
    PROBE("two batches", it.call.batch_count = 2);
    PROBE("no syncs", it.call.sync_count = 0);
    PROBE("too many syncs", it.call.sync_count = XE_MAX_SYNCS + 1);
    PROBE("unmapped syncs", it.call.syncs = UNMAPPED);
    PROBE("fence within a qword", it.syncs->address += 4);
    PROBE("fence to wait for", it.syncs->flags = 0);
    PROBE("two fences", it.syncs[1] = it.syncs[0], it.call.sync_count = 2);
    PROBE("after a syncobj", it.syncs[1] = done, it.call.sync_count = 2);
    PROBE("syncobj to signal, long-running", it.syncs[0] = done, it.syncs->flags = XE_SYNC_SIGNAL);
    PROBE("syncobj to signal", it.syncs[0] = done, it.syncs->flags = XE_SYNC_SIGNAL,
          it.call.queue = ordinary.queue);
    ANSWER("to its end", run(runner));
    ANSWER("to its end, not long-running", run(ordinary));
}

/* A batch that spins holds up a bind, by way of a syncobj. */
static void probe_pending_bind(void)
{
    const struct runner spinner = new_runner(0);
    const uint32_t vm = xe_new_vm(XE_VM_LONG_RUNNING), syncobj = new_syncobj(false);
    uint64_t fence = 0;
    struct xe_sync syncs[] = {user_fence(AT(fence), 1),
                              {.type = XE_SYNC_SYNCOBJ, .address = syncobj}};
    struct xe_bind held_up = {.vm = vm,
                              .binding_count = 1,
                              .binding = {.handle = xe_new_object(vm, XE_CPU_WRITE_BACK),
                                          .size = OBJECT_BYTES,
                                          .pat_index = xe_coherent_pat_index()},
                              .sync_count = ARRAY_SIZE(syncs),
                              .syncs = AT(syncs)};
    struct xe_bind it, valid = {.vm = vm,
                                .binding_count = 1,
                                .binding = {.action = XE_BIND_NOTHING, .size = OBJECT_BYTES}};

    write_loop(spinner.batch, BATCH_ADDRESS);
    MUST(submit(spinner, (struct xe_sync){.flags = XE_SYNC_SIGNAL, .address = syncobj}));
    MUST(call(XE_IOCTL_BIND, &held_up));

    SUBJECT("before a bind's fence", XE_IOCTL_BIND);
    ANSWER("its syncobj", wait_for_syncobj(syncobj, 0));
    PROBE("unmap it", UNCHANGED);
    PROBE("unmap part of it", it.binding.size = PAGE);
    PROBE("bind over it", it.binding = held_up.binding);
    PROBE("unmap beside it", it.binding.address = OBJECT_BYTES);

    write_end(spinner.batch);
    SUBJECT("after a bind's fence", XE_IOCTL_BIND);
    ANSWER("the fence", xe_wait_for(&fence, 1, 0));
    ANSWER("its syncobj", wait_for_syncobj(syncobj, PATIENCE_NS));
    PROBE("unmap it", UNCHANGED);
}

static int store_to(uint32_t vm_flags, struct xe_binding binding)
{
    struct runner runner = new_runner(XE_VM_LONG_RUNNING | vm_flags);

    binding.address = DATA_ADDRESS;
    binding.size = OBJECT_BYTES;
    binding.pat_index = xe_coherent_pat_index();
    xe_bind_now(runner.vm, binding);
    write_store(runner.batch, DATA_ADDRESS);
    return run(runner);
}

static void probe_pages(void)
{
    const uint32_t object = xe_new_object(0, XE_CPU_WRITE_BACK);

    SUBJECT("a batch that stores");
    ANSWER("to an object", store_to(0, (struct xe_binding){.handle = object}));
    ANSWER("to a read-only object",
           store_to(0, (struct xe_binding){.handle = object, .flags = XE_BIND_READ_ONLY}));
    ANSWER("to null pages", store_to(0, (struct xe_binding){.flags = XE_BIND_NULL}));
    ANSWER("to the scratch page",
           store_to(XE_VM_SCRATCH_PAGE, (struct xe_binding){.action = XE_BIND_NOTHING}));
}

static void probe_fault(void)
{
    struct runner runner = new_runner(XE_VM_LONG_RUNNING);

    write_store(runner.batch, DATA_ADDRESS);
    SUBJECT("a batch that faults");
    ANSWER("its fence", run(runner));
    write_end(runner.batch);
    ANSWER("the next batch", run(runner));
    runner.queue = xe_new_queue(runner.vm, XE_ENGINE_RENDER);
    ANSWER("a new queue's batch", run(runner));
}

void probe_xe_queues(void)
{
    probe_create();
    probe_properties();
    probe_ban();
    probe_destroy();
    probe_exec();
    probe_pending_bind();
    probe_pages();
    probe_fault();
}
