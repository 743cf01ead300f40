/* One table's durable state: its RocksDB, and the JSON document that lists what is in it. Changes
 * to the fields are durable only once they are committed. Confined to one thread at a time. */
#ifndef STATE_TABLE_H
#define STATE_TABLE_H

#include "state/chain/erased.h"
#include "state/chain/hold.h"
#include "state/chain/source_catalog.h"
#include "state/pending.h"
#include "state/rocksdb/merge.h"

typedef struct {
    state_run run;
    base_date date;
    uint64_t bytes, keys;
    bool fresh; /* the published dates do not reflect it yet */
} state_journal_run;

/* A published date that can still be restated. */
typedef struct {
    base_date date;
    uint64_t rules_hash;
    /* The prior heads of the keys that it changed; the first run with a key wins. */
    state_runs undo;
    uint32_t revision;
} state_date;

typedef struct {
    state_db *db;
    state_source_catalog catalog;
    /* Layers, as in an LSM tree. Oldest first; the newest that has a key wins. An empty value
     * stands for no head. */
    BASE_ARRAY(state_layer) heads;
    BASE_ARRAY(state_journal_run) journal;
    BASE_ARRAY(state_date) dates; /* in order, without gaps */
    base_date first, last;        /* published; BASE_DATE_NEVER and BASE_DATE_ALWAYS before that */
    base_date tagged_since;       /* the first date with the origin column, or BASE_DATE_NEVER */
    base_date last_recalled;      /* the last date rebuilt from its files, or BASE_DATE_ALWAYS */
    state_decisions decisions;
    state_erased erased;
    uint64_t skipped_late, restatements;
    state_pending pending;
    state_hold hold;    /* the hold that the last job raised, if any */
    json_t *properties; /* an object for the caller, committed with the rest */
    bool has_garbage;   /* there may be runs that the document no longer names */
    bool in_txn;
    state_runs pinned; /* the runs that were in use when the transaction began */
} state_table;

/* An empty table state without a database. It must be closed. */
void state_table_init(state_table *state);
/* Close the table state also after a failure. */
BASE_MUST_USE bool state_table_open(state_table *state, state_engine *engine, const char *folder,
                                    base_error *err);
void state_table_close(state_table *state);

/* After a failure, close the table state and open it again. */
BASE_MUST_USE bool state_table_commit(state_table *state, base_error *err);

/* Starts a transaction. Within it, state_table_commit stores nothing, and the runs that are now in
 * use are kept. Closing the table state rolls it back; state_table_commit_txn commits it
 * atomically. */
void state_table_begin_txn(state_table *state);
BASE_MUST_USE bool state_table_commit_txn(state_table *state, base_error *err);

/* For use in a transaction: removes the runs that are no longer in use, except `spared`. */
BASE_MUST_USE bool state_table_sweep(state_table *state, const state_runs *spared, base_error *err);

/* Forgets the heads and the published dates. */
void state_table_rewind(state_table *state);

/* Reads every run, which finds any damage. */
BASE_MUST_USE bool state_table_check(const state_table *state, base_error *err);

/* The metadata that is needed, beside the published files, to rebuild the state: the source
 * catalog, the decisions, the erased keys and the counts. The caller owns the result. */
json_t *state_table_save_facts(const state_table *state);
/* Loads that metadata into a table state that has none yet. */
BASE_MUST_USE bool state_table_load_facts(const json_t *saved, state_table *state);

/* How many of the newest layers to merge into a new one of this size. The next layer down is left
 * more than twice as large as the result, so a lookup meets few layers and a head is rewritten
 * rarely. */
size_t state_table_absorbable(const state_table *state, uint64_t bytes);
/* Adds `count` layers to a merge, newest first, after skipping the `skipped` newest. `lookups` is
 * as for state_merge_add_layer. */
BASE_MUST_USE bool state_table_read_heads(const state_table *state, size_t skipped, size_t count,
                                          uint64_t lookups, state_merge *merge, base_error *err);

/* NULL if the date is not published, or is before the horizon. */
state_date *state_table_date(const state_table *state, base_date date);

/* Takes the runs that are filed under `date` out of the journal. */
void state_table_drop(state_table *state, base_date date);

/* The first date that can be restated from the state alone, or BASE_DATE_NEVER. */
static inline base_date state_table_first_restatable(const state_table *state)
{
    return state->dates.count ? state->dates.items[0].date : BASE_DATE_NEVER;
}

#endif
