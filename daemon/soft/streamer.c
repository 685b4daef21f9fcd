/* Fetches a batch's commands, follows its jumps, and hands each command to its handler. */
#include "soft/streamer.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "soft/check/check.h"

enum skip_condition {
    SKIP_NEVER,
    SKIP_IF_RESULT_2_CLEAR,
    SKIP_IF_RESULT_2_SET,
    SKIP_IF_RESULT_CLEAR,
    SKIP_IF_RESULT_SET,
    SKIP_ALWAYS = 15,
};

bool soft_check_cancel(struct soft_gpu *gpu)
{
    return !atomic_load_explicit(gpu->cancel, memory_order_relaxed) ||
           FAIL(&gpu->memory.error, ERROR_CANCELLED, NULL, "cancelled");
}

bool soft_is_asked_to_yield(const struct soft_gpu *gpu)
{
    return gpu->preemption_request && !gpu->arbitration_is_off && *gpu->preemption_request;
}

bool soft_preempt(struct soft_gpu *gpu, uint64_t next_command)
{
    gpu->next_command = next_command;
    gpu->fault_is_complete = true;
    *gpu->fault = (struct soft_fault){.preempted = true};
    return FAIL(&gpu->fault->error, ERROR_CANCELLED, NULL, "preempted");
}

bool soft_arb_check(struct soft_gpu *gpu, UNUSED const struct command *command)
{
    return !soft_is_asked_to_yield(gpu) || soft_preempt(gpu, gpu->next_command);
}

static bool arb_on_off(struct soft_gpu *gpu, const struct command *command)
{
    gpu->arbitration_is_off = !hw_mi_arb_on_off_unpack(gpu->isa, command->dwords).enable;
    return true;
}

/* For commands about caches, interrupts and debugging, none of which exist here. */
static bool no_effect(UNUSED struct soft_gpu *gpu, UNUSED const struct command *command)
{
    return true;
}

static bool set_predicate(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_set_predicate fields = hw_mi_set_predicate_unpack(gpu->isa, command->dwords);
    bool result = soft_register_read(gpu, HW_REGISTER_PREDICATE_RESULT) & 1;
    bool result_2 = soft_register_read(gpu, HW_REGISTER_PREDICATE_RESULT_2) & 1;

    if (fields.partition_mode)
        return COMMAND_FAULT(gpu, "partitions are not implemented");
    if (fields.mode > SKIP_IF_RESULT_SET && fields.mode != SKIP_ALWAYS)
        return COMMAND_FAULT(gpu, "mode %" PRIu32 " is not implemented", fields.mode);

    gpu->skipping = fields.mode == SKIP_ALWAYS ||
                    fields.mode == (result ? SKIP_IF_RESULT_SET : SKIP_IF_RESULT_CLEAR) ||
                    fields.mode == (result_2 ? SKIP_IF_RESULT_2_SET : SKIP_IF_RESULT_2_CLEAR);
    return true;
}

/* Within a second-level batch, every start is a jump. */
static bool batch_buffer_start(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_batch_buffer_start fields =
        hw_mi_batch_buffer_start_unpack(gpu->isa, command->dwords);

    if (fields.predicated && gpu->hw.product->generation->commands.has_predicated_start &&
        !(soft_register_read(gpu, HW_REGISTER_PREDICATE_RESULT_1) & 1))
        return true;

    if (fields.second_level && !gpu->in_second_level) {
        gpu->return_address = gpu->next_command;
        gpu->in_second_level = true;
    }
    gpu->next_command = fields.indirect ? soft_general_register(gpu, 0) : fields.address;
    return true;
}

static bool batch_buffer_end(struct soft_gpu *gpu, UNUSED const struct command *command)
{
    gpu->ended = !gpu->in_second_level;
    gpu->in_second_level = false;
    gpu->next_command = gpu->return_address;
    return true;
}

static bool conditional_batch_buffer_end(struct soft_gpu *gpu, const struct command *command)
{
    struct hw_mi_conditional_batch_buffer_end fields =
        hw_mi_conditional_batch_buffer_end_unpack(gpu->isa, command->dwords);
    uint64_t value;
    bool goes_on;

    if (!fields.compare_semaphore)
        return true;
    if (!soft_check_per_process(gpu, fields.global_gtt) ||
        !soft_load(gpu, fields.address, fields.compare_masked ? sizeof(uint64_t) : sizeof(uint32_t),
                   &value))
        return false;
    if (fields.compare_masked)
        value &= value >> 32;
    if (!soft_compare(gpu, fields.compare_operation, value, fields.data, &goes_on))
        return false;

    if (goes_on)
        return true;
    gpu->in_second_level &= fields.end_current_level;
    return batch_buffer_end(gpu, command);
}

static command_handler *const handlers[HW_UNKNOWN_COMMAND + 1] = {
    [HW_MI_NOOP] = no_effect,
    [HW_MI_USER_INTERRUPT] = no_effect,
    [HW_MI_MEM_FENCE] = no_effect,
    [HW_STATE_PREFETCH] = no_effect,
    [HW_3DSTATE_BTD] = no_effect, /* it serves only ray-tracing messages, which are Faults */
    [HW_GPGPU_CSR_BASE_ADDRESS] = no_effect,
    [HW_STATE_SYSTEM_MEM_FENCE_ADDRESS] = no_effect,
    [HW_MEDIA_STATE_FLUSH] = no_effect,
    [HW_RESOURCE_BARRIER] = no_effect,

    [HW_MI_ARB_CHECK] = soft_arb_check,
    [HW_MI_ARB_ON_OFF] = arb_on_off,
    [HW_MI_SET_PREDICATE] = set_predicate,
    [HW_MI_BATCH_BUFFER_START] = batch_buffer_start,
    [HW_MI_BATCH_BUFFER_END] = batch_buffer_end,
    [HW_MI_CONDITIONAL_BATCH_BUFFER_END] = conditional_batch_buffer_end,

    [HW_MI_LOAD_REGISTER_IMM] = soft_load_register_imm,
    [HW_MI_LOAD_REGISTER_MEM] = soft_load_register_mem,
    [HW_MI_LOAD_REGISTER_REG] = soft_load_register_reg,
    [HW_MI_STORE_REGISTER_MEM] = soft_store_register_mem,
    [HW_MI_MATH] = soft_math,
    [HW_MI_PREDICATE] = soft_predicate,

    [HW_MI_STORE_DATA_IMM] = soft_store_data_imm,
    [HW_MI_COPY_MEM_MEM] = soft_copy_mem_mem,
    [HW_MI_ATOMIC] = soft_atomic,
    [HW_MI_SEMAPHORE_WAIT] = soft_semaphore_wait,
    [HW_MI_SEMAPHORE_WAIT_64] = soft_semaphore_wait_64,
    [HW_MI_FLUSH_DW] = soft_flush_dw,
    [HW_PIPE_CONTROL] = soft_pipe_control,

    [HW_PIPELINE_SELECT] = soft_pipeline_select,
    [HW_STATE_BASE_ADDRESS] = soft_state_base_address,
    [HW_3DSTATE_BINDING_TABLE_POOL_ALLOC] = soft_binding_table_pool_alloc,
    [HW_STATE_COMPUTE_MODE] = soft_state_compute_mode,
    [HW_MEDIA_VFE_STATE] = soft_media_vfe_state,
    [HW_CFE_STATE] = soft_cfe_state,
    [HW_MEDIA_INTERFACE_DESCRIPTOR_LOAD] = soft_media_descriptor_load,
    [HW_MEDIA_CURBE_LOAD] = soft_media_curbe_load,
    [HW_STATE_SIP] = soft_state_sip,
    [HW_STATE_CONTEXT_DATA_BASE_ADDRESS] = soft_state_context_data_base_address,

    [HW_GPGPU_WALKER] = soft_gpgpu_walker,
    [HW_COMPUTE_WALKER] = soft_compute_walker,
    [HW_COMPUTE_WALKER_2] = soft_compute_walker,
};

static bool is_skipped(const struct soft_gpu *gpu, enum hw_layout_id id,
                       const struct command *command)
{
    if (!gpu->skipping || id == HW_MI_SET_PREDICATE)
        return false;
    return id != HW_MI_BATCH_BUFFER_END ||
           hw_mi_batch_buffer_end_unpack(gpu->isa, command->dwords).predicated;
}

/* Gen11 and Xe-LP also take Gen9's STATE_BASE_ADDRESS, which ends before the bindless samplers. */
static unsigned least_dwords(enum hw_layout_id id, enum hw_isa isa)
{
    if (id == HW_STATE_BASE_ADDRESS && hw_layout_exists(HW_GPGPU_WALKER, isa))
        isa = MIN(isa, HW_ISA_GEN9);
    return hw_layout_dwords(id, isa);
}

/* `id` is set as soon as it is known. */
static bool fetch_command(struct soft_gpu *gpu, enum hw_layout_id *id)
{
    struct soft_memory *memory = &gpu->memory;
    struct command *command = &gpu->command;
    uint64_t address = gpu->this_command, header;

    if (!soft_load(gpu, address, sizeof(uint32_t), &header))
        return false;

    *id = hw_command_id(gpu->isa, header);
    if (*id == HW_UNKNOWN_COMMAND)
        return COMMAND_FAULT(gpu, "0x%08" PRIx64 " is not a command that is known for %s", header,
                             gpu->hw.product->generation->name);
    if (!handlers[*id])
        return COMMAND_FAULT(gpu, "not implemented");

    command->dwords[0] = header;
    command->dword_count = hw_command_dwords(header);
    for (unsigned i = command->dword_count; i < hw_layout_dwords(*id, gpu->isa); i++) {
        if (i < least_dwords(*id, gpu->isa))
            return COMMAND_FAULT(gpu, "it has %u dwords, and needs %u", command->dword_count,
                                 least_dwords(*id, gpu->isa));
        command->dwords[i] = 0;
    }
    return soft_view_read(&memory->view, address + sizeof(uint32_t), &command->dwords[1],
                          (command->dword_count - 1) * sizeof(uint32_t), &memory->error);
}

static bool run_command(struct soft_gpu *gpu, enum hw_layout_id *id)
{
    const struct command *command = &gpu->command;

    soft_view_refresh(&gpu->memory.view);
    if (!soft_check_cancel(gpu))
        return false;

    /* Saved threads go on under the walker that began them, whatever is in its place by now. */
    if (gpu->saved_mark)
        *id = hw_command_id(gpu->isa, command->dwords[0]);
    if (!(gpu->saved_mark ? soft_restore_threads(gpu) : fetch_command(gpu, id)))
        return false;

    gpu->next_command += command->dword_count * sizeof(uint32_t);
    return is_skipped(gpu, *id, command) || handlers[*id](gpu, command);
}

static bool run_batch(struct soft_gpu *gpu)
{
    while (!gpu->ended) {
        enum hw_layout_id id = HW_UNKNOWN_COMMAND;

        gpu->this_command = gpu->next_command;
        if (run_command(gpu, &id))
            continue;
        if (gpu->fault_is_complete)
            return false;

        *gpu->fault = (struct soft_fault){.error = gpu->memory.error};
        if (gpu->fault->error.kind == ERROR_FAULT)
            error_add_context(&gpu->fault->error, "%s at 0x%" PRIx64,
                              id == HW_UNKNOWN_COMMAND ? "command" : hw_layouts[id].name,
                              gpu->this_command);
        return false;
    }
    return true;
}

bool soft_gpu_resume(struct soft_gpu *gpu, const atomic_bool *cancel, struct soft_fault *fault)
{
    gpu->cancel = cancel;
    gpu->fault = fault;
    gpu->fault_is_complete = false;

    soft_view_enter(&gpu->memory.view);
    bool completed = run_batch(gpu);
    soft_view_leave(&gpu->memory.view);
    return completed;
}

bool soft_gpu_execute(struct soft_gpu *gpu, uint64_t batch_address, const atomic_bool *cancel,
                      struct soft_fault *fault)
{
    gpu->next_command = batch_address;
    gpu->in_second_level = gpu->skipping = gpu->ended = gpu->arbitration_is_off = false;
    gpu->finished_groups = gpu->saved_mark = 0;
    return soft_gpu_resume(gpu, cancel, fault);
}

bool soft_gpu_watch(struct soft_gpu *gpu, uint64_t batch_address, struct soft_watch *watch,
                    const atomic_bool *cancel, struct soft_fault *fault)
{
    *fault = (struct soft_fault){0};
    gpu->checker = checker_new(watch, &fault->error);
    if (!gpu->checker)
        return false;

    bool completed = soft_gpu_execute(gpu, batch_address, cancel, fault);
    checker_free(TAKE_POINTER(gpu->checker));
    return completed;
}

void soft_gpu_allow_preemption(struct soft_gpu *gpu, const atomic_bool *request)
{
    gpu->preemption_request = request;
}

struct soft_gpu *soft_gpu_new(const struct hw_gpu *hw, struct soft_space *space, unsigned threads)
{
    struct soft_gpu *gpu = XNEW(struct soft_gpu);

    gpu->hw = *hw;
    gpu->isa = hw->product->generation->isa;
    if (!hw->product->generation->can_preempt)
        gpu->preemption = HW_PREEMPTION_COMMAND;
    gpu->pool = soft_pool_new(&gpu->hw, space, threads);
    gpu->memory.bindings.generation = hw->product->generation;
    soft_view_init(&gpu->memory.view, space, hw->address_bits);
    return gpu;
}

void soft_gpu_set_host(struct soft_gpu *gpu, const struct soft_host *host)
{
    soft_pool_set_host(gpu->pool, host);
}

void soft_gpu_trim(struct soft_gpu *gpu)
{
    soft_pool_trim(gpu->pool);
}

void soft_gpu_free(struct soft_gpu *gpu)
{
    if (!gpu)
        return;
    soft_pool_free(gpu->pool);
    soft_view_finish(&gpu->memory.view);
    free(gpu->state.descriptors.bytes);
    free(gpu->state.constants.bytes);
    free(gpu->payload.bytes);
    free(gpu);
}
