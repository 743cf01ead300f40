#include "service/store_monitor.h"

#include "base/date.h"
#include "storage/storage.h"

enum {
    PROBE_EVERY_MS = 1000
};

/* The store keeps a failure, for whoever calls it next. */
static bool probe(void *context, base_error *err)
{
    (void)context;
    return sink_store_probe(err);
}

bool consumer_sentry_start(consumer_sentry *sentry, base_error *err)
{
    *sentry = (consumer_sentry){true, {.keeps_priority = true}};
    return sink_store_probe(err) || err->kind != BASE_USAGE;
}

void consumer_sentry_tend(consumer_sentry *sentry)
{
    if (base_aide_poll(&sentry->aide)) {
        sentry->due_ms = base_steady_ms() + PROBE_EVERY_MS;
    }
    if (sentry->started && !sentry->aide.busy && base_steady_ms() >= sentry->due_ms &&
        sink_store_is_down()) {
        base_aide_start(&sentry->aide, probe, NULL);
    }
}

void consumer_sentry_stop(consumer_sentry *sentry)
{
    base_aide_free(&sentry->aide);
}
