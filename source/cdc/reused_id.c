#include "source/cdc/reused_id.h"

#include <ctype.h>

/* Debezium's records are TOPIC.Envelope and the like, with underscores for what Avro forbids. */
static bool is_named_after(const schema_tree *tree, base_bytes topic)
{
    const char *name = tree->root.node->name, *dot = name ? strrchr(name, '.') : NULL;
    bool same = dot && (size_t)(dot - name) == topic.size;
    for (size_t i = 0; same && i < topic.size; i++) {
        same = name[i] == (char)topic.data[i] || (name[i] == '_' && !isalpha(topic.data[i]));
    }
    return same;
}

typedef struct {
    const schema_versions *versions;
    const source_reading *readings;
    base_bytes topic;
    bool by_name; /* a schema that fits is named after the topic, so the rest are other tables' */
} candidates;

static bool is_candidate(const candidates *self, size_t number)
{
    return self->readings[number].plan &&
           (!self->by_name || is_named_after(self->versions->all.items[number].tree, self->topic));
}

/* The last candidate that was in use by the record's time, or else the earliest. SIZE_MAX if there
 * is none. */
static size_t find_by_time(const candidates *self, int64_t timestamp_ms)
{
    const schema_version *all = self->versions->all.items;
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < self->versions->all.count; i++) {
        if (is_candidate(self, i) && (best == SIZE_MAX || all[i].since_ms <= timestamp_ms ||
                                      all[i].since_ms < all[best].since_ms)) {
            best = i;
        }
    }
    return best;
}

static bool read_alike(const source_reading *a, const source_reading *b)
{
    return schema_layout_equal(&a->plan->layout, &b->plan->layout) &&
           base_bytes_equal(base_buffer_bytes(&a->row), base_buffer_bytes(&b->row));
}

size_t source_choose_version(const schema_versions *versions, const source_reading *readings,
                             const schema_record *record, bool *ambiguous)
{
    candidates self = {versions, readings, record->topic};
    for (size_t i = 0; i < versions->all.count; i++) {
        self.by_name |= readings[i].plan && is_named_after(versions->all.items[i].tree, self.topic);
    }
    size_t best = find_by_time(&self, record->timestamp_ms);
    *ambiguous = false;
    if (best == SIZE_MAX) {
        return versions->current;
    }
    for (size_t i = 0; i < versions->all.count; i++) {
        *ambiguous |= versions->all.items[i].since_ms == SCHEMA_SINCE_UNKNOWN &&
                      is_candidate(&self, i) && !read_alike(&readings[i], &readings[best]);
    }
    return best;
}
