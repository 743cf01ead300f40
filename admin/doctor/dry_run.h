/* A dry run of one table: a sample of its records goes through the service's own intake and column
 * rules, and nothing is stored. Confined to the registry's thread. */
#ifndef ADMIN_DOCTOR_DRY_RUN_H
#define ADMIN_DOCTOR_DRY_RUN_H

#include "consumer/offset_listing.h"
#include "source/cdc/payload_reader.h"
#include "state/chain/output_schema.h"
#include "table/ingest.h"

typedef struct {
    const char *name;
    consumer_table_options options;
    BASE_ARRAY(const consumer_extent *) extents; /* those of a topic are together */
    consumer_intake intake;

    /* The state has read the table, so a sample may show what has long been decided. */
    bool known;
    size_t sampled, unreadable;
    base_error first_unreadable;

    /* The schemas that were met, with the excluded columns too. */
    schema_options unfiltered;
    schema_datum values;
    schema_plan registered; /* empty unless the columns come from the registry alone */
} consumer_trial;

/* Borrows its arguments. The caller owns the trial. */
consumer_trial *consumer_trial_new(const consumer_options *options, const char *name,
                                   consumer_clock *clock, schema_registry *registry);
void consumer_trial_free(consumer_trial *trial);

/* Counts an unreadable record, and fails only in an outage of the registry. */
BASE_MUST_USE bool consumer_trial_take(consumer_trial *trial, const consumer_extent *extent,
                                       const consumer_record *record, base_error *err);
/* Instead of records, takes the registry's word for a topic. BASE_INVALID if it has none. */
BASE_MUST_USE bool consumer_trial_assume(consumer_trial *trial, const char *topic, base_error *err);

typedef BASE_ARRAY(const schema_plan *) consumer_plans;
/* Appends the plans of the changes that were met, with the excluded columns too. */
void consumer_trial_plans(const consumer_trial *trial, consumer_plans *plans);

/* The columns that the files would have. Fails with the hold that the table would run into. Free
 * the catalog in either case, before the timeline. */
BASE_MUST_USE bool consumer_trial_catalog(const state_timeline *timeline, state_catalog *catalog,
                                          base_error *err);

#endif
