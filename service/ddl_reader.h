/* Reads the sources' schema-change topics up to the ends that the surveys find. It has a client of
 * its own, which fetches only when there is something new. Confined to the consuming thread. */
#ifndef SERVICE_DDL_READER_H
#define SERVICE_DDL_READER_H

#include "consumer/offset_range.h"
#include "service/scheduler.h"

/* Idle when zeroed. */
typedef struct {
    /* From the last survey. Each extent owns its topic's name. */
    consumer_extents ends;
    base_map partition_counts;
    int64_t surveyed_ms;

    /* The round that is being read: each stretch has a log as its owner, and its own extent. */
    consumer_reading reading;
    int64_t round_ms, retry_ms;
    bool troubled;
} consumer_ddl_reader;

/* Before a survey starts, and when the tables are done with one that has succeeded. */
void consumer_ddl_reader_ask(const consumer_staff *staff, consumer_survey *survey);
void consumer_ddl_reader_note(consumer_ddl_reader *reader, consumer_survey *survey);

/* Never waits. True while there is more to read. */
bool consumer_ddl_reader_tend(consumer_ddl_reader *reader, consumer_staff *staff);

void consumer_ddl_reader_free(consumer_ddl_reader *reader);

#endif
