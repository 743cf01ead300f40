/* How far one Kafka partition has followed one database's log. This tells a new change from a
 * redelivered one, detects failovers, and gives each change its stamp. If positions arrive as 100,
 * 200, 150, the third was redelivered, unless its time, server id or GTID shows a new log. Pure. */
#ifndef STATE_CHAIN_LOG_PROGRESS_H
#define STATE_CHAIN_LOG_PROGRESS_H

#include "state/chain/change.h"
#include "state/chain/failover.h"

enum {
    STATE_SERVERS_MAX = 8,
    /* How long after a snapshot's last read the stream may still repeat what it saw. */
    STATE_OVERLAP_MS = 60000,
};

/* A server that has written to the log, and the highest GTID seen from it. */
typedef struct {
    uint32_t id; /* zero once a new log has begun without it */
    uint32_t gtid_source;
    int64_t gtid_number;
} state_server;

/* Has seen nothing when zeroed. */
typedef struct {
    state_log_point point; /* the highest clock, and the highest position in the present log */
    int64_t streamed_us;   /* the latest time of a streamed change */
    int64_t read_us;       /* the latest time of a non-incremental snapshot's read */
    int64_t overlap_ms;    /* the Kafka timestamp of the last read, of either kind of snapshot */
    int64_t sent_us;       /* when the connector sent the change at `point.position` */
    int64_t record_ms;     /* that record's Kafka timestamp */
    bool in_snapshot;      /* the last change was a snapshot's read */
    /* A change without a position, such as a tombstone, has come since the position last rose. It
     * may be part of a redelivery, so the rest of that redelivery must be applied too: else a
     * replayed delete would undo the insert that followed it. */
    bool after_tombstone;
    /* A snapshot's read came long after the change at `point.position`, so that change's
     * transaction is over. */
    bool position_passed;
    uint8_t server_count;
    state_server servers[STATE_SERVERS_MAX]; /* the most recent first */
    bool has_failover;
    state_failover failover; /* the last one */
} state_log_progress;

/* A record as it arrives. */
typedef struct {
    const schema_event *event;
    state_kafka_offset kafka_offset;
    uint32_t generation;
    int64_t record_ms;
    int64_t time_ms;
    bool from_future; /* it was dated in the future, so its time must not raise the progress */
} state_arrival;

typedef struct {
    state_stamp stamp;
    state_stamp_fields fields;
    bool is_behind;       /* it was delivered again, or late */
    bool begins_log;      /* it is the first change after a newly detected `failover` */
    uint16_t expectation; /* its STATE_CHANGE_FOR_CHECKS flags (state/chain/change.h) */
} state_stamped;

/* Stamps a change and, unless it is behind, advances the progress to it. */
void state_log_progress_advance(state_log_progress *progress, const state_arrival *arrival,
                                state_stamped *out);

/* Adds members to an object. */
void state_log_progress_save(const state_log_progress *progress, json_t *saved);
BASE_MUST_USE bool state_log_progress_load(const json_t *saved, state_log_progress *progress);

#endif
