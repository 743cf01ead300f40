/* The meaning of a chain, computed the slow way: each date's whole table from the changes that were
 * delivered, in their true order and with their true values, and its rows as the difference from
 * the day before. It sees no stamp, position or offset. */
#ifndef TESTS_UNIT_MODEL_ORACLE_H
#define TESTS_UNIT_MODEL_ORACLE_H

#include "base/buffer.h"
#include "tests/unit/model/history.h"

/* A date as text: a line of columns, then one for each row that closed or opened. */
typedef struct {
    base_buffer dates[MODEL_DAYS_MAX];
} model_chain;

base_buffer *model_chain_date(model_chain *chain, base_date date);
void model_chain_free(model_chain *chain);

/* False while a change that was delivered needs one that was not, as a placeholder does. */
bool model_is_defined(const model_history *history);

/* Whether, without the changes that are lost, a live key is inserted or an absent one updated,
 * and no truncate, snapshot or import makes up for it on that date. */
bool model_is_contradicted(const model_history *history);

/* Fills the dates up to `last`, and returns the table's start. */
base_date model_expect(const model_history *history, base_date last, model_chain *chain);

#endif
