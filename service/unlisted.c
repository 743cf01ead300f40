#include "service/unlisted.h"

#include "base/json.h"
#include "table/gap.h"
#include "table/lock.h"

static bool has_steward(const consumer_staff *staff, const char *table)
{
    BASE_EACH (steward, &staff->stewards) {
        if (strcmp((*steward)->name, table) == 0) {
            return true;
        }
    }
    return false;
}

/* A state that cannot be read does not tell, and is left to `zipchain verify`. */
static bool has_unlisted_topic(const consumer_estate *estate, const consumer_survey *survey,
                               const char *table)
{
    char *folder = consumer_table_path(estate->site.options, table, "db");
    state_ledger ledger;
    bool found = false;
    if (state_ledger_open(&ledger, estate->site.engine, folder, &(base_error){0})) {
        size_t index;
        const json_t *partition;
        json_array_foreach (json_object_get(ledger.notes, "partitions"), index, partition) {
            const char *topic = base_json_text(partition, "topic");
            found |= topic && consumer_survey_partitions(survey, topic) == 0 &&
                     consumer_routes_lead(estate->routes, topic, table);
        }
    }
    state_ledger_close(&ledger);
    free(folder);
    return found;
}

bool consumer_unlisted_find_tables(consumer_staff *staff, const consumer_survey *survey)
{
    const consumer_options *options = staff->estate.site.options;
    base_strings tables = {0};
    bool done = consumer_list_tables(options, &tables, &(base_error){0});
    BASE_EACH (table, &tables) {
        if (has_steward(staff, *table) || !consumer_has_state(options, *table)) {
            continue;
        }
        if (consumer_is_on_loan(options, *table)) {
            done = false;
        } else if (has_unlisted_topic(&staff->estate, survey, *table)) {
            consumer_staff_call(staff, *table, survey->begun_ms);
        }
    }
    base_strings_free(&tables);
    return done;
}

/* Not if its sources are retired, nor if it has had records but no change, as a schema-change topic
 * does. One that has had no records may have had changes that were never read. */
static bool is_needed(const consumer_intake *intake, uint32_t topic)
{
    const state_roster *roster = &intake->roster;
    bool has_records = false, has_origin = false;
    BASE_EACH (each, &intake->partitions) {
        const consumer_partition *partition = *each;
        if (partition->place.topic != topic) {
            continue;
        }
        has_records |= partition->records > 0;
        if (partition->lane != CONSUMER_NO_LANE) {
            const state_origin *origin =
                &roster->origins.items[roster->lanes.items[partition->lane].origin];
            has_origin |= base_strings_find(&intake->chain_options->retired, origin->connector) < 0;
        }
    }
    return has_origin || (!has_records && state_has_streamed(roster));
}

void consumer_unlisted_review(consumer_steward *steward, const consumer_survey *survey)
{
    consumer_intake *intake = &steward->table.intake;
    bool once = steward->estate->until != BASE_DATE_NEVER;
    BASE_EACH (each, &intake->partitions) {
        consumer_partition *partition = *each;
        size_t listed = consumer_survey_partitions(survey, partition->topic);
        if (listed > (size_t)partition->place.partition ||
            !consumer_routes_lead(survey->routes, partition->topic, steward->name)) {
            consumer_gap_withdraw(intake, partition);
            continue;
        }
        if (!consumer_feeds_unlist(&steward->feeds, &steward->table, partition, survey, once)) {
            continue;
        }
        if (listed && partition->place.offset > 0) {
            /* Only a new topic can have fewer partitions. */
            consumer_gap_remade(intake, partition, 0);
        }
        if (!listed && is_needed(intake, partition->place.topic)) {
            consumer_gap_unlisted(intake, partition);
        } else {
            consumer_gap_withdraw(intake, partition);
        }
    }
}
