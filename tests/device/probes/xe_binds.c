/* SPDX-License-Identifier: MIT */
/* xe's binds, and the wait for a user fence. */
#include <stdio.h>
#include <sys/mman.h>

#include "xe.h"

#define ADDRESS (16 * MIB)
#define COMPRESSED_PAT_INDEX 9
#define NEVER_BOUND ((struct xe_binding){.action = XE_BIND_NOTHING, .size = PAGE})

static uint32_t vm;

int xe_wait_for(const uint64_t *fence, uint64_t value, uint32_t queue)
{
    return call(XE_IOCTL_WAIT, &(struct xe_wait){.pointer = (uintptr_t)fence,
                                                 .value = value,
                                                 .mask = UINT64_MAX,
                                                 .timeout_ns = PATIENCE_NS,
                                                 .queue = queue});
}

void xe_bind_now(uint32_t in_vm, struct xe_binding binding)
{
    uint64_t fence = 0;
    struct xe_sync sync = {
        .type = XE_SYNC_USER_FENCE, .flags = XE_SYNC_SIGNAL, .address = AT(fence), .value = 1};
    struct xe_bind request = {
        .vm = in_vm, .binding_count = 1, .binding = binding, .sync_count = 1, .syncs = AT(sync)};

    MUST(call(XE_IOCTL_BIND, &request));
    MUST(xe_wait_for(&fence, 1, 0));
}

uint16_t xe_coherent_pat_index(void)
{
    struct xe_bind request = {
        .vm = xe_new_vm(0),
        .binding_count = 1,
        .binding = {.handle = xe_new_object(0, XE_CPU_WRITE_BACK), .size = PAGE},
    };
    int code;

    while ((code = call(XE_IOCTL_BIND, &request)) && request.binding.pat_index < 8)
        request.binding.pat_index++;
    MUST(code);
    return request.binding.pat_index;
}

static void wait_for_binds(void)
{
    xe_bind_now(vm, NEVER_BOUND);
}

static struct xe_bind bind_of(struct xe_binding binding)
{
    binding.address = ADDRESS;
    binding.size = 64 * KIB;
    binding.pat_index = xe_coherent_pat_index();
    return (struct xe_bind){.vm = vm, .binding_count = 1, .binding = binding};
}

static uint64_t address_limit(void)
{
    struct xe_config config;

    MUST(call(
        XE_IOCTL_QUERY,
        &(struct xe_query){.kind = XE_QUERY_CONFIG, .size = sizeof(config), .reply = AT(config)}));
    return UINT64_C(1) << config.address_bits;
}

static void probe_request(void)
{
    struct {
        struct xe_bind call;
        struct xe_binding two[2];
    } it, valid = {bind_of((struct xe_binding){.handle = xe_new_object(vm, XE_CPU_WRITE_BACK)}),
                   {valid.call.binding, NEVER_BOUND}};

    SUBJECT("VM_BIND", XE_IOCTL_BIND, wait_for_binds);
    PROBE("valid", UNCHANGED);
    PROBE("extension", it.call.extensions = AT(it));
    PROBE("padding", it.call.zero = 1);
    PROBE("second padding", it.call.more_zero = 1);
    PROBE("reserved", it.call.last_zero[1] = 1);
    PROBE("unknown VM", it.call.vm = UNKNOWN_ID);
    PROBE("unknown queue", it.call.queue = UNKNOWN_ID);
    PROBE("a queue for batches", it.call.queue = xe_new_queue(vm, XE_ENGINE_RENDER));
    PROBE("a queue for binds", it.call.queue = xe_new_queue(vm, XE_ENGINE_BIND));
    PROBE("another VM's queue", it.call.binding_count = 0,
          it.call.queue = xe_new_queue(xe_new_vm(0), XE_ENGINE_BIND));
    PROBE("no operations", it.call.binding_count = 0);

    valid.call.binding_count = 2;
    valid.call.bindings = AT(it.two);
    PROBE("two operations", UNCHANGED);
    PROBE("a bad second operation", it.two[1].size = 0);
    PROBE("unmapped operations", it.call.bindings = UNMAPPED);
}

static void probe_object(void)
{
    struct xe_bind it,
        valid = bind_of((struct xe_binding){.handle = xe_new_object(0, XE_CPU_WRITE_BACK)});

    SUBJECT("VM_BIND of an object", XE_IOCTL_BIND, wait_for_binds);
    PROBE("valid", UNCHANGED);
    PROBE("over itself", UNCHANGED);
    PROBE("extension", it.binding.extensions = AT(it));
    PROBE("padding", it.binding.zero = 1);
    PROBE("reserved", it.binding.more_zero[6] = 1);
    PROBE("region", it.binding.prefetch_region = 1);
    PROBE("unknown operation", it.binding.action = XE_BIND_PREFETCH + 1);
    PROBE("unknown flag", it.binding.flags = UNKNOWN_FLAG);
    PROBE("read-only", it.binding.flags = XE_BIND_READ_ONLY);
    PROBE("immediate", it.binding.flags = XE_BIND_IMMEDIATE);
    PROBE("dumpable", it.binding.flags = XE_BIND_DUMPABLE);
    PROBE("no object", it.binding.handle = 0);
    PROBE("unknown object", it.binding.handle = UNKNOWN_ID);
    PROBE("another VM's object",
          it.binding.handle = xe_new_object(xe_new_vm(0), XE_CPU_WRITE_BACK));
    PROBE("no size", it.binding.size = 0);
    PROBE("one page", it.binding.size = it.binding.source = PAGE, it.binding.address += PAGE);
    PROBE("size within a page", it.binding.size += 64);
    PROBE("offset within a page", it.binding.source = 64);
    PROBE("address within a page", it.binding.address += 64);
    PROBE("its end", it.binding.source = OBJECT_BYTES - it.binding.size);
    PROBE("past its end", it.binding.source = OBJECT_BYTES - it.binding.size + PAGE);
    PROBE("at the last address", it.binding.address = address_limit() - it.binding.size);
    PROBE("past the last address", it.binding.address = address_limit() - PAGE);
    PROBE("at a sign-extended address", it.binding.address = -ADDRESS);
}

static void probe_local_object(void)
{
    struct xe_object_create create = {
        .size = OBJECT_BYTES, .placement = XE_PLACE_LOCAL, .cpu_caching = XE_CPU_WRITE_COMBINED};
    int code = call(XE_IOCTL_OBJECT_CREATE, &create);
    struct xe_bind it,
        valid = bind_of((struct xe_binding){.handle = code ? UNKNOWN_ID : create.handle});

    SUBJECT("VM_BIND of a card's memory", XE_IOCTL_BIND, wait_for_binds);
    PROBE("valid", UNCHANGED);
    PROBE("address within 64 KiB", it.binding.address = 2 * ADDRESS + PAGE);
    PROBE("offset within 64 KiB", it.binding.source = PAGE);
    PROBE("size within 64 KiB", it.binding.size = PAGE, it.binding.address = 3 * ADDRESS);
}

static void probe_user_memory(void)
{
    struct xe_bind it, valid = bind_of((struct xe_binding){
                           .action = XE_BIND_USER_MEMORY,
                           .source = user_memory(PROT_READ | PROT_WRITE),
                       });

    SUBJECT("VM_BIND of user memory", XE_IOCTL_BIND, wait_for_binds);
    PROBE("valid", UNCHANGED);
    PROBE("with an object", it.binding.handle = xe_new_object(0, XE_CPU_WRITE_BACK));
    PROBE("within a page", it.binding.source += 64);
    PROBE("unmapped", it.binding.source = UNMAPPED);
    PROBE("read-only", it.binding.source = user_memory(PROT_READ));
    PROBE("read-only, and bound so", it.binding.source = user_memory(PROT_READ),
          it.binding.flags = XE_BIND_READ_ONLY);
    PROBE("an object's mapping",
          it.binding.source = (uintptr_t)xe_map(xe_new_object(0, XE_CPU_WRITE_BACK)));
}

static void probe_other_operations(void)
{
    const uint32_t object = xe_new_object(0, XE_CPU_WRITE_BACK);
    struct xe_bind it, valid = bind_of((struct xe_binding){.flags = XE_BIND_NULL});

    SUBJECT("VM_BIND of null pages", XE_IOCTL_BIND, wait_for_binds);
    PROBE("valid", UNCHANGED);
    PROBE("with an object", it.binding.handle = object);
    PROBE("with an offset", it.binding.source = PAGE);
    PROBE("to unmap", it.binding.action = XE_BIND_NOTHING);

    valid = bind_of((struct xe_binding){.action = XE_BIND_NOTHING});
    SUBJECT("VM_BIND to unmap", XE_IOCTL_BIND, wait_for_binds);
    PROBE("part of a binding", it.binding.size = PAGE, it.binding.address += PAGE);
    PROBE("valid", UNCHANGED);
    PROBE("again", UNCHANGED);
    PROBE("with an object", it.binding.handle = object);
    PROBE("no size", it.binding.size = 0);
    PROBE("unknown PAT index", it.binding.pat_index = 32);

    valid = bind_of((struct xe_binding){.action = XE_BIND_PREFETCH});
    SUBJECT("VM_BIND to prefetch", XE_IOCTL_BIND, wait_for_binds);
    PROBE("valid", UNCHANGED);
    PROBE("to a card", it.binding.prefetch_region = 1);
    PROBE("unknown region", it.binding.prefetch_region = 8);
    PROBE("with an object", it.binding.handle = object);
    PROBE("no size", it.binding.size = 0);

    valid.binding = (struct xe_binding){.action = XE_BIND_NOWHERE, .handle = object};
    valid.binding.pat_index = xe_coherent_pat_index();
    SUBJECT("VM_BIND to unmap an object", XE_IOCTL_BIND, wait_for_binds);
    PROBE("valid", UNCHANGED);
    PROBE("no object", it.binding.handle = 0);
    PROBE("with an address", it.binding.address = ADDRESS);
    PROBE("with a size", it.binding.size = PAGE);
}

static void probe_pat_indices(const char *memory, struct xe_binding binding)
{
    struct xe_bind it, valid = bind_of(binding);

    SUBJECT(memory, XE_IOCTL_BIND);
    for (unsigned index = 0; index <= 32; index++) {
        char name[16];

        snprintf(name, sizeof(name), "PAT index %u", index);
        PROBE(name, it.binding.pat_index = index, it.binding.address = GIB + index * MIB);
    }
    wait_for_binds();
}

static void probe_compression(void)
{
    struct xe_object_create create = {.size = OBJECT_BYTES,
                                      .placement = XE_PLACE_SYSTEM,
                                      .flags = XE_OBJECT_UNCOMPRESSED,
                                      .cpu_caching = XE_CPU_WRITE_COMBINED};
    bool is_offered = !call(XE_IOCTL_OBJECT_CREATE, &create);
    struct xe_bind it,
        valid = bind_of((struct xe_binding){.handle = is_offered ? create.handle : UNKNOWN_ID});

    SUBJECT("VM_BIND of an uncompressed object", XE_IOCTL_BIND, wait_for_binds);
    PROBE("valid", UNCHANGED);
    PROBE("compressed", it.binding.pat_index = is_offered ? COMPRESSED_PAT_INDEX : 0);
}

static void probe_syncs(void)
{
    static uint64_t fence;
    static struct xe_sync many[XE_MAX_SYNCS + 1];
    const struct xe_sync done = {.type = XE_SYNC_SYNCOBJ, .address = new_syncobj(true)};
    const uint32_t ordinary_vm = xe_new_vm(0);
    struct {
        struct xe_bind call;
        struct xe_sync syncs[2];
    } it, valid = {
              {.vm = vm,
               .binding_count = 1,
               .binding = NEVER_BOUND,
               .sync_count = 1,
               .syncs = AT(it.syncs)},
              {{.type = XE_SYNC_USER_FENCE, .flags = XE_SYNC_SIGNAL, .address = AT(fence)}},
          };

    for (size_t i = 0; i < ARRAY_SIZE(many); i++)
        many[i] = done;

    SUBJECT("VM_BIND with a user fence", XE_IOCTL_BIND, wait_for_binds);
    PROBE("valid", UNCHANGED);
    PROBE("no operations", it.call.binding_count = 0);
    PROBE("extension", it.syncs->extensions = AT(it));
    PROBE("reserved", it.syncs->zero[1] = 1);
    PROBE("unknown type", it.syncs->type = XE_SYNC_USER_FENCE + 1);
    PROBE("unknown flag", it.syncs->flags |= UNKNOWN_FLAG);
    PROBE("to wait for", it.syncs->flags = 0);
    PROBE("within a qword", it.syncs->address += 4);
    PROBE("unmapped fence", it.syncs->address = UNMAPPED);
    PROBE("unmapped syncs", it.call.syncs = UNMAPPED);
    PROBE("two", it.syncs[1] = it.syncs[0], it.call.sync_count = 2);
    PROBE("nothing to do after a syncobj", it.syncs[1] = done, it.call.sync_count = 2);

    valid.syncs[0] = done;
    valid.call.binding = bind_of((struct xe_binding){.flags = XE_BIND_NULL}).binding;
    SUBJECT("VM_BIND with a syncobj", XE_IOCTL_BIND, wait_for_binds);
    PROBE("valid", UNCHANGED);
    PROBE("no operations", it.call.binding_count = 0);
    PROBE("to unmap", it.call.binding.flags = 0, it.call.binding.action = XE_BIND_NOTHING);
    PROBE("to unmap nothing", it.call.binding = NEVER_BOUND);
    PROBE("unknown", it.syncs->address = UNKNOWN_ID);
    PROBE("wider than a handle", it.syncs->address += 4 * GIB);
    PROBE("no fence", it.syncs->address = new_syncobj(false));
    PROBE("to signal, long-running", it.syncs->flags = XE_SYNC_SIGNAL);
    PROBE("to signal", it.syncs->flags = XE_SYNC_SIGNAL, it.call.vm = ordinary_vm);
    PROBE("point 0 of a timeline", it.syncs->type = XE_SYNC_TIMELINE);
    PROBE("the most", it.call.syncs = AT(many), it.call.sync_count = XE_MAX_SYNCS);
    PROBE("too many", it.call.syncs = AT(many), it.call.sync_count = XE_MAX_SYNCS + 1);
}

static void probe_wait(void)
{
    const uint64_t words[2] = {0x15};
    struct xe_wait it, valid = {.pointer = AT(words), .value = 0x15, .mask = UINT64_MAX};

    SUBJECT("WAIT_USER_FENCE", XE_IOCTL_WAIT);
    PROBE("valid", UNCHANGED);
    PROBE("extension", it.extensions = AT(it));
    PROBE("padding", it.zero = 1);
    PROBE("second padding", it.more_zero[0] = 1);
    PROBE("reserved", it.more_zero[4] = 1);
    PROBE("unknown flag", it.flags = 2);
    PROBE("unknown comparison", it.comparison = XE_WAIT_AT_MOST + 1);
    PROBE("within a qword", it.pointer += 4);
    PROBE("unmapped", it.pointer = UNMAPPED);
    PROBE("unknown queue", it.queue = UNKNOWN_ID);
    PROBE("not met", it.value = 5);
    PROBE("not met in a millisecond", it.value = 5, it.timeout_ns = NS_PER_MS);
    PROBE("not met in the past", it.value = 5, it.timeout_ns = 1, it.flags = XE_WAIT_ABSOLUTE);
    PROBE("met under a mask", it.value = 0x25, it.mask = 0xf);
    PROBE("at most, met", it.comparison = XE_WAIT_AT_MOST, it.value = UINT64_MAX);
    PROBE("at most, not met", it.comparison = XE_WAIT_AT_MOST, it.value = 0x14);
}

void probe_xe_binds(void)
{
    vm = xe_new_vm(XE_VM_LONG_RUNNING);
    probe_request();
    probe_object();
    probe_local_object();
    probe_user_memory();
    probe_other_operations();
    probe_pat_indices("VM_BIND of write-combined memory",
                      (struct xe_binding){.handle = xe_new_object(0, XE_CPU_WRITE_COMBINED)});
    probe_pat_indices("VM_BIND of write-back memory",
                      (struct xe_binding){.handle = xe_new_object(0, XE_CPU_WRITE_BACK)});
    probe_pat_indices("VM_BIND of user memory",
                      (struct xe_binding){.action = XE_BIND_USER_MEMORY,
                                          .source = user_memory(PROT_READ | PROT_WRITE)});
    probe_compression();
    probe_syncs();
    probe_wait();
}
