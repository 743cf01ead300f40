/* The way to a remote store: its connections, the repeating of requests, and whether it is down.
 * Once it is set up, any thread may use it. */
#ifndef STORAGE_HTTP_POOL_H
#define STORAGE_HTTP_POOL_H

#include <pthread.h>

#include "base/http.h"

typedef struct {
    base_http_credentials credentials; /* for the driver to set */
    int64_t patience_ms;
    bool hurried;

    pthread_mutex_t lock; /* of the rest */
    BASE_ARRAY(base_http *) idle;
    bool down;
    base_error cause;
} sink_link;

void sink_link_init(sink_link *link, int64_t patience_ms);
void sink_link_free(sink_link *link);
bool sink_link_is_down(sink_link *link);

/* One try at a request, and the reply so far. */
typedef struct {
    const sink_link *link;
    base_http *http;
    bool may_pass; /* for a try that fails to set: another could succeed */
    long status;
    base_buffer *body;
} sink_try;

typedef bool sink_link_attempt(void *context, sink_try *try, base_error *err);

/* Calls `attempt` until it succeeds or fails for good, or patience ends. Replies go to `body`. */
BASE_MUST_USE bool sink_link_persist(sink_link *link, sink_link_attempt *attempt, void *context,
                                     base_buffer *body, base_error *err);
/* Tries once, also if the store is down, and notes whether it is. */
BASE_MUST_USE bool sink_link_probe(sink_link *link, sink_link_attempt *attempt, void *context,
                                   base_buffer *body, base_error *err);

/* Succeeds if there is a reply, whatever its status. */
BASE_MUST_USE bool sink_try_send(sink_try *try, base_http_request request, base_error *err);
/* Sends the request again to where the reply points. */
BASE_MUST_USE bool sink_try_follow(sink_try *try, base_http_request request, base_error *err);
/* Fails with the reply's status, and the server's own code and words unless they are NULL. */
bool sink_try_fail(sink_try *try, const char *code, const char *words, base_error *err);

#endif
