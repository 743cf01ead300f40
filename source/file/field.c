#include "source/file/field.h"

#include "source/file/header.h"
#include "source/file/lenient_parse.h"
#include "source/file/value_error.h"

source_fields source_fields_of(source_dialect dialect, const source_file_options *options)
{
    /* Sqoop's users are used to typing the backslash twice. */
    bool usual = !options->null || strcmp(options->null, "\\\\N") == 0;
    return (source_fields){
        .dialect = dialect,
        .null = base_bytes_of(usual ? "\\N" : options->null),
        .null_given = options->null != NULL,
        .hive = options->columns.count || dialect.delimiter == FORMAT_HIVE_DELIMITER,
    };
}

static bool decode(source_fields *fields, const source_cell *cell, base_bytes *text,
                   base_error *err)
{
    return source_cell_decode(cell, fields->dialect.delimiter, &fields->memory, text) ||
           BASE_FAIL(err, BASE_INVALID,
                     "\"%s\" has a backslash that is no escape; if backslashes are just text, "
                     "leave out --escaped",
                     source_show(cell->text).text);
}

/* Sqoop writes null for NULL, and Beeline and mysql write NULL, also where that may be a string. */
static bool check_null_word(const source_fields *fields, base_bytes word, base_error *err)
{
    bool sqoop = fields->hive && fields->saw_null_text && base_bytes_is(word, "null");
    if (fields->null_given || !(sqoop || (fields->saw_null_word && fields->saw_null_text))) {
        return true;
    }
    schema_shown shown = source_show(word);
    return BASE_FAIL(err, BASE_INVALID,
                     "\"%s\" may stand for NULL or for that word in this file's strings; give "
                     "--null %s for NULL, or --null '%s' for the word",
                     shown.text, shown.text, fields->hive ? "\\N" : "");
}

static bool read_string(source_fields *fields, const source_cell *cell, schema_type type,
                        schema_value *value, base_error *err)
{
    base_bytes text = cell->text;
    if (text.size == 0 && !cell->quoted && !fields->hive && !fields->null_given) {
        value->kind = SCHEMA_NULL;
        return true;
    }
    if (text.size == 4 && !cell->quoted && schema_text_is(text, "null")) {
        fields->saw_null_text = true;
        if (!check_null_word(fields, text, err)) {
            return false;
        }
    }
    if (cell->encoded && !decode(fields, cell, &text, err)) {
        return false;
    }
    if (type.id == SCHEMA_TYPE_BINARY) {
        return source_parse_binary(text, fields->hive, &fields->memory, value) ||
               source_refuse(text, type, err);
    }
    *value = schema_string(text);
    return value->kind == SCHEMA_TEXT || source_refuse(text, type, err);
}

static bool read_loosely(source_fields *fields, base_bytes text, schema_type type,
                         schema_value *value, base_error *err)
{
    base_bytes word = source_trim(text);
    value->kind = SCHEMA_NULL;
    if (word.size == 0 || base_bytes_equal(word, fields->null)) {
        return true;
    }
    if (schema_text_is(word, "null")) {
        fields->saw_null_word = true;
        return check_null_word(fields, word, err);
    }
    return source_parse_leniently(word, type, value) || source_refuse(text, type, err);
}

bool source_fields_read(source_fields *fields, const source_cell *cell, schema_type type,
                        schema_value *value, base_error *err)
{
    if (base_bytes_equal(cell->text, fields->null) && !cell->quoted) {
        value->kind = SCHEMA_NULL;
        return true;
    }
    if (type.id == SCHEMA_TYPE_STRING || type.id == SCHEMA_TYPE_BINARY) {
        return read_string(fields, cell, type, value, err);
    }
    return schema_parse(cell->text, type, value) ||
           read_loosely(fields, cell->text, type, value, err);
}
