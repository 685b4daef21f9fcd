/* The command streamer: a hardware context's state, and the commands that act on it. */
#pragma once

#include "hw/layout.h"
#include "hw/save_area.h"
#include "soft/pool.h"

enum {
    MAX_COMMAND_DWORDS = 257,
    MAX_LOADED_DESCRIPTORS = 64,
    ENGINE_REGISTER_BYTES = 2048,
    GENERAL_PURPOSE_REGISTERS = 16,
};

/* A copy, since a kernel can change the batch at any time. */
struct command {
    uint32_t dwords[MAX_COMMAND_DWORDS];
    unsigned dword_count;
};

/* Bytes that a command has read ahead of the threads that get them. */
struct loaded_data {
    uint8_t *bytes;
    size_t size, capacity;
};

/* What the walkers depend on, besides the heaps. */
struct pipeline_state {
    enum hw_pipeline pipeline;
    bool large_grf, variable_grf;
    bool has_no_bases;
    uint32_t l3_control;

    uint32_t max_threads; /* 0 until MEDIA_VFE_STATE or CFE_STATE */
    uint32_t scratch_surface;
    struct loaded_data descriptors, constants;

    struct hw_save_area save_area;
    bool has_system_routine; /* its address may be 0 */
};

struct soft_gpu {
    struct hw_gpu hw;
    enum hw_isa isa;
    struct soft_pool *pool;
    struct soft_memory memory; /* its bindings are the context's, and its error the command's */
    struct pipeline_state state;
    struct loaded_data payload;

    uint32_t registers[ENGINE_REGISTER_BYTES / sizeof(uint32_t)];
    struct alu {
        uint64_t a, b, accumulator;
        bool carry;
    } alu;

    const atomic_bool *preemption_request; /* or NULL */
    enum hw_preemption preemption;

    /* Of the batch that runs. */
    const atomic_bool *cancel;
    struct soft_fault *fault;
    struct checker *checker; /* NULL unless it is watched */
    bool fault_is_complete;  /* it needs nothing more from the streamer */
    uint64_t this_command, next_command, return_address;
    struct command command;
    bool in_second_level, skipping, ended, arbitration_is_off;

    /* Of the walker that runs, which is decoded again after a preemption. */
    uint64_t finished_groups, walker_start_ticks;
    uint64_t saved_mark; /* 0 unless it stopped in mid-thread */
};

/* False leaves an error in gpu->memory.error. */
typedef bool command_handler(struct soft_gpu *gpu, const struct command *command);

#define COMMAND_FAULT(gpu, ...) FAIL(&(gpu)->memory.error, ERROR_FAULT, NULL, __VA_ARGS__)

/* streamer.c */
bool soft_check_cancel(struct soft_gpu *gpu);
bool soft_is_asked_to_yield(const struct soft_gpu *gpu);

/* Stops the batch, to be resumed at that command, and returns false. */
bool soft_preempt(struct soft_gpu *gpu, uint64_t next_command);
command_handler soft_arb_check;

/* registers.c */
command_handler soft_load_register_imm, soft_load_register_mem, soft_load_register_reg;
command_handler soft_store_register_mem, soft_math, soft_predicate;
uint32_t soft_register_read(const struct soft_gpu *gpu, uint32_t offset);
void soft_register_write(struct soft_gpu *gpu, uint32_t offset, uint32_t value);
uint64_t soft_general_register(const struct soft_gpu *gpu, unsigned number);
void soft_set_general_register(struct soft_gpu *gpu, unsigned number, uint64_t value);
uint64_t soft_timestamp(const struct soft_gpu *gpu);

/* Whether a command with this value of its predicate flag is carried out. */
bool soft_predicate_allows(const struct soft_gpu *gpu, bool predicated);

/* signals.c */
command_handler soft_store_data_imm, soft_copy_mem_mem, soft_atomic;
command_handler soft_semaphore_wait, soft_semaphore_wait_64;
command_handler soft_pipe_control, soft_flush_dw;
bool soft_check_per_process(struct soft_gpu *gpu, bool global_gtt);
bool soft_compare(struct soft_gpu *gpu, unsigned operation, uint64_t value, uint64_t data,
                  bool *holds);

/* Has a walker's post-sync operation combine memory with its data. */
bool soft_post_sync_atomic(struct soft_gpu *gpu, const struct hw_post_sync *post_sync);

/* These move 4 or 8 aligned bytes in one access, since the processor may be watching. */
bool soft_load(struct soft_gpu *gpu, uint64_t address, unsigned bytes, uint64_t *value);
bool soft_store(struct soft_gpu *gpu, uint64_t address, unsigned bytes, uint64_t value);

/* pipeline.c */
command_handler soft_pipeline_select, soft_state_base_address, soft_binding_table_pool_alloc;
command_handler soft_state_compute_mode, soft_media_vfe_state, soft_cfe_state;
command_handler soft_media_descriptor_load, soft_media_curbe_load;
uint8_t *soft_reserve_data(struct loaded_data *data, size_t size);

/* save_area.c */
command_handler soft_state_sip, soft_state_context_data_base_address;
bool soft_can_save_threads(struct soft_gpu *gpu, const struct hw_interface_descriptor *descriptor);
bool soft_save_threads(struct soft_gpu *gpu);
bool soft_restore_threads(struct soft_gpu *gpu);

/* walker.c */
command_handler soft_gpgpu_walker, soft_compute_walker;
