#include "service/close_status.h"

#include "state/edit.h"
#include "table/statements.h"
#include "table/substream_lookup.h"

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

static void add_partitions(consumer_close_facts *facts, const consumer_table *table,
                           const consumer_feeds *feeds, const consumer_routes *routes,
                           const state_timeline *timeline)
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
    BASE_EACH (each, &intake->partitions) {
        const consumer_partition *partition = *each;
        int64_t read_ms = consumer_feeds_partition_ms(feeds, partition);
        if (!read_ms && is_given_up(table, partition, routes, timeline)) {
            continue;
        }
        BASE_EACH (source, &sources) {
            const consumer_mark *mark = consumer_marks_find(&partition->marks, *source);
            BASE_PUSH(&facts->inputs,
                      {*source, mark ? mark->proved : BASE_DATE_ALWAYS, read_ms, partition->topic});
        }
    }
    free(sources.items);
}

static void add_ddl_topics(consumer_close_facts *facts, consumer_table *table,
                           const state_timeline *timeline)
{
    for (uint32_t i = 0; i < table->intake.roster.origins.count; i++) {
        const consumer_ddl_log *log =
            timeline->retired[i] ? NULL : consumer_origin_ddl(&table->intake, i, &table->site->ddl);
        if (log && log->read_ms != INT64_MAX) {
            BASE_PUSH(&facts->inputs, {consumer_origin_source(&table->intake, i), BASE_DATE_ALWAYS,
                                       log->read_ms, log->source, .is_ddl = true});
        }
    }
}

static base_date first_in_doubt(const consumer_table *table, const state_timeline *timeline)
{
    const state_gap *gap = state_open_gap(timeline);
    base_date date = consumer_table_suspect_from(table);
    date = gap ? BASE_MIN(date, gap->from) : date;
    return table->intake.rejects.count ? BASE_MIN(date, table->intake.rejects.from) : date;
}

consumer_close_facts consumer_close_facts_of(consumer_table *table, const consumer_feeds *feeds,
                                             const consumer_routes *routes,
                                             const state_timeline *timeline)
{
    const state_roster *roster = &table->intake.roster;
    const state_snapshot *snapshot = state_unfinished_snapshot(timeline);
    consumer_close_facts facts = {
        .awaits_first_change = roster->imports && !state_has_streamed(roster),
        .snapshot_origin = snapshot ? roster->origins.items[snapshot->origin].name : NULL,
        .snapshot_date = snapshot ? snapshot->date : BASE_DATE_NEVER,
        .next = state_next_date(&table->ledger, timeline),
        .doubt_from = first_in_doubt(table, timeline),
        .held = table->ledger.hold.code || table->last_job.missing.code,
    };
    add_partitions(&facts, table, feeds, routes, timeline);
    add_ddl_topics(&facts, table, timeline);
    return facts;
}
