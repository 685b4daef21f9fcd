/* The commands by which a batch and the processor signal each other through memory. Walkers have
 * finished before the next command is read, so nothing here has to stall or flush. */
#include <inttypes.h>

#include "soft/bits.h"
#include "soft/message/atomic.h"
#include "soft/streamer.h"

#define SEMAPHORE_POLL_MICROSECONDS 100

/* MI_ATOMIC's opcode, and the general-purpose registers that it uses. */
enum {
    ATOMIC_OPERATION = BIT_RANGE(4, 0),
    ATOMIC_SIZE = BIT_RANGE(7, 5),
};

enum {
    ATOMIC_FIRST_OPERAND_REGISTER = 0,
    ATOMIC_SECOND_OPERAND_REGISTER = 2,
    ATOMIC_RESULT_REGISTER = 4,
    ATOMIC_INLINE_DWORDS = 8,
};

bool soft_check_per_process(struct soft_gpu *gpu, bool global_gtt)
{
    return !global_gtt || COMMAND_FAULT(gpu, "only the kernel driver may use global addresses");
}

static void *locate(struct soft_gpu *gpu, uint64_t address, unsigned bytes, enum soft_access access)
{
    void *host = soft_view_translate(&gpu->memory.view, address, bytes, access);

    if (!host)
        soft_view_fault(&gpu->memory.view, address, bytes, access, &gpu->memory.error);
    else if ((uintptr_t)host % bytes == 0)
        return host;
    else
        error_set(&gpu->memory.error, ERROR_FAULT, NULL,
                  "address 0x%" PRIx64 " is not a multiple of %u", address, bytes);
    return NULL;
}

bool soft_load(struct soft_gpu *gpu, uint64_t address, unsigned bytes, uint64_t *value)
{
    void *host = locate(gpu, address, bytes, SOFT_READ);

    if (!host)
        return false;
    *value = bytes == sizeof(uint64_t) ? *(_Atomic uint64_t *)host : *(_Atomic uint32_t *)host;
    return true;
}

bool soft_store(struct soft_gpu *gpu, uint64_t address, unsigned bytes, uint64_t value)
{
    void *host = locate(gpu, address, bytes, SOFT_WRITE);

    if (!host)
        return false;
    if (bytes == sizeof(uint64_t))
        atomic_store_explicit((_Atomic uint64_t *)host, value, memory_order_release);
    else
        atomic_store_explicit((_Atomic uint32_t *)host, value, memory_order_release);
    return true;
}

bool soft_compare(struct soft_gpu *gpu, unsigned operation, uint64_t value, uint64_t data,
                  bool *holds)
{
    const bool outcomes[] = {
        (value > data), value >= data, (value < data), value <= data, value == data, value != data,
    };

    if (operation >= ARRAY_SIZE(outcomes))
        return COMMAND_FAULT(gpu, "comparison %u is reserved", operation);
    *holds = outcomes[operation];
    return true;
}

bool soft_store_data_imm(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_store_data_imm fields = hw_mi_store_data_imm_unpack(gpu->isa, command->dwords);
    unsigned first = hw_layout_dwords(HW_MI_STORE_DATA_IMM, gpu->isa) - 1;
    unsigned step = fields.store_qword ? 2 : 1;

    if ((command->dword_count - first) % step)
        return COMMAND_FAULT(gpu, "half of a qword is missing");
    if (!soft_check_per_process(gpu, fields.global_gtt))
        return false;

    for (unsigned i = first; i < command->dword_count; i += step) {
        uint64_t value = 0;

        memcpy(&value, &command->dwords[i], step * sizeof(uint32_t));
        if (!soft_store(gpu, fields.address + (i - first) * sizeof(uint32_t),
                        step * sizeof(uint32_t), value))
            return false;
    }
    return true;
}

bool soft_copy_mem_mem(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_copy_mem_mem fields = hw_mi_copy_mem_mem_unpack(gpu->isa, command->dwords);
    uint64_t value;

    return soft_check_per_process(gpu, fields.source_global_gtt || fields.destination_global_gtt) &&
           soft_load(gpu, fields.source, sizeof(uint32_t), &value) &&
           soft_store(gpu, fields.destination, sizeof(uint32_t), value);
}

bool soft_atomic(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_atomic fields = hw_mi_atomic_unpack(gpu->isa, command->dwords);
    enum soft_atomic operation =
        soft_atomic_from_legacy(range_get(fields.opcode, ATOMIC_OPERATION));
    unsigned bytes = sizeof(uint32_t) << range_get(fields.opcode, ATOMIC_SIZE);
    uint64_t first = soft_general_register(gpu, ATOMIC_FIRST_OPERAND_REGISTER);
    uint64_t second = soft_general_register(gpu, ATOMIC_SECOND_OPERAND_REGISTER);

    if (operation == SOFT_ATOMIC_NONE || bytes > sizeof(uint64_t))
        return COMMAND_FAULT(gpu, "opcode 0x%" PRIx32 " is not implemented", fields.opcode);
    if (fields.inline_data) {
        unsigned start = hw_layout_dwords(HW_MI_ATOMIC, gpu->isa);
        const uint32_t *data = command->dwords + start;

        if (command->dword_count < start + ATOMIC_INLINE_DWORDS)
            return COMMAND_FAULT(gpu, "its inline data is missing");
        first = data[0] | (uint64_t)data[2] << 32;
        second = data[1] | (uint64_t)data[3] << 32;
    }
    if (!soft_check_per_process(gpu, fields.global_gtt))
        return false;

    void *host = locate(gpu, fields.address, bytes, SOFT_WRITE_ATOMICALLY);
    if (!host)
        return false;

    uint64_t old = soft_atomic_apply(operation, bytes, host, first, second);
    if (fields.return_data)
        soft_set_general_register(gpu, ATOMIC_RESULT_REGISTER, old);
    return true;
}

bool soft_post_sync_atomic(struct soft_gpu *gpu, const struct hw_post_sync *post_sync)
{
    const uint32_t opcode = post_sync->atomic_opcode;
    const enum soft_atomic operation = soft_atomic_from_legacy(range_get(opcode, ATOMIC_OPERATION));
    const unsigned bytes = sizeof(uint32_t) << range_get(opcode, ATOMIC_SIZE);

    if (!operation || bytes > sizeof(uint64_t) || soft_atomic_source_count(operation) > 1 ||
        opcode & ~(range_mask(ATOMIC_OPERATION) | range_mask(ATOMIC_SIZE)))
        return COMMAND_FAULT(gpu, "atomic opcode 0x%" PRIx32 " is not implemented", opcode);

    void *host = locate(gpu, post_sync->address, bytes, SOFT_WRITE_ATOMICALLY);
    if (host)
        soft_atomic_apply(operation, bytes, host, post_sync->data, 0);
    return host;
}

static bool wait_for_semaphore(struct soft_gpu *gpu, struct hw_mi_semaphore_wait_64 fields)
{
    const unsigned bytes = fields.compare_dwords ? sizeof(uint32_t) : sizeof(uint64_t);
    const uint64_t mask = low_bits(8 * bytes);
    const uint64_t data = fields.indirect_data ? soft_general_register(gpu, 0) : fields.data;

    if (!soft_check_per_process(gpu, fields.global_gtt))
        return false;

    while (soft_check_cancel(gpu)) {
        uint64_t value;
        bool signalled;

        if (fields.register_poll)
            value = soft_register_read(gpu, fields.address) |
                    (uint64_t)soft_register_read(gpu, fields.address + sizeof(uint32_t)) << 32;
        else if (!soft_load(gpu, fields.address, bytes, &value))
            return false;
        if (!soft_compare(gpu, fields.compare_operation, value & mask, data & mask, &signalled))
            return false;
        if (signalled)
            return true;
        if (soft_is_asked_to_yield(gpu))
            return soft_preempt(gpu, gpu->this_command);

        soft_view_leave(&gpu->memory.view);
        usleep(SEMAPHORE_POLL_MICROSECONDS);
        soft_view_enter(&gpu->memory.view);
    }
    return false;
}

bool soft_semaphore_wait(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_semaphore_wait fields = hw_mi_semaphore_wait_unpack(gpu->isa, command->dwords);

    return wait_for_semaphore(gpu, (struct hw_mi_semaphore_wait_64){
                                       .compare_operation = fields.compare_operation,
                                       .register_poll = fields.register_poll,
                                       .indirect_data = fields.indirect_data,
                                       .compare_dwords = true,
                                       .global_gtt = fields.global_gtt,
                                       .data = fields.data,
                                       .address = fields.address,
                                   });
}

bool soft_semaphore_wait_64(struct soft_gpu *gpu, const struct command *command)
{
    return wait_for_semaphore(gpu, hw_mi_semaphore_wait_64_unpack(gpu->isa, command->dwords));
}

static bool write_post_sync(struct soft_gpu *gpu, enum hw_pipe_control_operation operation,
                            bool global_gtt, uint64_t address, uint64_t data)
{
    if (operation == HW_PIPE_CONTROL_NO_WRITE)
        return true;
    if (operation == HW_PIPE_CONTROL_WRITE_DEPTH_COUNT)
        return COMMAND_FAULT(gpu, "the depth count is not implemented");
    if (operation > HW_PIPE_CONTROL_WRITE_DWORD)
        return COMMAND_FAULT(gpu, "post-sync operation %u is reserved", operation);
    if (!soft_check_per_process(gpu, global_gtt))
        return false;
    if (operation == HW_PIPE_CONTROL_WRITE_DWORD)
        return soft_store(gpu, address, sizeof(uint32_t), data);
    return soft_store(gpu, align_down(address, sizeof(data)), sizeof(data),
                      operation == HW_PIPE_CONTROL_WRITE_DATA ? data : soft_timestamp(gpu));
}

bool soft_pipe_control(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_pipe_control fields = hw_pipe_control_unpack(gpu->isa, command->dwords);

    if (!soft_predicate_allows(gpu, fields.predicated))
        return true;
    if (fields.write_register) {
        soft_register_write(gpu, fields.address, fields.data);
        return true;
    }
    return write_post_sync(gpu, fields.post_sync_operation,
                           fields.global_gtt || fields.store_data_index, fields.address,
                           fields.data);
}

bool soft_flush_dw(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_flush_dw fields = hw_mi_flush_dw_unpack(gpu->isa, command->dwords);

    return write_post_sync(gpu, fields.post_sync_operation,
                           fields.global_gtt || fields.store_data_index, fields.address,
                           fields.data);
}
