/* A random history of a small sharded table, as its topics would hold it. */
#ifndef TESTS_UNIT_MODEL_HISTORY_H
#define TESTS_UNIT_MODEL_HISTORY_H

#include "base/date.h"
#include "state/chain/mark.h"

enum {
    MODEL_ORIGINS = 2,
    MODEL_PARTITIONS = 3, /* of each origin's topic */
    MODEL_KEYS = 14,
    MODEL_FIRST_DAY = 20000,
    MODEL_DAYS_MAX = 32,
};

/* Every value is a small number, or one of these. */
enum {
    MODEL_NULL = -1,
    MODEL_PLACEHOLDER = -2,
    MODEL_DEFAULT = 2,
};

typedef enum {
    MODEL_ID,
    MODEL_AMOUNT, /* widens twice */
    MODEL_NOTE,   /* this and the next may be placeholders */
    MODEL_BODY,
    MODEL_TOUCHED, /* ignored */
    MODEL_LEGACY,  /* has a default, and is dropped */
    MODEL_TIER,    /* added with a default */
    MODEL_EXTRA,   /* added without one */
    MODEL_COLUMNS,
} model_column;

/* Each origin's schema goes through these, at its own pace. */
typedef enum {
    MODEL_ORIGINAL,
    MODEL_TIER_ADDED,
    MODEL_AMOUNT_BIGINT,
    MODEL_LEGACY_DROPPED,
    MODEL_EXTRA_ADDED,
    MODEL_AMOUNT_DECIMAL,
} model_stage;

extern const char *const model_column_names[MODEL_COLUMNS];
extern const char *const model_origin_names[MODEL_ORIGINS];

bool model_has(model_stage stage, model_column column);
schema_type model_type(model_stage stage, model_column column);

typedef struct {
    bool live;
    model_stage stage;
    int values[MODEL_COLUMNS];
} model_row;

typedef enum {
    MODEL_PUT,
    MODEL_MOVE_IN, /* the put of a key change */
    MODEL_READ,
    MODEL_DELETE,
    MODEL_MOVE_OUT, /* the delete of a key change */
    MODEL_TRUNCATE,
} model_op;

typedef struct {
    model_op op;
    int origin, key, old_key;
    model_row row;
    int64_t time_ms, record_ms;
    int64_t position; /* the reads of a snapshot share one, as do the halves of a key change */
    bool last_read;
    base_date date;
    base_date reach; /* the earliest date that its arrival can alter */

    int partition;
    int64_t offset;
    state_moment moment;
    state_stamped stamped;
    bool delivered;
} model_event;

typedef struct {
    uint64_t seed;
    int steps, days;
    int origins;
    bool tagged;          /* with an origin column the shards share their keys */
    bool keeps_unread;    /* the decision about later snapshots */
    base_date first_date; /* or BASE_DATE_ALWAYS */
    BASE_ARRAY(model_event) events;
} model_history;

/* Fills `events`, given the rest. */
void model_history_invent(model_history *history);

#endif
