#include "consumer/offset_listing.h"

#include "consumer/handle.h"

enum {
    REQUEST_TIMEOUT_MS = 5000
};

static bool no_answer(rd_kafka_resp_err_t code, base_error *err)
{
    return BASE_FAIL(err, BASE_UNAVAILABLE, "Kafka does not answer: %s", rd_kafka_err2str(code));
}

static bool list_topic(consumer_survey *survey, const rd_kafka_metadata_topic_t *topic,
                       base_error *err)
{
    char *table;
    survey->cluster_partitions += (size_t)topic->partition_cnt;
    if (topic->err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART ||
        topic->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) {
        return true;
    }
    base_map_put(&survey->partition_counts, base_bytes_of(topic->topic),
                 (size_t)topic->partition_cnt);
    if (!consumer_route(survey->routes, topic->topic, &table, err)) {
        return false;
    }
    if (!table) {
        return true;
    }
    BASE_PUSH(&survey->names, table);
    const char *name = *BASE_PUSH(&survey->names, base_strdup(topic->topic));
    for (int i = 0; i < topic->partition_cnt; i++) {
        BASE_PUSH(&survey->extents,
                  {name, table, topic->partitions[i].id, topic->partitions[i].leader, -1, -1});
        uint64_t led =
            (uint64_t)topic->partitions[i].id << 32 | (uint32_t)topic->partitions[i].leader;
        survey->layout += base_hash(base_bytes_of(name), led);
    }
    return true;
}

/* Of PREFIX.DATABASE.TABLE. Empty for a name with fewer parts. */
static base_bytes prefix_of(const char *topic)
{
    const char *last = strrchr(topic, '.');
    const char *dot = last ? memrchr(topic, '.', (size_t)(last - topic)) : NULL;
    return (base_bytes){(const uint8_t *)topic, dot ? (size_t)(dot - topic) : 0};
}

static int32_t leader_of_first(const rd_kafka_metadata_topic_t *topic)
{
    for (int i = 0; i < topic->partition_cnt; i++) {
        if (topic->partitions[i].id == 0) {
            return topic->partitions[i].leader;
        }
    }
    return -1;
}

/* Debezium sends DDL to the topic that is named PREFIX. A name that could itself be a table's is
 * kept: reading such a topic in vain does less harm than losing a table. */
static void find_schema_change_topics(consumer_survey *survey, const rd_kafka_metadata_t *cluster)
{
    base_map prefixes = {0};
    size_t unused;
    BASE_EACH (extent, &survey->extents) {
        base_bytes prefix = prefix_of(extent->topic);
        if (prefix.size) {
            base_map_put(&prefixes, prefix, 0);
        }
    }
    BASE_KEEP(extent, &survey->extents,
              !base_map_get(&prefixes, base_bytes_of(extent->topic), &unused) ||
                  prefix_of(extent->topic).size ||
                  consumer_routes_name(survey->routes, extent->topic));
    for (const rd_kafka_metadata_topic_t *topic = cluster->topics;
         topic < cluster->topics + cluster->topic_cnt; topic++) {
        if (consumer_survey_partitions(survey, topic->topic) &&
            (base_map_get(&prefixes, base_bytes_of(topic->topic), &unused) ||
             base_strings_find(&survey->sources, topic->topic) >= 0)) {
            const char *name = *BASE_PUSH(&survey->names, base_strdup(topic->topic));
            BASE_PUSH(&survey->extents, {name, NULL, 0, leader_of_first(topic), -1, -1});
        }
    }
    base_map_free(&prefixes);
}

static bool list_partitions(consumer_survey *survey, rd_kafka_t *kafka, base_error *err)
{
    const rd_kafka_metadata_t *cluster;
    rd_kafka_resp_err_t code = rd_kafka_metadata(kafka, true, NULL, &cluster, REQUEST_TIMEOUT_MS);
    if (code) {
        return no_answer(code, err);
    }
    bool ok = true;
    for (int i = 0; ok && i < cluster->topic_cnt; i++) {
        ok = list_topic(survey, &cluster->topics[i], err);
    }
    find_schema_change_topics(survey, cluster);
    rd_kafka_metadata_destroy(cluster);
    return ok;
}

static bool ask_offsets(consumer_survey *survey, rd_kafka_t *kafka, int64_t which, base_error *err)
{
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(0);
    BASE_EACH (extent, &survey->extents) {
        /* Asking for a partition without a leader would hold up the answer for all. */
        if (extent->leader >= 0 &&
            (extent->table || !rd_kafka_topic_partition_list_find(list, extent->topic, 0))) {
            rd_kafka_topic_partition_list_add(list, extent->topic, extent->partition)->offset =
                which;
        }
    }
    rd_kafka_resp_err_t code = list->cnt
                                   ? rd_kafka_offsets_for_times(kafka, list, REQUEST_TIMEOUT_MS)
                                   : RD_KAFKA_RESP_ERR_NO_ERROR;
    BASE_EACH (extent, &survey->extents) {
        const rd_kafka_topic_partition_t *answer =
            code ? NULL
                 : rd_kafka_topic_partition_list_find(list, extent->topic, extent->partition);
        if (answer && !answer->err && answer->offset >= 0) {
            *(which == RD_KAFKA_OFFSET_END ? &extent->end : &extent->begin) = answer->offset;
        }
    }
    rd_kafka_topic_partition_list_destroy(list);
    return !code || no_answer(code, err);
}

/* Comes after the offsets: if an id is still the same, they are of the same topic. */
static bool ask_ids(consumer_survey *survey, rd_kafka_t *kafka, base_error *err)
{
    BASE_ARRAY(const char *) topics = {0};
    int32_t broker = -1;
    BASE_EACH (extent, &survey->extents) {
        broker = extent->end < 0 ? broker : extent->leader;
        if (topics.count == 0 || topics.items[topics.count - 1] != extent->topic) {
            BASE_PUSH(&topics, extent->topic);
        }
    }
    consumer_topic_id *ids = base_alloc(topics.count, sizeof *ids);
    bool ok =
        broker < 0 || consumer_topic_ids_ask(kafka, broker, topics.items, topics.count, ids, err);
    size_t next = 0;
    for (size_t i = 0; i < topics.count; i++) {
        survey->layout += base_hash(base_bytes_of(ids[i].text), 0);
        while (next < survey->extents.count &&
               survey->extents.items[next].topic == topics.items[i]) {
            survey->extents.items[next++].topic_id = ids[i];
        }
    }
    free(ids);
    free(topics.items);
    return ok;
}

static void ask(consumer_survey *survey, rd_kafka_t *kafka)
{
    base_error *err = &survey->err;
    survey->extents.count = survey->cluster_partitions = survey->layout = 0;
    base_strings_free(&survey->names);
    base_map_free(&survey->partition_counts);
    survey->requested_ms = base_wall_ms();
    survey->begun_ms = base_steady_ms();
    survey->ok = list_partitions(survey, kafka, err) &&
                 ask_offsets(survey, kafka, RD_KAFKA_OFFSET_END, err) &&
                 ask_offsets(survey, kafka, RD_KAFKA_OFFSET_BEGINNING, err) &&
                 ask_ids(survey, kafka, err);
    survey->schema_changes.count = 0;
    BASE_EACH (extent, &survey->extents) {
        if (!extent->table) {
            BASE_PUSH(&survey->schema_changes, *extent);
        }
    }
    survey->extents.count -= survey->schema_changes.count;
}

bool consumer_survey_open_bypass(consumer_survey *survey, const consumer_options *options,
                                 base_error *err)
{
    const consumer_property none = {0};
    return consumer_handle_new(options, rd_kafka_conf_new(), &none, &none, &survey->bypass, err);
}

void consumer_survey_run(void *context)
{
    consumer_survey *survey = context;
    if (survey->bypass && survey->ok) {
        uint64_t layout = survey->layout;
        ask(survey, survey->bypass);
        rd_kafka_poll(survey->bypass, 0);
        if (!survey->ok || survey->layout == layout) {
            return;
        }
    }
    /* The handle that fetches learns of new partitions and leaders only by asking itself. */
    ask(survey, survey->kafka);
}

void consumer_survey_free(consumer_survey *survey)
{
    consumer_handle_close(survey->bypass);
    free(survey->extents.items);
    free(survey->schema_changes.items);
    base_strings_free(&survey->sources);
    base_strings_free(&survey->names);
    base_map_free(&survey->partition_counts);
}

size_t consumer_survey_partitions(const consumer_survey *survey, const char *topic)
{
    size_t count;
    return base_map_get(&survey->partition_counts, base_bytes_of(topic), &count) ? count : 0;
}

void consumer_survey_explain(consumer_survey *survey, const char *trouble)
{
    base_error plain = survey->err;
    if (*trouble) {
        base_error_set(&survey->err, plain.kind, "%.500s: %s", plain.message, trouble);
    }
}

bool consumer_extent_check(const consumer_extent *extent, const char *other,
                           const consumer_options *options, base_error *err)
{
    return strcmp(other, extent->topic) == 0 ||
           consumer_table_section(options, extent->table)->topics.count ||
           BASE_FAIL(err, BASE_USAGE,
                     "topics %s and %s both give this name; list one of them in a [table] section",
                     other, extent->topic);
}
