#include "admin/import/schema_history.h"

#include "consumer/scan.h"
#include "source/cdc/topic.h"
#include "state/chain/catalog_json.h"

enum {
    SAMPLE_RECORDS = 100
};

/* Reads both ends of each partition into an intake that nothing keeps. */
typedef struct {
    consumer_shapes *shapes;
    consumer_intake intake;
    bool tails;
    bool long_partition;
    base_strings topics;
} sampler;

static bool plan(void *context, const consumer_extent *extent, consumer_stretch *stretch,
                 base_error *err)
{
    (void)err;
    sampler *self = context;
    *stretch = consumer_stretch_at_end(extent, SAMPLE_RECORDS, self->tails);
    stretch->owner = consumer_intake_partition(&self->intake, extent->topic, extent->partition);
    self->shapes->has_topics = true;
    if (extent->partition == 0 && !self->tails) {
        BASE_PUSH(&self->topics, base_strdup(extent->topic));
    }
    self->long_partition |= stretch->until < extent->end;
    return true;
}

static bool take(void *context, void *owner, const consumer_record *record, base_error *err)
{
    sampler *self = context;
    bool ok = consumer_intake_take(&self->intake, owner, record, err);
    state_batch_free(&self->intake.batch);
    return ok;
}

/* A topic without records may still have a schema in the registry. */
static bool ask_registry(sampler *self, const consumer_table *table, base_error *err)
{
    BASE_EACH (topic, &table->options.topics) {
        if (**topic != '^') {
            BASE_PUSH(&self->topics, base_strdup(*topic));
        }
    }
    state_roster *roster = &self->intake.roster;
    for (size_t i = 0; i < self->topics.count && roster->lanes.count == 0; i++) {
        schema_layout layout = {0};
        bool found = schema_topic_describe(table->site->registry, self->topics.items[i],
                                           &table->options.schema, &layout, &roster->key, err);
        if (found) {
            char *name = self->topics.items[i];
            state_roster_lane(roster,
                              state_roster_origin(roster, &(state_origin){name, name, name}),
                              state_roster_layout(roster, &layout), NULL, BASE_DATE_NEVER);
        } else {
            base_strings_free(&roster->key.names);
        }
        schema_layout_free(&layout);
        if (!found && err->kind != BASE_INVALID) {
            return false;
        }
    }
    return true;
}

static bool sample(consumer_shapes *shapes, const consumer_table *table, base_error *err)
{
    consumer_site *site = table->site;
    const char *name = table->output.table;
    sampler self = {shapes};
    const consumer_scanner scanner = {plan, take, &self};
    consumer_intake_init(&self.intake, site->options, &table->options, &site->clock,
                         site->registry);
    bool ok = consumer_scan(site->options, name, &scanner, err);
    self.tails = true;
    ok = ok && (!self.long_partition || consumer_scan(site->options, name, &scanner, err));
    if (ok && self.intake.rejects.count && self.intake.roster.lanes.count == 0) {
        ok = BASE_FAIL(err, BASE_FAILED,
                       "the columns' types come from the topic, which cannot be read: %.900s",
                       self.intake.rejects.first);
    }
    ok = ok && ask_registry(&self, table, err);
    base_strings_free(&self.topics);
    state_roster_copy(&self.intake.roster, &shapes->sample);
    consumer_intake_free(&self.intake);
    return ok;
}

static int compare_lanes(const void *left, const void *right)
{
    const state_lane *a = left, *b = right;
    return a->first_date != b->first_date ? BASE_ORDER(a->first_date, b->first_date)
                                          : base_bytes_compare(state_stamp_bytes(&a->first_stamp),
                                                               state_stamp_bytes(&b->first_stamp));
}

/* Keeps them in order of date, and within a date in order of arrival. */
static void add_shapes(consumer_shapes *shapes, const state_roster *roster)
{
    BASE_ARRAY(state_lane) lanes = {0};
    BASE_EACH (lane, &roster->lanes) {
        BASE_PUSH(&lanes, *lane);
    }
    BASE_SORT(&lanes, compare_lanes);
    BASE_EACH (lane, &lanes) {
        consumer_shape shape = {lane->first_date, .streamed = !lane->imported};
        schema_layout_copy(&roster->layouts.items[lane->layout], &shape.layout);
        consumer_shape *at = BASE_PUSH(&shapes->shapes, shape);
        for (; at > shapes->shapes.items && at[-1].date > shape.date; at--) {
            at[0] = at[-1];
        }
        *at = shape;
        shapes->has_streamed |= shape.streamed && shape.date != BASE_DATE_NEVER;
    }
    free(lanes.items);
}

bool consumer_shapes_find(consumer_shapes *shapes, consumer_table *table, base_error *err)
{
    state_roster *roster = &table->intake.roster;
    const schema_key *sampled = &shapes->sample.key;
    shapes->has_topics = state_has_streamed(roster);
    if (!shapes->has_topics && !sample(shapes, table, err)) {
        return false;
    }
    add_shapes(shapes, roster);
    add_shapes(shapes, &shapes->sample);
    if (roster->key.names.count == 0) {
        memcpy(roster->key.types, sampled->types, sizeof sampled->types);
        BASE_EACH (name, &sampled->names) {
            BASE_PUSH(&roster->key.names, base_strdup(*name));
        }
    }
    return true;
}

void consumer_shapes_free(consumer_shapes *shapes)
{
    BASE_EACH (shape, &shapes->shapes) {
        schema_layout_free(&shape->layout);
    }
    free(shapes->shapes.items);
    state_roster_free(&shapes->sample);
}
