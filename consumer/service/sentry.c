#include "consumer/service/sentry.h"

#include "base/date.h"
#include "sink/store/store.h"

enum {
    PROBE_EVERY_MS = 1000
};

static void probe(void *context)
{
    (void)context;
    base_error kept; /* by the store, for whoever calls it next */
    (void)!sink_store_probe(&kept);
}

bool consumer_sentry_start(consumer_sentry *sentry, base_error *err)
{
    *sentry = (consumer_sentry){base_pool_new(1, NULL, NULL), {probe}};
    return sink_store_probe(err) || err->kind != BASE_USAGE;
}

void consumer_sentry_tend(consumer_sentry *sentry)
{
    if (sentry->busy && base_pool_collect(sentry->thread, false)) {
        sentry->busy = false;
        sentry->due_ms = base_steady_ms() + PROBE_EVERY_MS;
    }
    if (sentry->thread && !sentry->busy && base_steady_ms() >= sentry->due_ms &&
        sink_store_is_down()) {
        sentry->busy = true;
        base_pool_submit(sentry->thread, &sentry->task);
    }
}

void consumer_sentry_stop(consumer_sentry *sentry)
{
    if (sentry->busy) {
        base_pool_collect(sentry->thread, true);
    }
    base_pool_free(sentry->thread);
}
