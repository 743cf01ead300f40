/* Converts a value to its column's type, without loss. */
#ifndef SCHEMA_CAST_H
#define SCHEMA_CAST_H

#include "base/arena.h"
#include "schema/type.h"

/* Zero it, then set `local_instants`. Confined to one thread. */
typedef struct {
    bool local_instants; /* an instant becomes the zone's wall clock instead of UTC's */
    base_arena texts;    /* what cast values borrow; the owner clears it */
    base_buffer scratch;
} schema_caster;

/* Whether the value is of the type's kind, and within its range. */
static inline bool schema_fits(const schema_value *value, schema_type type)
{
    const schema_traits *traits = &schema_types[type.id];
    if (value->kind != traits->kind) {
        return false;
    }
    if (traits->kind == SCHEMA_DECIMAL) {
        return value->scale == type.scale &&
               (value->unscaled < 0 ? -value->unscaled : value->unscaled) <
                   schema_power_of_ten(type.precision);
    }
    int spare = traits->kind == SCHEMA_INTEGER ? 64 - traits->bits : 0;
    return !spare || (int64_t)((uint64_t)value->integer << spare) >> spare == value->integer;
}

/* The kind whose values all fit the type without a range check, or SCHEMA_NULL if there is none. */
static inline schema_kind schema_fitting_kind(schema_type type)
{
    const schema_traits *traits = &schema_types[type.id];
    bool bounded =
        traits->kind == SCHEMA_DECIMAL || (traits->kind == SCHEMA_INTEGER && traits->bits < 64);
    return bounded ? SCHEMA_NULL : traits->kind;
}

BASE_MUST_USE bool schema_cast_slowly(schema_caster *caster, schema_value *value, schema_type type);

/* Leaves NULL alone. False if the value is missing, or the type cannot hold it exactly. */
BASE_MUST_USE static inline bool schema_cast(schema_caster *caster, schema_value *value,
                                             schema_type type)
{
    return schema_fits(value, type) || value->kind == SCHEMA_NULL ||
           schema_cast_slowly(caster, value, type);
}

void schema_caster_free(schema_caster *caster);

#endif
