/* A pool of HTTP connections to a remote store, which retries requests and tracks whether the store
 * is down. Once it is set up, any thread may use it. */
#ifndef STORAGE_HTTP_POOL_H
#define STORAGE_HTTP_POOL_H

#include <pthread.h>

#include "base/http.h"

typedef struct {
    base_http_credentials credentials; /* for the driver to set */
    int64_t retry_timeout_ms;
    bool fails_fast;

    pthread_mutex_t lock; /* guards the members below */
    BASE_ARRAY(base_http *) idle;
    bool down;
    base_error cause;
} storage_http_pool;

void storage_http_pool_init(storage_http_pool *pool, int64_t retry_timeout_ms);
void storage_http_pool_free(storage_http_pool *pool);
bool storage_http_pool_is_down(storage_http_pool *pool);

/* One attempt at a request, and the reply so far. */
typedef struct {
    const storage_http_pool *pool;
    base_http *http;
    bool transient; /* set by a failed attempt if the error is transient */
    long status;
    base_buffer *body;
} storage_attempt;

typedef bool storage_attempt_fn(void *context, storage_attempt *attempt, base_error *err);

/* Calls `send_once` until it succeeds or fails for good, or the retry timeout ends. Replies go to
 * `body`. */
BASE_MUST_USE bool storage_http_pool_retry(storage_http_pool *pool, storage_attempt_fn *send_once,
                                           void *context, base_buffer *body, base_error *err);
/* Tries once, also if the store is down, and notes whether it is. */
BASE_MUST_USE bool storage_http_pool_ping(storage_http_pool *pool, storage_attempt_fn *send_once,
                                          void *context, base_buffer *body, base_error *err);

/* Succeeds if there is a reply, whatever its status. */
BASE_MUST_USE bool storage_attempt_send(storage_attempt *attempt, base_http_request request,
                                        base_error *err);
/* Sends the request again to where the reply points. */
BASE_MUST_USE bool storage_attempt_follow(storage_attempt *attempt, base_http_request request,
                                          base_error *err);
/* Fails with the reply's status, and the server's error code and message unless they are NULL. */
bool storage_attempt_fail(storage_attempt *attempt, const char *code, const char *words,
                          base_error *err);

#endif
