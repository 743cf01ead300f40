#include "schema/registry/courier.h"

#include <unistd.h>

#include "base/date.h"
#include "base/pool.h"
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
} errand;

struct schema_courier {
    const schema_registry_options *options;
    base_http *http;
    base_pool *thread;
    base_task task;
    errand current; /* the thread's, while `busy` */
    bool busy;
    BASE_ARRAY(errand) done;
};

static void run_errand(void *context)
{
    schema_courier *courier = context;
    errand *job = &courier->current;
    (void)!schema_remote_fetch(courier->http, courier->options, job->subject, &job->id,
                               &job->documents, &job->err);
}

schema_courier *schema_courier_new(const schema_registry_options *options)
{
    schema_courier *courier = base_alloc(1, sizeof *courier);
    *courier = (schema_courier){options,
                                base_http_new(&options->credentials),
                                base_pool_new(1, NULL, NULL),
                                {run_errand, courier}};
    return courier;
}

/* True if the thread is free. */
static bool collect(schema_courier *courier, bool wait)
{
    if (base_pool_collect(courier->thread, wait)) {
        BASE_PUSH(&courier->done, courier->current);
        courier->busy = false;
    }
    return !courier->busy;
}

void schema_courier_free(schema_courier *courier)
{
    if (!courier) {
        return;
    }
    collect(courier, true);
    BASE_EACH (job, &courier->done) {
        free(job->subject);
        json_decref(job->documents);
    }
    free(courier->done.items);
    base_pool_free(courier->thread);
    base_http_free(courier->http);
    free(courier);
}

static errand *find_done(const schema_courier *courier, const char *subject, const schema_id *id)
{
    BASE_EACH (job, &courier->done) {
        if (base_bytes_equal(schema_id_bytes(&job->id), schema_id_bytes(id)) &&
            strcmp(job->subject, subject) == 0) {
            return job;
        }
    }
    return NULL;
}

static void send_for(schema_courier *courier, const char *subject, const schema_id *id)
{
    courier->current = (errand){base_strdup(subject), *id};
    courier->busy = true;
    base_pool_submit(courier->thread, &courier->task);
    int64_t deadline_ms = base_steady_ms() + WAIT_MS;
    while (!collect(courier, false) && base_steady_ms() < deadline_ms) {
        usleep(POLL_US);
    }
}

bool schema_courier_fetch(schema_courier *courier, const char *subject, const schema_id *id,
                          json_t **documents, base_error *err)
{
    if (collect(courier, false) && !find_done(courier, subject, id)) {
        send_for(courier, subject, id);
    }
    errand *job = find_done(courier, subject, id);
    *documents = job ? job->documents : NULL;
    if (!job) {
        char *place = base_url_public(courier->options->location);
        base_error_set(err, BASE_UNAVAILABLE, "registry %s has not answered yet", place);
        err->code = SCHEMA_COURIER_PENDING;
        free(place);
        return false;
    }
    *err = job->err;
    free(job->subject);
    *job = courier->done.items[--courier->done.count];
    return *documents != NULL;
}
