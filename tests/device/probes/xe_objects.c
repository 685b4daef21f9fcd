/* SPDX-License-Identifier: MIT */
/* xe's queries, objects and VMs. */
#include "xe.h"

uint32_t xe_new_vm(uint32_t flags)
{
    struct xe_vm_create create = {.flags = flags};

    MUST(call(XE_IOCTL_VM_CREATE, &create));
    return create.vm;
}

uint32_t xe_new_object(uint32_t vm, enum xe_cpu_caching caching)
{
    struct xe_object_create create = {
        .size = OBJECT_BYTES, .placement = XE_PLACE_SYSTEM, .vm = vm, .cpu_caching = caching};

    MUST(call(XE_IOCTL_OBJECT_CREATE, &create));
    return create.handle;
}

uint32_t *xe_map(uint32_t handle)
{
    struct xe_object_offset request = {.handle = handle};

    MUST(call(XE_IOCTL_OBJECT_OFFSET, &request));
    return map_object(request.offset);
}

static void probe_query(void)
{
    struct {
        struct xe_query call;
        uint64_t reply[64];
    } it, valid = {.call = {.kind = XE_QUERY_CONFIG, .reply = AT(it.reply)}};

    MUST(call(XE_IOCTL_QUERY, &valid));
    SUBJECT("DEVICE_QUERY", XE_IOCTL_QUERY);
    PROBE("valid", UNCHANGED);
    PROBE("extension", it.call.extensions = AT(it.reply));
    PROBE("reserved", it.call.zero[1] = 1);
    PROBE("unknown query", it.call.kind = UNKNOWN_ID);
    PROBE("short reply", it.call.size -= 8);
    PROBE("long reply", it.call.size += 8);
    PROBE("unmapped reply", it.call.reply = UNMAPPED);
    PROBE("size alone", it.call.size = 0, it.call.reply = UNMAPPED);
}

static void probe_cycles(void)
{
    struct {
        struct xe_query call;
        struct xe_cycles cycles;
    } it, valid = {{.kind = XE_QUERY_CYCLES, .size = sizeof(it.cycles), .reply = AT(it.cycles)},
                   {.clock = CLOCK_MONOTONIC}};

    SUBJECT("DEVICE_QUERY of cycles", XE_IOCTL_QUERY);
    PROBE("valid", UNCHANGED);
    PROBE("the process's clock", it.cycles.clock = CLOCK_PROCESS_CPUTIME_ID);
    PROBE("unknown GT", it.cycles.engine.gt = 9);
    PROBE("unknown class", it.cycles.engine.engine_class = 9);
    PROBE("unknown instance", it.cycles.engine.instance = 9);
    PROBE("unmapped reply", it.call.reply = UNMAPPED);
}

void probe_xe_queries(void)
{
    probe_query();
    probe_cycles();
}

static void probe_create(void)
{
    struct xe_object_create it, valid = {.size = 64 * KIB,
                                         .placement = XE_PLACE_SYSTEM,
                                         .cpu_caching = XE_CPU_WRITE_COMBINED};

    SUBJECT("GEM_CREATE", XE_IOCTL_OBJECT_CREATE);
    PROBE("valid", UNCHANGED);
    PROBE("padding", it.zero[0] = 1);
    PROBE("reserved", it.zero[10] = 1);
    PROBE("handle", it.handle = 1);
    PROBE("no size", it.size = 0);
    PROBE("part of a page", it.size = PAGE + 1);
    PROBE("one page", it.size = PAGE);
    PROBE("no placement", it.placement = 0);
    PROBE("unknown placement", it.placement = 1 << 8);
    PROBE("no caching", it.cpu_caching = 0);
    PROBE("unknown caching", it.cpu_caching = 3);
    PROBE("write-back", it.cpu_caching = XE_CPU_WRITE_BACK);
    PROBE("unknown flag", it.flags = UNKNOWN_FLAG);
    PROBE("deferred", it.flags = XE_OBJECT_DEFERRED);
    PROBE("uncompressed", it.flags = XE_OBJECT_UNCOMPRESSED);
    PROBE("visible", it.flags = XE_OBJECT_VISIBLE);
    PROBE("scanout", it.flags = XE_OBJECT_SCANOUT);
    PROBE("write-back scanout", it.flags = XE_OBJECT_SCANOUT, it.cpu_caching = XE_CPU_WRITE_BACK);
    PROBE("private to a VM", it.vm = xe_new_vm(0));
    PROBE("unknown VM", it.vm = UNKNOWN_ID);

    valid.placement = XE_PLACE_LOCAL;
    SUBJECT("GEM_CREATE on a card", XE_IOCTL_OBJECT_CREATE);
    PROBE("valid", UNCHANGED);
    PROBE("one page", it.size = PAGE);
    PROBE("visible", it.flags = XE_OBJECT_VISIBLE);
    PROBE("write-back", it.cpu_caching = XE_CPU_WRITE_BACK);
    PROBE("or in system memory", it.placement |= XE_PLACE_SYSTEM);
    PROBE("or write-back in system memory", it.placement |= XE_PLACE_SYSTEM,
          it.cpu_caching = XE_CPU_WRITE_BACK);
    PROBE("larger than the card", it.size = 256 * GIB);
    PROBE("larger than the card, or in system memory", it.size = 256 * GIB,
          it.placement |= XE_PLACE_SYSTEM);
}

static void probe_offset(void)
{
    struct xe_object_offset it, valid = {.handle = xe_new_object(0, XE_CPU_WRITE_BACK)};

    SUBJECT("GEM_MMAP_OFFSET", XE_IOCTL_OBJECT_OFFSET);
    PROBE("extension", it.extensions = AT(it));
    PROBE("reserved", it.zero[1] = 1);
    PROBE("unknown flag", it.flags = UNKNOWN_FLAG);
    PROBE("unknown object", it.handle = UNKNOWN_ID);
    PROBE("valid", UNCHANGED);
    probe_mmap(it.offset);
}

static void probe_vm_create(void)
{
    struct xe_vm_create it, valid = {.flags = XE_VM_LONG_RUNNING};

    SUBJECT("VM_CREATE", XE_IOCTL_VM_CREATE);
    PROBE("valid", UNCHANGED);
    PROBE("extension", it.extensions = AT(it));
    PROBE("reserved", it.zero[1] = 1);
    PROBE("unknown flag", it.flags |= UNKNOWN_FLAG);
    PROBE("scratch page", it.flags |= XE_VM_SCRATCH_PAGE);
    PROBE("page faults", it.flags |= XE_VM_PAGE_FAULTS);
    PROBE("page faults, not long-running", it.flags = XE_VM_PAGE_FAULTS);
    PROBE("page faults and a scratch page", it.flags |= XE_VM_PAGE_FAULTS | XE_VM_SCRATCH_PAGE);
    PROBE("no overcommit", it.flags |= XE_VM_NO_OVERCOMMIT);
    PROBE("page faults and no overcommit", it.flags |= XE_VM_PAGE_FAULTS | XE_VM_NO_OVERCOMMIT);
}

static uint32_t vm_with_queue(uint32_t flags)
{
    uint32_t vm = xe_new_vm(flags);

    xe_new_queue(vm, XE_ENGINE_RENDER);
    return vm;
}

static void probe_vm_destroy(void)
{
    struct xe_destroy it, valid = {.id = xe_new_vm(XE_VM_LONG_RUNNING)};

    SUBJECT("VM_DESTROY", XE_IOCTL_VM_DESTROY);
    PROBE("padding", it.zero[0] = 1);
    PROBE("reserved", it.zero[4] = 1);
    PROBE("valid", UNCHANGED);
    PROBE("again", UNCHANGED);
    PROBE("with a queue", it.id = vm_with_queue(0));
    PROBE("with a long-running queue", it.id = vm_with_queue(XE_VM_LONG_RUNNING));
}

void probe_xe_objects(void)
{
    probe_create();
    probe_offset();
    probe_vm_create();
    probe_vm_destroy();
}
