#include "source/cdc/payload_reader.h"

#include "source/cdc/envelope.h"
#include "source/cdc/reused_id.h"

/* One datum on its way. */
typedef struct {
    const schema_record *record;
    schema_id id;
    base_bytes body;
    const schema_registered *registered;
} lookup;

static void file_plan(schema_datum *datum, schema_planned *planned)
{
    if (datum->plans.count == 0) {
        schema_placeholder_init(&datum->found.placeholder, datum->options->placeholder);
    }
    base_map_put(&datum->plan_numbers, base_buffer_bytes(&planned->key), datum->plans.count);
    BASE_PUSH(&datum->plans, planned);
}

void schema_datum_borrow(schema_datum *datum, const schema_datum *leader)
{
    while (datum->plans.count < leader->plans.count) {
        file_plan(datum, leader->plans.items[datum->plans.count]);
    }
}

/* NULL if there is none. Leaves its key in the datum. */
static const schema_planned *find_plan(schema_datum *datum, const lookup *self, size_t version)
{
    size_t number;
    base_buffer_set(&datum->key, schema_id_bytes(&self->id));
    base_buffer_varint(&datum->key, version);
    base_buffer_append(&datum->key, self->record->topic.data, self->record->topic.size);
    return base_map_get(&datum->plan_numbers, base_buffer_bytes(&datum->key), &number)
               ? datum->plans.items[number]
               : NULL;
}

static const schema_planned *need_plan(schema_datum *datum, const lookup *self, size_t version)
{
    const schema_planned *known = find_plan(datum, self, version);
    if (known) {
        return known;
    }
    const schema_tree *tree = self->registered->versions.all.items[version].tree;
    size_t topic_size = self->record->topic.size;
    schema_planned *planned = base_alloc(1, sizeof *planned);
    base_buffer_set(&planned->key, base_buffer_bytes(&datum->key));
    planned->topic = (base_bytes){planned->key.data + planned->key.size - topic_size, topic_size};
    planned->registered = self->registered;
    base_error err;
    if (datum->part == SCHEMA_OF_KEY) {
        schema_plan_key(tree, datum->options, &planned->plan);
    } else if (!schema_plan_value(tree, datum->options, &planned->plan, &err)) {
        planned->problem =
            base_format("schema %s: %s", schema_id_format(&self->id).text, err.message);
    }
    file_plan(datum, planned);
    return planned;
}

static bool run(schema_datum *datum, const schema_planned *planned, base_bytes body,
                base_error *err)
{
    datum->plan = &planned->plan;
    if (planned->problem) {
        return BASE_FAIL(err, BASE_INVALID, "%s", planned->problem);
    }
    const char *fault = schema_runner_run(&datum->found, datum->plan, body);
    return !fault || BASE_FAIL(err, BASE_INVALID, "it does not match its schema: %s", fault);
}

/* Reads the datum in each version. */
static size_t try_versions(schema_datum *datum, const lookup *self, bool *doubtful)
{
    const schema_versions *versions = &self->registered->versions;
    schema_reading *readings = base_alloc(versions->all.count, sizeof *readings);
    for (size_t i = 0; i < versions->all.count; i++) {
        base_error misfit;
        if (run(datum, need_plan(datum, self, i), self->body, &misfit)) {
            readings[i].plan = datum->plan;
            base_buffer_set(&readings[i].row, base_buffer_bytes(&datum->found.row));
        }
    }
    size_t version = schema_choose_version(versions, readings, self->record, doubtful);
    for (size_t i = 0; i < versions->all.count; i++) {
        base_buffer_free(&readings[i].row);
    }
    free(readings);
    return version;
}

static bool choose_version(schema_datum *datum, const lookup *self, size_t *version,
                           base_error *err)
{
    bool doubtful = false, settled;
    const schema_versions *versions = &self->registered->versions;
    *version = versions->all.count > 1 ? try_versions(datum, self, &doubtful) : 0;
    if (!doubtful) {
        return true;
    }
    *version = versions->current;
    return schema_registry_settle(datum->registry, self->registered, self->record->timestamp_ms,
                                  &settled, err) &&
           (settled ||
            BASE_FAIL(err, BASE_INVALID,
                      "the registry has given id %s to another schema, as a rebuilt one does, and "
                      "the record fits both. A retry reads it in the registry's present schema; if "
                      "it was written before the change, restore the registry's old ids first",
                      schema_id_format(&self->id).text));
}

static bool ask_registry(schema_datum *datum, lookup *self, base_error *err)
{
    static const char *const suffixes[] = {[SCHEMA_OF_KEY] = "-key", [SCHEMA_OF_VALUE] = "-value"};
    base_bytes topic = self->record->topic;
    if (!datum->registry) {
        return BASE_FAIL(err, BASE_NOT_YET, "its schema needs the registry");
    }
    base_buffer_set(&datum->key, topic);
    base_buffer_printf(&datum->key, "%s", topic.size ? suffixes[datum->part] : "");
    return schema_registry_find(datum->registry, base_buffer_text(&datum->key), &self->id,
                                self->record->fetched_ms, &self->registered, err);
}

BASE_INLINE bool is_certain(const schema_planned *planned, const schema_record *record)
{
    return planned && record->fetched_ms < planned->registered->certain_until_ms;
}

static bool choose_plan(schema_datum *datum, lookup *self, const schema_planned **out,
                        base_error *err)
{
    size_t version;
    *out = find_plan(datum, self, 0);
    if (is_certain(*out, self->record)) {
        return true;
    }
    if (!ask_registry(datum, self, err) || !choose_version(datum, self, &version, err)) {
        return false;
    }
    *out = need_plan(datum, self, version);
    return true;
}

bool schema_datum_decode(schema_datum *datum, const schema_record *record, base_bytes payload,
                         const schema_headers *headers, bool *framed, base_error *err)
{
    const size_t size = sizeof datum->prefix;
    const schema_planned *planned = datum->prefixed;
    /* Parsing headers allocates, so a run of one prefix does without. */
    *framed = is_certain(planned, record) && payload.size >= size &&
              memcmp(payload.data, datum->prefix, size) == 0 &&
              base_bytes_equal(planned->topic, record->topic);
    if (*framed) {
        return run(datum, planned, (base_bytes){payload.data + size, payload.size - size}, err);
    }
    lookup self = {record, .body = payload};
    datum->prefixed = NULL;
    *framed = (headers && schema_id_from_headers(headers, datum->part, &self.id)) ||
              schema_id_from_prefix(&self.body, &self.id);
    if (!*framed) {
        return true;
    }
    if (!choose_plan(datum, &self, &planned, err)) {
        return false;
    }
    if (self.body.size + size == payload.size) {
        datum->prefixed = planned;
        memcpy(datum->prefix, payload.data, size);
    }
    return run(datum, planned, self.body, err);
}

void schema_datum_free(schema_datum *datum)
{
    for (size_t i = 0; datum->registry && i < datum->plans.count; i++) {
        schema_planned *planned = datum->plans.items[i];
        schema_plan_free(&planned->plan);
        base_buffer_free(&planned->key);
        free(planned->problem);
        free(planned);
    }
    free(datum->plans.items);
    base_map_free(&datum->plan_numbers);
    base_buffer_free(&datum->key);
    schema_runner_free(&datum->found);
}
