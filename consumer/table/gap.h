/* Enters records that Kafka has lost in a table's roster, which then holds the table. Confined to
 * the intake's thread. */
#ifndef CONSUMER_TABLE_GAP_H
#define CONSUMER_TABLE_GAP_H

#include "consumer/table/intake.h"

/* Notes that reading must go on from `resume`, and that the records before it are lost. */
void consumer_gap_note(consumer_intake *intake, consumer_partition *partition, int64_t resume);

#endif
