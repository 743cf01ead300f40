/* A thread pool with one owner, which alone may call these functions. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include <stdbool.h>
#include <stddef.h>

typedef struct base_pool base_pool;

/* The owner leaves a task, and all that it works on, alone until it has collected it. */
typedef struct base_task {
    void (*run)(void *context);
    void *context;
    struct base_task *next;
} base_task;

/* A worker calls `wake`, unless it is NULL, after each task. If the system refuses threads, the
 * pool has fewer; while it has none, a task runs on the thread that submits it. */
base_pool *base_pool_new(size_t threads, void (*wake)(void *context), void *context);
/* Accepts NULL. Collect every task first. */
void base_pool_free(base_pool *pool);

void base_pool_submit(base_pool *pool, base_task *task);
/* Cancels the tasks that no thread has begun. */
void base_pool_withdraw(base_pool *pool);
/* A finished task. NULL if there is none yet or, with `wait`, if none is under way. */
base_task *base_pool_collect(base_pool *pool, bool wait);

/* Whether the system grants so many more threads at once, which it finds out by trying. */
bool base_can_start_threads(size_t count);

#endif
