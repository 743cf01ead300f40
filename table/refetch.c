#include "table/refetch.h"

#include "consumer/scan.h"

/* The entries of one partition. */
typedef struct {
    state_place next;              /* of the first that is not yet visited */
    consumer_entry_kind next_kind; /* zero after the last */
    int64_t from, until;           /* the offsets to fetch */
} span;

typedef struct {
    const consumer_intake *intake;
    state_merge *entries;
    const consumer_entry_visitor *visitor;
    BASE_ARRAY(span) spans;
    const span *standing; /* the merge is at this one's next entry, which is `entry` */
    consumer_entry entry;
    bool fetches;
} refetcher;

static bool find_spans(refetcher *self, base_error *err)
{
    consumer_entry next;
    span *last = NULL;
    bool ok;
    while ((ok = consumer_entry_next(self->entries, &next, err)) && next.kind) {
        state_place place = next.reject.place;
        if (!last || !state_same_partition(last->next, place)) {
            last = BASE_PUSH(&self->spans, {place, next.kind});
        }
        if (next.kind == CONSUMER_ENTRY_RECORD &&
            self->visitor->fetches ==
                (next.is_whole ? CONSUMER_FETCH_KEPT : CONSUMER_FETCH_MISSING)) {
            last->from = last->until ? last->from : place.offset;
            last->until = place.offset + 1;
            self->fetches = true;
        }
    }
    return ok;
}

/* If the topic was made anew, the offset has a record of another time. */
static bool is_record_of(const consumer_entry *entry, const consumer_record *record)
{
    return record && entry->kind == CONSUMER_ENTRY_RECORD &&
           entry->reject.place.offset == record->offset &&
           entry->reject.timestamp_ms == record->content.timestamp_ms;
}

/* Visits the partition's entries up to a record's offset or, with NULL, all that are left. */
static bool advance(refetcher *self, span *partition, const consumer_record *record,
                    base_error *err)
{
    const consumer_entry_visitor *visitor = self->visitor;
    consumer_entry *entry = &self->entry;
    while (partition->next_kind && (!record || partition->next.offset <= record->offset)) {
        if (self->standing != partition && !consumer_entry_find(self->entries, partition->next,
                                                                partition->next_kind, entry, err)) {
            return false;
        }
        self->standing = partition;
        if (!visitor->visit(visitor->context, entry, is_record_of(entry, record) ? record : NULL,
                            err) ||
            !consumer_entry_next(self->entries, entry, err)) {
            return false;
        }
        bool goes_on = entry->kind && state_same_partition(entry->reject.place, partition->next);
        partition->next = goes_on ? entry->reject.place : partition->next;
        partition->next_kind = goes_on ? entry->kind : 0;
    }
    return true;
}

static bool plan(void *context, const consumer_extent *extent, consumer_stretch *stretch,
                 base_error *err)
{
    (void)err;
    refetcher *self = context;
    state_place place = {consumer_topic_number(self->intake->partitions.items,
                                               self->intake->partitions.count, extent->topic),
                         extent->partition};
    BASE_EACH (partition, &self->spans) {
        if (partition->until && state_same_partition(partition->next, place)) {
            stretch->owner = partition;
            stretch->from = BASE_MAX(partition->from, extent->begin);
            stretch->until = BASE_MIN(partition->until, extent->end);
        }
    }
    return true;
}

static bool take(void *context, void *owner, const consumer_record *record, base_error *err)
{
    return advance(context, owner, record, err);
}

bool consumer_refetch_rejects(const consumer_intake *intake, state_merge *entries,
                              const consumer_entry_visitor *visitor, base_error *err)
{
    refetcher self = {intake, entries, visitor};
    bool ok = find_spans(&self, err) &&
              (!self.fetches || consumer_scan(intake->options, intake->chain_options->table,
                                              &(consumer_scanner){plan, take, &self}, err));
    BASE_EACH (partition, &self.spans) {
        ok = ok && advance(&self, partition, NULL, err);
    }
    free(self.spans.items);
    return ok;
}
