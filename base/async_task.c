#include "base/async_task.h"

#include <unistd.h>

/* An owner has several aides, and all of them wait for it. If they took turns with it on equal
 * terms, it would fall behind and then run alone, with the other cores idle. */
enum {
    NICENESS = 10
};

static void step_back(const base_aide *aide)
{
    static _Thread_local bool done;
    if (!done && !aide->keeps_priority && !pthread_equal(pthread_self(), aide->owner)) {
        done = true;
        (void)!nice(NICENESS); /* on Linux, of this thread alone */
    }
}

static void run(void *context)
{
    base_aide *aide = context;
    step_back(aide);
    aide->failed = !aide->work(aide->context, &aide->failure);
}

void base_aide_start(base_aide *aide, base_work *work, void *context)
{
    aide->thread = aide->thread ? aide->thread : base_pool_new(1, aide->wake, aide->wake_context);
    aide->task = (base_task){run, aide};
    aide->owner = pthread_self();
    aide->work = work;
    aide->context = context;
    aide->busy = true;
    base_pool_submit(aide->thread, &aide->task);
}

static bool collect(base_aide *aide, bool wait)
{
    bool ended = aide->busy && base_pool_collect(aide->thread, wait);
    aide->busy &= !ended;
    return ended;
}

bool base_aide_poll(base_aide *aide)
{
    return collect(aide, false);
}

bool base_aide_wait(base_aide *aide, base_error *err)
{
    collect(aide, true);
    if (aide->failed) {
        *err = aide->failure;
    }
    return !aide->failed;
}

void base_aide_free(base_aide *aide)
{
    collect(aide, true);
    base_pool_free(aide->thread);
    *aide = (base_aide){0};
}
