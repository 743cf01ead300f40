#include "service/cluster/status_reader.h"

#include "base/json.h"
#include "service/cluster/topic.h"

enum {
    /* Instances post at one rate, so this many hold a bulletin of each that runs. */
    RECENT_BULLETINS = 4 * CONSUMER_SHARES,
    SILENCE_MS = 30000,
};

struct consumer_board {
    rd_kafka_t *kafka;
    rd_kafka_topic_t *topic;
    bool started, caught_up;
    json_t *bulletins;
};

typedef BASE_ARRAY(rd_kafka_message_t *) messages;

bool consumer_board_open(const consumer_options *options, consumer_board **out, base_error *err)
{
    static const consumer_property fixed[] = {
        {"enable.partition.eof", "true"},
        {"auto.offset.reset", "earliest"},
        {"fetch.wait.max.ms", "250"},
        {0},
    };
    consumer_board *board = *out = base_alloc(1, sizeof *board);
    board->bulletins = json_object();
    if (!consumer_handle_new(options, rd_kafka_conf_new(), &(consumer_property){0}, fixed,
                             &board->kafka, err)) {
        return false;
    }
    char *name = consumer_cluster_topic(options);
    board->topic = rd_kafka_topic_new(board->kafka, name, NULL);
    BASE_ASSERT(board->topic);
    free(name);
    return true;
}

void consumer_board_close(consumer_board *board)
{
    if (!board) {
        return;
    }
    if (board->started) {
        rd_kafka_consume_stop(board->topic, 0);
    }
    if (board->kafka) {
        rd_kafka_topic_destroy(board->topic);
        consumer_handle_close(board->kafka);
    }
    json_decref(board->bulletins);
    free(board);
}

static bool cannot_read(const consumer_board *board, rd_kafka_resp_err_t code, base_error *err)
{
    return BASE_FAIL(err, BASE_UNAVAILABLE, "cannot read the cluster's topic %s: %s",
                     rd_kafka_topic_name(board->topic), rd_kafka_err2str(code));
}

static bool start(consumer_board *board, base_error *err)
{
    int64_t begin, end;
    rd_kafka_resp_err_t code = rd_kafka_query_watermark_offsets(
        board->kafka, rd_kafka_topic_name(board->topic), 0, &begin, &end, CONSUMER_CLUSTER_WAIT_MS);
    if (!code && rd_kafka_consume_start(board->topic, 0, BASE_MAX(begin, end - RECENT_BULLETINS))) {
        code = rd_kafka_last_error();
    }
    board->started = !code;
    return !code || cannot_read(board, code, err);
}

static base_bytes key_of(const rd_kafka_message_t *message)
{
    return (base_bytes){message->key, message->key_len};
}

/* Takes the message. Only an instance's last is worth parsing. */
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

static void pin(consumer_board *board, const rd_kafka_message_t *message)
{
    json_t *bulletin = json_loadb(message->payload, message->len, 0, NULL);
    const char *instance = base_json_text(bulletin, "instance");
    if (instance) {
        json_object_set(board->bulletins, instance, bulletin);
    }
    json_decref(bulletin);
}

bool consumer_board_read(consumer_board *board, base_error *err)
{
    if (!board->started && !start(board, err)) {
        return false;
    }
    messages kept = {0};
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__TIMED_OUT;
    int64_t deadline_ms = base_steady_ms() + CONSUMER_CLUSTER_WAIT_MS;
    for (rd_kafka_message_t *message;
         base_steady_ms() < deadline_ms &&
         (message = rd_kafka_consume(board->topic, 0,
                                     board->caught_up ? 0 : CONSUMER_CLUSTER_WAIT_MS));) {
        board->caught_up |= message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
        if (message->err) {
            code = message->err;
            rd_kafka_message_destroy(message);
        } else {
            keep_last(&kept, message);
        }
    }
    BASE_EACH (message, &kept) {
        pin(board, *message);
        rd_kafka_message_destroy(*message);
    }
    free(kept.items);
    rd_kafka_poll(board->kafka, 0);
    return board->caught_up || cannot_read(board, code, err);
}

json_t *consumer_board_bulletins(const consumer_board *board)
{
    return board->bulletins;
}

bool consumer_bulletin_is_live(const json_t *bulletin)
{
    return base_json_flag(bulletin, "running") &&
           base_json_integer(bulletin, "at_ms") > base_wall_ms() - SILENCE_MS;
}

json_t *consumer_board_report(const consumer_board *board, const char *table)
{
    json_t *best = NULL, *bulletin;
    const char *instance, *best_claim = "";
    bool best_is_live = false;
    json_object_foreach (board->bulletins, instance, bulletin) {
        json_t *report = json_object_get(json_object_get(bulletin, "tables"), table);
        const char *claim = base_json_text(report, "claim");
        bool is_live = consumer_bulletin_is_live(bulletin);
        /* An owner that fails to claim the table has the reason to tell. */
        if (claim && (is_live != best_is_live ? is_live : strcmp(claim, best_claim) >= 0)) {
            best = report;
            best_claim = claim;
            best_is_live = is_live;
        }
    }
    return best;
}

void consumer_board_tables(const consumer_board *board, base_strings *tables)
{
    json_t *newest = NULL, *each;
    const char *name;
    json_object_foreach (board->bulletins, name, each) {
        newest =
            base_json_integer(each, "at_ms") > base_json_integer(newest, "at_ms") ? each : newest;
    }
    json_object_foreach (json_object_get(newest, "tables"), name, each) {
        /* It is about to name a folder. */
        if (*name && !strpbrk(name, "./")) {
            BASE_PUSH(tables, base_strdup(name));
        }
    }
}
