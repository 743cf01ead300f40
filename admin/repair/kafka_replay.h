/* Reads a table's topics again, from the offsets that were stored for a date. Confined to the
 * thread that has the table. */
#ifndef ADMIN_REPAIR_KAFKA_REPLAY_H
#define ADMIN_REPAIR_KAFKA_REPLAY_H

#include "admin/repair/repair.h"

/* How a partition stood before it was rewound. */
typedef struct {
    int64_t records, logs;
    consumer_landmark last;
} consumer_standing;

/* Zero it, then set the first two. Borrows the repair. */
typedef struct {
    consumer_repair *repair;
    base_date date;
    BASE_ARRAY(consumer_standing) before; /* by partition */
    size_t listed;
    consumer_probe probe;
    BASE_ARRAY(consumer_holes) holes;
} consumer_reread;

/* Rewinds the partitions, and checks that Kafka still has what they are to read. */
BASE_MUST_USE bool consumer_reread_prepare(consumer_reread *reread, base_error *err);
/* Replaces the journal's streamed changes from the date on, reading the topics to their ends. */
BASE_MUST_USE bool consumer_reread_run(consumer_reread *reread, base_error *err);
void consumer_reread_free(consumer_reread *reread);

#endif
