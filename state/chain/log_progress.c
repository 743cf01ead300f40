#include "state/chain/log_progress.h"

#include "base/json.h"

#define MINUTE_MS INT64_C(60000)

typedef enum {
    NEXT,     /* in the log */
    NEW_LOG,  /* likewise, after a failover */
    REPLAYED, /* it comes next, but may have come before */
    BEHIND,
} arrival_kind;

/* What the mark knows of the server that wrote a change. */
typedef struct {
    bool is_new;
    int gtid_order; /* of the change against the highest seen, or zero if there is none */
    bool gtid_passed;
} server_history;

static server_history look_up_server(const state_mark *mark, const schema_log_entry *log)
{
    /* With none, or with no room for all, an unknown one need not be new. */
    server_history history = {
        log->server_id && mark->server_count &&
        (mark->server_count < STATE_SERVERS_MAX || !mark->servers[STATE_SERVERS_MAX - 1].id)};
    int64_t highest = 0;
    for (const state_server *known = mark->servers; known < mark->servers + mark->server_count;
         known++) {
        history.is_new &= known->id != log->server_id;
        if (known->gtid_source == log->gtid_source) {
            highest = BASE_MAX(highest, known->gtid_number);
        }
    }
    if (log->gtid_number && highest) {
        history.gtid_order = BASE_ORDER(log->gtid_number, highest);
        history.gtid_passed = history.gtid_order <= 0;
    }
    return history;
}

static void note_server(state_mark *mark, const schema_log_entry *log, bool new_log)
{
    if (!log->server_id && !log->gtid_number) {
        return;
    }
    state_server *servers = mark->servers, found = {log->server_id, log->gtid_source};
    size_t at = 0;
    while (at < mark->server_count &&
           (servers[at].gtid_source != found.gtid_source ||
            (servers[at].id != found.id && (servers[at].id || !found.gtid_source)))) {
        at++;
    }
    found.gtid_number = at < mark->server_count && !new_log
                            ? BASE_MAX(servers[at].gtid_number, log->gtid_number)
                            : log->gtid_number;
    mark->server_count += at == mark->server_count && at < STATE_SERVERS_MAX;
    for (at = BASE_MIN(at, STATE_SERVERS_MAX - 1); at; at--) {
        servers[at] = servers[at - 1];
    }
    servers[0] = found;
    for (size_t i = 1; new_log && i < mark->server_count; i++) {
        servers[i].id = 0;
    }
}

static int compare_to(const state_moment *moment, const schema_event *event)
{
    schema_position position = event->position;
    if (event->log.rows_restart) {
        position.parts[SCHEMA_POSITION_PARTS - 1] =
            moment->position.parts[SCHEMA_POSITION_PARTS - 1];
    }
    return schema_position_compare(&position, &moment->position);
}

static bool is_from_old_log(const state_mark *mark, const state_arrival *arrival)
{
    const schema_event *event = arrival->event;
    const state_moment moment = {arrival->time_ms * 1000, event->position};
    return mark->has_failover && moment.clock_us <= mark->failover.last.clock_us &&
           compare_to(&mark->failover.last, event) <= 0 &&
           !state_failover_precedes(&mark->failover, &moment, event->log.server_id);
}

/* At the mark's own position the offset decides. A connector that starts over sends the rest of
 * the transaction again too, so that is right in the end. A copy of an earlier record is not, and
 * nor is one that would win over a later read. */
static bool is_copy(const state_mark *mark, const state_arrival *arrival)
{
    int64_t sent_us = arrival->event->log.sent_us;
    if (mark->position_passed && arrival->time_ms * 1000 <= mark->streamed_us) {
        return true;
    }
    return arrival->event->log.rows_restart && sent_us &&
           (sent_us < mark->sent_us ||
            (sent_us == mark->sent_us && arrival->record_ms > mark->record_ms + MINUTE_MS));
}

static bool begins_log(const state_mark *mark, const state_arrival *arrival, server_history server)
{
    /* A server whose log was reset gives out the same GTIDs again, but at later times. */
    int64_t seen_us = mark->streamed_us + server.gtid_passed * MINUTE_MS * 1000;
    return (!arrival->from_future && arrival->time_ms * 1000 > seen_us) ||
           (!server.gtid_passed && (server.is_new || server.gtid_order > 0));
}

static arrival_kind place_streamed(const state_mark *mark, const state_arrival *arrival)
{
    int order = compare_to(&mark->moment, arrival->event);
    server_history server = look_up_server(mark, &arrival->event->log);
    if (server.gtid_order <= 0 && is_from_old_log(mark, arrival)) {
        return BEHIND;
    }
    if (order < 0) {
        return begins_log(mark, arrival, server) ? NEW_LOG
               : mark->after_tombstone           ? REPLAYED
                                                 : BEHIND;
    }
    if (order == 0 ? is_copy(mark, arrival) : server.gtid_passed && server.is_new) {
        return BEHIND;
    }
    /* Either another server's log repeats a transaction, or a replica committed it out of turn. */
    return server.gtid_order < 0 || (order == 0 && mark->after_tombstone) ? REPLAYED : NEXT;
}

/* A read shows its row as it is, so it follows all that came before it, unless it is a copy. */
static arrival_kind place_read(const state_mark *mark, const state_arrival *arrival)
{
    int64_t time_us = arrival->time_ms * 1000;
    bool is_old = arrival->event->phase == SCHEMA_SNAPSHOT
                      ? !mark->in_snapshot && time_us <= mark->read_us
                      : time_us <= mark->moment.clock_us;
    return is_old && compare_to(&mark->moment, arrival->event) < 0 ? BEHIND : NEXT;
}

static void begin_log(state_mark *mark, const state_arrival *arrival)
{
    const schema_event *event = arrival->event;
    mark->has_failover = true;
    mark->failover = (state_failover){{mark->streamed_us, mark->moment.position},
                                      {arrival->time_ms * 1000, event->position},
                                      mark->servers[0].id,
                                      event->log.server_id};
    mark->moment = (state_moment){mark->moment.clock_us + 1};
}

static void follow_log(state_mark *mark, const state_arrival *arrival, arrival_kind kind)
{
    const schema_event *event = arrival->event;
    int order = compare_to(&mark->moment, event);
    mark->after_tombstone = !event->positioned || (mark->after_tombstone && order <= 0);
    if (event->positioned && order >= 0) {
        mark->moment.position = event->position;
        mark->sent_us = event->log.sent_us;
        mark->record_ms = arrival->record_ms;
        mark->position_passed = false;
    }
    note_server(mark, &event->log, kind == NEW_LOG);
}

/* Returns the change's clock, which rises with the offset: a statement that waited on a lock thus
 * follows the one that it waited for. */
static int64_t raise_mark(state_mark *mark, const state_arrival *arrival, arrival_kind kind)
{
    const schema_event *event = arrival->event;
    bool snapshot = event->phase == SCHEMA_SNAPSHOT;
    int64_t time_us = arrival->time_ms * 1000, trusted_us = arrival->from_future ? 0 : time_us;
    if (kind == NEW_LOG) {
        begin_log(mark, arrival);
    }
    if (event->phase == SCHEMA_STREAMED) {
        follow_log(mark, arrival, kind);
        mark->streamed_us = BASE_MAX(mark->streamed_us, trusted_us);
    } else if (!arrival->from_future) {
        mark->position_passed |=
            !mark->in_snapshot && arrival->record_ms > mark->record_ms + MINUTE_MS;
        mark->read_us = BASE_MAX(mark->read_us, snapshot ? time_us : 0);
        mark->overlap_ms = BASE_MAX(mark->overlap_ms, arrival->record_ms);
    }
    mark->moment.clock_us =
        BASE_MAX(mark->moment.clock_us + (snapshot && !mark->in_snapshot), trusted_us);
    mark->in_snapshot = snapshot;
    return BASE_MAX(mark->moment.clock_us, time_us);
}

static uint8_t flags_of(const state_mark *mark, const schema_event *event, arrival_kind kind)
{
    bool read = event->phase != SCHEMA_STREAMED, behind = kind == BEHIND;
    /* A read below the mark may come from a new log, which nothing else has shown yet. */
    bool in_log = event->positioned && event->log.total_order &&
                  (!read || behind || compare_to(&mark->moment, event) >= 0);
    return (behind ? STATE_STAMP_OUT_OF_ORDER : STATE_STAMP_IN_ORDER) |
           in_log * STATE_STAMP_IN_LOG | event->log.rows_restart * STATE_STAMP_ROWS_RESTART |
           read * STATE_STAMP_READ | (event->phase == SCHEMA_SNAPSHOT) * STATE_STAMP_SNAPSHOT;
}

static uint16_t expectation_of(const state_mark *mark, const state_arrival *arrival)
{
    const schema_event *event = arrival->event;
    if (event->op == SCHEMA_DELETE) {
        return STATE_CHANGE_WAS_KNOWN;
    }
    if (event->put == SCHEMA_INSERT || event->closes_old_key) {
        bool overlaps = arrival->time_ms <= mark->overlap_ms + STATE_OVERLAP_MS;
        return STATE_CHANGE_WAS_ABSENT | overlaps * STATE_CHANGE_OVERLAPS;
    }
    return event->put == SCHEMA_UPDATE ? STATE_CHANGE_WAS_LIVE : 0;
}

void state_mark_advance(state_mark *mark, const state_arrival *arrival, state_stamped *out)
{
    const schema_event *event = arrival->event;
    bool streamed = event->phase == SCHEMA_STREAMED;
    arrival_kind kind = !event->positioned ? REPLAYED
                        : streamed         ? place_streamed(mark, arrival)
                                           : place_read(mark, arrival);
    out->fields = (state_stamp_fields){{arrival->time_ms * 1000, event->position},
                                       arrival->place,
                                       flags_of(mark, event, kind),
                                       streamed ? event->log.transaction : 0,
                                       arrival->generation,
                                       event->log.server_id,
                                       event->log.sent_us};
    out->expectation = streamed && kind != REPLAYED ? expectation_of(mark, arrival) : 0;
    if (kind != BEHIND) {
        out->fields.moment.clock_us = raise_mark(mark, arrival, kind);
    }
    state_stamp_make(&out->fields, &out->stamp);
    out->is_behind = kind == BEHIND;
    out->begins_log = kind == NEW_LOG && event->log.total_order;
}

void state_mark_save(const state_mark *mark, json_t *saved)
{
    json_object_set_new(saved, "mark", state_moment_save(&mark->moment));
    json_t *log =
        json_pack("[IIIIbbIb]", (json_int_t)mark->streamed_us, (json_int_t)mark->read_us,
                  (json_int_t)mark->sent_us, (json_int_t)mark->record_ms, mark->in_snapshot,
                  mark->after_tombstone, (json_int_t)mark->overlap_ms, mark->position_passed);
    json_object_set_new(saved, "log", log);
    for (size_t i = 0; i < mark->server_count; i++) {
        const state_server *server = &mark->servers[i];
        base_json_append(saved, "servers",
                         json_pack("[III]", (json_int_t)server->id, (json_int_t)server->gtid_source,
                                   (json_int_t)server->gtid_number));
    }
    if (mark->has_failover) {
        json_object_set_new(saved, "failover", state_failover_save(&mark->failover));
    }
}

static int64_t integer_at(const json_t *array, size_t index)
{
    return json_integer_value(json_array_get(array, index));
}

bool state_mark_load(const json_t *saved, state_mark *mark)
{
    const json_t *log = json_object_get(saved, "log"), *servers = json_object_get(saved, "servers");
    const json_t *failover = json_object_get(saved, "failover");
    *mark =
        (state_mark){.streamed_us = integer_at(log, 0),
                     .read_us = integer_at(log, 1),
                     .sent_us = integer_at(log, 2),
                     .record_ms = integer_at(log, 3),
                     .in_snapshot = json_is_true(json_array_get(log, 4)),
                     .after_tombstone = json_is_true(json_array_get(log, 5)),
                     .overlap_ms = integer_at(log, 6),
                     .position_passed = json_is_true(json_array_get(log, 7)),
                     .server_count = (uint8_t)BASE_MIN(json_array_size(servers), STATE_SERVERS_MAX),
                     .has_failover = failover != NULL};
    for (size_t i = 0; i < mark->server_count; i++) {
        const json_t *server = json_array_get(servers, i);
        mark->servers[i] = (state_server){(uint32_t)integer_at(server, 0),
                                          (uint32_t)integer_at(server, 1), integer_at(server, 2)};
    }
    bool ok = state_moment_load(json_object_get(saved, "mark"), &mark->moment) &&
              (!failover || state_failover_load(failover, &mark->failover));
    /* Format 1 kept one time for all. */
    mark->streamed_us = log ? mark->streamed_us : mark->moment.clock_us;
    return ok;
}
