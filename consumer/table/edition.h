/* Stages the dates that a fold hands out, and says how each compares with what is published. It
 * belongs to the publisher's thread. */
#ifndef CONSUMER_TABLE_EDITION_H
#define CONSUMER_TABLE_EDITION_H

#include "consumer/table/publisher.h"
#include "state/draft.h"

typedef struct {
    const consumer_job *job;
    state_pending staged;
    json_t *columns; /* the names in the staged dates */
    size_t revised;  /* how many of them have other rows than before */

    const state_day *day;
    json_t *published; /* the manifest that is in the date's place, or NULL */
    sink_stage stage;
    uint64_t rows;
} consumer_edition;

/* The output borrows the edition, which borrows the job. */
state_output consumer_edition_init(consumer_edition *edition, const consumer_job *job);
void consumer_edition_free(consumer_edition *edition);

#endif
