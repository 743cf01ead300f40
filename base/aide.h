/* A second thread that does one piece of its owner's work at a time, while the owner prepares the
 * next. The thread starts with the first piece, so small jobs never pay for it. It has a lower
 * priority than its owner. */
#ifndef BASE_AIDE_H
#define BASE_AIDE_H

#include <pthread.h>

#include "base/error.h"
#include "base/pool.h"

typedef bool base_work(void *context, base_error *err);

/* Idle when zeroed. It must not move while it works. */
typedef struct {
    base_pool *thread;
    pthread_t owner; /* which does the work itself if it is refused a thread */
    base_task task;
    base_work *work;
    void *context;
    bool failed;
    base_error failure;
} base_aide;

/* Call base_aide_wait first, and leave what the work uses alone until the next one. */
void base_aide_start(base_aide *aide, base_work *work, void *context);
/* Fails, from then on, if any work has failed. */
BASE_MUST_USE bool base_aide_wait(base_aide *aide, base_error *err);
/* Waits too, and leaves it zeroed. */
void base_aide_free(base_aide *aide);

#endif
