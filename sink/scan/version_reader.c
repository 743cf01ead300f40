#include "sink/scan/version_reader.h"

static void place_columns(sink_side *side)
{
    const sink_shape *shape = side->shape;
    const sink_columns *columns = &side->edition->columns;
    for (size_t i = 0; i < shape->count; i++) {
        side->places[i] = SIZE_MAX;
    }
    for (size_t place = side->leading, number; place < columns->count; place++) {
        if (sink_shape_find(shape, columns->items[place].name, &number)) {
            side->places[number] = place;
        }
    }
    for (size_t i = 0; i < shape->count; i++) {
        size_t place = side->places[i];
        side->reshapes |= place != side->leading + i ||
                          !schema_type_equal(columns->items[place].type, shape->columns[i].type);
    }
    for (size_t i = 0; i < shape->key.names.count; i++) {
        side->key_places[i] = side->places[shape->key_columns[i]];
        if (side->key_places[i] != SIZE_MAX) {
            side->keyed[side->key_places[i]] = true;
        }
    }
}

void sink_side_init(sink_side *side, const sink_edition *edition, bool closed,
                    const sink_shape *shape, bool keys_only)
{
    const sink_chain *chain = &edition->chain;
    size_t count = edition->columns.count;
    *side = (sink_side){
        .edition = edition,
        .shape = shape,
        .closed = closed,
        .leading = edition->manifest ? SINK_DATE_COLUMNS : SINK_CONDENSED_COLUMNS,
        .places = base_alloc(shape->count, sizeof *side->places),
        .wanted = base_alloc(count, sizeof *side->wanted),
        .keyed = base_alloc(count, sizeof *side->keyed),
        .end = closed ? edition->date - chain->closed_interval : chain->open_end,
        .values = base_alloc(shape->count, sizeof *side->values),
    };
    side->half = (sink_half){sink_half_path(edition->path, closed), edition->columns,
                             edition->files[closed], side->wanted};
    side->date_text = base_date_format(edition->date);
    side->end_text = base_date_format(side->end);
    place_columns(side);
    for (size_t i = 0; i < count; i++) {
        side->wanted[i] = !keys_only || i < side->leading || side->keyed[i];
    }
}

void sink_side_free(sink_side *side)
{
    sink_half_free(&side->half);
    free(side->places);
    free(side->wanted);
    free(side->keyed);
    free(side->values);
    base_buffer_free(&side->key);
    base_buffer_free(&side->previous_key);
    schema_caster_free(&side->caster);
}

static bool is_date(const schema_value *value, base_date date, const base_date_text *text)
{
    return value->kind == SCHEMA_DATE
               ? value->integer == date
               : value->kind == SCHEMA_TEXT && base_bytes_is(value->bytes, text->text);
}

static bool read_date(const schema_value *value, base_date *date)
{
    if (value->kind != SCHEMA_TEXT) {
        *date = (base_date)value->integer;
        return value->kind == SCHEMA_DATE;
    }
    base_reader text = base_reader_of(value->bytes);
    return base_date_read(&text, date) && base_reader_left(&text) == 0;
}

static bool take_dates(sink_side *side, const schema_value *row)
{
    sink_version *version = &side->version;
    const schema_value *start = &row[SINK_START_COLUMN], *end = &row[SINK_END_COLUMN];
    if (!side->edition->manifest) {
        return read_date(start, &version->start) && read_date(end, &version->date);
    }
    version->start = version->date = side->edition->date;
    return is_date(end, side->end, &side->end_text) &&
           (side->closed ? read_date(start, &version->start) && version->start < version->date
                         : is_date(start, version->date, &side->date_text));
}

/* From the values as they were published: a cast to text could spell a number another way. */
static bool take_key(sink_side *side, const schema_value *row)
{
    base_buffer spare = side->previous_key;
    side->previous_key = side->key;
    side->key = spare;
    side->key.size = 0;
    if (side->edition->manifest) {
        sink_key_encode(&side->shape->key, row, side->key_places, &side->key);
    } else if (row[SINK_KEY_COLUMN].kind == SCHEMA_BYTES) {
        base_buffer_set(&side->key, row[SINK_KEY_COLUMN].bytes);
    }
    side->version.key = base_buffer_bytes(&side->key);
    uint64_t previous_digits = side->digits;
    side->digits = base_bytes_digits(side->version.key, 0);
    return previous_digits < side->digits ||
           base_bytes_compare(base_buffer_bytes(&side->previous_key), side->version.key) < 0;
}

static bool take_values(sink_side *side, const schema_value *row, base_error *err)
{
    const sink_shape *shape = side->shape;
    side->version.values = side->reshapes ? side->values : row + side->leading;
    if (side->caster.texts.blocks) {
        base_arena_clear(&side->caster.texts);
    }
    for (size_t i = 0; side->reshapes && i < shape->count; i++) {
        const schema_column *column = &shape->columns[i];
        side->values[i] = side->places[i] == SIZE_MAX ? shape->defaults[i] : row[side->places[i]];
        if (!schema_cast(&side->caster, &side->values[i], column->type)) {
            char *fault = base_format(
                "has a value of column %s that does not fit %s, its type on %s", column->name,
                schema_type_format(column->type).text, base_date_format(shape->edition.date).text);
            sink_half_refuse(&side->half, fault, err);
            free(fault);
            return false;
        }
    }
    return true;
}

static int compare_with_sought(void *context, const schema_value *row)
{
    sink_side *side = context;
    side->previous_key.size = 0; /* it is spare until the next row is taken */
    sink_key_encode(side->sought_key, row, side->key_places, &side->previous_key);
    return base_bytes_compare(base_buffer_bytes(&side->previous_key), side->sought);
}

bool sink_side_next(sink_side *side, base_error *err)
{
    sink_half *half = &side->half;
    bool ok = sink_half_next(half, err);
    side->valid = ok && half->row;
    if (!side->valid) {
        return ok;
    }
    return (take_dates(side, half->row) ||
            sink_half_refuse(half, "has a row with the wrong dates", err)) &&
           (take_key(side, half->row) ||
            sink_half_refuse(half, "is not sorted by key, or repeats one", err)) &&
           take_values(side, half->row, err);
}

bool sink_side_find(sink_side *side, const schema_key *key, base_bytes sought, base_error *err)
{
    side->sought_key = key;
    side->sought = sought;
    return sink_half_seek(&side->half, (sink_probe){side->keyed, compare_with_sought, side}, err) &&
           sink_side_next(side, err);
}
