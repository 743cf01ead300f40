/* The records that connectors make of a history, with restarts and added partitions. */
#ifndef TESTS_UNIT_MODEL_TOPICS_H
#define TESTS_UNIT_MODEL_TOPICS_H

#include "tests/unit/model/history.h"

enum {
    MODEL_PARTITIONS = 4,              /* of each origin's topic, in the end */
    MODEL_IMPORTER = MODEL_PARTITIONS, /* imports come in order too, and may be late */
};

typedef struct {
    model_change *change;
    int partition;
    int file; /* a replica has what it copied in its own log */
    int64_t sent_us;
    bool delivered;
} model_record;

typedef BASE_ARRAY(model_record) model_records;

/* Each is one chance in so many, for each record, or zero for never. */
typedef struct {
    uint64_t restart, add_partition;
} model_mishaps;

/* In the order of sending. They borrow the history's changes, and leave out those that are lost. */
model_records model_send(model_history *history, model_mishaps mishaps);

/* What the decoder would make of a record, apart from its key and its row. */
schema_event model_decode(const model_history *history, const model_record *record);

#endif
