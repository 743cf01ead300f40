/* Values as text, as rows and as keys, and their casts between types. */
#include "schema/value.h"

#include <math.h>

#include "base/calendar.h"
#include "schema/cast.h"
#include "schema/json.h"
#include "schema/key.h"
#include "schema/plain_key.h"
#include "schema/row.h"
#include "schema/text.h"
#include "tests/unit/support.h"

static const char *const type_names[] = {
    "boolean",        "tinyint", "smallint",     "int",           "bigint",
    "float",          "double",  "decimal(3,3)", "decimal(12,2)", "decimal(38,0)",
    "decimal(38,18)", "date",    "timestamp",    "string",        "binary",
};

enum {
    TYPE_COUNT = BASE_COUNT(type_names)
};

static schema_type type_of(const char *name)
{
    schema_type type = {0};
    assert_true(schema_type_parse(name, &type));
    return type;
}

static schema_value value_of(const char *type, const char *text)
{
    schema_value value = {SCHEMA_NULL};
    assert_true(!text || schema_parse(base_bytes_of(text), type_of(type), &value));
    return value;
}

static void assert_text(const schema_value *value, const char *text)
{
    base_buffer out = {0};
    schema_format(value, &out);
    assert_string_equal(base_buffer_text(&out), text);
    base_buffer_free(&out);
}

/* Either end comes up often. */
static int64_t between(uint64_t *seed, int64_t lowest, int64_t highest)
{
    uint64_t choice = test_below(seed, 8), span = (uint64_t)highest - (uint64_t)lowest;
    return choice < 2 ? (choice ? lowest : highest)
                      : (int64_t)((uint64_t)lowest + test_below(seed, span));
}

static schema_value invent_real(uint64_t *seed, schema_kind kind)
{
    union {
        uint64_t bits;
        float single;
        double real;
    } noise = {test_random(seed)};
    double real = kind == SCHEMA_FLOAT ? noise.single : noise.real;
    return (schema_value){kind, .real = isnan(real) ? NAN : real};
}

static schema_value invent(uint64_t *seed, schema_type type)
{
    static const char letters[] = "aab\0\0c,\"\\\nd";
    int64_t seconds = between(seed, SCHEMA_SECONDS_MIN, SCHEMA_SECONDS_MAX);
    schema_uint128 wide = (schema_uint128)test_random(seed) << 64 | (uint64_t)seconds;
    switch (type.id) {
    case SCHEMA_TYPE_BOOLEAN:
        return schema_integer(SCHEMA_BOOLEAN, seconds & 1);
    case SCHEMA_TYPE_FLOAT:
    case SCHEMA_TYPE_DOUBLE:
        return invent_real(seed, type.id == SCHEMA_TYPE_FLOAT ? SCHEMA_FLOAT : SCHEMA_DOUBLE);
    case SCHEMA_TYPE_DECIMAL:
        return (schema_value){SCHEMA_DECIMAL, .scale = type.scale,
                              .unscaled = ((schema_int128)wide >> test_below(seed, 100)) %
                                          schema_power_of_ten(type.precision)};
    case SCHEMA_TYPE_DATE:
        return schema_integer(SCHEMA_DATE, base_floor_div(seconds, BASE_DAY_SECONDS));
    case SCHEMA_TYPE_TIMESTAMP:
        return (schema_value){SCHEMA_TIMESTAMP, .nanos = (int32_t)between(seed, 0, 999999999),
                              .seconds = seconds};
    case SCHEMA_TYPE_STRING:
    case SCHEMA_TYPE_BINARY:
        return schema_bytes(
            type.id == SCHEMA_TYPE_STRING ? SCHEMA_TEXT : SCHEMA_BYTES,
            (base_bytes){(const uint8_t *)letters + (wide >> 64) % 6, test_below(seed, 6)});
    default:
        break;
    }
    int64_t highest = INT64_MAX >> (64 - (8 << (type.id - SCHEMA_TYPE_TINYINT)));
    return schema_integer(SCHEMA_INTEGER, between(seed, -highest - 1, highest));
}

static void what_is_formatted_parses_to_the_same_value(void **state)
{
    uint64_t seed = 1;
    base_buffer text = {0};
    (void)state;
    for (size_t i = 0; i < 1000 * TYPE_COUNT; i++) {
        schema_type type = type_of(type_names[i % TYPE_COUNT]);
        schema_value value = invent(&seed, type), parsed;
        text.size = 0;
        schema_format(&value, &text);
        assert_true(schema_parse(base_buffer_bytes(&text), type, &parsed));
        assert_true(schema_value_equal(&value, &parsed));
        assert_string_equal(schema_type_format(type).text, type_names[i % TYPE_COUNT]);
    }
    base_buffer_free(&text);
}

static void text_is_read_freely_and_written_as_hive_does(void **state)
{
    static const char *const cases[][3] = {
        {"boolean", "T", "true"},
        {"int", "+007.00", "7"},
        {"decimal(5,2)", "-.5", "-0.50"},
        {"float", "0.1", "0.1"},
        {"double", "-inf", "-Infinity"},
        {"double", "nan", "NaN"},
        {"date", "2026/3/1", "2026-03-01"},
        {"timestamp", "1969-12-31T23:59:59.500", "1969-12-31 23:59:59.5"},
        {"timestamp", "2026-03-01 02:00+08:00", "2026-02-28 18:00:00Z"},
        {"string", "链\xff", "链\\xff"},
    };
    (void)state;
    for (size_t i = 0; i < BASE_COUNT(cases); i++) {
        schema_value value = value_of(cases[i][0], cases[i][1]);
        assert_text(&value, cases[i][2]);
    }
}

static void text_that_would_lose_something_is_refused(void **state)
{
    static const char *const cases[][2] = {
        {"tinyint", "128"},
        {"bigint", "9223372036854775808"},
        {"int", "1.5"},
        {"int", ""},
        {"decimal(3,1)", "100"},
        {"decimal(3,1)", "1.25"},
        {"float", "1e39"},
        {"double", "1x"},
        {"boolean", "2"},
        {"date", "2026-03-01 00:00:01"},
        {"timestamp", "2026-03-01 24:00:00"},
    };
    (void)state;
    for (size_t i = 0; i < BASE_COUNT(cases); i++) {
        assert_false(
            schema_parse(base_bytes_of(cases[i][1]), type_of(cases[i][0]), &(schema_value){0}));
    }
}

static void types_widen_to_the_narrowest_that_holds_both(void **state)
{
    static const char *const cases[][3] = {
        {"tinyint", "int", "int"},
        {"smallint", "float", "float"},
        {"int", "float", "double"},
        {"int", "decimal(5,2)", "decimal(12,2)"},
        {"decimal(10,0)", "decimal(6,4)", "decimal(14,4)"},
        {"date", "timestamp", "timestamp"},
        {"bigint", "double", "none"},
        {"decimal(38,0)", "decimal(2,1)", "none"},
        {"double", "decimal(5,2)", "none"},
        {"boolean", "smallint", "smallint"},
        {"boolean", "int", "none"},
        {"int", "string", "none"},
    };
    (void)state;
    for (size_t i = 0; i < 2 * BASE_COUNT(cases); i++) {
        const char *const *names = cases[i / 2];
        schema_type wider;
        bool widens = schema_type_widen(type_of(names[i % 2]), type_of(names[1 - i % 2]), &wider);
        schema_type_text found = schema_type_format(wider);
        assert_string_equal(widens ? found.text : "none", names[2]);
    }
}

static void encode_key(schema_type first, const schema_value *value, base_buffer *out)
{
    schema_key key = {.names.count = 1, .types = {first}};
    out->size = 0;
    schema_key_encode(&key, value, out);
}

static void widening_keeps_every_value_and_its_key(void **state)
{
    uint64_t seed = 2;
    schema_caster caster = {0};
    base_buffer before = {0}, after = {0};
    (void)state;
    for (size_t i = 0; i < 100 * TYPE_COUNT * TYPE_COUNT; i++) {
        schema_type type = type_of(type_names[i % TYPE_COUNT]), wider;
        if (schema_type_widen(type, type_of(type_names[i / TYPE_COUNT % TYPE_COUNT]), &wider)) {
            schema_value value = invent(&seed, type), cast = value;
            assert_true(schema_cast(&caster, &cast, wider));
            encode_key(type, &value, &before);
            encode_key(type, &cast, &after);
            assert_true(base_bytes_equal(base_buffer_bytes(&before), base_buffer_bytes(&after)));
            assert_true(schema_cast(&caster, &cast, type));
            assert_true(schema_value_equal(&cast, &value));
        }
    }
    schema_caster_free(&caster);
    base_buffer_free(&before);
    base_buffer_free(&after);
}

static void a_cast_is_exact_or_refused(void **state)
{
    static const char *const cases[][4] = {
        {"int", "127", "tinyint", "127"},
        {"int", "128", "tinyint", NULL},
        {"int", "16777216", "float", "16777216"},
        {"int", "16777217", "float", NULL},
        {"double", "0.5", "float", "0.5"},
        {"double", "0.1", "float", NULL},
        {"decimal(5,2)", "1.50", "decimal(2,1)", "1.5"},
        {"decimal(5,2)", "1.55", "decimal(2,1)", NULL},
        {"boolean", "true", "int", "1"},
        {"string", "12", "int", "12"},
        {"string", "twelve", "int", NULL},
        {"timestamp", "2026-03-01 10:00", "date", NULL},
        {"binary", "\xff", "string", "\\xff"},
        {"int", NULL, "date", ""},
    };
    schema_caster caster = {0};
    (void)state;
    for (size_t i = 0; i < BASE_COUNT(cases); i++) {
        schema_value value = value_of(cases[i][0], cases[i][1]);
        assert_int_equal(schema_cast(&caster, &value, type_of(cases[i][2])), cases[i][3] != NULL);
        if (cases[i][3]) {
            assert_text(&value, cases[i][3]);
        }
    }
    schema_caster_free(&caster);
}

static void an_instant_becomes_the_wall_clock_that_was_asked_for(void **state)
{
    static const char *const cases[][3] = {
        {"2026-03-01 20:00Z", "2026-03-01 20:00:00", "2026-03-02 04:00:00"},
        {"9999-12-31 23:59:59Z", "9999-12-31 23:59:59", "9999-12-31 23:59:59"}, /* infinity */
    };
    (void)state;
    assert_ok(base_zone_select("Asia/Shanghai", &test_error));
    for (size_t i = 0; i < 2 * BASE_COUNT(cases); i++) {
        schema_caster caster = {.local_instants = i % 2};
        schema_value value = value_of("timestamp", cases[i / 2][0]);
        assert_true(schema_cast(&caster, &value, type_of("timestamp")));
        assert_text(&value, cases[i / 2][1 + i % 2]);
        schema_caster_free(&caster);
    }
}

static int compare_values(const schema_value *a, const schema_value *b)
{
    if (a->kind == SCHEMA_NULL || b->kind == SCHEMA_NULL) {
        return BASE_ORDER(a->kind, b->kind);
    }
    if (a->kind >= SCHEMA_TEXT) {
        return base_bytes_compare(a->bytes, b->bytes);
    }
    if (a->kind == SCHEMA_DECIMAL) {
        return BASE_ORDER(a->unscaled, b->unscaled);
    }
    bool by_nanos = a->kind == SCHEMA_TIMESTAMP && a->seconds == b->seconds;
    return by_nanos ? BASE_ORDER(a->nanos, b->nanos) : BASE_ORDER(a->integer, b->integer);
}

/* Reals are left out: whole ones sort among the integers, so that a column can widen to them. */
static schema_type exact_type(uint64_t *seed)
{
    schema_type type;
    do {
        type = type_of(type_names[test_below(seed, TYPE_COUNT)]);
    } while (type.id == SCHEMA_TYPE_FLOAT || type.id == SCHEMA_TYPE_DOUBLE);
    return type;
}

static void keys_sort_like_their_columns(void **state)
{
    uint64_t seed = 3;
    base_buffer encoded[2] = {0};
    (void)state;
    for (int round = 0; round < 20000; round++) {
        schema_key key = {.names.count = 2, .types = {exact_type(&seed), exact_type(&seed)}};
        schema_value rows[2][2] = {0};
        for (size_t i = 0; i < 4; i++) {
            rows[i / 2][i % 2] = test_below(&seed, 8) ? invent(&seed, key.types[i % 2])
                                                      : (schema_value){SCHEMA_NULL};
        }
        rows[1][0] = round % 4 ? rows[1][0] : rows[0][0];
        for (size_t i = 0; i < 2; i++) {
            encoded[i].size = 0;
            schema_key_encode(&key, rows[i], &encoded[i]);
        }
        int want = compare_values(&rows[0][0], &rows[1][0]);
        want = want ? want : compare_values(&rows[0][1], &rows[1][1]);
        int got =
            base_bytes_compare(base_buffer_bytes(&encoded[0]), base_buffer_bytes(&encoded[1]));
        assert_int_equal(BASE_ORDER(got, 0), BASE_ORDER(want, 0));
    }
    base_buffer_free(&encoded[0]);
    base_buffer_free(&encoded[1]);
}

static bool same_key(const char *first_type, schema_value a, schema_value b)
{
    base_buffer left = {0}, right = {0};
    encode_key(type_of(first_type), &a, &left);
    encode_key(type_of(first_type), &b, &right);
    bool same = base_bytes_equal(base_buffer_bytes(&left), base_buffer_bytes(&right));
    base_buffer_free(&left);
    base_buffer_free(&right);
    return same;
}

static void a_key_survives_a_change_between_number_and_text(void **state)
{
    (void)state;
    assert_true(same_key("int", value_of("int", "1"), value_of("string", "1")));
    assert_true(same_key("string", value_of("string", "1"), value_of("int", "1")));
    assert_true(
        same_key("int", value_of("bigint", "5000000000"), value_of("string", "5000000000")));
    assert_false(same_key("int", value_of("int", "1"), value_of("string", "01")));
    assert_false(same_key("string", value_of("string", ""), value_of("string", NULL)));
}

static void rows_come_back_whole_or_not_at_all(void **state)
{
    uint64_t seed = 4;
    base_buffer row = {0};
    (void)state;
    for (int round = 0; round < 500; round++) {
        schema_value values[TYPE_COUNT + 3] = {[TYPE_COUNT] = {SCHEMA_MISSING},
                                               value_of("timestamp", "1969-12-31 23:59:59.5Z")};
        schema_value decoded[BASE_COUNT(values)];
        for (size_t i = 0; i < TYPE_COUNT; i++) {
            values[i] = invent(&seed, type_of(type_names[test_below(&seed, TYPE_COUNT)]));
        }
        row.size = 0;
        schema_row_encode(values, BASE_COUNT(values), &row);
        assert_true(schema_row_decode(base_buffer_bytes(&row), decoded, BASE_COUNT(values)));
        for (size_t i = 0; i < BASE_COUNT(values); i++) {
            assert_int_equal(decoded[i].kind, values[i].kind);
            assert_true(schema_value_equal(&decoded[i], &values[i]));
        }
        assert_false(schema_row_decode(base_buffer_bytes(&row), decoded, BASE_COUNT(values) - 1));
        row.size = test_below(&seed, row.size);
        assert_false(schema_row_decode(base_buffer_bytes(&row), decoded, BASE_COUNT(values)));
    }
    base_buffer_free(&row);
}

static void equality_is_by_what_a_reader_would_see(void **state)
{
    schema_value nan = value_of("double", "NaN"), other_nan = value_of("double", "-NaN");
    schema_value zero = value_of("double", "0"), minus_zero = value_of("double", "-0");
    schema_value null = {SCHEMA_NULL}, empty = value_of("string", "");
    (void)state;
    assert_true(schema_value_equal(&nan, &other_nan));
    assert_true(schema_value_equal(&null, &null));
    assert_false(schema_value_equal(&zero, &minus_zero));
    assert_false(schema_value_equal(&null, &empty));
}

static bool parse_plain_key(const char *text, schema_value *value)
{
    char *name = "id";
    const schema_key key = {{&name, 1}, {{SCHEMA_TYPE_TINYINT}}};
    json_t *holder;
    bool ok = schema_plain_key_parse(base_bytes_of(text), &key, &(schema_column_settings){0}, value,
                                     &holder);
    json_decref(holder);
    return ok;
}

static void a_plain_key_may_outgrow_its_type_but_not_be_cut_short(void **state)
{
    schema_value value;
    (void)state;
    assert_true(parse_plain_key("Struct{id=1234}", &value));
    assert_int_equal(value.integer, 1234);
    assert_false(parse_plain_key("Struct{id=1234", &value));
}

static void json_is_compared_without_the_spacing_between_its_tokens(void **state)
{
    static const struct {
        const char *a, *b;
        bool equal;
    } cases[] = {
        {"{\"a\":[1,2]}", " {\"a\": [1,\r\n\t2]} ", true},
        {"[\"\\\\\",1]", "[\"\\\\\", 1]", true},
        {"\"a b\"", "\"ab\"", false},
        {"\"\\\" b\"", "\"\\\"b\"", false},
        {"1", "10", false},
    };
    (void)state;
    for (size_t i = 0; i < BASE_COUNT(cases); i++) {
        schema_value a = schema_string(base_bytes_of(cases[i].a));
        schema_value b = schema_string(base_bytes_of(cases[i].b));
        assert_int_equal(schema_json_equal(&a, &b), cases[i].equal);
        assert_int_equal(schema_json_equal(&b, &a), cases[i].equal);
        assert_false(schema_json_equal(&a, &(schema_value){SCHEMA_NULL}));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_formatted_parses_to_the_same_value),
        cmocka_unit_test(text_is_read_freely_and_written_as_hive_does),
        cmocka_unit_test(text_that_would_lose_something_is_refused),
        cmocka_unit_test(types_widen_to_the_narrowest_that_holds_both),
        cmocka_unit_test(widening_keeps_every_value_and_its_key),
        cmocka_unit_test(a_cast_is_exact_or_refused),
        cmocka_unit_test(an_instant_becomes_the_wall_clock_that_was_asked_for),
        cmocka_unit_test(keys_sort_like_their_columns),
        cmocka_unit_test(a_key_survives_a_change_between_number_and_text),
        cmocka_unit_test(a_plain_key_may_outgrow_its_type_but_not_be_cut_short),
        cmocka_unit_test(rows_come_back_whole_or_not_at_all),
        cmocka_unit_test(equality_is_by_what_a_reader_would_see),
        cmocka_unit_test(json_is_compared_without_the_spacing_between_its_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
