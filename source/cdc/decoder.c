#include "source/cdc/decoder.h"

#include "schema/text.h"
#include "source/cdc/connector.h"
#include "source/cdc/event_time.h"
#include "source/cdc/key_extractor.h"
#include "source/cdc/position.h"

struct source_decoder {
    source_payload_reader value;
    source_key_extractor extractor;
    source_time_resolver time_resolver;
    schema_event event; /* an Avro record has at most one */
};

/* A format writes one of these words, or its first letter, in either case. */
static const struct {
    const char *word;
    schema_op op;
    schema_put put;
} operations[] = {
    {"update", SCHEMA_PUT, SCHEMA_UPDATE},
    {"create", SCHEMA_PUT, SCHEMA_INSERT},
    {"read", SCHEMA_PUT},
    {"delete", SCHEMA_DELETE},
    {"insert", SCHEMA_PUT, SCHEMA_INSERT},
    {"upsert", SCHEMA_PUT},
    {"message", SCHEMA_IGNORE},
    {"truncate", SCHEMA_TRUNCATE},
};

source_decoder *source_decoder_new(schema_registry *registry, const schema_options *options,
                                   schema_key *key)
{
    source_decoder *decoder = base_alloc(1, sizeof *decoder);
    decoder->value =
        (source_payload_reader){.part = SCHEMA_OF_VALUE, .registry = registry, .options = options};
    decoder->extractor.reader =
        (source_payload_reader){.part = SCHEMA_OF_KEY, .registry = registry, .options = options};
    decoder->extractor.key = key;
    decoder->time_resolver.day_start_seconds = options->day_start_seconds;
    return decoder;
}

void source_decoder_free(source_decoder *decoder)
{
    if (decoder) {
        source_payload_free(&decoder->value);
        source_key_extractor_free(&decoder->extractor);
        free(decoder);
    }
}

void source_decoder_sync_plans(const source_decoder *primary, source_decoder **worker_decoder)
{
    /* The first change writes the shared key. Workers start after that, so they only read it. */
    if (primary->extractor.key->names.count == 0) {
        return;
    }
    if (!*worker_decoder) {
        *worker_decoder = source_decoder_new(NULL, primary->value.options, primary->extractor.key);
    }
    source_payload_share_plans(&(*worker_decoder)->value, &primary->value);
    source_payload_share_plans(&(*worker_decoder)->extractor.reader, &primary->extractor.reader);
}

BASE_INLINE base_bytes text_of(const schema_value *value)
{
    return value->kind >= SCHEMA_TEXT ? (base_bytes){value->bytes.data, value->bytes.size}
                                      : (base_bytes){0};
}

BASE_INLINE base_bytes flag_of(const schema_value *value)
{
    return value->kind == SCHEMA_BOOLEAN ? base_bytes_of(value->integer ? "true" : "false")
                                         : text_of(value);
}

static bool parse_op(base_bytes text, schema_event *event)
{
    for (size_t i = 0; text.size && i < BASE_COUNT(operations); i++) {
        const char *word = operations[i].word;
        if (text.size == 1 ? (text.data[0] | 0x20) == word[0] : schema_text_is(text, word)) {
            event->op = operations[i].op;
            event->put = operations[i].put;
            return true;
        }
    }
    return false;
}

/* Early Debezium sent a snapshot's rows as creates, so its flag counts before the operation. */
static void read_phase(base_bytes flag, bool read, schema_event *event)
{
    if (flag.size == 0 || base_bytes_is(flag, "false")) {
        event->phase = read ? SCHEMA_INCREMENTAL : SCHEMA_STREAMED;
    } else if (base_bytes_is(flag, "incremental")) {
        event->phase = SCHEMA_INCREMENTAL;
    } else {
        event->phase = SCHEMA_SNAPSHOT;
        event->first_read = flag.size >= 5 && memcmp(flag.data, "first", 5) == 0;
        event->last_read = flag.size >= 4 && memcmp(flag.data, "last", 4) == 0;
    }
}

static bool read_operation(const source_payload_reader *value, schema_event *event, base_error *err)
{
    const source_plan *plan = value->plan;
    base_bytes op = flag_of(&value->found.values[plan->op]);
    bool optional = plan->flat && !value->options->op && !plan->table;
    event->op = SCHEMA_PUT;
    if ((op.size || !optional) && !parse_op(op, event)) {
        return BASE_FAIL(err, BASE_INVALID,
                         "its operation is none of create, insert, read, update, delete and "
                         "truncate, or their first letters");
    }
    /* In a format that the settings describe, the letter u may stand for upsert. */
    if (value->options->op && op.size == 1 && event->put == SCHEMA_UPDATE) {
        event->put = SCHEMA_UPSERT;
    }
    if (base_bytes_is(flag_of(&value->found.values[plan->deleted]), "true")) {
        event->op = SCHEMA_DELETE;
    }
    if (event->op == SCHEMA_PUT) {
        read_phase(flag_of(&value->found.values[plan->snapshot]),
                   op.size && (op.data[0] | 0x20) == 'r', event);
    }
    return event->op != SCHEMA_PUT || plan->flat ||
           value->found.values[plan->after].kind != SCHEMA_NULL ||
           BASE_FAIL(err, BASE_INVALID, "it is an insert or an update, but has no new row");
}

static bool read_value(source_decoder *decoder, const schema_record *record, base_error *err)
{
    bool framed;
    if (record->value.size > SCHEMA_RECORD_BYTES_MAX) {
        return BASE_FAIL(err, BASE_INVALID, "it is above the limit of %zu MiB",
                         SCHEMA_RECORD_BYTES_MAX / BASE_MIB);
    }
    if (!source_payload_decode(&decoder->value, record, record->value, &record->headers, &framed,
                               err)) {
        return false;
    }
    bool json = record->value.size && record->value.data[0] == '{';
    return framed || BASE_FAIL(err, BASE_INVALID, "it names no Avro schema%s",
                               json ? "; it looks like JSON, so check the value.converter" : "");
}

static bool decode_tombstone(source_decoder *decoder, const schema_record *record,
                             schema_event *event, base_error *err)
{
    static const source_plan no_fields;
    event->op = SCHEMA_DELETE;
    event->flat = true;
    return source_event_date(&decoder->time_resolver, &no_fields, &(schema_value){SCHEMA_NULL},
                             record->timestamp_ms, event, err) &&
           source_key_extractor_find(&decoder->extractor, record, NULL, event, err);
}

static bool decode_event(source_decoder *decoder, const schema_record *record, schema_event *event,
                         base_error *err)
{
    static const schema_event blank;
    *event = blank;
    if (!record->value.data) {
        return decode_tombstone(decoder, record, event, err);
    }
    if (!read_value(decoder, record, err)) {
        return false;
    }
    const source_plan *plan = decoder->value.plan;
    const schema_value *values = decoder->value.found.values;
    if (!plan->ignored && !read_operation(&decoder->value, event, err)) {
        return false;
    }
    if (plan->ddl) {
        event->op = SCHEMA_DDL;
        event->ddl = text_of(&values[plan->ddl]);
        read_phase(flag_of(&values[plan->snapshot]), false, event);
    }
    if (event->op == SCHEMA_IGNORE) {
        return true;
    }
    if (!source_connector_check(plan, values, decoder->value.options, err)) {
        return false;
    }
    event->flat = plan->flat;
    event->layout = &plan->layout;
    event->all_columns = plan->all_columns.count ? &plan->all_columns : NULL;
    event->origin = (schema_origin){text_of(&values[plan->name]), text_of(&values[plan->database]),
                                    text_of(&values[plan->schema]), text_of(&values[plan->table]),
                                    plan->log == SOURCE_LOG_SQLSERVER};
    event->positioned =
        source_position_read(plan, values, event->phase == SCHEMA_SNAPSHOT, &event->position);
    if (event->positioned) {
        source_log_entry_read(plan, values, event);
    }
    if (event->op == SCHEMA_PUT) {
        event->row = base_buffer_bytes(&decoder->value.found.row);
        event->partial = decoder->value.found.partial;
    }
    return source_event_date(&decoder->time_resolver, plan, values, record->timestamp_ms, event,
                             err) &&
           (event->op == SCHEMA_TRUNCATE || event->op == SCHEMA_DDL ||
            source_key_extractor_find(&decoder->extractor, record, &decoder->value, event, err));
}

bool source_decode(source_decoder *decoder, const schema_record *record, schema_events *events,
                   base_error *err)
{
    bool ok = decode_event(decoder, record, &decoder->event, err);
    *events = (schema_events){&decoder->event, ok && decoder->event.op != SCHEMA_IGNORE};
    return ok;
}

bool source_decode_link(source_decoder *decoder, const schema_record *record, base_bytes name,
                        base_bytes value, base_bytes *key)
{
    return source_key_extractor_read_link(&decoder->extractor, record, name, value, key);
}

static void keep_bytes(schema_event *kept, base_arena *arena)
{
    base_bytes *borrowed[] = {
        &kept->origin.name, &kept->origin.database, &kept->origin.schema, &kept->origin.table,
        &kept->key,         &kept->old_key,         &kept->row,           &kept->ddl};
    for (size_t i = 0; i < BASE_COUNT(borrowed); i++) {
        *borrowed[i] = base_arena_copy(arena, *borrowed[i]);
    }
}

const schema_events *source_events_keep(schema_events events, base_arena *arena)
{
    schema_events *kept = base_arena_alloc(arena, 1, sizeof *kept);
    schema_event *items = base_arena_alloc(arena, events.count, sizeof *items);
    for (size_t i = 0; i < events.count; i++) {
        items[i] = events.items[i];
        keep_bytes(&items[i], arena);
    }
    *kept = (schema_events){items, events.count};
    return kept;
}
