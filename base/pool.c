#include "base/pool.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "base/log.h"
#include "base/memory.h"

struct base_pool {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    base_task *waiting, *finished;
    size_t uncollected;
    bool closing;
    void (*wake)(void *context);
    void *context;
    BASE_ARRAY(pthread_t) threads;
};

static void append(base_pool *pool, base_task **list, base_task *task)
{
    while (*list) {
        list = &(*list)->next;
    }
    task->next = NULL;
    *list = task;
    pthread_cond_broadcast(&pool->changed);
}

/* The mutex is held, except while the task runs. */
static void run_next(base_pool *pool)
{
    base_task *task = pool->waiting;
    pool->waiting = task->next;
    pthread_mutex_unlock(&pool->mutex);
    task->run(task->context);
    pthread_mutex_lock(&pool->mutex);
    append(pool, &pool->finished, task);
    if (pool->wake) {
        pool->wake(pool->context);
    }
}

static void *work(void *context)
{
    base_pool *pool = context;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->closing) {
        if (pool->waiting) {
            run_next(pool);
        } else {
            pthread_cond_wait(&pool->changed, &pool->mutex);
        }
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

static bool add_thread(base_pool *pool)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    pthread_t thread;
    int problem = pthread_create(&thread, NULL, work, pool);
    if (!problem) {
        BASE_PUSH(&pool->threads, thread);
    } else if (!atomic_flag_test_and_set(&warned)) {
        base_log(BASE_LOG_WARNING,
                 "cannot start a thread: %s; going on more slowly. Raise the limit on processes "
                 "(ulimit -u, TasksMax or pids.max)",
                 strerror(problem));
    }
    return !problem;
}

base_pool *base_pool_new(size_t threads, void (*wake)(void *context), void *context)
{
    base_pool *pool = base_alloc(1, sizeof *pool);
    *pool = (base_pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .wake = wake,
                        .context = context};
    while (pool->threads.count < threads && add_thread(pool)) {
    }
    return pool;
}

void base_pool_free(base_pool *pool)
{
    if (!pool) {
        return;
    }
    BASE_ASSERT(pool->uncollected == 0);
    pthread_mutex_lock(&pool->mutex);
    pool->closing = true;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->mutex);
    BASE_EACH (thread, &pool->threads) {
        pthread_join(*thread, NULL);
    }
    free(pool->threads.items);
    free(pool);
}

void base_pool_submit(base_pool *pool, base_task *task)
{
    pthread_mutex_lock(&pool->mutex);
    pool->uncollected++;
    append(pool, &pool->waiting, task);
    if (pool->threads.count == 0 && !add_thread(pool)) {
        run_next(pool);
    }
    pthread_mutex_unlock(&pool->mutex);
}

void base_pool_withdraw(base_pool *pool)
{
    pthread_mutex_lock(&pool->mutex);
    for (; pool->waiting; pool->waiting = pool->waiting->next) {
        pool->uncollected--;
    }
    pthread_mutex_unlock(&pool->mutex);
}

base_task *base_pool_collect(base_pool *pool, bool wait)
{
    pthread_mutex_lock(&pool->mutex);
    while (wait && pool->uncollected && !pool->finished) {
        pthread_cond_wait(&pool->changed, &pool->mutex);
    }
    base_task *task = pool->finished;
    if (task) {
        pool->finished = task->next;
        pool->uncollected--;
    }
    pthread_mutex_unlock(&pool->mutex);
    return task;
}

static void *pass(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

bool base_can_start_threads(size_t count)
{
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_t *threads = base_alloc(count, sizeof *threads);
    size_t started = 0;
    pthread_mutex_lock(&gate);
    while (started < count && pthread_create(&threads[started], NULL, pass, &gate) == 0) {
        started++;
    }
    pthread_mutex_unlock(&gate);
    for (size_t i = 0; i < started; i++) {
        pthread_join(threads[i], NULL);
    }
    free(threads);
    return started == count;
}
