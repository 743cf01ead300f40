/* Finds a table's partitions and reads an offset range of each, with a client of its own, through
 * outages. Confined to one thread. */
#ifndef CONSUMER_SCAN_H
#define CONSUMER_SCAN_H

#include "consumer/offset_range.h"

typedef struct {
    /* Called for each partition before any is read. An offset range that is left alone is empty. */
    bool (*plan)(void *context, const consumer_partition_info *partition_info,
                 consumer_offset_range *range, base_error *err);
    /* After BASE_UNAVAILABLE it gets the same record again. */
    bool (*take)(void *context, void *owner, const consumer_record *record, base_error *err);
    void *context;
    const base_strings *sources; /* unless NULL, their schema-change topics are read instead */
} consumer_scanner;

/* With no table, takes the partitions of all. Tolerates an outage for source.timeout. */
BASE_MUST_USE bool consumer_scan(const config_options *options, const char *table,
                                 const consumer_scanner *scanner, base_error *err);

#endif
