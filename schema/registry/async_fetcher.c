#include "schema/registry/async_fetcher.h"

#include <unistd.h>

#include "base/async_task.h"
#include "base/date.h"
#include "schema/registry/remote.h"

enum {
    WAIT_MS = 1000,
    POLL_US = 500,
};

typedef struct {
    char *subject;
    schema_id id;
    json_t *documents; /* NULL after a failure */
    base_error err;
} request;

struct schema_async_fetcher {
    const schema_registry_options *options;
    base_http *http;
    base_async_task async;
    request current; /* only the async task may touch it while that is busy */
    BASE_ARRAY(request) done;
};

/* A failure is stored in the request, so the async task itself always succeeds. */
static bool run_request(void *context, base_error *err)
{
    (void)err;
    schema_async_fetcher *fetcher = context;
    request *job = &fetcher->current;
    (void)!schema_remote_fetch(fetcher->http, fetcher->options, job->subject, &job->id,
                               &job->documents, &job->err);
    return true;
}

schema_async_fetcher *schema_fetcher_new(const schema_registry_options *options)
{
    schema_async_fetcher *fetcher = base_alloc(1, sizeof *fetcher);
    *fetcher = (schema_async_fetcher){
        options, base_http_new(&options->credentials), {.keeps_priority = true}};
    return fetcher;
}

/* Moves a finished request to `done`. True if the thread is idle. */
static bool collect(schema_async_fetcher *fetcher)
{
    if (base_async_poll(&fetcher->async)) {
        BASE_PUSH(&fetcher->done, fetcher->current);
        fetcher->current = (request){0};
    }
    return !fetcher->async.busy;
}

void schema_fetcher_free(schema_async_fetcher *fetcher)
{
    if (!fetcher) {
        return;
    }
    base_async_free(&fetcher->async);
    BASE_PUSH(&fetcher->done, fetcher->current);
    BASE_EACH (job, &fetcher->done) {
        free(job->subject);
        json_decref(job->documents);
    }
    free(fetcher->done.items);
    base_http_free(fetcher->http);
    free(fetcher);
}

static request *find_done(const schema_async_fetcher *fetcher, const char *subject,
                          const schema_id *id)
{
    BASE_EACH (job, &fetcher->done) {
        if (base_bytes_equal(schema_id_bytes(&job->id), schema_id_bytes(id)) &&
            strcmp(job->subject, subject) == 0) {
            return job;
        }
    }
    return NULL;
}

static void send_for(schema_async_fetcher *fetcher, const char *subject, const schema_id *id)
{
    fetcher->current = (request){base_strdup(subject), *id};
    base_async_start(&fetcher->async, run_request, fetcher);
    int64_t deadline_ms = base_monotonic_ms() + WAIT_MS;
    while (!collect(fetcher) && base_monotonic_ms() < deadline_ms) {
        usleep(POLL_US);
    }
}

bool schema_fetcher_fetch(schema_async_fetcher *fetcher, const char *subject, const schema_id *id,
                          json_t **documents, base_error *err)
{
    if (collect(fetcher) && !find_done(fetcher, subject, id)) {
        send_for(fetcher, subject, id);
    }
    request *job = find_done(fetcher, subject, id);
    *documents = job ? job->documents : NULL;
    if (!job) {
        char *place = base_url_public(fetcher->options->location);
        base_error_set(err, BASE_UNAVAILABLE, "registry %s has not answered yet", place);
        err->code = SCHEMA_FETCHER_PENDING;
        free(place);
        return false;
    }
    *err = job->err;
    free(job->subject);
    *job = fetcher->done.items[--fetcher->done.count];
    return *documents != NULL;
}
