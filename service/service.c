#include "service/service.h"

#include "base/json.h"
#include "service/cluster_agent.h"
#include "service/decode_pool.h"
#include "service/lag.h"
#include "service/metadata_poller.h"
#include "service/run_result.h"
#include "service/store_monitor.h"

enum {
    POLL_MS = 100,
    BUSY_POLL_MS = 10,    /* beside hooks, or while DDL is read */
    TEND_EVERY_MS = 1000, /* when nothing happens */
    TEND_MS_PER_TABLE = 10,
};

struct consumer_service {
    consumer_staff staff;
    consumer_crew *crew;
    consumer_scout scout;
    consumer_sentry sentry;
    consumer_envoy envoy;
    consumer_lag lag;
    int64_t tend_due_ms;
    bool finished;
};

static void tend_tables(consumer_service *service)
{
    consumer_staff *staff = &service->staff;
    int64_t now_ms = base_steady_ms();
    consumer_clock *clock = &staff->estate.site.clock;
    if (!staff->stirred && !clock->has_news && !staff->estate.hooks_running &&
        now_ms < service->tend_due_ms) {
        return;
    }
    staff->stirred = clock->has_news = false;
    service->tend_due_ms =
        now_ms + TEND_EVERY_MS + TEND_MS_PER_TABLE * (int64_t)staff->stewards.count;
    bool troubled = consumer_staff_tend(staff);
    consumer_outage_update(&staff->outage, troubled || service->envoy.troubled ||
                                               service->scout.ddl.troubled ||
                                               !service->scout.answered);
    consumer_lag_tell(&service->lag, &staff->stewards);
    if (consumer_is_batch(staff)) {
        base_error err;
        if (!consumer_check_patience(&staff->stewards, &staff->outage, &err)) {
            consumer_staff_fail(staff, &err);
        }
        service->finished = service->scout.surveyed && consumer_all_at_rest(&staff->stewards);
    }
}

static void take_turn(consumer_service *service)
{
    consumer_staff *staff = &service->staff;
    staff->wants_survey |= consumer_staff_take_back(staff);
    if (service->scout.surveyed && consumer_envoy_tend(&service->envoy, staff)) {
        staff->stirred = staff->wants_survey = true;
    }
    consumer_scout_tend(&service->scout, staff);
    consumer_sentry_tend(&service->sentry);
    bool has_room = consumer_staff_keep_to_budget(staff);
    tend_tables(service);
    bool reads_ddl = consumer_ddl_reader_tend(&service->scout.ddl, staff);
    if (service->finished) {
        return;
    }
    int poll_ms = staff->stirred                             ? 0
                  : staff->estate.hooks_running || reads_ddl ? BUSY_POLL_MS
                                                             : POLL_MS;
    int wait_ms =
        (int)BASE_MAX(BASE_MIN(poll_ms, consumer_scout_rest_ms(&service->scout, staff)), 0);
    if (has_room) {
        consumer_crew_poll(service->crew, wait_ms);
    } else {
        consumer_client_pause(staff->estate.client, wait_ms);
    }
}

void consumer_service_lend(consumer_service *service, const char *table)
{
    consumer_staff_lend(&service->staff, table);
}

json_t *consumer_service_overview(const consumer_service *service)
{
    json_t *overview = json_pack("{sb so s[]}", "surveyed", service->scout.surveyed, "outage",
                                 base_json_of_text(service->staff.outage.cause), "tables");
    BASE_EACH (steward, &service->staff.stewards) {
        json_t *table = consumer_overview_of(*steward);
        if (table) {
            base_json_append(overview, "tables", table);
        }
    }
    return overview;
}

/* Folding a large table takes about this much, whatever its size. */
static size_t count_workers(const consumer_options *options)
{
    const size_t fold_bytes = 96 * BASE_MIB;
    return BASE_MIN(options->threads, BASE_MAX(options->memory_bytes * 3 / 4 / fold_bytes, 1));
}

static bool start(consumer_service *service, const consumer_options *options, base_error *err)
{
    consumer_estate *estate = &service->staff.estate;
    consumer_site_init(&estate->site, options, false);
    if (!consumer_is_batch(&service->staff)) {
        schema_registry_never_wait(estate->site.registry);
    }
    consumer_outage_init(&service->staff.outage, options);
    estate->site.clock.is_live = !consumer_is_batch(&service->staff);
    estate->site.bears_outages = !consumer_is_batch(&service->staff);
    if ((estate->site.bears_outages && !consumer_sentry_start(&service->sentry, err)) ||
        !consumer_routes_new(options, &estate->routes, err) ||
        !consumer_client_open(options, consumer_is_batch(&service->staff), &estate->client, err) ||
        !consumer_lag_open(&service->lag, options, err) ||
        (options->cluster && !consumer_envoy_start(&service->envoy, estate, err))) {
        return false;
    }
    estate->workers = base_pool_new(count_workers(options), consumer_client_wake, estate->client);
    service->crew = consumer_crew_new(&service->staff);
    return consumer_scout_start(&service->scout, estate, err);
}

static void finish(consumer_service *service)
{
    consumer_staff *staff = &service->staff;
    consumer_estate *estate = &staff->estate;
    if (service->scout.answered && !staff->failed) {
        consumer_lag_tell_last(&service->lag, &staff->stewards);
    }
    consumer_staff_stand_down(staff);
    consumer_envoy_stop(&service->envoy, staff);
    consumer_staff_dismiss(staff);
    consumer_scout_stop(&service->scout);
    consumer_sentry_stop(&service->sentry);
    base_pool_free(estate->workers);
    consumer_crew_free(service->crew);
    consumer_client_close(estate->client);
    consumer_lag_close(&service->lag);
    consumer_routes_free(estate->routes);
    consumer_site_free(&estate->site);
    consumer_outage_free(&staff->outage);
}

bool consumer_service_run(const consumer_options *options, const consumer_errand *errand,
                          base_error *err)
{
    consumer_service service = {
        .staff.estate = {.until = errand->until, .assume_complete = errand->assume_complete}};
    const consumer_staff *staff = &service.staff;
    bool ok = start(&service, options, err);
    while (ok && !staff->failed && !service.finished && errand->go_on(errand->context, &service)) {
        take_turn(&service);
    }
    if (ok && !staff->failed && consumer_is_batch(staff)) {
        ok = service.finished ? consumer_verdict(&staff->stewards, errand->until, err)
                              : BASE_FAIL(err, BASE_NOT_YET, "stopped before %s was published",
                                          base_date_format(errand->until).text);
    }
    finish(&service);
    if (staff->failed) {
        *err = staff->failure;
    }
    return ok && !staff->failed;
}
