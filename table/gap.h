/* Enters records that Kafka has lost in a table's source catalog, which then holds the table.
 * Confined to the ingest thread. */
#ifndef TABLE_GAP_H
#define TABLE_GAP_H

#include "table/ingest_context.h"

/* Each of these moves the partition to `resume`, from where reading must go on. */

/* Retention has taken the records before it. */
void table_gap_expired(table_ingest *ingest, table_partition *partition, int64_t resume);
/* Compaction has taken some of them. */
void table_gap_compacted(table_ingest *ingest, table_partition *partition, int64_t resume);
/* The log was cut back or made anew, and begins there. */
void table_gap_remade(table_ingest *ingest, table_partition *partition, int64_t resume);

/* Call with the first changes after a gap, for as long as the partition has an `open_gap`. */
void table_gap_bound(table_ingest *ingest, table_partition *partition, const schema_event *event,
                     int64_t record_ms);

/* Kafka does not list the partition's topic. Saying so again changes nothing. */
void table_gap_unlisted(table_ingest *ingest, const table_partition *partition);
/* Takes that back, because the topic is listed again or no longer needed. */
void table_gap_withdraw(table_ingest *ingest, const table_partition *partition);

#endif
