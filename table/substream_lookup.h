/* Finds the lane and the source of a change, and enters new ones in the roster. */
#ifndef TABLE_SUBSTREAM_LOOKUP_H
#define TABLE_SUBSTREAM_LOOKUP_H

#include "table/ingest_context.h"

consumer_path consumer_find_path(consumer_intake *intake, const consumer_partition *partition,
                                 const schema_event *event, base_date date);

/* The clock's source for an origin, with its settings applied. */
consumer_source *consumer_origin_source(const consumer_intake *intake, uint32_t number);

#endif
