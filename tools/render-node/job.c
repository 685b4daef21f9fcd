/* SPDX-License-Identifier: MIT */
/* A batch or a bind, with what it holds and what it waits for. */
#include "node.h"

struct job *job_new(void)
{
    struct job *job = XNEW(struct job);

    job->fence = fence_new();
    job->deadline_ns = FOREVER;
    return job;
}

void job_add_binding(struct job *job, struct binding binding)
{
    buffer_hold(binding.buffer);
    *XAPPEND(job->bindings, job->binding_count) = binding;
}

void job_add_wait(struct job *job, struct fence *fence)
{
    *XAPPEND(job->waits, job->wait_count) = fence_hold(fence);
}

int job_add_syncobj(struct job *job, uint32_t handle, bool waits, bool signals)
{
    struct syncobj *syncobj = handle_find(handle, HANDLE_SYNCOBJ);

    REQUIRE(syncobj, ENOENT);
    REQUIRE(!waits || syncobj->fence, EINVAL);
    if (waits)
        job_add_wait(job, syncobj->fence);
    if (signals)
        *XAPPEND(job->signals, job->signal_count) = syncobj;
    return 0;
}

bool job_has(const struct job *job, const struct buffer *buffer, const uint64_t *address)
{
    for (size_t i = 0; i < job->binding_count; i++)
        if (job->bindings[i].buffer == buffer &&
            (!address || job->bindings[i].span.address == *address))
            return true;
    return false;
}

bool job_is_ready(const struct job *job)
{
    for (size_t i = 0; i < job->wait_count; i++)
        if (!job->waits[i]->status)
            return false;
    return true;
}

void job_free(struct job *job)
{
    for (size_t i = 0; i < job->binding_count; i++)
        buffer_drop(job->bindings[i].buffer);
    for (size_t i = 0; i < job->wait_count; i++)
        fence_drop(job->waits[i]);
    fence_drop(job->fence);
    free(job->bindings);
    free(job->waits);
    free(job->signals);
    free(job);
}
