/* SPDX-License-Identifier: MIT */
/* An Intel GPU on the PCI bus, as much of one as i915 and xe need. One thread does everything,
 * except that the software GPU runs each engine's user batch on a thread of its own. */
#pragma once

#include <err.h>

#include "soft/gpu.h"

#define BIT(n) (UINT32_C(1) << (n))
#define PAGE_BYTES (4 * KIB)
#define GPU_ADDRESS_BITS 48
#define TIMESTAMP_HZ 19200000

/* BAR 0 has the registers, then the global page table. */
#define REGISTER_BYTES (8 * MIB)
#define GGTT_BYTES (8 * MIB)
/* BAR 2 leads into that table's addresses, or on a card into its memory. */
#define SMALL_BAR_BYTES (256 * MIB)
#define CARD_BYTES (2 * GIB)

enum engine_id {
    ENGINE_RENDER,
    ENGINE_COPY,
    ENGINE_COMPUTE,
    ENGINE_COUNT,
};

/* main.c */
extern struct model {
    const struct hw_product *product;
    enum hw_isa isa;
    uint16_t pci_id;
    uint64_t bar_bytes;
    int read_count_file; /* or -1 */
    bool tracing;
} model;
#define TRACE(...) (model.tracing ? warnx(__VA_ARGS__) : (void)0)
void wake_main_loop(void);

/* vfio_user.c */
int vfio_user_accept(const char *path);
bool vfio_user_serve(int socket); /* one message; false once QEMU has gone */
void send_msi(void);

/* memory.c. An address that leads nowhere gives NULL. A pointer holds to the end of its page. */
int ggtt_create(void); /* these two return a file with the layout of their BAR */
int card_create(void);
void guest_add(uint64_t physical, uint64_t size, int file, uint64_t offset);
void guest_remove(uint64_t physical, uint64_t size);
void *card_pointer(uint64_t offset);
void *ggtt_pointer(uint64_t address);
volatile uint32_t *ggtt_dword(uint64_t address);      /* never NULL: a bad address is reported */
void *ppgtt_pointer(uint64_t root, uint64_t address); /* reports a bad address */
soft_page_walker ppgtt_walk;                          /* its `tables` point to a root */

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

/* ring.c. A context may leave its engine whenever it is IN_RING: its image then has all its state.
 */
struct context {
    enum engine_id engine;
    uint32_t image; /* global address of the status page, which the saved registers follow */
    uint32_t tail;
    enum {
        IN_RING,
        IN_GLOBAL_BATCH,
        IN_PROCESS_BATCH,
        IN_SOFT_BATCH,
    } place;
    uint64_t batch_address;
    bool must_yield; /* it then returns to its ring as soon as it can, and waits there */
};
enum progress {
    PROGRESS_DONE,
    PROGRESS_WAITING,
    PROGRESS_PREEMPTED, /* only from soft_poll() */
    PROGRESS_FAULT,
};
void context_load_tail(struct context *context);
enum progress context_run(struct context *context); /* returns within milliseconds */
void context_abort(struct context *context);

/* copy.c */
bool copy_execute(uint64_t root, const uint32_t *dwords);

/* guc.c and execlists.c, the two schedulers. Each `run` says whether it has work left. */
void guc_write_firmware(const char *path);
void guc_reset(void);
void guc_notify(void);
bool guc_run(void);
void execlists_load(enum engine_id id);
void execlists_reset_status(enum engine_id id);
void execlists_reset(enum engine_id id);
bool execlists_run(void);

/* soft.c. `serial` is a dword of the context's image, 0 in a new one. */
void soft_start(enum engine_id engine, volatile uint32_t *serial, uint64_t root, uint64_t address);
bool soft_resume(enum engine_id engine, uint32_t serial);
enum progress soft_poll(enum engine_id engine, bool must_yield);
void soft_abort(enum engine_id engine);
void soft_invalidate_tlbs(void);
