/* What a table's rows look like over time, as far as the state or the topics tell. Confined to the
 * thread that has the table. */
#ifndef ADMIN_IMPORT_SCHEMA_HISTORY_H
#define ADMIN_IMPORT_SCHEMA_HISTORY_H

#include "table/table.h"

typedef struct {
    base_date date; /* the first that is known to have it */
    schema_layout layout;
    bool streamed;
} consumer_shape;

/* Empty when zeroed. */
typedef struct {
    BASE_ARRAY(consumer_shape) shapes; /* in order of date */
    state_roster sample;               /* of the topics, if the state has read none of them */
    bool has_topics, has_streamed;
} consumer_shapes;

/* Also gives the table the topics' key, if it has none yet. Free the shapes also after a
 * failure. */
BASE_MUST_USE bool consumer_shapes_find(consumer_shapes *shapes, consumer_table *table,
                                        base_error *err);
void consumer_shapes_free(consumer_shapes *shapes);

#endif
