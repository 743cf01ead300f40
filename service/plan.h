/* Decides what the service does next with one table. Pure: it reads no clock, Kafka or disk.
 *
 *     LOCKED ◄─► CLOSED ─► TAKING_OVER ─► TAKEN_OVER      the last two only in a cluster
 *                  ▲ └─────────────────────┐ │
 *                  │                       ▼ ▼
 *                  ├────────────────────── IDLE ◄─► WORKING
 *                  │                        ▼          ▼
 *                  └───────────────────── FAILED ◄─ FAILING
 *
 * Times are on the steady clock, unless they say otherwise. */
#ifndef SERVICE_PLAN_H
#define SERVICE_PLAN_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CONSUMER_TABLE_CLOSED,
    CONSUMER_TABLE_LOCKED,      /* closed, because a command has it */
    CONSUMER_TABLE_TAKING_OVER, /* a worker fences the last owner and fetches the checkpoint */
    CONSUMER_TABLE_TAKEN_OVER,  /* still closed */
    CONSUMER_TABLE_IDLE,        /* it takes records */
    CONSUMER_TABLE_WORKING,     /* it takes records, and a worker runs its job */
    CONSUMER_TABLE_FAILING,     /* it has failed, and its job has yet to end */
    CONSUMER_TABLE_FAILED,      /* it has failed, and has yet to be closed */
} consumer_table_state;

typedef enum {
    CONSUMER_DO_NOTHING,
    CONSUMER_DO_TAKE_OVER,
    CONSUMER_DO_OPEN,
    CONSUMER_DO_SAVE,    /* start a job that commits the batch */
    CONSUMER_DO_PUBLISH, /* start one that also restates and closes dates */
    CONSUMER_DO_CANCEL,  /* ask the worker to stop early */
    CONSUMER_DO_CLOSE,   /* without saving: the next owner reads the rest from Kafka */
    CONSUMER_DO_FAIL,    /* close it, and report why */
} consumer_action;

enum {
    /* Bounds what a crash must read again, and what Kafka's retention could take meanwhile. */
    CONSUMER_SAVE_EVERY_MS = 10 * 60 * 1000,
    /* Without other cause, a job looks this often whether dates have gone, or have come back. */
    CONSUMER_CHECK_OUTPUT_EVERY_MS = 10 * 60 * 1000,
    CONSUMER_CHECK_MISSING_EVERY_MS = 10 * 1000,
    /* A trickle of late changes may keep a worker busy for one part in this many. */
    CONSUMER_REST_FACTOR = 10,
};

/* What the scheduler remembers of a table. Zeroed, it is closed. */
typedef struct {
    consumer_table_state state;
    int64_t closed_ms;  /* only offsets that were requested after this may open it */
    int64_t began_ms;   /* its last job or takeover, or its opening */
    int64_t checked_ms; /* when the output was last searched for missing dates */
    int64_t rested_ms;  /* no review starts before this */
    /* Published dates are reviewed once it has read to this time of the wall clock; or zero. */
    int64_t review_ms;
} consumer_schedule;

/* What is true of a table now. */
typedef struct {
    bool clustered;
    bool disowned;      /* the group gives it to another instance */
    bool cancelled;     /* a job was stopped, after which it cannot publish until it is reopened */
    int64_t offsets_ms; /* when the end offsets at hand were requested; zero without any */
    int64_t reopen_ms;  /* the end of the backoff after a failure */

    /* The rest count only while it is idle. */
    int64_t read_ms;     /* wall clock: it has all that Kafka had then. Zero during the backlog */
    bool may_close;      /* its next date */
    bool read_only;      /* a hold that was found on opening forbids every job */
    bool output_missing; /* a published date has gone */
    bool unsaved;        /* it has read records since the last job began */
    bool hook_finished;  /* on_publish has just succeeded, which must be committed */
    bool store_failed;   /* the last job could not reach the output store */
    bool store_is_down;  /* nor can the probe */
    int64_t store_retry_ms;
} consumer_table_status;

consumer_action consumer_plan(const consumer_schedule *schedule,
                              const consumer_table_status *status, int64_t now_ms);

/* The transitions. This one follows an action, planned or not. */
void consumer_schedule_act(consumer_schedule *schedule, consumer_action action, int64_t now_ms);
/* A worker is done with the table. With `rests`, the next review waits in proportion. */
void consumer_schedule_collect(consumer_schedule *schedule, bool rests, int64_t now_ms);
void consumer_schedule_fail(consumer_schedule *schedule);
/* Only a closed table can be locked. */
void consumer_schedule_lock(consumer_schedule *schedule);
void consumer_schedule_unlock(consumer_schedule *schedule, int64_t now_ms);

/* Whether a worker has the table. */
static inline bool consumer_schedule_is_busy(const consumer_schedule *schedule)
{
    return schedule->state == CONSUMER_TABLE_TAKING_OVER ||
           schedule->state == CONSUMER_TABLE_WORKING || schedule->state == CONSUMER_TABLE_FAILING;
}

#endif
