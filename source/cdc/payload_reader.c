#include "source/cdc/payload_reader.h"

#include "source/cdc/envelope.h"
#include "source/cdc/reused_id.h"

/* The payload whose plan is being looked up. */
typedef struct {
    const schema_record *record;
    schema_id id;
    base_bytes body;
    const schema_registered *registered;
} lookup;

static void file_plan(source_payload_reader *reader, source_cached_plan *planned)
{
    if (reader->plans.count == 0) {
        source_placeholder_init(&reader->found.placeholder, reader->options->placeholder);
    }
    base_map_put(&reader->plan_numbers, base_buffer_bytes(&planned->key), reader->plans.count);
    BASE_PUSH(&reader->plans, planned);
}

void source_payload_share_plans(source_payload_reader *reader, const source_payload_reader *primary)
{
    while (reader->plans.count < primary->plans.count) {
        file_plan(reader, primary->plans.items[reader->plans.count]);
    }
}

/* NULL if none is cached. Leaves the cache key in reader->key. */
static const source_cached_plan *find_plan(source_payload_reader *reader, const lookup *self,
                                           size_t version)
{
    size_t number;
    base_buffer_set(&reader->key, schema_id_bytes(&self->id));
    base_buffer_varint(&reader->key, version);
    base_buffer_append(&reader->key, self->record->topic.data, self->record->topic.size);
    return base_map_get(&reader->plan_numbers, base_buffer_bytes(&reader->key), &number)
               ? reader->plans.items[number]
               : NULL;
}

static const source_cached_plan *need_plan(source_payload_reader *reader, const lookup *self,
                                           size_t version)
{
    const source_cached_plan *known = find_plan(reader, self, version);
    if (known) {
        return known;
    }
    const schema_tree *tree = self->registered->versions.all.items[version].tree;
    size_t topic_size = self->record->topic.size;
    source_cached_plan *planned = base_alloc(1, sizeof *planned);
    base_buffer_set(&planned->key, base_buffer_bytes(&reader->key));
    planned->topic = (base_bytes){planned->key.data + planned->key.size - topic_size, topic_size};
    planned->registered = self->registered;
    base_error err;
    if (reader->part == SCHEMA_OF_KEY) {
        source_plan_key(tree, reader->options, &planned->plan);
    } else if (!source_plan_value(tree, reader->options, &planned->plan, &err)) {
        planned->problem =
            base_format("schema %s: %s", schema_id_format(&self->id).text, err.message);
    }
    file_plan(reader, planned);
    return planned;
}

static bool run(source_payload_reader *reader, const source_cached_plan *planned, base_bytes body,
                base_error *err)
{
    reader->plan = &planned->plan;
    if (planned->problem) {
        return BASE_FAIL(err, BASE_INVALID, "%s", planned->problem);
    }
    const char *fault = source_runner_run(&reader->found, reader->plan, body);
    return !fault || BASE_FAIL(err, BASE_INVALID, "it does not match its schema: %s", fault);
}

/* Decodes the payload with each schema that its id has named, and returns the likeliest version. */
static size_t try_versions(source_payload_reader *reader, const lookup *self, bool *ambiguous)
{
    const schema_versions *versions = &self->registered->versions;
    source_reading *readings = base_alloc(versions->all.count, sizeof *readings);
    for (size_t i = 0; i < versions->all.count; i++) {
        base_error mismatch;
        if (run(reader, need_plan(reader, self, i), self->body, &mismatch)) {
            readings[i].plan = reader->plan;
            base_buffer_set(&readings[i].row, base_buffer_bytes(&reader->found.row));
        }
    }
    size_t version = source_choose_version(versions, readings, self->record, ambiguous);
    for (size_t i = 0; i < versions->all.count; i++) {
        base_buffer_free(&readings[i].row);
    }
    free(readings);
    return version;
}

static bool choose_version(source_payload_reader *reader, const lookup *self, size_t *version,
                           base_error *err)
{
    bool ambiguous = false, settled;
    const schema_versions *versions = &self->registered->versions;
    *version = versions->all.count > 1 ? try_versions(reader, self, &ambiguous) : 0;
    if (!ambiguous) {
        return true;
    }
    *version = versions->current;
    return schema_registry_settle(reader->registry, self->registered, self->record->timestamp_ms,
                                  &settled, err) &&
           (settled ||
            BASE_FAIL(err, BASE_INVALID,
                      "the registry has given id %s to another schema, as a rebuilt one does, and "
                      "the record fits both. A retry reads it in the registry's present schema; if "
                      "it was written before the change, restore the registry's old ids first",
                      schema_id_format(&self->id).text));
}

static bool ask_registry(source_payload_reader *reader, lookup *self, base_error *err)
{
    static const char *const suffixes[] = {[SCHEMA_OF_KEY] = "-key", [SCHEMA_OF_VALUE] = "-value"};
    base_bytes topic = self->record->topic;
    if (!reader->registry) {
        return BASE_FAIL(err, BASE_NOT_YET, "its schema needs the registry");
    }
    base_buffer_set(&reader->key, topic);
    base_buffer_printf(&reader->key, "%s", topic.size ? suffixes[reader->part] : "");
    return schema_registry_find(reader->registry, base_buffer_text(&reader->key), &self->id,
                                self->record->fetched_ms, &self->registered, err);
}

BASE_INLINE bool is_certain(const source_cached_plan *planned, const schema_record *record)
{
    return planned && record->fetched_ms < planned->registered->certain_until_ms;
}

static bool choose_plan(source_payload_reader *reader, lookup *self, const source_cached_plan **out,
                        base_error *err)
{
    size_t version;
    *out = find_plan(reader, self, 0);
    if (is_certain(*out, self->record)) {
        return true;
    }
    if (!ask_registry(reader, self, err) || !choose_version(reader, self, &version, err)) {
        return false;
    }
    *out = need_plan(reader, self, version);
    return true;
}

bool source_payload_decode(source_payload_reader *reader, const schema_record *record,
                           base_bytes payload, const schema_headers *headers, bool *framed,
                           base_error *err)
{
    const size_t size = sizeof reader->prefix;
    const source_cached_plan *planned = reader->prefixed;
    /* Parsing headers allocates, so it is skipped while records repeat the last schema prefix. */
    *framed = is_certain(planned, record) && payload.size >= size &&
              memcmp(payload.data, reader->prefix, size) == 0 &&
              base_bytes_equal(planned->topic, record->topic);
    if (*framed) {
        return run(reader, planned, (base_bytes){payload.data + size, payload.size - size}, err);
    }
    lookup self = {record, .body = payload};
    reader->prefixed = NULL;
    *framed = (headers && schema_id_from_headers(headers, reader->part, &self.id)) ||
              schema_id_from_prefix(&self.body, &self.id);
    if (!*framed) {
        return true;
    }
    if (!choose_plan(reader, &self, &planned, err)) {
        return false;
    }
    if (self.body.size + size == payload.size) {
        reader->prefixed = planned;
        memcpy(reader->prefix, payload.data, size);
    }
    return run(reader, planned, self.body, err);
}

void source_payload_free(source_payload_reader *reader)
{
    for (size_t i = 0; reader->registry && i < reader->plans.count; i++) {
        source_cached_plan *planned = reader->plans.items[i];
        source_plan_free(&planned->plan);
        base_buffer_free(&planned->key);
        free(planned->problem);
        free(planned);
    }
    free(reader->plans.items);
    base_map_free(&reader->plan_numbers);
    base_buffer_free(&reader->key);
    source_runner_free(&reader->found);
}
