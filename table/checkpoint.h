/* A copy of a table's state in a shared output store, for whichever instance owns it next.
 *
 *     OUTPUT/TABLE/.cluster/checkpoint.json    lists the files, and holds the small ones
 *     OUTPUT/TABLE/.cluster/files/ID           the others, each sent once
 *     STATE/tables/TABLE/checkpoint.json       the checkpoint that this state continues
 *
 * It has the database and the dates that are committed but not in place, so a takeover finds what a
 * restart after a crash would find. Each function takes the table's output folder, and is for the
 * thread that has the table. */
#ifndef TABLE_CHECKPOINT_H
#define TABLE_CHECKPOINT_H

#include <stdatomic.h>

#include "state/table.h"

/* Stores the last commit, and removes what only earlier checkpoints had. */
BASE_MUST_USE bool table_checkpoint_store(const char *folder, const state_table *state,

                                          base_error *err);

/* Replaces the closed table's state with the checkpoint, if there is one and the state does not
 * continue it. A damaged checkpoint is BASE_FAILED with STATE_DAMAGED. */
BASE_MUST_USE bool table_checkpoint_fetch(const char *folder, const atomic_bool *cancelled,
                                          bool *found, base_error *err);
/* Removes the closed table's state. */
BASE_MUST_USE bool table_checkpoint_forget(const char *folder, base_error *err);

/* For a single instance, whose dates the next owner would not know. Fails with BASE_USAGE. */
BASE_MUST_USE bool table_checkpoint_check_absent(const char *folder, base_error *err);

#endif
