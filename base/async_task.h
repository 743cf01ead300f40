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
    /* Set it for work that mostly waits. Other work runs at a lower priority. */
    bool keeps_priority;
    void (*wake)(void *context); /* may be NULL; called with `wake_context` after each task */
    void *wake_context;
    bool busy; /* from a start until the wait or poll that sees its end */

    base_pool *thread;
    pthread_t owner; /* runs the work itself if no thread can be started */
    base_task task;
    base_work *work;
    void *context;
    bool failed;
    base_error failure;
} base_async_task;

/* `async` must not be busy. Do not touch what the work uses until it has ended. */
void base_async_start(base_async_task *async, base_work *work, void *context);
/* Whether the work has ended since it was last asked. Does not wait. */
bool base_async_poll(base_async_task *async);
/* Waits for the work. Fails if it, or any earlier work, has failed. */
BASE_MUST_USE bool base_async_wait(base_async_task *async, base_error *err);
/* Waits for the work, ends the thread, and zeroes `async`. */
void base_async_free(base_async_task *async);

#endif
