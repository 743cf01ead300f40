/* Finds a table's partitions and reads a range of offsets from each. It has a client of its own,
 * and retries through outages. Confined to one thread. */
#ifndef CONSUMER_SCAN_H
#define CONSUMER_SCAN_H

#include "consumer/offset_range.h"

typedef struct {
    /* Called for each partition before any is read, to set `range`, which starts out empty. */
    bool (*plan)(void *context, const consumer_partition_info *partition_info,
                 consumer_offset_range *range, base_error *err);
    /* After failing with BASE_UNAVAILABLE, it is called with the same record again. */
    bool (*take)(void *context, void *owner, const consumer_record *record, base_error *err);
    void *context;
    const base_strings *sources; /* unless NULL, their schema-change topics are read instead */
} consumer_scanner;

/* If `table` is NULL, scans the partitions of all tables. Retries an outage for source.timeout. */
BASE_MUST_USE bool consumer_scan(const config_options *options, const char *table,
                                 const consumer_scanner *scanner, base_error *err);

#endif
