#include "service/cluster/status_reader.h"

#include "base/json.h"
#include "service/cluster/topic.h"

enum {
    /* All instances send at the same rate, so the last this many include one from each. */
    RECENT_STATUSES = 4 * SERVICE_SHARES,
    SILENCE_MS = 30000,
};

struct service_status_reader {
    rd_kafka_t *kafka;
    rd_kafka_topic_t *topic;
    bool started, caught_up;
    json_t *statuses;
};

typedef BASE_ARRAY(rd_kafka_message_t *) messages;

bool service_status_reader_open(const config_options *options, service_status_reader **out,
                                base_error *err)
{
    static const consumer_property fixed[] = {
        {"enable.partition.eof", "true"},
        {"auto.offset.reset", "earliest"},
        {"fetch.wait.max.ms", "250"},
        {0},
    };
    service_status_reader *status_reader = *out = base_alloc(1, sizeof *status_reader);
    status_reader->statuses = json_object();
    if (!consumer_handle_new(options, rd_kafka_conf_new(), &(consumer_property){0}, fixed,
                             &status_reader->kafka, err)) {
        return false;
    }
    char *name = service_cluster_topic(options);
    status_reader->topic = rd_kafka_topic_new(status_reader->kafka, name, NULL);
    BASE_ASSERT(status_reader->topic);
    free(name);
    return true;
}

void service_status_reader_close(service_status_reader *status_reader)
{
    if (!status_reader) {
        return;
    }
    if (status_reader->started) {
        rd_kafka_consume_stop(status_reader->topic, 0);
    }
    if (status_reader->kafka) {
        rd_kafka_topic_destroy(status_reader->topic);
        consumer_handle_close(status_reader->kafka);
    }
    json_decref(status_reader->statuses);
    free(status_reader);
}

static bool cannot_read(const service_status_reader *status_reader, rd_kafka_resp_err_t code,
                        base_error *err)
{
    return BASE_FAIL(err, BASE_UNAVAILABLE, "cannot read the cluster's topic %s: %s",
                     rd_kafka_topic_name(status_reader->topic), rd_kafka_err2str(code));
}

static bool start(service_status_reader *status_reader, base_error *err)
{
    int64_t begin, end;
    rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(
        status_reader->kafka, rd_kafka_topic_name(status_reader->topic), 0, &begin, &end,
        SERVICE_CLUSTER_WAIT_MS);
    if (!code &&
        rd_kafka_consume_start(status_reader->topic, 0, BASE_MAX(begin, end - RECENT_STATUSES))) {
        code = rd_kafka_last_error();
    }
    status_reader->started = !code;
    return !code || cannot_read(status_reader, code, err);
}

static base_bytes key_of(const rd_kafka_message_t *message)
{
    return (base_bytes){message->key, message->key_len};
}

/* Takes ownership of the message. Only an instance's last one is worth parsing. */
static void keep_last(messages *kept, rd_kafka_message_t *message)
{
    BASE_EACH (earlier, kept) {
        if (base_bytes_equal(key_of(*earlier), key_of(message))) {
            rd_kafka_message_destroy(*earlier);
            *earlier = message;
            return;
        }
    }
    BASE_PUSH(kept, message);
}

static void pin(service_status_reader *status_reader, const rd_kafka_message_t *message)
{
    json_t *status = json_loadb(message->payload, message->len, 0, NULL);
    const char *instance = base_json_text(status, "instance");
    if (instance) {
        json_object_set(status_reader->statuses, instance, status);
    }
    json_decref(status);
}

bool service_status_reader_read(service_status_reader *status_reader, base_error *err)
{
    if (!status_reader->started && !start(status_reader, err)) {
        return false;
    }
    messages kept = {0};
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TIMED_OUT;
    int64_t deadline_ms = base_monotonic_ms() + SERVICE_CLUSTER_WAIT_MS;
    for (rd_kafka_message_t *message;
         base_monotonic_ms() < deadline_ms &&
         (message = rd_kafka_consume(status_reader->topic, 0,
                                     status_reader->caught_up ? 0 : SERVICE_CLUSTER_WAIT_MS));) {
        status_reader->caught_up |= message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        if (message->err) {
            code = message->err;
            rd_kafka_message_destroy(message);
        } else {
            keep_last(&kept, message);
        }
    }
    BASE_EACH (message, &kept) {
        pin(status_reader, *message);
        rd_kafka_message_destroy(*message);
    }
    free(kept.items);
    rd_kafka_poll(status_reader->kafka, 0);
    return status_reader->caught_up || cannot_read(status_reader, code, err);
}

json_t *service_status_reader_instances(const service_status_reader *status_reader)
{
    return status_reader->statuses;
}

bool service_status_is_live(const json_t *status)
{
    return base_json_flag(status, "running") &&
           base_json_integer(status, "at_ms") > base_wall_ms() - SILENCE_MS;
}

json_t *service_status_reader_report(const service_status_reader *status_reader, const char *table)
{
    json_t *best = NULL, *status;
    const char *instance, *best_claim = "";
    bool best_is_live = false;
    json_object_foreach (status_reader->statuses, instance, status) {
        json_t *report = json_object_get(json_object_get(status, "tables"), table);
        const char *claim = base_json_text(report, "claim");
        bool is_live = service_status_is_live(status);
        /* A live instance wins even with an older claim: if it failed to claim the table, its
         * report says why. */
        if (claim && (is_live != best_is_live ? is_live : strcmp(claim, best_claim) >= 0)) {
            best = report;
            best_claim = claim;
            best_is_live = is_live;
        }
    }
    return best;
}

void service_status_reader_tables(const service_status_reader *status_reader, base_strings *tables)
{
    json_t *newest = NULL, *each;
    const char *name;
    json_object_foreach (status_reader->statuses, name, each) {
        newest =
            base_json_integer(each, "at_ms") > base_json_integer(newest, "at_ms") ? each : newest;
    }
    json_object_foreach (json_object_get(newest, "tables"), name, each) {
        /* The name becomes part of a path, so it must not be able to escape the folder. */
        if (*name && !strpbrk(name, "./")) {
            BASE_PUSH(tables, base_strdup(name));
        }
    }
}
