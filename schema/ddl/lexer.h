/* Splits SQL into tokens, as MySQL does. Comments are skipped, but the content of a versioned
 * comment (one that starts with !) is read as SQL. Any bytes are safe: an unfinished quote or
 * comment ends the text. */
#ifndef SCHEMA_DDL_LEXER_H
#define SCHEMA_DDL_LEXER_H

#include "base/buffer.h"

typedef enum {
    SCHEMA_TOKEN_END, /* also a semicolon, since what follows one may be a procedure's body */
    SCHEMA_TOKEN_WORD,
    SCHEMA_TOKEN_QUOTED, /* a string or a name, with its quotes */
    SCHEMA_TOKEN_SYMBOL, /* any other byte */
} schema_token_kind;

/* Borrows the text. To look ahead, advance a copy of the struct. */
typedef struct {
    schema_token_kind kind; /* of the current token */
    base_bytes token;
    const uint8_t *end;
    bool in_version_comment;
} schema_lexer;

/* The lexer starts on the first token. */
schema_lexer schema_lexer_of(base_bytes text);
void schema_lexer_next(schema_lexer *);

/* Moves past a token, or from an opening parenthesis past the one that closes it. */
void schema_lexer_skip(schema_lexer *);

/* Whether `phrase` comes next, in any case: words and symbols with a space between them, and `|`
 * between the choices for one of them, as in "DROP TABLE|TABLES". */
bool schema_lexer_at(const schema_lexer *, const char *phrase);
/* The same, and moves past it if so. */
bool schema_lexer_accept(schema_lexer *, const char *phrase);

/* Appends the current token without its quotes and escapes. */
void schema_lexer_unquote(const schema_lexer *, base_buffer *out);

#endif
