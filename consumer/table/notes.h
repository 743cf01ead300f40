/* What a table keeps in its ledger's notes, which commit with the rest:
 *
 *     pending                      the publications that are not finished, oldest first
 *     hold                         what the last job ran into
 *     partitions, rejects          how far the intake has come (consumer/table/intake.h)
 *     source_schemas               where the excluded columns were (consumer/table/exclusions.h)
 *     settings, columns, serial    what history was made with (consumer/table/facts.h)
 *
 * This has the first two. It is for the thread that has the ledger. */
#ifndef CONSUMER_TABLE_NOTES_H
#define CONSUMER_TABLE_NOTES_H

#include "state/ledger.h"

/* A revision that is committed. Its pending mark is an object with these members. */
typedef struct {
    base_date date;
    uint32_t revision;
    int64_t closed, opened; /* rows */
    bool only_trail;        /* the published revision stays, and gets a new trail */
    bool in_place;          /* only on_publish is left */
} consumer_publication;

/* The array of marks, which the ledger owns. */
json_t *consumer_pending(const state_ledger *ledger);
json_t *consumer_pending_mark(const consumer_publication *publication);
/* False beyond the last. */
bool consumer_pending_at(const state_ledger *ledger, size_t index, consumer_publication *out);

typedef struct {
    state_hold_code code;
    base_date date; /* the first in doubt */
    char message[sizeof((base_error){0}).message];
} consumer_hold;

/* The hold that a failure with BASE_HELD describes. */
consumer_hold consumer_hold_of(const base_error *err, base_date date);

/* Without a hold, its code is STATE_HOLD_NONE. */
void consumer_hold_load(const state_ledger *ledger, consumer_hold *hold);
void consumer_hold_store(state_ledger *ledger, const consumer_hold *hold);
void consumer_hold_clear(state_ledger *ledger);

#endif
