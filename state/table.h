/* One table's durable state: its database, and the document that says what is in it. Changes to the
 * fields last once they are committed. Confined to one thread at a time. */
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
    uint64_t shape;
    state_runs undo; /* the heads before it, of the keys that it touched; the first run counts */
    uint32_t revision;
} state_date;

typedef struct {
    state_db *db;
    state_roster roster;
    /* Oldest first; the newest that has a key counts. An empty value stands for no head. */
    BASE_ARRAY(state_layer) heads;
    BASE_ARRAY(state_journal_run) journal;
    BASE_ARRAY(state_date) dates; /* in order, without gaps */
    base_date first, last;        /* published; BASE_DATE_NEVER and BASE_DATE_ALWAYS before that */
    base_date tagged_since;       /* the first date with the origin column, or BASE_DATE_NEVER */
    base_date
        last_recalled; /* the last date that was read back from its files, or BASE_DATE_ALWAYS */
    state_decisions decisions;
    state_erased erased;
    uint64_t skipped_late, restatements;
    state_pending pending;
    state_hold hold;  /* what the last job ran into */
    json_t *notes;    /* an object for the caller, committed with the rest */
    bool has_garbage; /* there may be runs that the document no longer names */
    bool rehearsing;
    state_runs pinned; /* while rehearsing, these stay */
} state_ledger;

/* An empty one without a database, which is to be closed. */
void state_ledger_init(state_ledger *ledger);
/* Close the ledger also after a failure. */
BASE_MUST_USE bool state_ledger_open(state_ledger *ledger, state_engine *engine, const char *folder,
                                     base_error *err);
void state_ledger_close(state_ledger *ledger);

/* After a failure, close the ledger and open it again. */
BASE_MUST_USE bool state_ledger_commit(state_ledger *ledger, base_error *err);

/* Starts a rehearsal, in which a commit stores nothing, and keeps the runs that are now in use.
 * Closing the ledger undoes it all; state_ledger_perform makes all of it last, in one step. */
void state_ledger_rehearse(state_ledger *ledger);
BASE_MUST_USE bool state_ledger_perform(state_ledger *ledger, base_error *err);

/* While rehearsing: removes the runs that are no longer in use, apart from some. */
BASE_MUST_USE bool state_ledger_sweep(state_ledger *ledger, const state_runs *spared,
                                      base_error *err);

/* Forgets the heads and the published dates. */
void state_ledger_rewind(state_ledger *ledger);

/* Reads every run, which finds any damage. */
BASE_MUST_USE bool state_ledger_check(const state_ledger *ledger, base_error *err);

/* What the published dates need beside their own files: the roster, the decisions, the erased keys
 * and the counts. The caller owns the result. */
json_t *state_ledger_save_facts(const state_ledger *ledger);
/* For a ledger that has none yet. */
BASE_MUST_USE bool state_ledger_load_facts(const json_t *saved, state_ledger *ledger);

/* How many of the newest layers a new one of this size should absorb. Each layer is left more than
 * twice as large as those above it together, so a lookup meets few and a head is rewritten rarely.
 */
size_t state_ledger_absorbable(const state_ledger *ledger, uint64_t bytes);
/* Adds `count` layers to a merge, newest first, after skipping the `skipped` newest. `lookups` is
 * as for state_merge_add_layer. */
BASE_MUST_USE bool state_ledger_read_heads(const state_ledger *ledger, size_t skipped, size_t count,
                                           uint64_t lookups, state_merge *merge, base_error *err);

/* NULL if the date is not published, or is before the horizon. */
state_date *state_ledger_date(const state_ledger *ledger, base_date date);

/* Takes the runs that are filed under `date` out of the journal. */
void state_ledger_drop(state_ledger *ledger, base_date date);

/* The first date that can be restated from the state alone, or BASE_DATE_NEVER. */
static inline base_date state_ledger_reach(const state_ledger *ledger)
{
    return ledger->dates.count ? ledger->dates.items[0].date : BASE_DATE_NEVER;
}

#endif
