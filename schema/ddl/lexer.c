#include "schema/ddl/lexer.h"

#include <ctype.h>
#include <strings.h>

static bool starts_with(const uint8_t *at, const uint8_t *end, const char *text)
{
    return (size_t)(end - at) >= strlen(text) && memcmp(at, text, strlen(text)) == 0;
}

static const uint8_t *past(const uint8_t *at, const uint8_t *end, const char *text)
{
    const uint8_t *found = memmem(at, (size_t)(end - at), text, strlen(text));
    return found ? found + strlen(text) : end;
}

/* MySQL wants a space after the dashes and Oracle does not, so only "--1" is arithmetic. */
static bool starts_line_comment(const uint8_t *at, const uint8_t *end)
{
    return *at == '#' || (starts_with(at, end, "--") && !(end - at > 2 && isdigit(at[2])));
}

static const uint8_t *past_blanks(schema_lexer *lexer, const uint8_t *at)
{
    const uint8_t *end = lexer->end;
    while (at < end) {
        if (isspace(*at)) {
            at++;
        } else if (starts_line_comment(at, end)) {
            at = past(at, end, "\n");
        } else if (starts_with(at, end, "/*!") || starts_with(at, end, "/*M!")) {
            lexer->in_version_comment = true;
            for (at = past(at, end, "!"); at < end && isdigit(*at);) {
                at++;
            }
        } else if (starts_with(at, end, "/*")) {
            at = past(at + 2, end, "*/");
        } else if (lexer->in_version_comment && starts_with(at, end, "*/")) {
            lexer->in_version_comment = false;
            at += 2;
        } else {
            break;
        }
    }
    return at;
}

static bool is_in_word(uint8_t byte)
{
    return isalnum(byte) || byte == '_' || byte == '$' || byte >= 0x80;
}

/* Zero unless `opening` is a quote. */
static uint8_t closing_quote(uint8_t opening)
{
    return opening == '[' ? ']' : opening == '`' || opening == '\'' || opening == '"' ? opening : 0;
}

static bool is_escape(uint8_t byte, uint8_t quote)
{
    return byte == '\\' && (quote == '\'' || quote == '"');
}

/* NULL if the quote at `at` never closes. */
static const uint8_t *past_quoted(const uint8_t *at, const uint8_t *end)
{
    uint8_t quote = closing_quote(*at);
    for (at++; at < end; at++) {
        if (end - at > 1 && (is_escape(*at, quote) || (*at == quote && at[1] == quote))) {
            at++;
        } else if (*at == quote) {
            return at + 1;
        }
    }
    return NULL;
}

static void read_token(schema_lexer *lexer, const uint8_t *from)
{
    const uint8_t *start = past_blanks(lexer, from), *end = lexer->end, *after = NULL;
    if (start == end || *start == ';') {
        lexer->kind = SCHEMA_TOKEN_END;
    } else if (closing_quote(*start)) {
        after = past_quoted(start, end);
        lexer->kind = after ? SCHEMA_TOKEN_QUOTED : SCHEMA_TOKEN_END;
    } else if (is_in_word(*start)) {
        lexer->kind = SCHEMA_TOKEN_WORD;
        for (after = start; after < end && is_in_word(*after);) {
            after++;
        }
    } else {
        lexer->kind = SCHEMA_TOKEN_SYMBOL;
        after = start + 1;
    }
    lexer->token = (base_bytes){start, after ? (size_t)(after - start) : 0};
}

schema_lexer schema_lexer_of(base_bytes text)
{
    schema_lexer lexer = {.kind = SCHEMA_TOKEN_END};
    if (text.size) {
        lexer.end = text.data + text.size;
        read_token(&lexer, text.data);
    }
    return lexer;
}

void schema_lexer_next(schema_lexer *lexer)
{
    if (lexer->kind != SCHEMA_TOKEN_END) {
        read_token(lexer, lexer->token.data + lexer->token.size);
    }
}

void schema_lexer_skip(schema_lexer *lexer)
{
    ptrdiff_t depth = 0;
    do {
        depth += base_bytes_is(lexer->token, "(") - base_bytes_is(lexer->token, ")");
        schema_lexer_next(lexer);
    } while (depth > 0 && lexer->kind != SCHEMA_TOKEN_END);
}

/* The choices end at a space. */
static bool is_one_of(base_bytes token, const char *choices)
{
    for (;; choices++) {
        size_t size = strcspn(choices, "| ");
        if (size == token.size && strncasecmp(choices, (const char *)token.data, size) == 0) {
            return true;
        }
        choices += size;
        if (*choices != '|') {
            return false;
        }
    }
}

bool schema_lexer_accept(schema_lexer *lexer, const char *phrase)
{
    schema_lexer ahead = *lexer;
    while (*phrase) {
        if (ahead.kind == SCHEMA_TOKEN_END || !is_one_of(ahead.token, phrase)) {
            return false;
        }
        schema_lexer_next(&ahead);
        phrase += strcspn(phrase, " ");
        phrase += *phrase == ' ';
    }
    *lexer = ahead;
    return true;
}

bool schema_lexer_at(const schema_lexer *lexer, const char *phrase)
{
    schema_lexer ahead = *lexer;
    return schema_lexer_accept(&ahead, phrase);
}

static void append_escaped(uint8_t letter, base_buffer *out)
{
    static const char letters[] = "0bnrtZ", meanings[] = "\0\b\n\r\t\032";
    const char *found = letter ? strchr(letters, letter) : NULL;
    if (letter == '%' || letter == '_') {
        base_buffer_put(out, '\\'); /* those are escapes only in a pattern */
    }
    base_buffer_put(out, found ? (uint8_t)meanings[found - letters] : letter);
}

void schema_lexer_unquote(const schema_lexer *lexer, base_buffer *out)
{
    base_bytes token = lexer->token;
    if (lexer->kind != SCHEMA_TOKEN_QUOTED) {
        base_buffer_append(out, token.data, token.size);
        return;
    }
    uint8_t quote = closing_quote(token.data[0]);
    for (size_t i = 1; i < token.size - 1; i++) {
        if (is_escape(token.data[i], quote)) {
            append_escaped(token.data[++i], out);
        } else {
            base_buffer_put(out, token.data[i]);
            i += token.data[i] == quote;
        }
    }
}
