#include "tests/unit/model/topics.h"

#include "tests/unit/support.h"

enum {
    RESENT = 8 /* changes after a restart, on average */
};

typedef struct {
    BASE_ARRAY(model_change *) sent; /* each once */
    BASE_ARRAY(model_change *) paused;
    int partitions;
    bool has_grown;
    size_t before_gap; /* so many were sent before the last changes that it did not see */
    model_server server;
    int64_t clock_us;
} connector;

typedef struct {
    model_history *history;
    model_mishaps mishaps;
    model_records records;
    connector connectors[MODEL_ORIGINS];
} sender;

static bool chance(sender *self, uint64_t one_in)
{
    return one_in && test_below(&self->history->seed, one_in) == 0;
}

static void produce(sender *self, connector *from, model_change *change)
{
    from->clock_us = BASE_MAX(from->clock_us + 1, change->committed_ms * 1000);
    uint64_t hash = change->op == MODEL_TRUNCATE ? test_random(&self->history->seed)
                                                 : (uint64_t)change->key / MODEL_ORIGINS;
    int file = self->history->has_gtids ? from->server.file : change->server.file;
    BASE_PUSH(&self->records,
              {change, (int)(hash % (uint64_t)from->partitions), file, from->clock_us});
}

/* Whether the copy of a change would be ambiguous. `earliest_ms` is the lowest time after it. */
static bool is_ambiguous(const sender *self, const connector *from, size_t index,
                         int64_t earliest_ms)
{
    const model_change *change = from->sent.items[index];
    bool in_old_log = change->server.number != from->server.number;
    /* A copy that looks new is right only if every later change follows it. */
    bool before_gap = index < from->before_gap;
    if (from->has_grown || change->op == MODEL_TRUNCATE) {
        /* In a partition that never had it, it may also look like a failover. */
        return before_gap || change->overtaken || in_old_log || change->time_ms > earliest_ms ||
               (change->placeholders && change->date < model_date_of(from->clock_us / 1000));
    }
    if (in_old_log) {
        /* Without GTIDs only a mirror of the topic goes back, and a log progress knows one earlier
         * log. */
        return self->history->has_gtids ? before_gap || change->overtaken
                                        : change->server.number + 1 < from->server.number;
    }
    /* This copy would rank below the reads, and yet among the changes that rank above them. */
    return change->overtaken &&
           (change->displaced || (change->op == MODEL_MOVE_IN && change->placeholders));
}

/* The connector starts again from an offset that it committed a while ago, and may do so again on
 * its way back to where it was. */
static void restart(sender *self, connector *from)
{
    size_t end = from->sent.count, start = end;
    int64_t earliest_ms = INT64_MAX;
    for (; start && !is_ambiguous(self, from, start - 1, earliest_ms) && !chance(self, RESENT);
         start--) {
        earliest_ms = BASE_MIN(earliest_ms, from->sent.items[start - 1]->time_ms);
    }
    for (size_t next = start; next < end;) {
        model_change *change = from->sent.items[next++];
        if (model_is_streamed(change)) {
            produce(self, from, change);
        }
        if (chance(self, 4 * RESENT)) {
            next -= test_below(&self->history->seed, next - start + 1);
        }
    }
}

static void send_change(sender *self, connector *from, model_change *change)
{
    bool fails_over = change->server.number != from->server.number;
    from->server = change->server;
    from->clock_us = BASE_MAX(from->clock_us, change->committed_ms * 1000);
    /* Only offsets put the changes that a snapshot overtook after its reads. */
    bool grows = from->partitions < MODEL_PARTITIONS && !from->paused.count &&
                 chance(self, self->mishaps.add_partition);
    from->partitions += grows;
    from->has_grown |= grows;
    if (model_is_streamed(change) &&
        chance(self, fails_over || grows ? 2 : self->mishaps.restart)) {
        restart(self, from);
    }
    produce(self, from, change);
    BASE_PUSH(&from->sent, change);
}

static void send_after_snapshot(sender *self, connector *from)
{
    BASE_EACH (change, &from->paused) {
        send_change(self, from, *change);
    }
    from->paused.count = 0;
}

model_records model_send(model_history *history, model_mishaps mishaps)
{
    sender self = {history, mishaps};
    for (int origin = 0; origin < MODEL_ORIGINS; origin++) {
        self.connectors[origin].partitions = 1 + (int)test_below(&history->seed, 3);
    }
    BASE_EACH (change, &history->log) {
        connector *from = &self.connectors[change->origin];
        if (change->lost || change->op == MODEL_IMPORTED_ROW) {
            continue;
        }
        if (change->op == MODEL_IMPORT) {
            BASE_PUSH(&self.records, {change, MODEL_IMPORTER});
        } else if (change->overtaken) {
            BASE_PUSH(&from->paused, change);
        } else {
            send_change(&self, from, change);
        }
        if (change->op == MODEL_READ && change->follows_gap) {
            from->before_gap = from->sent.count;
        }
        for (int origin = 0; change->op == MODEL_IMPORT && origin < MODEL_ORIGINS; origin++) {
            self.connectors[origin].before_gap = self.connectors[origin].sent.count;
        }
        if (change->last_read) {
            send_after_snapshot(&self, from);
        }
    }
    for (int origin = 0; origin < MODEL_ORIGINS; origin++) {
        free(self.connectors[origin].sent.items);
        free(self.connectors[origin].paused.items);
    }
    return self.records;
}

static void place_in_binlog(const model_history *history, const model_record *record,
                            schema_event *event)
{
    const model_change *change = record->change;
    event->position =
        (schema_position){{(schema_uint128)record->file, (schema_uint128)change->position,
                           (schema_uint128)change->row_number}};
    event->log = (schema_log_entry){true, true, .transaction = (uint32_t)change->position};
    if (event->phase == SCHEMA_STREAMED) {
        event->log.server_id = change->server.id;
    }
    if (event->phase == SCHEMA_STREAMED && history->has_gtids) {
        event->log.transaction = (uint32_t)change->transaction;
        event->log.gtid_source = change->server.id;
        event->log.gtid_number = change->transaction;
    }
}

static void place_in_wal(const model_record *record, schema_event *event)
{
    const model_change *change = record->change;
    schema_uint128 base = (schema_uint128)record->file << 32;
    schema_uint128 lsn = base + (schema_uint128)change->position;
    bool snapshot = event->phase == SCHEMA_SNAPSHOT;
    event->position =
        snapshot ? (schema_position){{lsn}}
                 : (schema_position){{base + (schema_uint128)change->previous_commit, lsn}};
    event->log = (schema_log_entry){!snapshot, .transaction = (uint32_t)change->transaction};
}

schema_event model_decode(const model_history *history, const model_record *record)
{
    const model_change *change = record->change;
    model_op op = change->op;
    schema_event event = {.op = model_has_row(change)  ? SCHEMA_PUT
                                : op == MODEL_TRUNCATE ? SCHEMA_TRUNCATE
                                                       : SCHEMA_DELETE,
                          .put = op == MODEL_INSERT || op == MODEL_MOVE_IN ? SCHEMA_INSERT
                                 : op == MODEL_UPDATE                      ? SCHEMA_UPDATE
                                                                           : SCHEMA_UPSERT,
                          .phase = op == MODEL_READ               ? SCHEMA_SNAPSHOT
                                   : op == MODEL_INCREMENTAL_READ ? SCHEMA_INCREMENTAL
                                                                  : SCHEMA_STREAMED,
                          .first_read = change->first_read,
                          .last_read = change->last_read,
                          .positioned = true,
                          .source_ms = change->time_ms,
                          .dated_ms = change->time_ms,
                          .partial = change->placeholders != 0,
                          .moves_away = op == MODEL_MOVE_OUT};
    if (history->database == MODEL_POSTGRESQL) {
        place_in_wal(record, &event);
    } else {
        place_in_binlog(history, record, &event);
    }
    event.log.sent_us = record->sent_us;
    return event;
}
