#include "schema/type.h"

#include <float.h>
#include <stdio.h>
#include <strings.h>

#include "base/date.h"

/* clang-format off */
const schema_traits schema_types[] = {
    [SCHEMA_TYPE_BOOLEAN]   = {SCHEMA_BOOLEAN,    0,  0, "boolean"},
    [SCHEMA_TYPE_TINYINT]   = {SCHEMA_INTEGER,    8,  3, "tinyint"},
    [SCHEMA_TYPE_SMALLINT]  = {SCHEMA_INTEGER,   16,  5, "smallint"},
    [SCHEMA_TYPE_INT]       = {SCHEMA_INTEGER,   32, 10, "int"},
    [SCHEMA_TYPE_BIGINT]    = {SCHEMA_INTEGER,   64, 19, "bigint"},
    [SCHEMA_TYPE_FLOAT]     = {SCHEMA_FLOAT,     32,  0, "float", "real"},
    [SCHEMA_TYPE_DOUBLE]    = {SCHEMA_DOUBLE,    64,  0, "double"},
    [SCHEMA_TYPE_DECIMAL]   = {SCHEMA_DECIMAL,    0,  0, "decimal"},
    [SCHEMA_TYPE_DATE]      = {SCHEMA_DATE,      32,  0, "date"},
    [SCHEMA_TYPE_TIMESTAMP] = {SCHEMA_TIMESTAMP,  0,  0, "timestamp"},
    [SCHEMA_TYPE_STRING]    = {SCHEMA_TEXT,       0,  0, "string", "varchar"},
    [SCHEMA_TYPE_BINARY]    = {SCHEMA_BYTES,      0,  0, "binary", "varbinary"},
};
/* clang-format on */

schema_type_text schema_type_format(schema_type type)
{
    schema_type_text result;
    if (type.id == SCHEMA_TYPE_DECIMAL) {
        snprintf(result.text, sizeof result.text, "decimal(%d,%d)", type.precision, type.scale);
    } else {
        snprintf(result.text, sizeof result.text, "%s", schema_types[type.id].name);
    }
    return result;
}

/* Reads "(precision, scale)" or "(precision)". */
static bool parse_decimal(const char *text, schema_type *type)
{
    base_reader reader = base_reader_of(base_bytes_of(text));
    int64_t precision, scale = 0;
    base_read_one_of(&reader, " ");
    if (!base_read_one_of(&reader, "(") || !base_read_digits(&reader, 2, &precision)) {
        return false;
    }
    if (base_read_one_of(&reader, ",")) {
        base_read_one_of(&reader, " ");
        base_read_digits(&reader, 2, &scale);
    }
    *type = (schema_type){SCHEMA_TYPE_DECIMAL, (int)precision, (int)scale};
    return base_read_one_of(&reader, ")") && base_reader_left(&reader) == 0 && precision >= 1 &&
           precision <= SCHEMA_PRECISION_MAX && scale <= precision;
}

bool schema_type_parse(const char *text, schema_type *type)
{
    if (strncasecmp(text, "decimal", strlen("decimal")) == 0) {
        return parse_decimal(text + strlen("decimal"), type);
    }
    for (schema_type_id id = 0; id < BASE_COUNT(schema_types); id++) {
        if (strcasecmp(text, schema_types[id].name) == 0) {
            *type = (schema_type){.id = id};
            return true;
        }
    }
    return false;
}

bool schema_type_equal(schema_type a, schema_type b)
{
    return a.id == b.id && a.precision == b.precision && a.scale == b.scale;
}

/* The digits before the point, or -1 if the type is not an exact number. */
static int whole_digits(schema_type type)
{
    if (type.id == SCHEMA_TYPE_DECIMAL) {
        return type.precision - type.scale;
    }
    return schema_type_is_integer(type) ? schema_types[type.id].digits : -1;
}

bool schema_type_widen(schema_type a, schema_type b, schema_type *wider)
{
    schema_type low = a.id < b.id ? a : b;
    schema_kind low_kind = schema_types[low.id].kind;
    int integer_bits = low_kind == SCHEMA_INTEGER ? schema_types[low.id].bits : 0;
    *wider = a.id < b.id ? b : a;
    switch (schema_types[wider->id].kind) {
    case SCHEMA_FLOAT:
    case SCHEMA_DOUBLE:
        wider->id = integer_bits > FLT_MANT_DIG ? SCHEMA_TYPE_DOUBLE : wider->id;
        return low_kind != SCHEMA_BOOLEAN && integer_bits <= DBL_MANT_DIG;
    case SCHEMA_DECIMAL:
        wider->scale = BASE_MAX(a.scale, b.scale);
        wider->precision = BASE_MAX(whole_digits(a), whole_digits(b)) + wider->scale;
        return whole_digits(low) >= 0 && wider->precision <= SCHEMA_PRECISION_MAX;
    case SCHEMA_TIMESTAMP:
        return low_kind == SCHEMA_DATE || low_kind == SCHEMA_TIMESTAMP;
    default:
        /* A boolean widens to smallint, because Debezium's MySQL snapshots send BOOLEAN as that. */
        return low_kind == schema_types[wider->id].kind ||
               (low_kind == SCHEMA_BOOLEAN && wider->id == SCHEMA_TYPE_SMALLINT);
    }
}
