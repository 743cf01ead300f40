/* What a table has read from Kafka: its offsets, what it knows of its sources, and the batch of
 * changes that are not saved yet. Confined to the consuming thread. */
#ifndef TABLE_INGEST_CONTEXT_H
#define TABLE_INGEST_CONTEXT_H

#include "base/map.h"
#include "consumer/client.h"
#include "source/cdc/decoder.h"
#include "state/batch.h"
#include "state/table.h"
#include "table/exclusions.h"
#include "table/partition.h"

/* With more, the consuming thread could not keep up. */
#define CONSUMER_FOLLOWERS_MAX 3

/* Where the changes of one origin and one schema go. */
typedef struct {
    uint32_t lane;
    consumer_source *source;
} consumer_path;

/* What decides a change's path, besides its origin and a snapshot's position. */
typedef struct {
    uint64_t layout; /* its address; for a tombstone, the partition's last lane */
    uint32_t topic;
    base_date snapshot_date;
} consumer_way;

/* The last change's path, which nearly always is the next one's too. */
typedef struct {
    consumer_path path;
    consumer_way way;
    schema_origin origin;
    schema_position position;
    base_buffer key;
} consumer_recent_path;

/* A partition whose records are passed over from some offset on, and will be read again. */
typedef struct {
    const consumer_partition *partition;
    consumer_partition before; /* a copy, as it was at that offset */
} consumer_pause;

typedef struct {
    const consumer_options *options;
    const state_options *chain_options;
    const state_erased *erased; /* the ledger's, which no job changes */
    consumer_clock *clock;
    base_calendar calendar;
    schema_decoder *decoder;
    schema_decoder *followers[CONSUMER_FOLLOWERS_MAX]; /* one for each other thread, or NULL */
    bool watching; /* it only tells the clock of witnesses, for the other tables' sake */

    state_roster roster;
    BASE_ARRAY(consumer_partition *) partitions;
    state_batch batch;
    bool changed;       /* since it was last handed to the ledger */
    base_date earliest; /* of the changes since the caller last reset it */
    base_date published;
    uint64_t ddl_digest;          /* of what the DDL was last applied to */
    int64_t now_ms;               /* when the wall clock was last read */
    BASE_ARRAY(base_date) starts; /* by origin, as of the last look at the timeline */

    struct {
        uint64_t count;
        base_date from; /* the first date in doubt */
        char *first;    /* the place and cause of one of them */
    } rejects;

    consumer_exclusions exclusions;
    BASE_ARRAY(consumer_pause) pauses; /* each at a record that the exclusions refused */

    base_map path_numbers;
    BASE_ARRAY(consumer_path) paths;
    consumer_recent_path recent;
    base_buffer scratch;
} consumer_intake;

/* One that has read nothing. It borrows the arguments, and must not move. */
void consumer_intake_init(consumer_intake *intake, const consumer_options *options,
                          const consumer_table_options *table, consumer_clock *clock,
                          schema_registry *registry);
/* Has a new intake go on from the ledger, which it borrows. */
BASE_MUST_USE bool consumer_intake_resume(consumer_intake *intake, const state_ledger *ledger,
                                          base_error *err);
void consumer_intake_free(consumer_intake *intake);

/* Brings so many followers up to date. None may be in use. */
void consumer_intake_brief(consumer_intake *intake, size_t followers);

/* The intake owns the partition, which it adds if it is new. */
consumer_partition *consumer_intake_partition(consumer_intake *intake, const char *topic,
                                              int32_t number);

/* A paused partition as it was when it paused; else NULL. */
const consumer_partition *consumer_intake_paused(const consumer_intake *intake,
                                                 const consumer_partition *partition);

/* Copies into the ledger only what the exclusions have seen, which may commit without the batch. */
void consumer_intake_note_schemas(const consumer_intake *intake, state_ledger *ledger);
/* Copies the roster and the offsets into the ledger. They must commit with the batch. The caller
 * frees the result. */
BASE_MUST_USE consumer_offsets consumer_intake_hand_over(consumer_intake *intake,
                                                         state_ledger *ledger);

#endif
