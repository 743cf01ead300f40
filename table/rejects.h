/* Unreadable records, kept in the journal until they are read or skipped. A table with `exclude`
 * keeps only their places and causes, since nothing tells which of their bytes are excluded.
 *
 * A record that is read later must take the place in the order that it would have had. So each
 * streak of rejects is stored with the partition's marks before it, and those after the record that
 * ended it. Confined to the thread that has the table. */
#ifndef TABLE_REJECTS_H
#define TABLE_REJECTS_H

#include "table/reject_entry.h"

/* Keeps the record, unless it was skipped once before or its key was erased. */
void consumer_rejects_add(consumer_intake *intake, consumer_partition *partition,
                          const consumer_record *record, const char *cause);
void consumer_rejects_end_streak(consumer_intake *intake, consumer_partition *partition);

/* Reads no contents. Each reject lasts for its visit. */
BASE_MUST_USE bool consumer_rejects_list(const state_ledger *ledger,
                                         void (*visit)(void *context,
                                                       const consumer_reject *reject),
                                         void *context, base_error *err);

/* Fails with BASE_INVALID if the record is unreadable. */
typedef bool consumer_record_reader(consumer_intake *intake, consumer_partition *partition,
                                    const consumer_record *record, base_error *err);

/* None of these commits. The first reads them again, from Kafka if need be, and keeps those that
 * are still unreadable. */
BASE_MUST_USE bool consumer_rejects_retry(consumer_intake *intake, state_ledger *ledger,
                                          consumer_record_reader *read, base_error *err);
BASE_MUST_USE bool consumer_rejects_skip(consumer_intake *intake, state_ledger *ledger,
                                         base_error *err);
/* Drops those of erased keys, and counts those whose keys cannot be read either. */
BASE_MUST_USE bool consumer_rejects_erase(consumer_intake *intake, state_ledger *ledger,
                                          uint64_t *keyless, base_error *err);

/* Whether a table with `exclude` has contents, from release 0.1.0 or from before that setting. */
bool consumer_rejects_have_excluded(const consumer_intake *intake, const state_ledger *ledger);
/* Drops the contents that Kafka can give again, without committing. */
BASE_MUST_USE bool consumer_rejects_drop_contents(consumer_intake *intake, state_ledger *ledger,
                                                  base_error *err);

#endif
