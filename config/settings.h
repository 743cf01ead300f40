/* From the settings file and -X to the options of every layer. docs/settings.md is the reference.
 * For the main thread. */
#ifndef CONFIG_SETTINGS_H
#define CONFIG_SETTINGS_H

#include "base/arena.h"
#include "config/entries.h"
#include "config/known.h"

#define CLI_DEFAULT_FILE "zipchain.ini"
#define CLI_SYSTEM_FILE "/etc/zipchain.ini"

/* Empty when zeroed. */
typedef struct {
    consumer_options options;
    cli_entries entries;
    base_arena memory;
} cli_settings;

/* `file` may be NULL. Also selects the process's time zone, and mounts its store. Every failure is
 * BASE_USAGE; free the settings also then. */
BASE_MUST_USE bool cli_settings_load(cli_settings *settings, const char *file,
                                     const base_strings *overrides, unsigned needs,
                                     base_error *err);
void cli_settings_free(cli_settings *settings);

#endif
