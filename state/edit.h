/* Dates that have been folded but not committed: the next one, or the published ones that late
 * changes reach. Until the commit the ledger is only read, so a hold leaves no trace. For the
 * thread that has the ledger. */
#ifndef STATE_EDIT_H
#define STATE_EDIT_H

#include "state/date_fold.h"

/* Zero it, then set the first three. */
typedef struct {
    state_ledger *ledger;
    const state_timeline *timeline;
    const state_output *output;

    base_date date; /* the one last worked on, and so the date of a hold */
    BASE_ARRAY(state_date) dates;
    state_layer carry; /* in the end, the next layer of heads */
    size_t absorbed;   /* how many layers it replaces */
    state_run_writer undo;
} state_draft;

/* The date that state_draft_close would fold, or BASE_DATE_NEVER. */
base_date state_next_date(const state_ledger *ledger, const state_timeline *timeline);

/* Call one of these, once. Restating leaves `dates` empty if nothing reaches a published date.
 * Close only after the restatement has been committed. */
BASE_MUST_USE bool state_draft_restate(state_draft *draft, base_error *err);
BASE_MUST_USE bool state_draft_close(state_draft *draft, base_error *err);

/* Commits the heads, the undo runs and the ledger's notes together. */
BASE_MUST_USE bool state_draft_commit(state_draft *draft, base_error *err);
void state_draft_free(state_draft *draft);

#endif
