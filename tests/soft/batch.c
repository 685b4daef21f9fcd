#include "batch.h"

#include "hw/fixture.h"

_Alignas(HW_PAGE_BYTES) struct batch_memory batch_memory;
struct batch batch;

int batch_tear_down(void **state UNUSED)
{
    soft_gpu_free(TAKE_POINTER(batch.gpu));
    soft_space_free(TAKE_POINTER(batch.space));
    return 0;
}

void batch_begin(const char *target)
{
    struct hw_gpu gpu = gpu_of(target);
    struct gpu_span span = {BATCH_BASE, sizeof(batch_memory), (uint8_t *)&batch_memory};

    batch_tear_down(NULL);
    memset(&batch_memory, 0, sizeof(batch_memory));
    gpu.timestamp_hz = 19200000;
    batch = (struct batch){
        .isa = gpu.product->generation->isa,
        .next = batch_memory.commands,
        .space = soft_space_new(),
    };
    assert_true(soft_space_map(batch.space, span, true));
    batch.gpu = soft_gpu_new(&gpu, batch.space, 2);
}

void batch_extend(uint32_t *command, uint32_t dword)
{
    command[0]++;
    *batch.next++ = dword;
}

bool batch_run(void)
{
    EMIT(mi_batch_buffer_end, .end_context = false);
    batch.next = batch_memory.commands;
    return soft_gpu_execute(batch.gpu, BATCH_BASE, &batch.cancel, &batch.fault);
}

void batch_expect_fault(const char *text)
{
    assert_false(batch_run());
    assert_int_equal(batch.fault.error.kind, ERROR_FAULT);
    if (!strstr(batch.fault.error.message, text))
        fail_msg("\"%s\" is not in \"%s\"", text, batch.fault.error.message);
}
