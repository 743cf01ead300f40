/* What happened to one key over all published dates, from the files alone. Confined to one thread
 * at a time. */
#ifndef ADMIN_INSPECT_KEY_HISTORY_H
#define ADMIN_INSPECT_KEY_HISTORY_H

#include "config/options.h"
#include "sink/scan/read_schema.h"
#include "table/lineage.h"

typedef enum {
    CONSUMER_INSERTED,
    CONSUMER_UPDATED,
    CONSUMER_DELETED,
} consumer_step_kind;

/* A version that opened, or one that closed with none to follow it. */
typedef struct {
    consumer_step_kind kind;
    base_date date;
    base_date closed;             /* of a version; BASE_DATE_NEVER while it is open */
    const schema_value *values;   /* for each of the shape's columns; for a deletion, the last */
    const schema_value *previous; /* for an update, those that it replaced */
    consumer_cause cause;         /* CONSUMER_UNTOUCHED if it is not known */
    base_bytes key;               /* with the origin column, if there is one */
} consumer_step;

/* Empty when zeroed. */
typedef struct {
    sink_shape shape; /* the last date's */
    base_date first;
    BASE_ARRAY(consumer_step) steps; /* in order of their dates */
    base_arena memory;
} consumer_story;

/* The words are those of schema/key_words.h, for one key without its origin column. A key that the
 * table never had has no steps. Free the story also after a failure. */
BASE_MUST_USE bool consumer_story_read(consumer_story *story, const consumer_options *options,
                                       const char *table, char *const *words, size_t word_count,
                                       base_error *err);
void consumer_story_free(consumer_story *story);

static inline bool consumer_step_changed(const consumer_step *step, size_t column)
{
    return step->previous && !schema_value_equal(&step->previous[column], &step->values[column]);
}

#endif
