/* SPDX-License-Identifier: MIT */
/* Asks a render node what it accepts. The answers are in the .tsv files here, not in the code.
 *
 * A function has two variables of one type: `valid`, a request that succeeds, and `it`, the copy
 * that is sent. The ioctl's argument comes first in the type, and what it points to follows. Each
 * PROBE is a row: a name, and what it changes in a fresh copy. */
#pragma once

#include <errno.h>

#include "base/clock.h"
#include "base/macro.h"

#define PAGE (4 * KIB)
#define OBJECT_BYTES (128 * KIB)
#define PATIENCE_NS (600 * NS_PER_S)

#define UNKNOWN_ID 0x7ffffff
#define UNKNOWN_FLAG (UINT32_C(1) << 30)
#define UNMAPPED PAGE
#define AT(variable) ((uintptr_t)(&(variable)))

struct subject {
    const char *name;
    unsigned long request;
    void (*settle)(void); /* waits for what an accepted request has started */
};

extern int node_fd;
extern struct subject subject;

#define SUBJECT(...) (subject = (struct subject){.name = __VA_ARGS__})
#define ANSWER(name, code) print_answer(name, code)
#define PROBE(name, ...) (it = valid, (void)(__VA_ARGS__), send_probe(name, &it))
#define UNCHANGED 0

/* Returns 0 or an errno. */
int call(unsigned long request, void *argument);

/* For what the probes rest on. It ends the program if the call fails. */
#define MUST(code) must(code, #code)
void must(int code, const char *text);

void print_answer(const char *name, int code);
void send_probe(const char *name, void *argument);

/* OBJECT_BYTES of new anonymous memory. */
uintptr_t user_memory(int protection);
uint32_t *map_object(uint64_t offset);
uint32_t new_syncobj(bool signalled);
int wait_for_syncobj(uint32_t handle, uint64_t timeout_ns);

/* Batches. The loop spins until write_end() replaces it. */
void write_end(volatile uint32_t *batch);
void write_store(volatile uint32_t *batch, uint64_t address);
void write_loop(volatile uint32_t *batch, uint64_t address);

void probe_drm(void);
void probe_mmap(uint64_t offset);
void probe_i915_contexts(void);
void probe_i915_execbuffer(void);
void probe_i915_objects(void);
void probe_i915_queries(void);
void probe_xe_binds(void);
void probe_xe_objects(void);
void probe_xe_queries(void);
void probe_xe_queues(void);
