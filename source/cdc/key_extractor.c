#include "source/cdc/key_extractor.h"

#include "schema/plain_key.h"
#include "schema/row.h"

#define OLD_KEY_HEADER "__debezium.oldkey"
#define NEW_KEY_HEADER "__debezium.newkey"

typedef schema_value key_values[SCHEMA_KEY_COLUMNS_MAX];

static bool is_configured(const schema_keyer *keyer)
{
    return keyer->datum.options->key.count > 0;
}

/* Fails on a key that has no value at all. */
static bool encode(const schema_keyer *keyer, const key_values values, base_buffer *out,
                   base_error *err)
{
    bool any = false;
    for (size_t i = 0; i < keyer->key->names.count; i++) {
        if (values[i].kind == SCHEMA_MISSING) {
            return BASE_FAIL(err, BASE_INVALID, "the source left out the value of a key column");
        }
        any |= values[i].kind != SCHEMA_NULL;
    }
    out->size = 0;
    schema_key_encode(keyer->key, values, out);
    if (out->size > SCHEMA_KEY_BYTES_MAX) {
        return BASE_FAIL(err, BASE_INVALID, "its key is above the limit of %d bytes",
                         SCHEMA_KEY_BYTES_MAX);
    }
    return any || BASE_FAIL(err, BASE_INVALID, "it has no key: every key column is NULL");
}

static bool encode_plain(schema_keyer *keyer, base_bytes text, base_buffer *out, base_error *err)
{
    key_values values;
    json_t *holder = NULL;
    bool ok =
        schema_plain_key_parse(text, keyer->key, &keyer->datum.options->renames, values, &holder)
            ? encode(keyer, values, out, err)
            : BASE_FAIL(err, BASE_INVALID, "it is not Avro, nor the key's value as text or JSON");
    json_decref(holder);
    return ok;
}

/* Encodes a Kafka key, or a header that holds one. */
static bool encode_payload(schema_keyer *keyer, const schema_record *record, base_bytes payload,
                           const schema_headers *headers, const schema_plan *row, base_buffer *out,
                           base_error *err)
{
    bool framed;
    if (!schema_datum_decode(&keyer->datum, record, payload, headers, &framed, err)) {
        return false;
    }
    if (!framed) {
        return headers && !is_configured(keyer)
                   ? BASE_FAIL(err, BASE_INVALID, "it is not Avro; set key = COLUMNS")
                   : encode_plain(keyer, payload, out, err);
    }
    if (keyer->datum.plan != keyer->in_key.plan &&
        !schema_bind_kafka_key(&keyer->in_key, keyer->key, keyer->datum.options, keyer->datum.plan,
                               row, err)) {
        return false;
    }
    key_values values;
    for (size_t i = 0; i < keyer->key->names.count; i++) {
        values[i] = keyer->datum.found.values[keyer->in_key.slots[i]];
    }
    return encode(keyer, values, out, err);
}

static bool encode_kafka_key(schema_keyer *keyer, const schema_record *record,
                             const schema_plan *row, base_error *err)
{
    if (!record->key.data) {
        return BASE_FAIL(err, BASE_INVALID, "it has no key%s",
                         is_configured(keyer) ? ": the key's columns are not in the old row"
                                              : "; set key = COLUMNS");
    }
    return encode_payload(keyer, record, record->key, &record->headers, row, &keyer->encoded,
                          err) ||
           BASE_FAIL_AT(err, "key");
}

static const schema_value *old_value(const schema_datum *value, size_t column)
{
    return &value->found.values[value->plan->columns.items[column].before];
}

/* What PostgreSQL's old row has outside the table's own key, without REPLICA IDENTITY FULL. */
static bool could_be_filler(const schema_datum *value, size_t column)
{
    const schema_value *old = old_value(value, column);
    schema_value fallback;
    return old->kind <= SCHEMA_MISSING ||
           (old->kind >= SCHEMA_TEXT      ? old->bytes.size == 0
            : old->kind == SCHEMA_DECIMAL ? old->unscaled == 0
                                          : old->integer == 0) ||
           (schema_row_decode(base_buffer_bytes(&value->plan->layout.items[column].fallback),
                              &fallback, 1) &&
            schema_value_equal(old, &fallback));
}

/* The old row is whole if it has a real value outside the Kafka key. */
static bool is_old_row_whole(schema_keyer *keyer, const schema_record *record,
                             const schema_datum *value, bool *whole, base_error *err)
{
    bool framed = false;
    if (!schema_datum_decode(&keyer->datum, record, record->key, &record->headers, &framed, err)) {
        return BASE_FAIL_AT(err, "key");
    }
    size_t real = 0;
    for (size_t i = 0; i < value->plan->names.count; i++) {
        real += !could_be_filler(value, i) &&
                !(framed &&
                  base_strings_find(&keyer->datum.plan->names, value->plan->names.items[i]) >= 0);
    }
    *whole = real > !framed;
    return true;
}

static bool pick_old(schema_keyer *keyer, const schema_record *record, const schema_datum *value,
                     key_values values, bool *known, base_error *err)
{
    bool doubtful = false;
    *known = false;
    for (size_t i = 0; i < keyer->key->names.count; i++) {
        values[i] = *old_value(value, keyer->in_row.slots[i] - 1);
        *known |= values[i].kind > SCHEMA_MISSING;
        doubtful |= could_be_filler(value, keyer->in_row.slots[i] - 1);
    }
    doubtful &= *known && value->plan->log == SCHEMA_LOG_POSTGRESQL && record->key.data;
    return !doubtful || is_old_row_whole(keyer, record, value, known, err);
}

static bool bind_row(schema_keyer *keyer, const schema_plan *row, base_error *err)
{
    keyer->in_key.plan = NULL;
    return schema_bind_row_key(&keyer->in_row, keyer->key, keyer->datum.options, row, err);
}

static bool find_in_row(schema_keyer *keyer, const schema_record *record, const schema_datum *value,
                        schema_event *event, base_error *err)
{
    key_values old, new;
    bool known;
    if ((value->plan != keyer->in_row.plan && !bind_row(keyer, value->plan, err)) ||
        !pick_old(keyer, record, value, old, &known, err)) {
        return false;
    }
    if (event->op == SCHEMA_DELETE && !value->plan->flat) {
        return known ? encode(keyer, old, &keyer->encoded, err)
                     : encode_kafka_key(keyer, record, value->plan, err);
    }
    for (size_t i = 0; i < keyer->key->names.count; i++) {
        new[i] = value->found.values[keyer->in_row.slots[i]];
    }
    if (!encode(keyer, new, &keyer->encoded, err) ||
        (known && !encode(keyer, old, &keyer->old_encoded, err))) {
        return false;
    }
    /* To the connector, a change to a key that is not its own is an update like any other. */
    base_bytes old_key = base_buffer_bytes(&keyer->old_encoded);
    if (known && !base_bytes_equal(old_key, base_buffer_bytes(&keyer->encoded))) {
        event->old_key = old_key;
        event->closes_old_key = true;
    }
    return true;
}

/* Debezium's headers tie the halves of a key change, which matters only for placeholders. */
static bool link_halves(schema_keyer *keyer, const schema_record *record, const schema_plan *row,
                        schema_event *event, base_error *err)
{
    const schema_headers *headers = &record->headers;
    base_bytes header;
    if (event->op == SCHEMA_DELETE) {
        event->moves_away = headers->find(headers->context, NEW_KEY_HEADER, &header);
    } else if (event->partial && !event->closes_old_key &&
               headers->find(headers->context, OLD_KEY_HEADER, &header)) {
        if (!encode_payload(keyer, record, header, NULL, row, &keyer->old_encoded, err)) {
            /* With the `key` setting the header may hold another key: then ours did not change. */
            event->old_key = base_buffer_bytes(&keyer->encoded);
            return (is_configured(keyer) && err->kind == BASE_INVALID) ||
                   BASE_FAIL_AT(err, "header " OLD_KEY_HEADER);
        }
        event->old_key = base_buffer_bytes(&keyer->old_encoded);
    }
    return true;
}

bool schema_keyer_find(schema_keyer *keyer, const schema_record *record, const schema_datum *value,
                       schema_event *event, base_error *err)
{
    const schema_plan *row = value ? value->plan : NULL;
    bool ok = value && is_configured(keyer) ? find_in_row(keyer, record, value, event, err)
                                            : encode_kafka_key(keyer, record, row, err);
    event->key = base_buffer_bytes(&keyer->encoded);
    return ok && link_halves(keyer, record, row, event, err);
}

bool schema_keyer_read_link(schema_keyer *keyer, const schema_record *record, base_bytes name,
                            base_bytes value, base_bytes *key)
{
    base_error unreadable;
    bool ok = (base_bytes_is(name, OLD_KEY_HEADER) || base_bytes_is(name, NEW_KEY_HEADER)) &&
              encode_payload(keyer, record, value, NULL, NULL, &keyer->old_encoded, &unreadable);
    *key = base_buffer_bytes(&keyer->old_encoded);
    return ok;
}

void schema_keyer_free(schema_keyer *keyer)
{
    schema_datum_free(&keyer->datum);
    base_buffer_free(&keyer->encoded);
    base_buffer_free(&keyer->old_encoded);
}
