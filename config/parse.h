/* Parses the values of settings and options: durations, sizes, lists and so on. Letter case never
 * matters. Pure. */
#ifndef CONFIG_PARSE_H
#define CONFIG_PARSE_H

#include "base/buffer.h"

/* Such as 500ms, 90s, 5m, 1h30m or 35d. Only zero may go without a unit. */
bool config_parse_duration(const char *text, int64_t *ms);
/* Such as 512M, 2GiB or 65536. Units are powers of 1024. */
bool config_parse_size(const char *text, size_t *bytes);
/* Such as 04:00 or 4:00:00. */
bool config_parse_clock(const char *text, int32_t *seconds);
/* The index in a list that ends in NULL, or -1. */
int config_parse_choice(const char *text, const char *const *choices);
/* Such as "a, b or c", with each between two `quote`s. The caller owns the result. */
char *config_list_choices(const char *const *choices, const char *quote);
bool config_parse_flag(const char *text, bool *flag);

typedef struct {
    char host[256], port[8];
} config_address;

/* Such as 0.0.0.0:9464 or [::1]:9464. Without a host, as in 9464, it is 127.0.0.1. */
bool config_parse_address(const char *text, config_address *address);

/* Splits at commas, but not at those within a pattern's brackets. */
void config_parse_list(const char *text, base_strings *items);
/* Splits at spaces that are not within quotes. False if a quote is not closed. */
bool config_parse_words(const char *text, base_strings *words);

/* A copy of the bytes without the spaces, of any script, around them. The caller owns it. */
char *config_trimmed(const char *text, size_t size);

#endif
