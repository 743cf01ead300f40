/* Decodes each Kafka record, gives its change a date and a place in the order, and adds it to the
 * table's in-memory batch. An event touches neither RocksDB nor malloc. Confined to the consuming
 * thread. */
#ifndef TABLE_INGEST_H
#define TABLE_INGEST_H

#include "table/ingest_context.h"

/* Takes the partition's next record, and advances its offset. An unreadable record is kept as a
 * reject, and one that table/exclusions.h refuses pauses the partition. After an outage, pass the
 * same record again. */
BASE_MUST_USE bool table_ingest_take(table_ingest *ingest, table_partition *partition,
                                     const consumer_record *record, base_error *err);

/* Only adds a record's changes. Fails with BASE_INVALID if the record is unreadable. */
BASE_MUST_USE bool table_ingest_add(table_ingest *ingest, table_partition *partition,
                                    const consumer_record *record, base_error *err);

#endif
