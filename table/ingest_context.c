#include "table/ingest_context.h"

#include "base/json.h"
#include "state/chain/catalog_json.h"

static void note_waivers(const consumer_intake *intake, consumer_partition *partition)
{
    BASE_EACH (waiver, &intake->roster.waivers) {
        if (state_same_partition(waiver->first, partition->place)) {
            partition->waived_until = BASE_MAX(partition->waived_until, waiver->last_offset + 1);
        }
    }
}

void consumer_intake_init(consumer_intake *intake, const consumer_options *options,
                          const consumer_table_options *table, consumer_clock *clock,
                          schema_registry *registry)
{
    static const state_erased no_keys;
    *intake = (consumer_intake){options,
                                &table->state,
                                &no_keys,
                                clock,
                                {options->day_start_seconds},
                                .earliest = BASE_DATE_NEVER,
                                .published = BASE_DATE_ALWAYS};
    intake->exclusions.options = &table->schema;
    state_roster_init(&intake->roster);
    intake->decoder = schema_decoder_new(registry, &table->schema, &intake->roster.key);
}

bool consumer_intake_resume(consumer_intake *intake, const state_ledger *ledger, base_error *err)
{
    const json_t *rejects = json_object_get(ledger->notes, "rejects");
    const char *first = base_json_text(rejects, "first");
    intake->erased = &ledger->erased;
    intake->published = ledger->last;
    intake->rejects.count = (uint64_t)base_json_integer(rejects, "count");
    intake->rejects.from = (base_date)base_json_integer(rejects, "from");
    intake->rejects.first = first ? base_strdup(first) : NULL;
    state_roster_copy(&ledger->roster, &intake->roster);
    size_t index;
    const json_t *saved;
    json_array_foreach (json_object_get(ledger->notes, "partitions"), index, saved) {
        consumer_partition *partition =
            *BASE_PUSH(&intake->partitions, base_alloc(1, sizeof *partition));
        if (!consumer_partition_load(saved, intake->clock, partition) ||
            partition->open_gap > intake->roster.gaps.count) {
            return state_db_damaged(ledger->db, "its offsets are malformed", err);
        }
        note_waivers(intake, partition);
    }
    return consumer_exclusions_load(&intake->exclusions,
                                    json_object_get(ledger->notes, "source_schemas"),
                                    &intake->roster) ||
           state_db_damaged(ledger->db, "its source's schemas are malformed", err);
}

void consumer_intake_free(consumer_intake *intake)
{
    for (size_t i = 0; i < BASE_COUNT(intake->followers); i++) {
        schema_decoder_free(intake->followers[i]);
    }
    schema_decoder_free(intake->decoder);
    state_roster_free(&intake->roster);
    BASE_EACH (partition, &intake->partitions) {
        consumer_partition_free(*partition);
        free(*partition);
    }
    free(intake->partitions.items);
    state_batch_free(&intake->batch);
    free(intake->starts.items);
    free(intake->rejects.first);
    consumer_exclusions_free(&intake->exclusions);
    BASE_EACH (pause, &intake->pauses) {
        consumer_partition_free(&pause->before);
    }
    free(intake->pauses.items);
    base_map_free(&intake->path_numbers);
    free(intake->paths.items);
    base_buffer_free(&intake->recent.key);
    base_buffer_free(&intake->scratch);
    *intake = (consumer_intake){0};
}

void consumer_intake_brief(consumer_intake *intake, size_t followers)
{
    for (size_t i = 0; i < followers; i++) {
        schema_decoder_brief(intake->decoder, &intake->followers[i]);
    }
}

consumer_partition *consumer_intake_partition(consumer_intake *intake, const char *topic,
                                              int32_t number)
{
    BASE_EACH (known, &intake->partitions) {
        if ((*known)->place.partition == number && strcmp((*known)->topic, topic) == 0) {
            return *known;
        }
    }
    consumer_partition *partition = base_alloc(1, sizeof *partition);
    consumer_partition_init(partition, topic, number);
    partition->place.topic =
        consumer_topic_number(intake->partitions.items, intake->partitions.count, topic);
    note_waivers(intake, partition);
    return *BASE_PUSH(&intake->partitions, partition);
}

const consumer_partition *consumer_intake_paused(const consumer_intake *intake,
                                                 const consumer_partition *partition)
{
    BASE_EACH (pause, &intake->pauses) {
        if (pause->partition == partition) {
            return &pause->before;
        }
    }
    return NULL;
}

void consumer_intake_note_schemas(const consumer_intake *intake, state_ledger *ledger)
{
    json_object_set_new(ledger->notes, "source_schemas",
                        consumer_exclusions_save(&intake->exclusions));
}

consumer_offsets consumer_intake_hand_over(consumer_intake *intake, state_ledger *ledger)
{
    consumer_offsets offsets = {0};
    json_t *partitions = json_array();
    BASE_EACH (partition, &intake->partitions) {
        const consumer_partition *paused = consumer_intake_paused(intake, *partition);
        const consumer_partition *saved = paused ? paused : *partition;
        BASE_PUSH(&offsets, consumer_partition_copy(saved));
        json_array_append_new(partitions, consumer_partition_save(saved));
    }
    consumer_intake_note_schemas(intake, ledger);
    json_object_set_new(ledger->notes, "partitions", partitions);
    json_object_set_new(ledger->notes, "rejects",
                        json_pack("{sI si so}", "count", (json_int_t)intake->rejects.count, "from",
                                  intake->rejects.from, "first",
                                  base_json_of_text(intake->rejects.first)));
    state_roster_free(&ledger->roster);
    state_roster_copy(&intake->roster, &ledger->roster);
    intake->changed = false;
    return offsets;
}
