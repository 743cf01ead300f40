#include "service/cluster_agent.h"

#include "base/json.h"
#include "base/log.h"
#include "service/cluster/takeover.h"
#include "service/cluster/witness.h"
#include "service/lag.h"
#include "table/lock.h"

bool consumer_envoy_start(consumer_envoy *envoy, consumer_estate *estate, base_error *err)
{
    const consumer_options *options = estate->site.options;
    *envoy = (consumer_envoy){.instance = consumer_instance_name(options), .heard = json_object()};
    bool ok = consumer_member_open(options, &envoy->member, err) &&
              consumer_board_open(options, &envoy->board, err) &&
              consumer_poster_open(&envoy->poster, options, err);
    estate->member = envoy->member;
    return ok;
}

static json_t *describe_table(const consumer_envoy *envoy, const consumer_steward *steward)
{
    json_t *report = consumer_steward_is_owner(steward) ? consumer_overview_of(steward) : NULL;
    if (!report) {
        return json_null();
    }
    json_object_set_new(report, "instance", base_json_of_text(envoy->instance));
    json_object_set_new(report, "claim", json_string(steward->claim.text));
    return report;
}

static bool post(consumer_envoy *envoy, const consumer_staff *staff, bool running, base_error *err)
{
    json_t *tables = json_object();
    BASE_EACH (steward, &staff->stewards) {
        json_object_set_new(tables, (*steward)->name, describe_table(envoy, *steward));
    }
    json_t *bulletin =
        json_pack("{so sI sb so so so}", "instance", base_json_of_text(envoy->instance), "at_ms",
                  (json_int_t)base_wall_ms(), "running", running, "outage",
                  base_json_of_text(staff->outage.cause), "tables", tables, "sources",
                  consumer_witnesses_save(&staff->estate.site.clock));
    bool ok = consumer_poster_send(&envoy->poster, bulletin, err);
    json_decref(bulletin);
    return ok;
}

/* Commands that read the reports in the state then know which tables are held, and where. */
static void follow_table(consumer_envoy *envoy, const consumer_steward *steward)
{
    const consumer_options *options = steward->estate->site.options;
    json_t *report = json_copy(consumer_board_report(envoy->board, steward->name));
    const char *owner = base_json_text(report, "instance");
    base_error err;
    json_object_del(report, "lag");
    if (owner && strcmp(owner, envoy->instance) != 0 &&
        !json_equal(report, json_object_get(envoy->heard, steward->name)) &&
        !consumer_is_on_loan(options, steward->name)) {
        json_object_set(envoy->heard, steward->name, report);
        if (!consumer_yield(options, steward->name, report, &err)) {
            base_log(BASE_LOG_WARNING, "%s: %s", steward->name, err.message);
        }
    }
    json_decref(report);
}

static void take_in(consumer_envoy *envoy, consumer_staff *staff)
{
    const char *instance;
    json_t *bulletin;
    json_object_foreach (consumer_board_bulletins(envoy->board), instance, bulletin) {
        consumer_witnesses_merge(json_object_get(bulletin, "sources"), &staff->estate.site.clock);
    }
    BASE_EACH (each, &staff->stewards) {
        const consumer_steward *steward = *each;
        if (!consumer_steward_is_owner(steward) && !consumer_steward_is_open(steward) &&
            !consumer_schedule_is_busy(&steward->schedule)) {
            follow_table(envoy, steward);
        }
    }
}

static bool exchange(consumer_envoy *envoy, consumer_staff *staff, base_error *err)
{
    envoy->joined = envoy->joined || consumer_member_join(envoy->member, err);
    if (!envoy->joined || !consumer_board_read(envoy->board, err)) {
        return false;
    }
    take_in(envoy, staff);
    const char *trouble = consumer_member_trouble(envoy->member);
    return post(envoy, staff, true, err) &&
           (!trouble || BASE_FAIL(err, BASE_UNAVAILABLE, "%s", trouble));
}

bool consumer_envoy_tend(consumer_envoy *envoy, consumer_staff *staff)
{
    if (envoy->member && base_steady_ms() >= envoy->due_ms) {
        base_error err;
        envoy->troubled = !exchange(envoy, staff, &err);
        envoy->due_ms = base_steady_ms() + CONSUMER_BULLETIN_EVERY_MS;
        if (envoy->troubled && err.kind == BASE_USAGE) {
            consumer_staff_fail(staff, &err);
        } else if (envoy->troubled) {
            consumer_outage_note(&staff->outage, err.message);
        }
    }
    return envoy->joined && consumer_member_poll(envoy->member);
}

void consumer_envoy_stop(consumer_envoy *envoy, consumer_staff *staff)
{
    if (envoy->joined) {
        base_error unheard; /* its silence will say the same */
        (void)!post(envoy, staff, false, &unheard);
    }
    consumer_poster_close(&envoy->poster);
    consumer_member_close(envoy->member);
    consumer_board_close(envoy->board);
    json_decref(envoy->heard);
    free(envoy->instance);
    staff->estate.member = NULL;
}
