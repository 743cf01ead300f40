#include "table/rejects.h"

#include <inttypes.h>

#include "base/json.h"
#include "state/journal.h"
#include "table/refetch.h"

/* `record` is NULL if its content is not to be kept. */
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
    schema_events deletes;
    base_error unreadable;
    key_alone.value = (base_bytes){0};
    bool ok = schema_decode(intake->decoder, &key_alone, &deletes, &unreadable);
    *erased = ok && state_is_erased(intake->erased, deletes.items[0].key);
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
        intake->exclusions.options->exclude.count ? NULL : record);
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

typedef struct {
    consumer_intake *intake;
    state_ledger *ledger;
    consumer_entry_visitor reviewer;
} rewrite;

static bool rewrite_entry(void *context, const consumer_entry *entry,
                          const consumer_record *fetched, base_error *err)
{
    rewrite *self = context;
    if (entry->kind != CONSUMER_ENTRY_RECORD) {
        state_batch_add_bytes(&self->intake->batch, STATE_REJECTS, entry->key, entry->value);
    }
    return self->reviewer.visit(self->reviewer.context, entry, fetched, err) &&
           consumer_entries_spill(self->intake, self->ledger, err);
}

/* Writes the rejects anew: the records that the reviewer keeps, and the marks. Once no record is
 * left, the marks go too. */
static bool review(consumer_intake *intake, state_ledger *ledger, consumer_entry_visitor reviewer,
                   base_error *err)
{
    state_merge merge = {0};
    rewrite self = {intake, ledger, reviewer};
    bool ok = consumer_entries_read(ledger, &merge, err);
    consumer_entries_drop(ledger);
    intake->rejects.count = 0;
    ok = ok && consumer_refetch_rejects(
                   intake, &merge,
                   &(consumer_entry_visitor){rewrite_entry, &self, reviewer.fetches}, err);
    state_merge_free(&merge);
    return ok && state_journal_append(ledger, &intake->batch, err) &&
           (intake->rejects.count || consumer_rejects_skip(intake, ledger, err));
}

/* A streak is read into a stand-in for its partition, as the partition was at the time. */
typedef struct {
    consumer_intake *intake;
    consumer_record_reader *read;
    consumer_partition *real, stand_in;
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
        if (state_moment_compare(&mark->log.moment, &own->log.moment) > 0) {
            own->log = mark->log;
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
    self->stand_in.place.topic = self->real->place.topic;
    const json_t *logs = json_object_get(saved, "logs");
    self->stand_in.logs = logs ? json_integer_value(logs) : self->real->logs;
    self->stand_in.newest = self->real->newest;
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
              (self->ended || consumer_marks_load(json_object_get(saved, "marks"),
                                                  self->intake->clock, &self->stand_in.marks));
    json_decref(saved);
    return ok;
}

static bool retry_record(retry *self, const consumer_entry *entry, const consumer_record *fetched,
                         base_error *err)
{
    consumer_intake *intake = self->intake;
    consumer_reject reject = entry->reject;
    const consumer_record *kept = entry->is_whole ? &entry->record : NULL;
    const consumer_record *record = kept ? kept : fetched;
    if (!record) {
        reject.cause = base_bytes_of("Kafka no longer has it, and a table with `exclude` keeps no "
                                     "copy; after `skip`, import its row or take a snapshot");
    } else if (self->read(intake, &self->stand_in, record, err)) {
        return true;
    } else if (err->kind == BASE_INVALID) {
        reject.cause = base_bytes_of(err->message);
    } else {
        return false;
    }
    self->stand_in.streak = reject.place.offset;
    if (!record || !is_erased(intake, record)) {
        keep(intake, &reject, kept);
    }
    return true;
}

typedef struct {
    consumer_intake *intake;
    consumer_record_reader *read;
    const state_db *db;
    BASE_ARRAY(retry) partitions;
    base_map numbers; /* of those, by topic and partition */
} retries;

static retry *retry_of(retries *all, state_place place)
{
    const uint32_t key[] = {place.topic, (uint32_t)place.partition};
    const base_bytes bytes = {(const uint8_t *)key, sizeof key};
    size_t number = all->partitions.count;
    if (!base_map_get(&all->numbers, bytes, &number)) {
        base_map_put(&all->numbers, bytes, number);
        BASE_PUSH(&all->partitions, {all->intake, all->read});
    }
    return &all->partitions.items[number];
}

static bool retry_entry(void *context, const consumer_entry *entry, const consumer_record *fetched,
                        base_error *err)
{
    retries *all = context;
    retry *self = retry_of(all, entry->reject.place);
    bool is_record = entry->kind == CONSUMER_ENTRY_RECORD;
    if (is_record ? !self->real : !retry_marks(self, entry)) {
        return state_db_damaged(all->db, "its rejects are malformed", err);
    }
    return !is_record || retry_record(self, entry, fetched, err);
}

bool consumer_rejects_retry(consumer_intake *intake, state_ledger *ledger,
                            consumer_record_reader *read, base_error *err)
{
    retries all = {intake, read, ledger->db};
    bool ok = review(intake, ledger,
                     (consumer_entry_visitor){retry_entry, &all, CONSUMER_FETCH_MISSING}, err);
    BASE_EACH (partition, &all.partitions) {
        end_retried_streak(partition);
    }
    free(all.partitions.items);
    base_map_free(&all.numbers);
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

static bool keep_unless_erased(void *context, const consumer_entry *entry,
                               const consumer_record *fetched, base_error *err)
{
    (void)fetched, (void)err;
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
    bool ok = review(intake, ledger, (consumer_entry_visitor){keep_unless_erased, &self}, err);
    *keyless = self.keyless;
    return ok;
}

bool consumer_rejects_have_excluded(const consumer_intake *intake, const state_ledger *ledger)
{
    bool any = false;
    BASE_EACH (run, &ledger->journal) {
        any |= run->date == STATE_REJECT_CONTENTS;
    }
    return any && intake->exclusions.options->exclude.count;
}

static bool keep_unless_fetched(void *intake, const consumer_entry *entry,
                                const consumer_record *fetched, base_error *err)
{
    (void)err;
    if (entry->kind == CONSUMER_ENTRY_RECORD) {
        keep(intake, &entry->reject, entry->is_whole && !fetched ? &entry->record : NULL);
    }
    return true;
}

bool consumer_rejects_drop_contents(consumer_intake *intake, state_ledger *ledger, base_error *err)
{
    return review(intake, ledger,
                  (consumer_entry_visitor){keep_unless_fetched, intake, CONSUMER_FETCH_KEPT}, err);
}
