#include "schema/ddl/default.h"

#include <ctype.h>
#include <unistr.h>

/* Adjacent string literals are concatenated: 'a' 'b' is 'ab'. */
static bool read_strings(schema_lexer *lexer, base_buffer *text)
{
    bool found = false;
    while (lexer->kind == SCHEMA_TOKEN_QUOTED && strchr("'\"", lexer->token.data[0])) {
        schema_lexer_unquote(lexer, text);
        schema_lexer_next(lexer);
        found = true;
    }
    return found;
}

/* The lexer cuts a number at its point and at the sign of its exponent. */
static bool read_number(schema_lexer *lexer, base_buffer *text)
{
    if (schema_lexer_accept(lexer, "-")) {
        base_buffer_put(text, '-');
    }
    schema_lexer_accept(lexer, "+");
    bool found = false, in_exponent = false;
    while (lexer->kind != SCHEMA_TOKEN_END &&
           (isdigit(lexer->token.data[0]) || schema_lexer_at(lexer, in_exponent ? "+|-" : "."))) {
        schema_lexer_unquote(lexer, text);
        in_exponent = tolower(text->data[text->size - 1]) == 'e';
        schema_lexer_next(lexer);
        found = true;
    }
    return found;
}

/* Bits or bytes, as in b'01', x'ff', 0b01 and 0xff. */
static bool skip_binary(schema_lexer *lexer)
{
    base_bytes prefix = {lexer->token.data, BASE_MIN(lexer->token.size, 2)};
    if (schema_lexer_accept(lexer, "B|X") || base_bytes_is(prefix, "0b") ||
        base_bytes_is(prefix, "0x")) {
        schema_lexer_next(lexer);
        return true;
    }
    return false;
}

/* Leaves `text` without data if the literal has no text. */
static schema_ddl_default read_literal(schema_lexer *lexer, base_buffer *text)
{
    if (schema_lexer_accept(lexer, "NULL")) {
        return SCHEMA_DDL_NO_DEFAULT;
    }
    bool is_character_set = lexer->kind == SCHEMA_TOKEN_WORD && lexer->token.data[0] == '_';
    if (is_character_set || schema_lexer_at(lexer, "N|DATE|TIME|TIMESTAMP")) {
        schema_lexer_next(lexer);
    }
    if (skip_binary(lexer)) {
        return SCHEMA_DDL_CONSTANT;
    }
    if (schema_lexer_at(lexer, "TRUE|FALSE")) {
        base_buffer_put(text, schema_lexer_at(lexer, "TRUE") ? '1' : '0');
        schema_lexer_next(lexer);
    } else if (!read_strings(lexer, text) && !read_number(lexer, text)) {
        return SCHEMA_DDL_COMPUTED;
    }
    base_buffer_text(text);
    return SCHEMA_DDL_CONSTANT;
}

/* A literal in any number of parentheses is a constant, unless an operator follows. */
static void read_value(schema_lexer lexer, schema_ddl_action *action)
{
    size_t depth = 0;
    while (schema_lexer_accept(&lexer, "(")) {
        depth++;
    }
    base_buffer text = {0};
    action->default_kind = read_literal(&lexer, &text);
    while (depth && schema_lexer_accept(&lexer, ")")) {
        depth--;
    }
    if (depth || (lexer.kind == SCHEMA_TOKEN_SYMBOL && !schema_lexer_at(&lexer, ",|)"))) {
        action->default_kind = SCHEMA_DDL_COMPUTED;
    }
    if (action->default_kind == SCHEMA_DDL_CONSTANT && text.data &&
        !memchr(text.data, 0, text.size) && !u8_check(text.data, text.size)) {
        action->constant = base_strdup(base_buffer_text(&text));
    }
    base_buffer_free(&text);
}

/* What MySQL gives the rows of a NOT NULL column without a default. */
static void imply_default(const schema_lexer *type, schema_ddl_action *action)
{
    bool number = schema_lexer_at(type, "TINYINT|SMALLINT|MEDIUMINT|INT|INTEGER|BIGINT|DECIMAL|"
                                        "NUMERIC|FLOAT|DOUBLE|REAL|BOOL|BOOLEAN");
    bool text = schema_lexer_at(type, "CHAR|VARCHAR|TINYTEXT|TEXT|MEDIUMTEXT|LONGTEXT|VARBINARY|"
                                      "TINYBLOB|BLOB|MEDIUMBLOB|LONGBLOB");
    action->default_kind = number || text ? SCHEMA_DDL_CONSTANT : SCHEMA_DDL_COMPUTED;
    action->constant = number || text ? base_strdup(number ? "0" : "") : NULL;
}

void schema_ddl_read_default(schema_lexer *lexer, schema_ddl_action *action)
{
    bool computed = false, found = false, required = false;
    const schema_lexer type = *lexer;
    schema_lexer value = {0};
    /* AFTER and REFERENCES come last, with names that could be taken for keywords. */
    while (lexer->kind != SCHEMA_TOKEN_END && !schema_lexer_at(lexer, ",|)|AFTER|REFERENCES")) {
        computed |= schema_lexer_at(lexer, "AUTO_INCREMENT|SERIAL|GENERATED|AS");
        required |= schema_lexer_at(lexer, "NOT NULL");
        if (schema_lexer_accept(lexer, "DEFAULT")) {
            value = *lexer;
            found = value.kind != SCHEMA_TOKEN_END && !schema_lexer_at(lexer, ",");
        } else if (!schema_lexer_accept(lexer, "COLLATE DEFAULT")) {
            schema_lexer_skip(lexer);
        }
    }
    if (computed) {
        action->default_kind = SCHEMA_DDL_COMPUTED;
    } else if (found) {
        read_value(value, action);
    } else if (required) {
        imply_default(&type, action);
    }
}
