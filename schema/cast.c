#include "schema/cast.h"

#include "base/calendar.h"
#include "schema/text.h"

static void drop_zone(const schema_caster *caster, schema_value *value)
{
    if (value->kind == SCHEMA_INSTANT) {
        /* The first and last seconds stand for the infinities, so the zone must not shift them. */
        bool inside = value->seconds > SCHEMA_SECONDS_MIN && value->seconds < SCHEMA_SECONDS_MAX;
        value->kind = SCHEMA_TIMESTAMP;
        if (caster->local_instants && inside) {
            value->seconds = base_zone_wall_seconds(value->seconds);
        }
    }
}

static bool is_exact_real(const schema_value *integer, const schema_value *real)
{
    return (schema_int128)real->real == integer->integer;
}

/* Every rare conversion goes through text, whose parser refuses to lose digits. */
static bool cast_through_text(schema_caster *caster, schema_value *value, schema_type type)
{
    schema_value given = *value;
    if (given.kind == SCHEMA_BOOLEAN && type.id < SCHEMA_TYPE_STRING) {
        given.kind = SCHEMA_INTEGER;
    }
    caster->scratch.size = 0;
    schema_format(&given, &caster->scratch);
    base_bytes text = base_arena_copy(&caster->texts, base_buffer_bytes(&caster->scratch));
    if (!schema_parse(text, type, value)) {
        return false;
    }
    drop_zone(caster, value);
    if (value->kind == SCHEMA_FLOAT && given.kind == SCHEMA_DOUBLE) {
        given.kind = SCHEMA_FLOAT;
        return schema_value_equal(value, &given);
    }
    bool real = value->kind == SCHEMA_FLOAT || value->kind == SCHEMA_DOUBLE;
    return !real || given.kind != SCHEMA_INTEGER || is_exact_real(&given, value);
}

bool schema_cast_slowly(schema_caster *caster, schema_value *value, schema_type type)
{
    if (value->kind == SCHEMA_INSTANT && type.id != SCHEMA_TYPE_STRING) {
        drop_zone(caster, value);
    } else if (value->kind == SCHEMA_BOOLEAN && schema_type_is_integer(type)) {
        value->kind = SCHEMA_INTEGER;
    } else if (value->kind == SCHEMA_FLOAT && type.id == SCHEMA_TYPE_DOUBLE) {
        value->kind = SCHEMA_DOUBLE;
    } else if (value->kind == SCHEMA_TEXT && type.id == SCHEMA_TYPE_BINARY) {
        value->kind = SCHEMA_BYTES;
    }
    return schema_fits(value, type) ||
           (value->kind != SCHEMA_MISSING && cast_through_text(caster, value, type));
}

void schema_caster_free(schema_caster *caster)
{
    base_arena_free(&caster->texts);
    base_buffer_free(&caster->scratch);
}
