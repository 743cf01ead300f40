#include "schema/event/datum.h"

#include "schema/event/format.h"

static base_bytes bytes_of_id(const schema_id *id)
{
    return (base_bytes){(const uint8_t *)id, sizeof *id};
}

static void file_plan(schema_datum *datum, schema_planned *planned)
{
    base_map_put(&datum->plan_numbers, bytes_of_id(&planned->id), datum->plans.count);
    BASE_PUSH(&datum->plans, planned);
    datum->found.placeholder = base_bytes_of(datum->options->placeholder);
}

void schema_datum_borrow(schema_datum *datum, const schema_datum *leader)
{
    while (datum->plans.count < leader->plans.count) {
        file_plan(datum, leader->plans.items[datum->plans.count]);
    }
}

static bool add_plan(schema_datum *datum, const schema_id *id, base_error *err)
{
    const schema_tree *tree;
    if (!datum->registry) {
        return BASE_FAIL(err, BASE_NOT_YET, "its schema has no plan yet");
    }
    if (!schema_registry_get(datum->registry, id, &tree, err)) {
        return false;
    }
    schema_planned *planned = base_alloc(1, sizeof *planned);
    memcpy(&planned->id, id, sizeof *id);
    if (datum->part == SCHEMA_OF_KEY) {
        schema_plan_key(tree, datum->options, &planned->plan);
    } else if (!schema_plan_value(tree, datum->options, &planned->plan, err)) {
        planned->problem = base_format("schema %s: %s", schema_id_format(id).text, err->message);
    }
    file_plan(datum, planned);
    return true;
}

static bool choose_plan(schema_datum *datum, const schema_id *id, base_error *err)
{
    size_t number = datum->plans.count;
    if (!base_map_get(&datum->plan_numbers, bytes_of_id(id), &number) &&
        !add_plan(datum, id, err)) {
        return false;
    }
    const schema_planned *planned = datum->plans.items[number];
    datum->plan = &planned->plan;
    return !planned->problem || BASE_FAIL(err, BASE_INVALID, "%s", planned->problem);
}

/* Leaves the payload at its datum. */
static bool unframe(schema_datum *datum, base_bytes *payload, const schema_headers *headers,
                    bool *framed, base_error *err)
{
    const size_t size = sizeof datum->prefix;
    const uint8_t *start = payload->data;
    /* Parsing headers allocates, so a run of one prefix does without. */
    *framed = datum->prefixed && payload->size >= size && memcmp(start, datum->prefix, size) == 0;
    if (*framed) {
        *payload = (base_bytes){start + size, payload->size - size};
        return true;
    }
    schema_id id;
    datum->prefixed = false;
    *framed = (headers && schema_id_from_headers(headers, datum->part, &id)) ||
              schema_id_from_prefix(payload, &id);
    if (!*framed) {
        return true;
    }
    if (!choose_plan(datum, &id, err)) {
        return false;
    }
    datum->prefixed = payload->data == start + size;
    if (datum->prefixed) {
        memcpy(datum->prefix, start, size);
    }
    return true;
}

bool schema_datum_read(schema_datum *datum, base_bytes payload, const schema_headers *headers,
                       bool *framed, base_error *err)
{
    if (!unframe(datum, &payload, headers, framed, err)) {
        return false;
    }
    if (!*framed) {
        return true;
    }
    const char *fault = schema_runner_run(&datum->found, datum->plan, payload);
    return !fault || BASE_FAIL(err, BASE_INVALID, "it does not match its schema: %s", fault);
}

void schema_datum_free(schema_datum *datum)
{
    for (size_t i = 0; datum->registry && i < datum->plans.count; i++) {
        schema_planned *planned = datum->plans.items[i];
        schema_plan_free(&planned->plan);
        free(planned->problem);
        free(planned);
    }
    free(datum->plans.items);
    base_map_free(&datum->plan_numbers);
    schema_runner_free(&datum->found);
}
