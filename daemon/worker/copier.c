/* SPDX-License-Identifier: MIT */
#include "worker/copier.h"

#include "core/builtin.h"

bool copier_open(struct copier *copier, struct error *error)
{
    struct context *context = copier->queue->context;

    if (!builtin_load(context, error))
        return false;
    if (!copier->window)
        copier->window = memory_allocate(context, COPIER_WINDOW_BYTES, DEVICE_MEMORY_MAPPED, error);
    return copier->window && queue_reserve(copier->queue, 0, error);
}

void copier_close(struct copier *copier)
{
    memory_release(TAKE_POINTER(copier->window));
}

struct memory *copier_take_window(struct copier *copier, struct error *error)
{
    /* A cancelled call keeps its window for as long as its thread is stuck in a file. */
    if (copier->window && copier->window->references > 1)
        copier_close(copier);
    return copier_open(copier, error) ? memory_hold(copier->window) : NULL;
}

bool copier_start(struct copier *copier, const struct memory *window, struct gpu_span card,
                  bool to_card, struct error *error)
{
    struct queue *queue = copier->queue;
    const struct place on_card = {.address = card.address};
    const struct place in_window = {.address = window->span.address + copier_lead(card.address)};
    CLEANUP(list_release) struct list *list = list_new(queue->context, 1);

    if (!list_set_copy(list, 0, to_card ? &on_card : &in_window, to_card ? &in_window : &on_card,
                       (struct box){card.size, 1, 1}, error) ||
        !list_close(list, &queue->workspace, error))
        return false;

    /* A client's kernel can overwrite ours, so a copy has a deadline too. */
    copier->task = (struct task){
        .list = list,
        .repeat = 1,
        .timeout_ms = tenant_limits(queue->context->tenant)->default_timeout_ms,
        .error = error,
    };
    return queue_submit(queue, &copier->task, error);
}
