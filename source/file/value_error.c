#include "source/file/value_error.h"

#include <fnmatch.h>
#include <stdio.h>
#include <unictype.h>
#include <unistr.h>

#include "source/file/split.h"

enum {
    SHOWN_CHARACTERS_MAX = 60
};

#define OF(type) (1U << SCHEMA_TYPE_##type)
#define INTEGERS (OF(TINYINT) | OF(SMALLINT) | OF(INT) | OF(BIGINT))
#define NUMBERS (INTEGERS | OF(FLOAT) | OF(DOUBLE) | OF(DECIMAL))
#define TIMES (OF(DATE) | OF(TIMESTAMP))
#define DIGITS "+([0-9])"
#define PART "[0-9]?([0-9])"

/* The first that matches is given. */
static const struct {
    unsigned types;
    const char *pattern, *advice;
} advices[] = {
    {OF(BOOLEAN), "*", "write true or false"},
    {NUMBERS, "*[0-9],[0-9]*",
     "a comma may group digits or start a fraction; write it like 1234 or 1234.5"},
    {NUMBERS, "*[0-9][ '_][0-9]*", "write it without grouping, like 1234"},
    {INTEGERS | OF(DECIMAL), "?([-+])[1-9]?(." DIGITS ")[eE]?(+)[1-9][0-9]",
     "a spreadsheet may have rounded it; export the column with all its digits"},
    {INTEGERS, "?([-+])*([0-9]).*(0)[1-9]*([0-9])", "it has a fraction"},
    {INTEGERS, "?([-+])" DIGITS, "it is out of range"},
    {OF(DECIMAL), "?([-+])" DIGITS "?(." DIGITS ")", "it has too many digits"},
    {NUMBERS, "*[! -~]*", "write it in ASCII digits, like -1234.5"},
    {NUMBERS, "*[0-9]*", "write only a sign, digits and a point, like -1234.5"},
    {TIMES, PART "[-/.]" PART "[-/.][0-9][0-9]*",
     "the order of day, month and year is uncertain; write it like 2026-03-01"},
    {TIMES, DIGITS "?(." DIGITS ")",
     "a number may count days, seconds or less; write it like 2026-03-01"},
    {OF(DATE), "*[0-9]:[0-9][0-9]*", "write it like 2026-03-01, with no time but midnight"},
    {OF(DATE), "*", "write a day of the calendar like 2026-03-01"},
    {OF(TIMESTAMP), "*", "write it like 2026-03-01 14:30:00, and any zone like +08:00"},
    {OF(BINARY), "*", "write it in hex like \\x00ff, or in Hive text as base64"},
};

schema_shown source_show(base_bytes text)
{
    schema_shown shown = {0};
    char *out = shown.text;
    base_reader rest = base_reader_of(text);
    _Static_assert(sizeof shown.text > 4 * SHOWN_CHARACTERS_MAX + 3, "each takes up to four bytes");
    for (int count = 0; count < SHOWN_CHARACTERS_MAX && base_reader_left(&rest); count++) {
        ucs4_t character;
        int size = u8_mbtoucr(&character, rest.at, base_reader_left(&rest));
        if (size > 0 && uc_is_print(character) && !uc_is_general_category(character, UC_FORMAT)) {
            out = mempcpy(out, base_read_bytes(&rest, (size_t)size).data, (size_t)size);
        } else {
            out += snprintf(out, sizeof "\\x00", "\\x%02x", base_read_byte(&rest));
        }
    }
    if (base_reader_left(&rest)) {
        memcpy(out, "...", sizeof "...");
    }
    return shown;
}

static const char *advise(const char *text, schema_type type)
{
    for (size_t i = 0; i < BASE_COUNT(advices); i++) {
        if ((advices[i].types & 1U << type.id) &&
            fnmatch(advices[i].pattern, text, FNM_EXTMATCH) == 0) {
            return advices[i].advice;
        }
    }
    return NULL;
}

bool source_refuse(base_bytes text, schema_type type, base_error *err)
{
    if (type.id == SCHEMA_TYPE_STRING) {
        return BASE_FAIL(err, BASE_INVALID, "\"%s\" " SOURCE_NOT_UTF8, source_show(text).text);
    }
    const char *advice = advise(source_show(source_trim(text)).text, type);
    return BASE_FAIL(err, BASE_INVALID, "\"%s\" is not %s %s%s%s", source_show(text).text,
                     type.id == SCHEMA_TYPE_INT ? "an" : "a", schema_type_format(type).text,
                     advice ? ": " : "", advice ? advice : "");
}
