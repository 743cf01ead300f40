#include "admin/doctor/dry_run.h"

#include <inttypes.h>

#include "source/cdc/topic.h"
#include "table/runtime.h"

consumer_trial *consumer_trial_new(const consumer_options *options, const char *name,
                                   consumer_clock *clock, schema_registry *registry)
{
    consumer_trial *trial = base_alloc(1, sizeof *trial);
    trial->name = name;
    consumer_table_options_init(&trial->options, options, name);
    trial->unfiltered = trial->options.schema;
    trial->unfiltered.exclude = (base_strings){0};
    trial->values = (schema_datum){SCHEMA_OF_VALUE, registry, &trial->unfiltered};
    trial->known = consumer_has_state(options, name);
    consumer_intake_init(&trial->intake, options, &trial->options, clock, registry);
    return trial;
}

void consumer_trial_free(consumer_trial *trial)
{
    consumer_intake_free(&trial->intake);
    schema_datum_free(&trial->values);
    schema_plan_free(&trial->registered);
    free(trial->extents.items);
    free(trial);
}

bool consumer_trial_take(consumer_trial *trial, const consumer_extent *extent,
                         const consumer_record *record, base_error *err)
{
    consumer_partition *partition =
        consumer_intake_partition(&trial->intake, extent->topic, extent->partition);
    bool readable = consumer_intake_add(&trial->intake, partition, record, err);
    state_batch_free(&trial->intake.batch);
    if (!readable && err->kind != BASE_INVALID) {
        return false;
    }
    trial->sampled++;
    if (!readable && trial->unreadable++ == 0) {
        base_error_prefix(err, "%s partition %d offset %" PRId64, extent->topic, extent->partition,
                          record->offset);
        trial->first_unreadable = *err;
    }
    /* This is only for the plan that it leaves; whatever is wrong has been counted. */
    base_error ignored;
    (void)!(record->content.value.data &&
            schema_datum_decode(&trial->values, &record->content, record->content.value,
                                &record->content.headers, &(bool){false}, &ignored));
    return true;
}

bool consumer_trial_assume(consumer_trial *trial, const char *topic, base_error *err)
{
    schema_registry *registry = trial->values.registry;
    state_roster *roster = &trial->intake.roster;
    schema_layout layout = {0};
    bool ok =
        schema_topic_plan(registry, topic, &trial->unfiltered, &trial->registered, err) &&
        schema_topic_describe(registry, topic, &trial->options.schema, &layout, &roster->key, err);
    if (ok) {
        char *name = (char *)topic;
        int64_t now_ms = base_wall_ms();
        base_date today = base_calendar_date(&trial->intake.calendar, now_ms);
        uint32_t origin = state_roster_origin(roster, &(state_origin){name, name, name});
        uint32_t lane =
            state_roster_lane(roster, origin, state_roster_layout(roster, &layout), NULL, today);
        state_lane_note(&roster->lanes.items[lane], today, &(state_stamp){0}, now_ms);
    }
    schema_layout_free(&layout);
    return ok;
}

void consumer_trial_plans(const consumer_trial *trial, consumer_plans *plans)
{
    BASE_EACH (planned, &trial->values.plans) {
        BASE_PUSH(plans, &(*planned)->plan);
    }
    BASE_PUSH(plans, &trial->registered);
    BASE_KEEP(plan, plans, (*plan)->layout.count > 0);
}

bool consumer_trial_catalog(const state_timeline *timeline, state_catalog *catalog, base_error *err)
{
    const state_decisions none = {0};
    state_day day;
    state_day_init(&day, timeline, &none,
                   timeline->options->origin_column ? BASE_DATE_ALWAYS : BASE_DATE_NEVER,
                   BASE_DATE_NEVER - 1);
    bool ok = state_catalog_init(catalog, &day, err);
    state_day_free(&day);
    return ok;
}
