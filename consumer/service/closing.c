#include "consumer/service/closing.h"

#include <stdio.h>

#include "consumer/table/paths.h"
#include "consumer/table/statements.h"

/* For a partition that is not being read. */
static bool is_given_up(const consumer_table *table, const consumer_partition *partition,
                        const consumer_routes *routes, const state_timeline *timeline)
{
    const state_roster *roster = &table->intake.roster;
    bool routed = consumer_routes_lead(routes, partition->topic, table->output.table);
    bool in_use = false;
    for (size_t i = 0; i < roster->origins.count; i++) {
        in_use |= roster->origins.items[i].topic == partition->place.topic && !timeline->retired[i];
    }
    return !routed || !in_use;
}

static void wait_for_source(consumer_table *table, const consumer_partition *partition,
                            int64_t read_ms, const consumer_source *source,
                            consumer_closing *closing)
{
    const consumer_mark *mark = consumer_marks_find(&partition->marks, source);
    base_date complete = consumer_clock_complete(&table->site->clock, source,
                                                 mark ? mark->proved : BASE_DATE_ALWAYS, read_ms);
    if (complete >= closing->last) {
        return;
    }
    closing->last = complete;
    bool witnessed = false;
    BASE_EACH (evidence, &source->evidence) {
        witnessed |= evidence->proves > complete;
    }
    closing->reason = !read_ms ? "partition" : witnessed ? "settle" : "source";
    if (read_ms && witnessed) {
        snprintf(closing->obstacle, sizeof closing->obstacle,
                 "calendar.settle to pass since source %s went past that date", source->name);
    } else if (read_ms) {
        snprintf(closing->obstacle, sizeof closing->obstacle,
                 "a later change from source %s. Check its connector; if it is only quiet, add a "
                 "heartbeat table, or set idle in its [source] section",
                 source->name);
    } else {
        snprintf(closing->obstacle, sizeof closing->obstacle,
                 "topic %s, which patterns skip as a schema-change topic; give its exact name",
                 partition->topic);
    }
}

/* A schema-change topic has no witnesses of its own. */
static void wait_for_ddl(consumer_table *table, uint32_t origin, consumer_closing *closing)
{
    const consumer_ddl_log *log = consumer_origin_ddl(&table->intake, origin, &table->site->ddl);
    if (!log || log->read_ms == INT64_MAX) {
        return;
    }
    base_date complete =
        consumer_clock_complete(&table->site->clock, consumer_origin_source(&table->intake, origin),
                                BASE_DATE_ALWAYS, log->read_ms);
    if (complete < closing->last) {
        closing->last = complete;
        closing->reason = "settle";
        snprintf(closing->obstacle, sizeof closing->obstacle,
                 "the schema-change topic %s to be read, once calendar.settle has passed",
                 log->source);
    }
}

void consumer_find_closing(consumer_table *table, const consumer_feeds *feeds,
                           const consumer_routes *routes, const state_timeline *timeline,
                           consumer_closing *closing)
{
    const consumer_intake *intake = &table->intake;
    BASE_ARRAY(const consumer_source *) sources = {0};
    for (uint32_t i = 0; i < intake->roster.origins.count; i++) {
        const consumer_source *source = consumer_origin_source(intake, i);
        BASE_KEEP(known, &sources, *known != source);
        if (!timeline->retired[i]) {
            BASE_PUSH(&sources, source);
        }
    }
    *closing = (consumer_closing){consumer_clock_past(&table->site->clock, base_wall_ms()), "day",
                                  "the end of the day"};
    const state_snapshot *snapshot = state_unfinished_snapshot(timeline);
    if (snapshot && snapshot->date <= closing->last) {
        closing->last = snapshot->date - 1;
        closing->reason = "snapshot";
        snprintf(closing->obstacle, sizeof closing->obstacle, "the end of the snapshot of %s",
                 intake->roster.origins.items[snapshot->origin].name);
    }
    if (intake->roster.imports && !state_has_streamed(&intake->roster)) {
        *closing = (consumer_closing){BASE_DATE_ALWAYS, "source",
                                      "a first change in its topics, which names its source"};
    }
    BASE_EACH (partition, &intake->partitions) {
        int64_t read_ms = consumer_feeds_partition_ms(feeds, *partition);
        if (read_ms || !is_given_up(table, *partition, routes, timeline)) {
            BASE_EACH (source, &sources) {
                wait_for_source(table, *partition, read_ms, *source, closing);
            }
        }
    }
    for (uint32_t i = 0; i < intake->roster.origins.count; i++) {
        if (!timeline->retired[i]) {
            wait_for_ddl(table, i, closing);
        }
    }
    free(sources.items);
}
