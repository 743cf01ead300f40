#include "base/async_task.h"

#include <unistd.h>

/* Async tasks run at a lower priority because their owner feeds them all. With an equal share of
 * the CPU it would fall behind and then run alone, with the other cores idle. */
enum {
    NICENESS = 10
};

static void step_back(const base_async_task *async)
{
    static _Thread_local bool done;
    if (!done && !async->keeps_priority && !pthread_equal(pthread_self(), async->owner)) {
        done = true;
        (void)!nice(NICENESS); /* on Linux, of this thread alone */
    }
}

static void run(void *context)
{
    base_async_task *async = context;
    step_back(async);
    async->failed = !async->work(async->context, &async->failure);
}

void base_async_start(base_async_task *async, base_work *work, void *context)
{
    async->thread =
        async->thread ? async->thread : base_pool_new(1, async->wake, async->wake_context);
    async->task = (base_task){run, async};
    async->owner = pthread_self();
    async->work = work;
    async->context = context;
    async->busy = true;
    base_pool_submit(async->thread, &async->task);
}

static bool collect(base_async_task *async, bool wait)
{
    bool ended = async->busy && base_pool_collect(async->thread, wait);
    async->busy &= !ended;
    return ended;
}

bool base_async_poll(base_async_task *async)
{
    return collect(async, false);
}

bool base_async_wait(base_async_task *async, base_error *err)
{
    collect(async, true);
    if (async->failed) {
        *err = async->failure;
    }
    return !async->failed;
}

void base_async_free(base_async_task *async)
{
    collect(async, true);
    base_pool_free(async->thread);
    *async = (base_async_task){0};
}
