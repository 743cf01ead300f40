/* The one table of settings. Validation, defaults, the guard on published history and the reference
 * all follow from it. After a change: zipchain --settings-page > docs/settings.md */
#ifndef CONFIG_KNOWN_H
#define CONFIG_KNOWN_H

#include "config/options.h"

/* What a command cannot do without. */
enum {
    CLI_NEEDS_FOLDERS = 1,
    CLI_NEEDS_CALENDAR = 2,
    CLI_NEEDS_SOURCE = 4,
};

/* The settings that apply to one table, or to one [source NAME], as they are being gathered. */
typedef struct {
    consumer_options options;
    consumer_table_options table;
    consumer_source_options source;
    const char *timezone;
    bool retired;
} cli_values;

typedef enum {
    CLI_TEXT,
    CLI_NAME, /* a column's, in lower case */
    CLI_LIST,
    CLI_NAMES, /* a list of columns */
    CLI_WORDS,
    CLI_DURATION,
    CLI_DAYS,
    CLI_SIZE,
    CLI_COUNT,
    CLI_CLOCK,
    CLI_DATE,
    CLI_FLAG,
    CLI_EITHER, /* two choices, for a bool */
    CLI_CHOICE, /* for an enum */
    /* These are written KEY.COLUMN, once for each column. */
    CLI_COLUMN_TYPE,
    CLI_COLUMN_VALUE,
    CLI_COLUMN_NAME,
} cli_kind;

typedef struct {
    const char *section; /* "source NAME" and "table NAME" stand for those sections */
    const char *key;
    cli_kind kind;
    size_t offset;        /* in cli_values */
    const char *fallback; /* the default as it would be written, or NULL */
    unsigned required_by; /* CLI_NEEDS_* */
    bool historic;        /* changing it can change published dates */
    bool per_table;       /* it may also stand in a [table] section */
    const char *const *choices;
    /* What the kind alone cannot check, or NULL. It is given the member at `offset`. */
    bool (*check)(const void *value, base_error *err);
    /* For the reference, in Markdown with links from docs/. */
    const char *unset; /* what serves if there is no fallback, or NULL */
    const char *help;
} cli_setting;

/* Ends in one without a key. */
extern const cli_setting cli_known_settings[];

static inline bool cli_is_per_column(const cli_setting *setting)
{
    return setting->kind >= CLI_COLUMN_TYPE;
}

#endif
