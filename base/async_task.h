/* Runs one task at a time on a second thread, while its owner goes on. The thread starts with the
 * first task, so small jobs never pay for it. */
#ifndef BASE_ASYNC_TASK_H
#define BASE_ASYNC_TASK_H

#include <pthread.h>

#include "base/error.h"
#include "base/pool.h"

typedef bool base_work(void *context, base_error *err);

/* Idle when zeroed. It must not move while it works. */
typedef struct {
    bool keeps_priority; /* set it for work that mostly waits; other work yields to the owner */
    void (*wake)(void *context); /* may be NULL; called with `wake_context` after each task */
    void *wake_context;
    bool busy; /* from a start until the wait or poll that sees its end */

    base_pool *thread;
    pthread_t owner; /* which does the work itself if it is refused a thread */
    base_task task;
    base_work *work;
    void *context;
    bool failed;
    base_error failure;
} base_async_task;

/* It must not be busy. Leave what the work uses alone while it is. */
void base_async_start(base_async_task *async, base_work *work, void *context);
/* Whether the work has ended since it was last asked. Does not wait. */
bool base_async_poll(base_async_task *async);
/* Fails, from then on, if any work has failed. */
BASE_MUST_USE bool base_async_wait(base_async_task *async, base_error *err);
/* Waits too, and leaves it zeroed. */
void base_async_free(base_async_task *async);

#endif
