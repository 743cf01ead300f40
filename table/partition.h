/* How far a table has read one partition. It commits together with the changes that were read.
 * Confined to the intake's thread. */
#ifndef TABLE_PARTITION_H
#define TABLE_PARTITION_H

#include "consumer/topic_id.h"
#include "state/chain/log_progress.h"
#include "table/watermark.h"

/* What one source has sent to the partition. */
typedef struct {
    consumer_source *source;
    state_mark log;
    base_date proved;  /* the last date that it has delivered a witness for */
    int64_t proved_ms; /* that witness's record timestamp */
    int64_t last_record_ms;
} consumer_mark;

typedef BASE_ARRAY(consumer_mark) consumer_marks;

#define CONSUMER_NO_LANE UINT32_MAX

/* A record that was read. If its offset comes to have another, the log is not the same any more. */
typedef struct {
    int64_t offset; /* -1 for none */
    int64_t timestamp_ms;
} consumer_landmark;

/* What reading needs to start again at an offset. The members are as in consumer_partition. */
typedef struct {
    int64_t offset, records, logs;
    consumer_landmark last;
    consumer_marks marks;
    uint32_t lane;
    bool flat;
} consumer_resume;

/* The partition just before its first change of a date. */
typedef struct {
    base_date date;
    consumer_resume point;
} consumer_date_start;

typedef struct {
    char *topic;
    state_place place; /* its offset is the next one to read */
    int64_t begin;     /* the offset that reading began at */
    int64_t records;   /* how many it has read */
    int64_t logs;      /* how often its log was cut back or made anew */
    consumer_landmark last;
    consumer_topic_id topic_id;
    int64_t reread_until; /* the records before this offset were read once before; not saved */
    int64_t waived_until; /* no waiver of an earlier reading reaches this offset; not saved */
    consumer_marks marks;
    base_date newest;                      /* the latest date of a change */
    BASE_ARRAY(consumer_date_start) steps; /* one for each rise of `newest` */
    base_date forgotten;                   /* the steps up to this date are gone */
    uint32_t lane;                         /* of the last change */
    bool flat;                             /* its format deletes by tombstone */
    int64_t streak; /* the first offset of the unreadable records that came last, or -1 */

    /* Each is the number, from 1, of a gap in the roster; or zero. Only the first is saved. */
    size_t open_gap;       /* its next change bounds it */
    size_t compaction_gap; /* further holes extend it */
    size_t remade_gap;     /* another partition of the topic has it, and this one may share it */
    int64_t lost_after_ms; /* no record up to this timestamp bounds `open_gap` */
} consumer_partition;

void consumer_partition_init(consumer_partition *partition, const char *topic, int32_t number);
/* The caller frees the copy. Another thread may read it, and of its sources only the names. */
consumer_partition consumer_partition_copy(const consumer_partition *partition);
void consumer_partition_free(consumer_partition *partition);

/* Copies of a table's partitions, as of one moment. */
typedef BASE_ARRAY(consumer_partition) consumer_offsets;
void consumer_offsets_free(consumer_offsets *offsets);

/* The number that stands for a topic in the places of a table with these partitions. It is the hash
 * of its name, unless that is zero, which stands for imports, or an earlier topic has it. */
uint32_t consumer_topic_number(consumer_partition *const *partitions, size_t count,
                               const char *topic);
/* The number in a resume point. */
uint32_t consumer_point_topic_number(const json_t *point, const char *topic);

/* The source's mark, or NULL. */
consumer_mark *consumer_marks_find(const consumer_marks *marks, const consumer_source *source);
/* Adds it if need be, which moves the others. */
consumer_mark *consumer_marks_need(consumer_marks *marks, consumer_source *source);

json_t *consumer_marks_save(const consumer_marks *marks);
/* Replaces the marks, and tells the clock of the witnesses in them. */
BASE_MUST_USE bool consumer_marks_load(const json_t *saved, consumer_clock *clock,
                                       consumer_marks *marks);

/* Call before a change of a later date than `newest` is counted. */
void consumer_partition_step(consumer_partition *partition, base_date date, int64_t offset);
/* Drops the steps that no date from `horizon` on resumes from. */
void consumer_partition_forget(consumer_partition *partition, base_date horizon);

json_t *consumer_partition_save(const consumer_partition *partition);
/* Free the partition also after a failure. */
BASE_MUST_USE bool consumer_partition_load(const json_t *saved, consumer_clock *clock,
                                           consumer_partition *partition);

/* For a manifest: where reading must start to see every change after `date`. */
json_t *consumer_resume_point(const consumer_partition *partition, base_date date);
/* Moves the partition to its resume point for `date`; with NULL, to where reading began. */
BASE_MUST_USE bool consumer_partition_resume(consumer_partition *partition, const json_t *point,
                                             base_date date, consumer_clock *clock);

#endif
