/* SPDX-License-Identifier: MIT */
/* An Intel GPU on the PCI bus, as much of one as i915 and xe need. One thread does everything,
 * except that the software GPU runs a user's batch on a thread of its own. */
#pragma once

#include "base/macro.h"

#define BIT(n) (UINT32_C(1) << (n))
#define PAGE_BYTES UINT64_C(4096)
#define GPU_ADDRESS_BITS 48

enum {
    REGISTER_BYTES = 8 << 20, /* BAR 0 has the registers, then the global page table */
    GGTT_BYTES = 8 << 20,
    APERTURE_BYTES = 256 << 20, /* BAR 2 */
    TIMESTAMP_HZ = 19200000,
};

struct model {
    const char *target;
    uint16_t pci_id;
    uint32_t gmd_id; /* 0 before Meteor Lake */
    unsigned table_levels;
    uint32_t subslice_mask;
    uint32_t eu_fuse; /* the EUs that are off up to Xe-LP, and those that are on after it */
    uint32_t l3_fuse;
};

enum engine_id {
    ENGINE_RENDER,
    ENGINE_COPY,
    ENGINE_COMPUTE,
    ENGINE_COUNT,
};

/* main.c */
extern const struct model *model;
extern bool tracing;
void note(const char *format, ...) PRINTF_LIKE(1);
_Noreturn void die(const char *what);
uint64_t now_us(void);
void wake_main_loop(void);
#define TRACE(...) (tracing ? note(__VA_ARGS__) : (void)0)

/* vfio_user.c */
int vfio_user_accept(const char *path);
bool vfio_user_serve(int socket); /* one message; false once QEMU has gone */
void send_msi(void);

/* memory.c. An address that leads nowhere gives NULL. */
struct extent {
    uint64_t address, physical, size;
    bool writable;
};
int ggtt_create(void); /* returns a file with the layout of BAR 0 */
void guest_add(uint64_t physical, uint64_t size, int file, uint64_t offset);
void guest_remove(uint64_t physical, uint64_t size);
bool guest_map_at(void *host, uint64_t physical, uint64_t size);
void *ggtt_pointer(uint64_t address);
volatile uint32_t *ggtt_dword(uint64_t address); /* never NULL: a bad address is reported */
void *ppgtt_pointer(uint64_t root, uint64_t address);
struct extent *ppgtt_list(uint64_t root, size_t *count);

/* registers.c */
enum {
    INTERRUPT_USER = BIT(0),
    INTERRUPT_CONTEXT_SWITCH = BIT(8),
    INTERRUPT_GUC_MESSAGE = BIT(15),
    SOURCE_GUC = ENGINE_COUNT,
};
extern uint32_t registers[REGISTER_BYTES / sizeof(uint32_t)];
#define REGISTER(offset) registers[(offset) / sizeof(uint32_t)]
extern const uint32_t engine_bases[ENGINE_COUNT];
void registers_init(void);
uint32_t register_read(uint32_t offset);
void register_write(uint32_t offset, uint32_t value);
void raise_interrupt(unsigned source, uint16_t events);

/* ring.c */
struct context {
    enum engine_id engine;
    uint32_t image; /* global address of the status page, which the saved registers follow */
    uint32_t tail;
    enum {
        IN_RING,
        IN_GLOBAL_BATCH,
        IN_PROCESS_BATCH,
        IN_SOFT_BATCH
    } place;
    uint64_t batch_address;
};
enum progress {
    PROGRESS_DONE,
    PROGRESS_WAITING,
    PROGRESS_FAULT,
};
void context_load_tail(struct context *context);
enum progress context_run(struct context *context);
void context_abort(struct context *context);

/* guc.c and execlists.c, the two schedulers. Each `run` says whether it has work left. */
void guc_write_firmware(const char *path);
void guc_reset(void);
void guc_notify(void);
bool guc_run(void);
void execlists_load(enum engine_id engine);
void execlists_reset_status(enum engine_id engine);
void execlists_reset(enum engine_id engine);
bool execlists_run(void);

/* soft.c. `state` is a dword of the context's image, 0 in a new one. */
bool soft_is_busy(enum engine_id engine);
void soft_start(enum engine_id engine, volatile uint32_t *state, uint64_t root, uint64_t address);
enum progress soft_poll(enum engine_id engine);
void soft_abort(enum engine_id engine);
