#include "consumer/table/rejects.h"

#include <inttypes.h>

#include "base/json.h"
#include "state/journal.h"

/* `record` is NULL if its content is not at hand. */
static void keep(consumer_intake *intake, const consumer_reject *reject,
                 const consumer_record *record)
{
    consumer_entry_add_reject(intake, reject);
    if (record) {
        consumer_entry_add_content(intake, reject, record);
    }
    if (intake->rejects.count++ == 0) {
        free(intake->rejects.first);
        intake->rejects.first =
            base_format("%.*s partition %d offset %" PRId64 ": %.*s", (int)reject->topic.size,
                        reject->topic.data, reject->place.partition, reject->place.offset,
                        (int)reject->cause.size, reject->cause.data);
    }
}

/* Sets *erased, if the record's key can be read without its value. */
static bool read_key(consumer_intake *intake, const consumer_record *record, bool *erased)
{
    schema_record key_alone = record->content;
    schema_event event;
    base_error unreadable;
    key_alone.value = (base_bytes){0};
    bool ok = schema_decode(intake->decoder, &key_alone, &event, &unreadable);
    *erased = ok && state_is_erased(intake->erased, event.key);
    return ok;
}

static bool is_erased(consumer_intake *intake, const consumer_record *record)
{
    bool erased;
    return intake->erased->hashes.count && read_key(intake, record, &erased) && erased;
}

void consumer_rejects_add(consumer_intake *intake, consumer_partition *partition,
                          const consumer_record *record, const char *cause)
{
    state_place place = {partition->place.topic, partition->place.partition, record->offset};
    if ((record->offset < partition->waived_until &&
         state_is_waived(&intake->roster, place, BASE_DATE_NEVER)) ||
        is_erased(intake, record)) {
        return;
    }
    /* If the connector was behind, the change is as old as the one before it. */
    int64_t record_ms = record->content.timestamp_ms;
    base_date from =
        BASE_MIN(partition->newest, record_ms > 0 ? base_calendar_date(&intake->calendar, record_ms)
                                                  : BASE_DATE_NEVER);
    from = BASE_MAX(from, intake->published + 1);
    intake->rejects.from = intake->rejects.count ? BASE_MIN(intake->rejects.from, from) : from;
    if (partition->streak < 0) {
        partition->streak = record->offset;
        consumer_entry_add_marks(intake, partition, CONSUMER_ENTRY_MARKS_BEFORE);
    }
    keep(
        intake,
        &(consumer_reject){base_bytes_of(partition->topic), base_bytes_of(cause), place, record_ms},
        record);
}

void consumer_rejects_end_streak(consumer_intake *intake, consumer_partition *partition)
{
    consumer_entry_add_marks(intake, partition, CONSUMER_ENTRY_MARKS_AFTER);
    partition->streak = -1;
}

bool consumer_rejects_list(const state_ledger *ledger,
                           void (*visit)(void *context, const consumer_reject *reject),
                           void *context, base_error *err)
{
    state_merge merge = {0};
    consumer_entry next;
    bool ok = state_journal_read(ledger, STATE_REJECTS, &merge, err);
    while (ok && (ok = consumer_entry_next(&merge, &next, err)) && next.kind) {
        if (next.kind == CONSUMER_ENTRY_RECORD) {
            visit(context, &next.reject);
        }
    }
    state_merge_free(&merge);
    return ok;
}

/* Decides about a record, and keeps it if it is to stay; or looks at marks, which always stay. */
typedef bool reviewer(void *context, const consumer_entry *entry, base_error *err);

/* Writes the rejects anew. Once none is left, their marks go too. */
static bool review(consumer_intake *intake, state_ledger *ledger, reviewer *look, void *context,
                   base_error *err)
{
    state_merge merge = {0};
    consumer_entry next;
    bool ok = consumer_entries_read(ledger, &merge, err);
    consumer_entries_drop(ledger);
    intake->rejects.count = 0;
    while (ok && (ok = consumer_entry_next(&merge, &next, err)) && next.kind) {
        if (next.kind != CONSUMER_ENTRY_RECORD) {
            state_batch_add_bytes(&intake->batch, STATE_REJECTS, next.key, next.value);
        }
        ok = look(context, &next, err) && consumer_entries_spill(intake, ledger, err);
    }
    state_merge_free(&merge);
    return ok && state_journal_append(ledger, &intake->batch, err) &&
           (intake->rejects.count || consumer_rejects_skip(intake, ledger, err));
}

/* A streak is read into a stand-in for its partition, as the partition was at the time. */
typedef struct {
    consumer_intake *intake;
    const state_db *db;
    consumer_partition *real, stand_in;
    consumer_marks after;
    bool ended;
} retry;

static void end_retried_streak(retry *self)
{
    consumer_partition *real = self->real;
    if (!real) {
        return;
    }
    BASE_EACH (mark, &self->stand_in.marks) {
        consumer_mark *own = consumer_marks_need(&real->marks, mark->source);
        if (state_moment_compare(&mark->moment, &own->moment) > 0) {
            own->moment = mark->moment;
        }
        if (mark->proved > own->proved) {
            own->proved = mark->proved;
            own->proved_ms = mark->proved_ms;
        }
        own->last_record_ms = BASE_MAX(own->last_record_ms, mark->last_record_ms);
    }
    if (!self->ended) {
        real->lane = self->stand_in.lane;
        real->flat = self->stand_in.flat;
    }
    consumer_partition_free(&self->stand_in);
    self->real = NULL;
}

static void begin_retried_streak(retry *self, const char *topic, int32_t partition,
                                 const json_t *saved)
{
    end_retried_streak(self);
    self->real = consumer_intake_partition(self->intake, topic, partition);
    consumer_partition_init(&self->stand_in, topic, partition);
    self->stand_in.lane = (uint32_t)base_json_integer(saved, "lane");
    self->stand_in.flat = base_json_flag(saved, "flat");
}

static bool retry_marks(retry *self, const consumer_entry *marks)
{
    json_t *saved = json_loadb((const char *)marks->value.data, marks->value.size, 0, NULL);
    const char *topic = base_json_text(saved, "topic");
    if (topic && marks->kind == CONSUMER_ENTRY_MARKS_BEFORE) {
        begin_retried_streak(self, topic, marks->reject.place.partition, saved);
    }
    self->ended = marks->kind == CONSUMER_ENTRY_MARKS_AFTER;
    bool ok = topic && self->real &&
              consumer_marks_load(json_object_get(saved, "marks"), self->intake->clock,
                                  self->ended ? &self->after : &self->stand_in.marks);
    json_decref(saved);
    return ok;
}

static bool retry_record(retry *self, const consumer_entry *entry, base_error *err)
{
    consumer_intake *intake = self->intake;
    consumer_reject reject = entry->reject;
    if (!entry->is_whole) {
        reject.cause = base_bytes_of("Kafka no longer has it, and only an earlier owner of the "
                                     "table had a copy");
    } else if (consumer_intake_add(intake, &self->stand_in, &entry->record,
                                   self->ended ? &self->after : NULL, err)) {
        return true;
    } else if (err->kind == BASE_INVALID) {
        reject.cause = base_bytes_of(err->message);
    } else {
        return false;
    }
    self->stand_in.streak = reject.place.offset;
    if (!entry->is_whole || !is_erased(intake, &entry->record)) {
        keep(intake, &reject, entry->is_whole ? &entry->record : NULL);
    }
    return true;
}

static bool retry_entry(void *context, const consumer_entry *entry, base_error *err)
{
    retry *self = context;
    bool is_record = entry->kind == CONSUMER_ENTRY_RECORD;
    if (is_record ? !self->real : !retry_marks(self, entry)) {
        return state_db_damaged(self->db, "its rejects are malformed", err);
    }
    return !is_record || retry_record(self, entry, err);
}

bool consumer_rejects_retry(consumer_intake *intake, state_ledger *ledger, base_error *err)
{
    retry self = {intake, ledger->db};
    bool ok = review(intake, ledger, retry_entry, &self, err);
    end_retried_streak(&self);
    free(self.after.items);
    return ok;
}

static void waive(void *roster, const consumer_reject *reject)
{
    state_roster_waive(roster, reject->place, BASE_DATE_ALWAYS);
}

bool consumer_rejects_skip(consumer_intake *intake, state_ledger *ledger, base_error *err)
{
    if (!consumer_rejects_list(ledger, waive, &intake->roster, err)) {
        return false;
    }
    consumer_entries_drop(ledger);
    intake->rejects.count = 0;
    BASE_EACH (partition, &intake->partitions) {
        (*partition)->streak = -1;
    }
    return true;
}

typedef struct {
    consumer_intake *intake;
    uint64_t keyless;
} erasure;

static bool keep_unless_erased(void *context, const consumer_entry *entry, base_error *err)
{
    (void)err;
    erasure *self = context;
    bool erased = false;
    self->keyless += entry->is_whole && !read_key(self->intake, &entry->record, &erased);
    if (entry->kind == CONSUMER_ENTRY_RECORD && !erased) {
        keep(self->intake, &entry->reject, entry->is_whole ? &entry->record : NULL);
    }
    return true;
}

bool consumer_rejects_erase(consumer_intake *intake, state_ledger *ledger, uint64_t *keyless,
                            base_error *err)
{
    erasure self = {intake};
    bool ok = review(intake, ledger, keep_unless_erased, &self, err);
    *keyless = self.keyless;
    return ok;
}
