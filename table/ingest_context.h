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

/* With more decoding threads, the consuming thread could not keep up. */
#define TABLE_WORKER_DECODERS_MAX 3

/* Where the changes of one origin and one schema go. */
typedef struct {
    uint32_t substream;
    table_source_watermark *source;
} table_substream_ref;

/* What decides a change's substream, besides its origin and a snapshot's position. */
typedef struct {
    uint64_t layout; /* the layout's address; for a tombstone, the partition's last substream */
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

/* A partition that met a record which the exclusions refuse. Its records from there on are
 * discarded, and will be read again. */
typedef struct {
    const table_partition *partition;
    table_partition before; /* a copy, as it was before that record */
} table_pause;

typedef struct {
    const config_options *options;
    const state_options *chain_options;
    const state_erased *erased; /* the table state's, which no job changes */
    table_watermarks *watermarks;
    base_calendar calendar;
    source_decoder *decoder;
    source_decoder *worker_decoders[TABLE_WORKER_DECODERS_MAX]; /* one for each worker, or NULL */
    /* It stores no changes, and only advances the watermarks, which other tables share. */
    bool watching;

    state_source_catalog catalog;
    BASE_ARRAY(table_partition *) partitions;
    state_batch batch;
    bool changed;       /* since the last table_ingest_hand_over */
    base_date earliest; /* the earliest date of a change since the caller last reset this */
    base_date published;
    uint64_t ddl_digest;          /* a hash of the inputs of the last table_apply_ddl */
    int64_t now_ms;               /* when the wall clock was last read */
    BASE_ARRAY(base_date) starts; /* the timeline's, by origin, as of the opening or the last job */

    struct {
        uint64_t count;
        base_date from; /* the first date that one of them may belong to */
        char *first;    /* the offset and cause of one of them */
    } rejects;

    table_exclusions exclusions;
    BASE_ARRAY(table_pause) pauses;

    base_map ref_numbers;
    BASE_ARRAY(table_substream_ref) refs;
    table_recent_substream recent;
    base_buffer scratch;
} table_ingest;

/* Starts with nothing read. The struct borrows the arguments, and must not move. */
void table_ingest_init(table_ingest *ingest, const config_options *options,
                       const config_table_options *table, table_watermarks *watermarks,
                       schema_registry *registry);
/* Loads the saved offsets and source catalog into a new ingest stage, which borrows `state`. */
BASE_MUST_USE bool table_ingest_resume(table_ingest *ingest, const state_table *state,
                                       base_error *err);
void table_ingest_free(table_ingest *ingest);

/* Brings the first `worker_decoders` of them up to date with `decoder`. None may be in use. */
void table_ingest_sync_plans(table_ingest *ingest, size_t worker_decoders);

/* The ingest stage owns the partition, which it adds if it is new. */
table_partition *table_ingest_partition(table_ingest *ingest, const char *topic, int32_t number);

/* A paused partition as it was when it paused; else NULL. */
const table_partition *table_ingest_paused(const table_ingest *ingest,
                                           const table_partition *partition);

/* Copies only the exclusions' source schemas into the table state. Unlike offsets, these may be
 * committed without the batch. */
void table_ingest_note_schemas(const table_ingest *ingest, state_table *state);
/* Copies the source catalog and the offsets into the table state. They must commit with the batch.
 * The caller frees the result. */
BASE_MUST_USE table_offsets table_ingest_hand_over(table_ingest *ingest, state_table *state);

#endif
