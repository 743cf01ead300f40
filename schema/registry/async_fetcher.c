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
} errand;

struct schema_courier {
    const schema_registry_options *options;
    base_http *http;
    base_aide aide;
    errand current; /* the aide's, while that is busy */
    BASE_ARRAY(errand) done;
};

/* A failure belongs to the errand, and is none of the aide's. */
static bool run_errand(void *context, base_error *err)
{
    (void)err;
    schema_courier *courier = context;
    errand *job = &courier->current;
    (void)!schema_remote_fetch(courier->http, courier->options, job->subject, &job->id,
                               &job->documents, &job->err);
    return true;
}

schema_courier *schema_courier_new(const schema_registry_options *options)
{
    schema_courier *courier = base_alloc(1, sizeof *courier);
    *courier =
        (schema_courier){options, base_http_new(&options->credentials), {.keeps_priority = true}};
    return courier;
}

/* True if the thread is free. */
static bool collect(schema_courier *courier)
{
    if (base_aide_poll(&courier->aide)) {
        BASE_PUSH(&courier->done, courier->current);
        courier->current = (errand){0};
    }
    return !courier->aide.busy;
}

void schema_courier_free(schema_courier *courier)
{
    if (!courier) {
        return;
    }
    base_aide_free(&courier->aide);
    BASE_PUSH(&courier->done, courier->current);
    BASE_EACH (job, &courier->done) {
        free(job->subject);
        json_decref(job->documents);
    }
    free(courier->done.items);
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
    base_aide_start(&courier->aide, run_errand, courier);
    int64_t deadline_ms = base_steady_ms() + WAIT_MS;
    while (!collect(courier) && base_steady_ms() < deadline_ms) {
        usleep(POLL_US);
    }
}

bool schema_courier_fetch(schema_courier *courier, const char *subject, const schema_id *id,
                          json_t **documents, base_error *err)
{
    if (collect(courier) && !find_done(courier, subject, id)) {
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
