#include "config/parse.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>
#include <unictype.h>
#include <unistr.h>

#include "base/date.h"

typedef struct {
    const char *names; /* each with a space before and after it */
    int64_t factor;
} unit;

/* Reads a number and the unit after it, from a list that ends in a zero factor. */
static bool read_amount(base_reader *text, const unit *units, int64_t *amount)
{
    int64_t whole, fraction = 0, divisor = 1;
    if (!base_read_digits(text, 15, &whole)) {
        return false;
    }
    for (int digits = base_read_one_of(text, ".") ? base_read_digits(text, 3, &fraction) : 0;
         digits--;) {
        divisor *= 10;
    }
    char name[16] = " ";
    size_t length = 1;
    base_read_one_of(text, " ");
    while (base_reader_left(text) && isalpha(*text->at) && length < sizeof name - 2) {
        name[length++] = (char)base_read_byte(text);
    }
    name[length] = ' ';
    while (units->factor && !strcasestr(units->names, name)) {
        units++;
    }
    *amount = 0;
    if (units->factor && whole < INT64_MAX / 1024 / units->factor) {
        *amount = whole * units->factor + fraction * units->factor / divisor;
    }
    return *amount > 0 || (whole == 0 && fraction == 0 && (units->factor || length == 1));
}

bool config_parse_duration(const char *text, int64_t *ms)
{
    static const unit units[] = {
        {" ms ", 1},
        {" s sec second seconds ", 1000},
        {" m min minute minutes ", 60000},
        {" h hour hours ", 3600000},
        {" d day days ", BASE_DAY_MS},
        {0},
    };
    base_reader rest = base_reader_of(base_bytes_of(text));
    *ms = 0;
    do {
        int64_t part;
        if (!read_amount(&rest, units, &part) || (*ms += part) > 100000 * BASE_DAY_MS) {
            return false;
        }
        base_read_one_of(&rest, " ");
    } while (base_reader_left(&rest));
    return true;
}

bool config_parse_size(const char *text, size_t *bytes)
{
    static const unit units[] = {
        {"  b ", 1}, {" k kb kib ", 1 << 10}, {" m mb mib ", 1 << 20}, {" g gb gib ", 1 << 30}, {0},
    };
    base_reader rest = base_reader_of(base_bytes_of(text));
    int64_t amount = 0;
    bool ok = read_amount(&rest, units, &amount) && base_reader_left(&rest) == 0;
    *bytes = (size_t)amount;
    return ok;
}

bool config_parse_clock(const char *text, int32_t *seconds)
{
    base_reader rest = base_reader_of(base_bytes_of(text));
    int64_t hour = 0, minute = 0, second = 0;
    bool ok = base_read_digits(&rest, 2, &hour) && base_read_one_of(&rest, ":") &&
              base_read_digits(&rest, 2, &minute) == 2 &&
              (!base_read_one_of(&rest, ":") || base_read_digits(&rest, 2, &second) == 2);
    *seconds = (int32_t)(hour * 3600 + minute * 60 + second);
    return ok && base_reader_left(&rest) == 0 && hour < 24 && minute < 60 && second < 60;
}

int config_parse_choice(const char *text, const char *const *choices)
{
    for (int i = 0; choices[i]; i++) {
        if (strcasecmp(text, choices[i]) == 0) {
            return i;
        }
    }
    return -1;
}

char *config_list_choices(const char *const *choices, const char *quote)
{
    base_buffer list = {0};
    for (const char *const *choice = choices; *choice; choice++) {
        const char *joint = choice[1] ? ", " : " or ";
        base_buffer_printf(&list, "%s%s%s%s", choice == choices ? "" : joint, quote, *choice,
                           quote);
    }
    return base_buffer_text(&list);
}

bool config_parse_flag(const char *text, bool *flag)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1", NULL};
    int index = config_parse_choice(text, words);
    *flag = index % 2 == 1;
    return index >= 0;
}

bool config_parse_address(const char *text, config_address *address)
{
    const char *colon = strrchr(text, ':');
    size_t length = colon ? (size_t)(colon - text) : 0;
    bool bracketed = length > 2 && text[0] == '[' && text[length - 1] == ']';
    base_reader rest = base_reader_of(base_bytes_of(colon ? colon + 1 : text));
    int64_t port = 0;
    if (!base_read_digits(&rest, 5, &port) || base_reader_left(&rest) || port > UINT16_MAX ||
        length >= sizeof address->host || (!bracketed && strcspn(text, ":/ ") < length)) {
        return false;
    }
    *address = (config_address){"127.0.0.1"};
    if (length) {
        snprintf(address->host, sizeof address->host, "%.*s", (int)length - 2 * bracketed,
                 text + bracketed);
    }
    snprintf(address->port, sizeof address->port, "%u", (uint16_t)port);
    return true;
}

char *config_trimmed(const char *text, size_t size)
{
    size_t start = 0, end = 0;
    for (size_t at = 0, length; at < size; at += length) {
        ucs4_t character;
        length = (size_t)u8_mbtouc(&character, (const uint8_t *)text + at, size - at);
        if (!uc_is_property_white_space(character)) {
            start = end ? start : at;
            end = at + length;
        }
    }
    return base_format("%.*s", (int)(end - start), text + start);
}

void config_parse_list(const char *text, base_strings *items)
{
    static const char wide_comma[] = "\xef\xbc\x8c"; /* as a Chinese keyboard types it */
    int depth = 0;
    for (const char *start = text, *at = text;; at++) {
        size_t comma = *at == ',' ? 1 : strncmp(at, wide_comma, 3) == 0 ? 3 : 0;
        depth += *at && strchr("([{", *at) ? 1 : *at && strchr(")]}", *at) ? -1 : 0;
        if (*at && (!comma || depth > 0)) {
            continue;
        }
        char *item = config_trimmed(start, (size_t)(at - start));
        if (*item) {
            BASE_PUSH(items, item);
        } else {
            free(item);
        }
        if (!*at) {
            return;
        }
        start = at + comma;
    }
}

bool config_parse_words(const char *text, base_strings *words)
{
    char quote = 0;
    while (*(text += strspn(text, " \t"))) {
        base_buffer word = {0};
        for (; *text && (quote || !strchr(" \t", *text)); text++) {
            if (quote ? *text == quote : *text == '"' || *text == '\'') {
                quote = (char)(quote ? 0 : *text);
            } else {
                base_buffer_put(&word, (uint8_t)*text);
            }
        }
        BASE_PUSH(words, base_buffer_text(&word));
    }
    return !quote;
}
