/* OUTPUT/TABLE/.facts.json: all that the published dates need, beside their own folders, to stand
 * in for the state. It has no row values. Its `serial` rises with each change, which shows up a
 * state that came back from an older backup. For the thread that has the table state. */
#ifndef TABLE_FACTS_H
#define TABLE_FACTS_H

#include "state/table.h"

/* The caller owns *out, which is NULL if the folder has no facts. */
BASE_MUST_USE bool table_facts_read(const char *folder, json_t **out, base_error *err);
/* Enters the folder's facts in a table state that has none yet. */
BASE_MUST_USE bool table_facts_load(const char *folder, state_table *state, base_error *err);
/* If the table state's facts are not the folder's, commits a new serial and gives the facts to
 * write. Else *out is NULL. The caller owns it, also after a failure. The published dates, and
 * those that are pending, must reflect the state's source catalog. */
BASE_MUST_USE bool table_facts_revise(const char *folder, state_table *state, json_t **out,
                                      base_error *err);

#endif
