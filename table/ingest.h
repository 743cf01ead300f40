/* Decodes each Kafka record, dates and orders its change, and adds that to the table's batch. An
 * event touches neither RocksDB nor malloc. Confined to the consuming thread. */
#ifndef TABLE_INGEST_H
#define TABLE_INGEST_H

#include "table/ingest_context.h"

/* Takes the partition's next record. An unreadable one is kept as a reject, and one that the
 * exclusions refuse pauses the partition. After an outage, hand in the same record again. */
BASE_MUST_USE bool table_ingest_take(table_ingest *ingest, table_partition *partition,
                                     const consumer_record *record, base_error *err);

/* Adds a record's change, and fails with BASE_INVALID if it is unreadable. */
BASE_MUST_USE bool table_ingest_add(table_ingest *ingest, table_partition *partition,
                                    const consumer_record *record, base_error *err);

#endif
