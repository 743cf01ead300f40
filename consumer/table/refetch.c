#include "consumer/table/refetch.h"

#include "consumer/kafka/scan.h"
#include "consumer/table/reject_entry.h"
#include "state/journal.h"

/* The offsets of a partition among which contents are missing. */
typedef struct {
    state_place first;
    int64_t last_offset;
} span;

typedef struct {
    consumer_intake *intake;
    state_ledger *ledger;
    state_merge entries;
    BASE_ARRAY(span) spans;
} refetcher;

static bool find_spans(refetcher *self, base_error *err)
{
    consumer_entry next;
    span *last = NULL;
    bool ok = consumer_entries_read(self->ledger, &self->entries, err);
    while (ok && (ok = consumer_entry_next(&self->entries, &next, err)) && next.kind) {
        if (next.kind != CONSUMER_ENTRY_RECORD || next.is_whole) {
            continue;
        }
        if (!last || !state_same_partition(last->first, next.reject.place)) {
            last = BASE_PUSH(&self->spans, {next.reject.place});
        }
        last->last_offset = next.reject.place.offset;
    }
    return ok;
}

static bool plan(void *context, const consumer_extent *extent, consumer_stretch *stretch,
                 base_error *err)
{
    (void)err;
    refetcher *self = context;
    state_place partition = {state_topic_hash(extent->topic), extent->partition};
    BASE_EACH (missing, &self->spans) {
        if (state_same_partition(missing->first, partition)) {
            stretch->owner = missing;
            stretch->from = BASE_MAX(missing->first.offset, extent->begin);
            stretch->until = BASE_MIN(missing->last_offset + 1, extent->end);
        }
    }
    return true;
}

/* If the topic was made anew, the offset has a record of another time. */
static bool take(void *context, void *owner, const consumer_record *record, base_error *err)
{
    refetcher *self = context;
    state_place place = ((const span *)owner)->first;
    consumer_entry entry;
    place.offset = record->offset;
    if (!consumer_entry_find(&self->entries, place, &entry, err)) {
        return false;
    }
    if (entry.kind && !entry.is_whole &&
        entry.reject.timestamp_ms == record->content.timestamp_ms) {
        consumer_entry_add_content(self->intake, &entry.reject, record);
    }
    return consumer_entries_spill(self->intake, self->ledger, err);
}

bool consumer_refetch_rejects(consumer_intake *intake, state_ledger *ledger, base_error *err)
{
    refetcher self = {intake, ledger};
    bool ok =
        find_spans(&self, err) &&
        (self.spans.count == 0 || (consumer_scan(intake->options, intake->chain_options->table,
                                                 &(consumer_scanner){plan, take, &self}, err) &&
                                   state_journal_append(ledger, &intake->batch, err)));
    state_merge_free(&self.entries);
    free(self.spans.items);
    return ok;
}
