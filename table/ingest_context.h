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
#define TABLE_WORKER_DECODERS_MAX 3

/* Where the changes of one origin and one schema go. */
typedef struct {
    uint32_t substream;
    table_source_watermark *source;
} table_substream_ref;

/* What decides a change's substream, besides its origin and a snapshot's position. */
typedef struct {
    uint64_t layout; /* its address; for a tombstone, the partition's last substream */
    uint32_t topic;
    base_date snapshot_date;
} table_substream_key;

/* The last change's substream, which nearly always is the next one's too. */
typedef struct {
    table_substream_ref ref;
    table_substream_key lookup_key;
    schema_origin origin;
    schema_position position;
    base_buffer key;
} table_recent_substream;

/* A partition whose records are passed over from some offset on, and will be read again. */
typedef struct {
    const table_partition *partition;
    table_partition before; /* a copy, as it was at that offset */
} table_pause;

typedef struct {
    const config_options *options;
    const state_options *chain_options;
    const state_erased *erased; /* the table state's, which no job changes */
    table_watermarks *watermarks;
    base_calendar calendar;
    source_decoder *decoder;
    source_decoder
        *worker_decoders[TABLE_WORKER_DECODERS_MAX]; /* one for each other thread, or NULL */
    bool watching; /* it only tells the watermarks of witnesses, for the other tables' sake */

    state_source_catalog catalog;
    BASE_ARRAY(table_partition *) partitions;
    state_batch batch;
    bool changed;       /* since it was last handed to the table state */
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

    table_exclusions exclusions;
    BASE_ARRAY(table_pause) pauses; /* each at a record that the exclusions refused */

    base_map ref_numbers;
    BASE_ARRAY(table_substream_ref) refs;
    table_recent_substream recent;
    base_buffer scratch;
} table_ingest;

/* One that has read nothing. It borrows the arguments, and must not move. */
void table_ingest_init(table_ingest *ingest, const config_options *options,
                       const config_table_options *table, table_watermarks *watermarks,
                       schema_registry *registry);
/* Has a new ingest stage go on from the table state, which it borrows. */
BASE_MUST_USE bool table_ingest_resume(table_ingest *ingest, const state_table *state,
                                       base_error *err);
void table_ingest_free(table_ingest *ingest);

/* Brings so many worker decoders up to date. None may be in use. */
void table_ingest_sync_plans(table_ingest *ingest, size_t worker_decoders);

/* The ingest stage owns the partition, which it adds if it is new. */
table_partition *table_ingest_partition(table_ingest *ingest, const char *topic, int32_t number);

/* A paused partition as it was when it paused; else NULL. */
const table_partition *table_ingest_paused(const table_ingest *ingest,
                                           const table_partition *partition);

/* Copies into the table state only what the exclusions have seen, which may commit without the
 * batch. */
void table_ingest_note_schemas(const table_ingest *ingest, state_table *state);
/* Copies the source catalog and the offsets into the table state. They must commit with the batch.
 * The caller frees the result. */
BASE_MUST_USE table_offsets table_ingest_hand_over(table_ingest *ingest, state_table *state);

#endif
