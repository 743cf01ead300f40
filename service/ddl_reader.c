#include "service/ddl_reader.h"

enum {
    RETRY_MS = 200
};

void consumer_ddl_reader_ask(const consumer_staff *staff, consumer_survey *survey)
{
    const consumer_ddl_logs *logs = &staff->estate.site.ddl;
    for (size_t i = survey->sources.count; i < logs->count; i++) {
        BASE_PUSH(&survey->sources, base_strdup(logs->items[i]->source));
    }
}

static void forget_ends(consumer_ddl_reader *reader)
{
    BASE_EACH (extent, &reader->ends) {
        free((char *)extent->topic);
    }
    reader->ends.count = 0;
    base_map_free(&reader->partition_counts);
}

void consumer_ddl_reader_note(consumer_ddl_reader *reader, consumer_survey *survey)
{
    forget_ends(reader);
    BASE_EACH (extent, &survey->schema_changes) {
        BASE_PUSH(&reader->ends, *extent)->topic = base_strdup(extent->topic);
    }
    reader->partition_counts = survey->partition_counts;
    survey->partition_counts = (base_map){0};
    reader->surveyed_ms = survey->requested_ms;
}

static const consumer_extent *find_end(const consumer_ddl_reader *reader, const char *topic)
{
    BASE_EACH (extent, &reader->ends) {
        if (strcmp(extent->topic, topic) == 0) {
            return extent;
        }
    }
    return NULL;
}

static void set_read_ms(consumer_staff *staff, consumer_ddl_log *log, int64_t read_ms)
{
    staff->stirred |= !log->is_given_up && log->read_ms != read_ms;
    log->read_ms = log->is_given_up ? INT64_MAX : read_ms;
}

static void plan(consumer_ddl_reader *reader, consumer_staff *staff, consumer_ddl_log *log)
{
    const consumer_extent *end = find_end(reader, log->source);
    size_t partitions;
    if (!end) {
        bool listed =
            base_map_get(&reader->partition_counts, base_bytes_of(log->source), &partitions) &&
            partitions;
        staff->wants_survey |= listed;
        set_read_ms(staff, log, listed ? 0 : INT64_MAX);
    } else if (end->begin < 0 || end->end < 0) {
        char *cause = base_format("%s partition 0 has no leader that answers", end->topic);
        consumer_outage_note(&staff->outage, cause);
        reader->troubled = true;
        free(cause);
    } else if (BASE_MAX(log->next_offset, end->begin) == end->end) {
        set_read_ms(staff, log, reader->surveyed_ms);
    } else {
        /* Statements that are read again are known by their positions. */
        log->next_offset =
            log->next_offset > end->end ? end->begin : BASE_MAX(log->next_offset, end->begin);
        log->read_ms = log->read_ms == INT64_MAX ? 0 : log->read_ms;
        consumer_extent *own = memcpy(base_alloc(1, sizeof *own), end, sizeof *own);
        own->topic = log->source;
        BASE_PUSH(&reader->reading.stretches,
                  {own, log->next_offset, end->end, log, .is_optional = true});
    }
}

static void end_round(consumer_ddl_reader *reader)
{
    BASE_ARRAY(const consumer_extent *) extents = {0};
    BASE_EACH (stretch, &reader->reading.stretches) {
        BASE_PUSH(&extents, stretch->extent);
    }
    consumer_reading_clear(&reader->reading);
    BASE_EACH (extent, &extents) {
        free((void *)*extent);
    }
    free(extents.items);
}

static bool take(void *context, const consumer_stretch *stretch, const consumer_record *record,
                 base_error *err)
{
    consumer_ddl_log *log = stretch->owner;
    return log->is_given_up || record->offset >= stretch->until ||
           consumer_ddl_take(log, context, record, err);
}

static bool read_on(consumer_ddl_reader *reader, consumer_staff *staff, base_error *err)
{
    consumer_site *site = &staff->estate.site;
    consumer_reading *reading = &reader->reading;
    reading->take = take;
    reading->context = site->registry;
    bool ok =
        (reading->client || consumer_client_open(site->options, true, &reading->client, err)) &&
        consumer_reading_turn(reading, 0, err);
    BASE_EACH (stretch, &reading->stretches) {
        consumer_ddl_log *log = stretch->owner;
        if (stretch->is_denied && !log->is_given_up) {
            consumer_ddl_give_up(log, "may not be read");
            staff->stirred = true;
        }
        stretch->until = log->is_given_up ? stretch->from : stretch->until;
        if (consumer_stretch_is_empty(stretch)) {
            log->next_offset = stretch->until;
            set_read_ms(staff, log, reader->round_ms);
        }
    }
    return ok;
}

bool consumer_ddl_reader_tend(consumer_ddl_reader *reader, consumer_staff *staff)
{
    base_error err;
    if (!reader->surveyed_ms || base_steady_ms() < reader->retry_ms) {
        return reader->troubled;
    }
    if (reader->reading.stretches.count == 0) {
        reader->troubled &= reader->retry_ms != 0;
        reader->round_ms = reader->surveyed_ms;
        BASE_EACH (log, &staff->estate.site.ddl) {
            if (!(*log)->is_given_up) {
                plan(reader, staff, *log);
            }
        }
    }
    if (reader->reading.stretches.count == 0) {
        reader->retry_ms = 0;
        return false;
    }
    /* After a failure the round is planned anew, since the topic may have changed. */
    if (!read_on(reader, staff, &err)) {
        consumer_outage_note(&staff->outage, err.message);
        reader->troubled = true;
        reader->retry_ms = base_steady_ms() + RETRY_MS;
        end_round(reader);
    } else if (!consumer_reading_left(&reader->reading)) {
        end_round(reader);
    }
    return true;
}

void consumer_ddl_reader_free(consumer_ddl_reader *reader)
{
    end_round(reader);
    forget_ends(reader);
    free(reader->ends.items);
    consumer_client_close(reader->reading.client);
}
