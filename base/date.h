/* Dates of the proleptic Gregorian calendar, and the clocks. No time zone is involved. */
#ifndef BASE_DATE_H
#define BASE_DATE_H

#include "base/buffer.h"

/* Days since 1970-01-01. */
typedef int32_t base_date;

/* Beyond every real date, yet safe to add to and subtract from. */
enum {
    BASE_DATE_NEVER = 1000000000,
    BASE_DATE_ALWAYS = -BASE_DATE_NEVER,
};

#define BASE_DAY_SECONDS INT64_C(86400)
#define BASE_DAY_MS INT64_C(86400000)

typedef struct {
    char text[24];
} base_date_text;

static inline int64_t base_floor_div(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static inline int64_t base_floor_mod(int64_t value, int64_t divisor)
{
    int64_t rest = value % divisor;
    return rest < 0 ? rest + divisor : rest;
}

/* YYYY-MM-DD. The result may be used in place: `base_date_format(date).text`. */
base_date_text base_date_format(int64_t date);

/* Consumes a date that starts with its year: 2026-03-01, 2026/3/1, 2026.03.01 or 20260301. */
bool base_date_read(base_reader *text, base_date *date);
/* Like base_date_read, for a text that holds nothing else. */
bool base_date_parse(const char *text, base_date *date);

/* Consumes up to `max_digits` digits and returns how many there were. */
int base_read_digits(base_reader *text, int max_digits, int64_t *value);
/* Consumes the next character if it is one of `choices`, and returns it; else returns 0. */
char base_read_one_of(base_reader *text, const char *choices);

int64_t base_wall_ms(void);
/* For intervals: it never jumps. */
int64_t base_monotonic_ms(void);

#endif
