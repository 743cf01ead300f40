#include "service/lag.h"

#include <stdio.h>
#include <unistd.h>

enum {
    STORE_EVERY_MS = 2000,
    COMMIT_EVERY_MS = 5000,
};

static char *path_of(const consumer_options *options)
{
    return base_format("%s/lag.json", options->state_folder);
}

/* Takes `lags`. The file means nothing after a crash, so it is not worth a sync; after a failure,
 * none is better than an old one. */
static void store(consumer_lag *lag, json_t *lags)
{
    char *path = path_of(lag->options), *draft = base_format("%s.new", path);
    if (!json_equal(lags, lag->stored) &&
        (json_dump_file(lags, draft, JSON_COMPACT) != 0 || rename(draft, path) != 0)) {
        unlink(path);
        json_decref(lags);
        lags = NULL;
    }
    json_decref(lag->stored);
    lag->stored = lags;
    free(draft);
    free(path);
}

bool consumer_lag_open(consumer_lag *lag, const consumer_options *options, base_error *err)
{
    *lag = (consumer_lag){options, .commit_due_ms = base_steady_ms() + COMMIT_EVERY_MS};
    store(lag, json_object());
    return consumer_group_open(options, &lag->group, err);
}

void consumer_lag_close(consumer_lag *lag)
{
    consumer_group_close(lag->group);
    json_decref(lag->stored);
}

static bool is_storing(const consumer_steward *steward)
{
    return consumer_steward_is_open(steward) && !steward->error && !steward->table.intake.watching;
}

/* Unchanged offsets are committed too, or the broker would let them expire. */
static void commit(consumer_group *group, const consumer_stewards *stewards)
{
    rd_kafka_topic_partition_list_t *offsets = rd_kafka_topic_partition_list_new(0);
    BASE_EACH (steward, stewards) {
        for (size_t i = 0; is_storing(*steward) && i < (*steward)->feeds.count; i++) {
            const consumer_feed *feed = (*steward)->feeds.items[i];
            const consumer_partition *partition = feed->partition;
            if (!feed->unlisted) {
                rd_kafka_topic_partition_list_add(offsets, partition->topic,
                                                  partition->place.partition)
                    ->offset = partition->place.offset;
            }
        }
    }
    consumer_group_commit(group, offsets);
    rd_kafka_topic_partition_list_destroy(offsets);
}

/* The offsets that a table has yet to read, or null while it stores none. */
static json_t *lag_of(const consumer_steward *steward)
{
    return consumer_steward_is_open(steward) && !steward->table.intake.watching
               ? json_integer(consumer_feeds_lag(&steward->feeds))
               : json_null();
}

void consumer_lag_tell(consumer_lag *lag, const consumer_stewards *stewards)
{
    int64_t now_ms = base_steady_ms();
    if (now_ms >= lag->store_due_ms) {
        lag->store_due_ms = now_ms + STORE_EVERY_MS;
        json_t *lags = json_object();
        BASE_EACH (steward, stewards) {
            json_object_set_new(lags, (*steward)->name, lag_of(*steward));
        }
        store(lag, lags);
    }
    if (lag->group && now_ms >= lag->commit_due_ms && consumer_group_is_idle(lag->group, false)) {
        lag->commit_due_ms = now_ms + COMMIT_EVERY_MS;
        commit(lag->group, stewards);
    }
}

void consumer_lag_tell_last(consumer_lag *lag, const consumer_stewards *stewards)
{
    if (lag->group && consumer_group_is_idle(lag->group, true)) {
        commit(lag->group, stewards);
    }
}

json_t *consumer_overview_of(const consumer_steward *steward)
{
    json_t *table = json_deep_copy(steward->report);
    if (table) {
        json_object_set_new(table, "lag", lag_of(steward));
        json_object_set_new(table, "lent",
                            json_boolean(steward->schedule.state == CONSUMER_TABLE_LOCKED));
    }
    return table;
}

json_t *consumer_lag_load(const consumer_options *options)
{
    char *path = path_of(options);
    json_t *lags = json_load_file(path, 0, NULL);
    free(path);
    return lags;
}
