/* Finds the changes that do not fit what came before them in the log, such as an insert of a live
 * key, and that nothing harmless explains. Pure. */
#ifndef STATE_CHAIN_CONTRADICTION_H
#define STATE_CHAIN_CONTRADICTION_H

#include "state/chain/sequence.h"

typedef enum {
    STATE_UNKNOWN_KEY, /* of an origin whose rows were never read whole */
    STATE_INSERTED_TWICE,
    STATE_UPDATED_ABSENT,
    STATE_READ_TWICE,
} state_contradiction_kind;

/* What a change finds. One that came out of order may be a copy, so after it the key may be either.
 */
typedef struct {
    base_bytes stamp; /* of the last change that came in order; empty if there is none */
    uint32_t substream;
    bool is_known, may_be_live, may_be_absent;
    bool shifted; /* its transaction deleted the key too, and that was taken for an earlier row */
} state_prior;

/* Zero it, then set the first two, which it borrows. */
typedef struct {
    const state_date_rules *rules;
    const state_key_changes *key;

    /* The one that was found last. */
    state_contradiction_kind kind;
    const state_change *change;
    state_prior prior;

    size_t next, examined;
    state_prior standing; /* before the next change */
} state_contradiction;

/* False after the key's last one. */
bool state_contradiction_next(state_contradiction *found);

/* Dates come from times, so the log may have a change of a later date before this one. */
bool state_later_dates_explain(const state_date_rules *rules, const state_contradiction *found,
                               const state_changes *later);

#endif
