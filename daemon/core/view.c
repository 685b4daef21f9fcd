/* SPDX-License-Identifier: MIT */
#include "core/view.h"

#include <assert.h>

#include "base/alloc.h"

struct view *view_new(struct memory *memory, uint64_t offset, uint64_t size,
                      const struct hw_image *image)
{
    struct view *view = XNEW(struct view);

    assert(range_fits(offset, size, memory->span.size));
    *view = (struct view){
        .references = 1,
        .memory = memory_hold(memory),
        .offset = offset,
        .target = {.address = memory->span.address + offset, .size = size},
        .expense = tenant_new_expense(memory->context->tenant),
    };
    expense_settle(&view->expense, sizeof *view);
    if (image) {
        view->image = *image;
        view->target.image = &view->image;
    }
    return view;
}

void view_release(struct view *view)
{
    if (!view || --view->references)
        return;
    memory_release(view->memory);
    expense_finish(&view->expense);
    free(view);
}

void view_poison(const struct view *view)
{
    if (!view->memory->context->device->is_software || view->target.image)
        return;
    soft_fill_with_poison(
        (struct gpu_span){view->target.address, view->target.size, view_storage(view).span.map});
    view->memory->is_poisoned = true;
}

struct storage view_storage(const struct view *view)
{
    const struct memory *memory = view->memory;
    struct gpu_span span = {view->target.address, view->target.size,
                            memory->span.map ? memory->span.map + view->offset : NULL};

    return memory->share ? host_storage(memory->share->host + view->offset)
                         : device_storage(span, &view->image);
}
