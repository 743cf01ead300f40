#include "table/substream_lookup.h"

#include "schema/text.h"

consumer_source *consumer_origin_source(const consumer_intake *intake, uint32_t number)
{
    const state_origin *origin = &intake->roster.origins.items[number];
    consumer_source *source = consumer_clock_source(intake->clock, origin->source);
    BASE_EACH (section, &intake->options->sources) {
        if (strcmp(section->name, origin->connector) == 0) {
            source->idle_ms = section->idle_ms;
        }
    }
    return source;
}

/* Joins the parts that are not empty with dots, as valid text. */
static char *join(const base_bytes *parts, size_t count)
{
    base_buffer name = {0};
    for (size_t i = 0; i < count; i++) {
        schema_value part = schema_string(parts[i]);
        base_buffer_append(&name, ".", name.size && parts[i].size);
        schema_format(&part, &name);
    }
    return base_buffer_text(&name);
}

/* Release 0.1.0 named an origin without Vitess's keyspace, and without the topic that stands in for
 * IBM i's table. The rows that it stored are in that origin, so it stays. */
static void keep_stored_name(const state_roster *roster, base_bytes parts[4], size_t omitted)
{
    base_bytes part = parts[omitted];
    parts[omitted] = (base_bytes){0};
    char *name = join(parts, 4);
    bool stored = false;
    BASE_EACH (origin, &roster->origins) {
        stored |= strcmp(origin->name, name) == 0 && base_bytes_is(parts[0], origin->connector);
    }
    parts[omitted] = stored ? (base_bytes){0} : part;
    free(name);
}

static uint32_t enter_origin(consumer_intake *intake, const consumer_partition *partition,
                             const schema_origin *from)
{
    base_bytes topic = base_bytes_of(partition->topic);
    base_bytes parts[] = {from->name.size ? from->name : topic, from->database, from->schema,
                          from->name.size && !from->table.size ? topic : from->table};
    keep_stored_name(&intake->roster, parts, from->table.size ? 1 : 3);
    state_origin origin = {join(parts, 4), join(parts, from->log_per_database ? 2 : 1),
                           join(parts, 1), partition->place.topic};
    uint32_t number = state_roster_origin(&intake->roster, &origin);
    free(origin.name);
    free(origin.source);
    free(origin.connector);
    return number;
}

static consumer_way way_of(const consumer_partition *partition, const schema_event *event,
                           base_date date)
{
    bool snapshot = event->phase == SCHEMA_SNAPSHOT;
    return (consumer_way){event->layout ? (uintptr_t)event->layout : partition->lane,
                          partition->place.topic, snapshot ? date : BASE_DATE_NEVER};
}

static bool is_recent(const consumer_recent_path *recent, consumer_way way,
                      const schema_event *event)
{
    const schema_origin *a = &recent->origin, *b = &event->origin;
    return recent->path.source && recent->way.layout == way.layout &&
           recent->way.topic == way.topic && recent->way.snapshot_date == way.snapshot_date &&
           base_bytes_equal(a->name, b->name) && base_bytes_equal(a->database, b->database) &&
           base_bytes_equal(a->schema, b->schema) && base_bytes_equal(a->table, b->table) &&
           (event->phase != SCHEMA_SNAPSHOT ||
            schema_position_compare(&recent->position, &event->position) == 0);
}

/* Writes all that decides the path as bytes, which `recent` then borrows. */
static base_bytes describe(consumer_recent_path *recent, consumer_way way,
                           const schema_event *event)
{
    const schema_origin *origin = &event->origin;
    base_buffer *key = &recent->key;
    base_buffer_set(key, (base_bytes){(const uint8_t *)&way, sizeof way});
    base_buffer_entry(key, origin->name, origin->database);
    base_buffer_entry(key, origin->schema, origin->table);
    if (event->phase == SCHEMA_SNAPSHOT) {
        base_buffer_append(key, &event->position, sizeof event->position);
    }
    base_reader names = {key->data + sizeof way, key->data + key->size};
    recent->way = way;
    recent->position = event->position;
    recent->origin.name = base_read_sized(&names);
    recent->origin.database = base_read_sized(&names);
    recent->origin.schema = base_read_sized(&names);
    recent->origin.table = base_read_sized(&names);
    return base_buffer_bytes(key);
}

static consumer_path enter_path(consumer_intake *intake, const consumer_partition *partition,
                                const schema_event *event, base_date date)
{
    state_roster *roster = &intake->roster;
    /* A tombstone belongs where the partition's last change did. */
    const state_lane *last = event->layout ? NULL : &roster->lanes.items[partition->lane];
    uint32_t origin = last ? last->origin : enter_origin(intake, partition, &event->origin);
    uint32_t layout = last ? last->layout : state_roster_layout(roster, event->layout);
    const schema_position *snapshot = event->phase == SCHEMA_SNAPSHOT ? &event->position : NULL;
    return (consumer_path){state_roster_lane(roster, origin, layout, snapshot, date),
                           consumer_origin_source(intake, origin)};
}

consumer_path consumer_find_path(consumer_intake *intake, const consumer_partition *partition,
                                 const schema_event *event, base_date date)
{
    consumer_recent_path *recent = &intake->recent;
    consumer_way way = way_of(partition, event, date);
    if (!is_recent(recent, way, event)) {
        base_bytes key = describe(recent, way, event);
        size_t number = intake->paths.count;
        if (!base_map_get(&intake->path_numbers, key, &number)) {
            base_map_put(&intake->path_numbers, key, number);
            BASE_PUSH(&intake->paths, enter_path(intake, partition, event, date));
        }
        recent->path = intake->paths.items[number];
    }
    return recent->path;
}
