/* The thread starts with the first call, so a connection that never waits has none. */
#include "device/waiter.h"

static void *thread_main(void *argument)
{
    struct waiter *waiter = argument;

    for (;;) {
        while (sem_wait(&waiter->wake_thread) < 0)
            continue;
        if (waiter->stopping)
            return NULL;
        waiter->block(waiter);
        waiter->returned = true;
        uv_async_send(&waiter->wake_loop);
    }
}

static void on_wake(uv_async_t *async)
{
    struct waiter *waiter = CONTAINER_OF(async, struct waiter, wake_loop);

    if (!atomic_exchange(&waiter->returned, false))
        return;
    uv_unref((uv_handle_t *)async);
    waiter->done(waiter);
}

int waiter_init(struct waiter *waiter, uv_loop_t *loop)
{
    int result = uv_async_init(loop, &waiter->wake_loop, on_wake);
    if (result < 0)
        return result;

    uv_unref((uv_handle_t *)&waiter->wake_loop);
    sem_init(&waiter->wake_thread, 0, 0);
    return 0;
}

int waiter_run(struct waiter *waiter)
{
    if (!waiter->has_thread) {
        if (pthread_create(&waiter->thread, NULL, thread_main, waiter) != 0)
            return -ENOMEM;
        waiter->has_thread = true;
    }
    waiter->interrupted = false;
    uv_ref((uv_handle_t *)&waiter->wake_loop);
    sem_post(&waiter->wake_thread);
    return 0;
}

void waiter_stop(struct waiter *waiter)
{
    if (waiter->has_thread) {
        waiter->stopping = true;
        waiter->interrupted = true;
        sem_post(&waiter->wake_thread);
        pthread_join(waiter->thread, NULL);
    }
    sem_destroy(&waiter->wake_thread);
}
