/* Enters records that Kafka has lost in a table's roster, which then holds the table. Confined to
 * the intake's thread. */
#ifndef TABLE_GAP_H
#define TABLE_GAP_H

#include "table/ingest_context.h"

/* Each of these moves the partition to `resume`, from where reading must go on. */

/* Retention has taken the records before it. */
void consumer_gap_expired(consumer_intake *intake, consumer_partition *partition, int64_t resume);
/* Compaction has taken some of them. */
void consumer_gap_compacted(consumer_intake *intake, consumer_partition *partition, int64_t resume);
/* The log was cut back or made anew, and begins there. */
void consumer_gap_remade(consumer_intake *intake, consumer_partition *partition, int64_t resume);

/* Call with the first changes after a gap, for as long as the partition has an `open_gap`. */
void consumer_gap_bound(consumer_intake *intake, consumer_partition *partition,
                        const schema_event *event, int64_t record_ms);

/* Kafka does not list the partition's topic. Saying so again changes nothing. */
void consumer_gap_unlisted(consumer_intake *intake, const consumer_partition *partition);
/* Takes that back, because the topic is listed again or no longer needed. */
void consumer_gap_withdraw(consumer_intake *intake, const consumer_partition *partition);

#endif
