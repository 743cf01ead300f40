#include "table/ingest_context.h"

#include "base/json.h"
#include "state/chain/catalog_json.h"

static void note_skipped_ranges(const table_ingest *ingest, table_partition *partition)
{
    BASE_EACH (skipped_range, &ingest->catalog.skipped_ranges) {
        if (state_same_partition(skipped_range->first, partition->kafka_offset)) {
            partition->skipped_until =
                BASE_MAX(partition->skipped_until, skipped_range->last_offset + 1);
        }
    }
}

void table_ingest_init(table_ingest *ingest, const config_options *options,
                       const config_table_options *table, table_watermarks *watermarks,
                       schema_registry *registry)
{
    static const state_erased no_keys;
    *ingest = (table_ingest){options,
                             &table->state,
                             &no_keys,
                             watermarks,
                             {options->day_start_seconds},
                             .earliest = BASE_DATE_NEVER,
                             .published = BASE_DATE_ALWAYS};
    ingest->exclusions.options = &table->schema;
    state_catalog_init(&ingest->catalog);
    ingest->decoder = source_decoder_new(registry, &table->schema, &ingest->catalog.key);
}

bool table_ingest_resume(table_ingest *ingest, const state_table *state, base_error *err)
{
    const json_t *rejects = json_object_get(state->properties, "rejects");
    const char *first = base_json_text(rejects, "first");
    ingest->erased = &state->erased;
    ingest->published = state->last;
    ingest->rejects.count = (uint64_t)base_json_integer(rejects, "count");
    ingest->rejects.from = (base_date)base_json_integer(rejects, "from");
    ingest->rejects.first = first ? base_strdup(first) : NULL;
    state_catalog_copy(&state->catalog, &ingest->catalog);
    size_t index;
    const json_t *saved;
    json_array_foreach (json_object_get(state->properties, "partitions"), index, saved) {
        table_partition *partition =
            *BASE_PUSH(&ingest->partitions, base_alloc(1, sizeof *partition));
        if (!table_partition_load(saved, ingest->watermarks, partition) ||
            partition->open_gap > ingest->catalog.gaps.count) {
            return state_db_damaged(state->db, "its offsets are malformed", err);
        }
        note_skipped_ranges(ingest, partition);
    }
    return table_exclusions_load(&ingest->exclusions,
                                 json_object_get(state->properties, "source_schemas"),
                                 &ingest->catalog) ||
           state_db_damaged(state->db, "its source's schemas are malformed", err);
}

void table_ingest_free(table_ingest *ingest)
{
    for (size_t i = 0; i < BASE_COUNT(ingest->worker_decoders); i++) {
        source_decoder_free(ingest->worker_decoders[i]);
    }
    source_decoder_free(ingest->decoder);
    state_catalog_free(&ingest->catalog);
    BASE_EACH (partition, &ingest->partitions) {
        table_partition_free(*partition);
        free(*partition);
    }
    free(ingest->partitions.items);
    state_batch_free(&ingest->batch);
    free(ingest->starts.items);
    free(ingest->rejects.first);
    table_exclusions_free(&ingest->exclusions);
    BASE_EACH (pause, &ingest->pauses) {
        table_partition_free(&pause->before);
    }
    free(ingest->pauses.items);
    base_map_free(&ingest->ref_numbers);
    free(ingest->refs.items);
    base_buffer_free(&ingest->recent.key);
    base_buffer_free(&ingest->scratch);
    *ingest = (table_ingest){0};
}

void table_ingest_sync_plans(table_ingest *ingest, size_t worker_decoders)
{
    for (size_t i = 0; i < worker_decoders; i++) {
        source_decoder_sync_plans(ingest->decoder, &ingest->worker_decoders[i]);
    }
}

table_partition *table_ingest_partition(table_ingest *ingest, const char *topic, int32_t number)
{
    BASE_EACH (known, &ingest->partitions) {
        if ((*known)->kafka_offset.partition == number && strcmp((*known)->topic, topic) == 0) {
            return *known;
        }
    }
    table_partition *partition = base_alloc(1, sizeof *partition);
    table_partition_init(partition, topic, number);
    partition->kafka_offset.topic =
        table_topic_number(ingest->partitions.items, ingest->partitions.count, topic);
    note_skipped_ranges(ingest, partition);
    return *BASE_PUSH(&ingest->partitions, partition);
}

const table_partition *table_ingest_paused(const table_ingest *ingest,
                                           const table_partition *partition)
{
    BASE_EACH (pause, &ingest->pauses) {
        if (pause->partition == partition) {
            return &pause->before;
        }
    }
    return NULL;
}

void table_ingest_note_schemas(const table_ingest *ingest, state_table *state)
{
    json_object_set_new(state->properties, "source_schemas",
                        table_exclusions_save(&ingest->exclusions));
}

table_offsets table_ingest_hand_over(table_ingest *ingest, state_table *state)
{
    table_offsets offsets = {0};
    json_t *partitions = json_array();
    BASE_EACH (partition, &ingest->partitions) {
        const table_partition *paused = table_ingest_paused(ingest, *partition);
        const table_partition *saved = paused ? paused : *partition;
        BASE_PUSH(&offsets, table_partition_copy(saved));
        json_array_append_new(partitions, table_partition_save(saved));
    }
    table_ingest_note_schemas(ingest, state);
    json_object_set_new(state->properties, "partitions", partitions);
    json_object_set_new(state->properties, "rejects",
                        json_pack("{sI si so}", "count", (json_int_t)ingest->rejects.count, "from",
                                  ingest->rejects.from, "first",
                                  base_json_of_text(ingest->rejects.first)));
    state_catalog_free(&state->catalog);
    state_catalog_copy(&ingest->catalog, &state->catalog);
    ingest->changed = false;
    return offsets;
}
