/* What the steps that apply one date's changes to a key share: its rules, its columns, and room to
 * read and compare rows. Pure. */
#ifndef STATE_CHAIN_FOLD_CONTEXT_H
#define STATE_CHAIN_FOLD_CONTEXT_H

#include "state/chain/output_schema.h"
#include "state/chain/sequence.h"

typedef struct {
    /* `values` has one for each of the output schema's columns, of that column's type. May be
     * NULL. */
    bool (*emit)(void *context, bool closed, base_date start, const schema_value *values,
                 base_error *err);
    void *emit_context;
    /* Finds the key that a row moved from. *found lasts until the next call. */
    bool (*look_up)(void *context, base_bytes key, const state_key_changes **found,
                    base_error *err);
    /* Finds the current key's changes that count on later dates, in order. They last until the
     * fold takes its next key. */
    bool (*look_ahead)(void *context, state_changes **found, base_error *err);
    void *look_up_context;
} state_fold_calls;

typedef struct {
    const state_date_rules *rules;
    state_output_schema *output_schema;
    state_fold_calls calls;

    /* The outcome for the last key. `after` borrows from its input and from `memory`. */
    state_head after;
    uint64_t digest; /* of the rows that it closed, opened or passed on; zero for none */
    /* Placeholders that no value was found for, in all keys so far. */
    uint64_t unavailable;
    /* The dates from this one through `until` are in doubt, though nothing holds them. */
    state_decision uncertain_dates;

    schema_value *old_values, *new_values, *scratch;
    base_arena memory;
    base_buffer row;
    state_changes merged; /* of a key, across dates */
} state_fold;

/* Borrows the rules and the output schema. */
void state_fold_init(state_fold *fold, const state_date_rules *rules,
                     state_output_schema *output_schema, state_fold_calls calls);

void state_fold_free(state_fold *fold);

/* Compares two rows in the columns that both have and that count. Fails with the hold `type`. */
BASE_MUST_USE bool state_fold_compare(state_fold *fold, state_row a, state_row b, bool *differ,
                                      base_error *err);

/* Fills `values` with a version's row, as the date's files would have it. They last until the fold
 * takes its next key. Fails with the hold `type`. */
BASE_MUST_USE bool state_fold_read(state_fold *fold, const state_version *version,
                                   schema_value *values, base_error *err);

/* Compares old_values with new_values, in the columns that both rows have and that count. */
bool state_fold_values_differ(const state_fold *fold, state_row a, state_row b);

#endif
