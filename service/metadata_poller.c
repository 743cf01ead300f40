#include "service/metadata_poller.h"

#include "service/run_result.h"
#include "service/unlisted.h"

enum {
    SURVEY_EVERY_MS = 2000,
    SURVEY_MS_PER_PARTITION = 4,
};

/* The survey keeps its own failure. */
static bool run_survey(void *survey, base_error *err)
{
    (void)err;
    consumer_survey_run(survey);
    return true;
}

bool consumer_scout_start(consumer_scout *scout, const consumer_estate *estate, base_error *err)
{
    *scout = (consumer_scout){{.keeps_priority = true, consumer_client_wake, estate->client},
                              {consumer_client_handle(estate->client), estate->routes}};
    return estate->until != BASE_DATE_NEVER ||
           consumer_survey_open_bypass(&scout->survey, estate->site.options, err);
}

static void attach(consumer_staff *staff, consumer_steward *steward, const consumer_extent *extent,
                   const consumer_survey *survey)
{
    const char *first =
        steward->feeds.count ? steward->feeds.items[0]->partition->topic : extent->topic;
    base_error err;
    if (!consumer_extent_check(extent, first, staff->estate.site.options, &err)) {
        consumer_steward_abandon(steward, &err);
    } else if (!consumer_feeds_attach(&steward->feeds, &steward->table, staff->estate.client,
                                      extent, survey, consumer_is_batch(staff), &err)) {
        consumer_outage_note(&staff->outage, err.message);
    }
}

static void review_unlisted(consumer_scout *scout, consumer_staff *staff)
{
    const consumer_survey *survey = &scout->survey;
    scout->has_all_tables = scout->has_all_tables || consumer_unlisted_find_tables(staff, survey);
    BASE_EACH (steward, &staff->stewards) {
        if (!consumer_steward_is_open(*steward)) {
            consumer_staff_call(staff, (*steward)->name, survey->begun_ms);
        }
        if (consumer_steward_is_open(*steward)) {
            consumer_unlisted_review(*steward, survey);
        }
    }
}

static void apply(consumer_scout *scout, consumer_staff *staff)
{
    const consumer_survey *survey = &scout->survey;
    consumer_steward *steward = NULL;
    BASE_EACH (section, &staff->estate.site.options->tables) {
        if (section->topics.count) {
            consumer_staff_call(staff, section->name, survey->begun_ms);
        }
    }
    BASE_EACH (extent, &survey->extents) {
        if (!steward || strcmp(steward->name, extent->table) != 0) {
            steward = consumer_staff_call(staff, extent->table, survey->begun_ms);
        }
        if (consumer_steward_is_open(steward)) {
            attach(staff, steward, extent, survey);
        }
    }
    review_unlisted(scout, staff);
    if (!scout->surveyed) {
        consumer_warn_of_silence(&staff->stewards);
    }
    scout->surveyed = staff->stirred = true;
}

int64_t consumer_scout_rest_ms(const consumer_scout *scout, const consumer_staff *staff)
{
    bool wanted = staff->wants_survey || staff->estate.site.clock.wants_ends;
    return scout->aide.busy ? INT64_MAX
                            : (wanted ? scout->rested_ms : scout->due_ms) - base_steady_ms();
}

void consumer_scout_tend(consumer_scout *scout, consumer_staff *staff)
{
    consumer_survey *survey = &scout->survey;
    if (base_aide_poll(&scout->aide)) {
        int64_t cost_ms = (int64_t)survey->cluster_partitions * SURVEY_MS_PER_PARTITION;
        scout->rested_ms = base_steady_ms() + cost_ms;
        scout->due_ms = base_steady_ms() + SURVEY_EVERY_MS + cost_ms;
        scout->answered = survey->ok;
        if (survey->ok) {
            apply(scout, staff);
            consumer_ddl_reader_note(&scout->ddl, survey);
        } else if (survey->err.kind == BASE_USAGE &&
                   (!scout->surveyed || consumer_is_batch(staff))) {
            consumer_staff_fail(staff, &survey->err);
        } else {
            consumer_survey_explain(survey, consumer_client_trouble(staff->estate.client));
            consumer_outage_note(&staff->outage, survey->err.message);
            BASE_EACH (steward, &staff->stewards) {
                consumer_feeds_halt(&(*steward)->feeds);
            }
        }
    }
    if (consumer_scout_rest_ms(scout, staff) <= 0) {
        consumer_clock_request_ends(&staff->estate.site.clock, base_wall_ms());
        staff->wants_survey = false;
        consumer_ddl_reader_ask(staff, survey);
        base_aide_start(&scout->aide, run_survey, survey);
    }
}

void consumer_scout_stop(consumer_scout *scout)
{
    base_aide_free(&scout->aide);
    consumer_ddl_reader_free(&scout->ddl);
    consumer_survey_free(&scout->survey);
}
