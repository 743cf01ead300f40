#include "config/settings.h"

#include <sched.h>

#include "base/calendar.h"
#include "base/file.h"
#include "base/map.h"
#include "config/assign.h"
#include "config/checks.h"
#include "config/find.h"
#include "storage/lease.h"
#include "storage/storage.h"

static bool is_of(const cli_entry *entry, const char *section, const char *instance)
{
    return instance ? entry->instance && strcmp(entry->section, section) == 0 &&
                          strcmp(entry->instance, instance) == 0
                    : !entry->instance;
}

/* Applies one named section or, with no `instance`, all the others. */
static bool apply(cli_settings *settings, cli_values *values, const char *section,
                  const char *instance, base_error *err)
{
    BASE_EACH (entry, &settings->entries) {
        const cli_setting *setting;
        if (!is_of(entry, section, instance)) {
            continue;
        }
        if (!cli_setting_find(entry, &setting, err)) {
            return false;
        }
        if (!setting) {
            cli_append(&values->options.kafka_names, entry->key, &settings->memory);
            cli_append(&values->options.kafka_values, entry->value, &settings->memory);
        } else if (!cli_assign(values, setting, entry->key, entry->value, &settings->memory, err)) {
            return BASE_FAIL_AT(err, "%s: %s.%s%s%s", entry->place, entry->section,
                                instance ? instance : "", instance ? "." : "", entry->key);
        }
    }
    return true;
}

static void set_defaults(cli_settings *settings, cli_values *values)
{
    cpu_set_t cores;
    base_error unused;
    *values =
        (cli_values){.table = {.state.first_date = BASE_DATE_ALWAYS, .history = json_object()}};
    values->options.threads =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
    for (const cli_setting *setting = cli_known_settings; setting->key; setting++) {
        BASE_ASSERT(!setting->fallback ||
                    cli_assign(values, setting, setting->key, setting->fallback, &settings->memory,
                               &unused));
    }
}

static bool missing(const char *section, const char *key, base_error *err)
{
    return BASE_FAIL(err, BASE_USAGE,
                     "%s.%s is not set; add `%s = ...` to [%s]. See `zipchain help settings`",
                     section, key, key, section);
}

static bool check_needs(const cli_values *values, unsigned needs, base_error *err)
{
    const consumer_options *options = &values->options;
    for (const cli_setting *setting = cli_known_settings; setting->key; setting++) {
        if (setting->required_by & needs &&
            !*(const char *const *)((const char *)values + setting->offset)) {
            return missing(setting->section, setting->key, err);
        }
    }
    if (!(needs & CLI_NEEDS_SOURCE)) {
        return true;
    }
    bool has_topics = options->topics.count;
    BASE_EACH (table, &options->tables) {
        has_topics |= table->topics.count > 0;
        if (!table->topics.count && !options->topics.count) {
            return BASE_FAIL(err, BASE_USAGE,
                             "[table %s] has no topics, and source.topics is not set", table->name);
        }
    }
    if (base_strings_find(&options->kafka_names, "bootstrap.servers") < 0 &&
        base_strings_find(&options->kafka_names, "metadata.broker.list") < 0) {
        return missing("kafka", "bootstrap.servers", err);
    }
    if (!schema_registry_is_remote(&options->registry) &&
        !base_exists(options->registry.location)) {
        return BASE_FAIL(err, BASE_USAGE,
                         "source.registry is neither an http:// or https:// URL nor a folder");
    }
    return has_topics ||
           BASE_FAIL(err, BASE_USAGE,
                     "no topics are set: add source.topics, or a [table NAME] with topics");
}

/* Fills in what follows from a table's settings. */
static bool finish_table(cli_settings *settings, consumer_table_options *table, base_error *err)
{
    const char *own[] = {"dt", "chain", table->chain.start_column, table->chain.end_column,
                         table->state.origin_column};
    table->state.reserved = (base_strings){0};
    for (size_t i = 0; i < BASE_COUNT(own) && own[i]; i++) {
        if (base_strings_find(&table->state.reserved, own[i]) >= 0) {
            return BASE_FAIL(err, BASE_USAGE,
                             "start_column, end_column and origin_column must differ from "
                             "each other and from dt and chain, but two are named %s",
                             own[i]);
        }
        cli_append(&table->state.reserved, own[i], &settings->memory);
    }
    char *history = json_dumps(table->history, JSON_SORT_KEYS);
    BASE_ASSERT(history);
    table->state.digest = base_hash(base_bytes_of(history), 0);
    free(history);
    return table->chain.open_end > base_wall_ms() / BASE_DAY_MS ||
           BASE_FAIL(err, BASE_USAGE, "chain.open_end must lie in the future, such as 9999-12-31");
}

static bool is_first_of_section(const cli_settings *settings, const cli_entry *entry)
{
    const cli_entry *first = settings->entries.items;
    while (!is_of(first, entry->section, entry->instance)) {
        first++;
    }
    return first == entry;
}

static bool add_sources(cli_settings *settings, cli_values *values, base_error *err)
{
    BASE_EACH (entry, &settings->entries) {
        if (!entry->instance || strcmp(entry->section, "table") == 0 ||
            !is_first_of_section(settings, entry)) {
            continue;
        }
        cli_values own = {.source.name = entry->instance};
        if (!apply(settings, &own, entry->section, entry->instance, err)) {
            return false;
        }
        BASE_PUSH(&values->options.sources, own.source);
        if (own.retired) {
            cli_append(&values->table.state.retired, entry->instance, &settings->memory);
        }
    }
    return true;
}

static bool add_tables(cli_settings *settings, cli_values *values, base_error *err)
{
    BASE_EACH (entry, &settings->entries) {
        if (!entry->instance || strcmp(entry->section, "table") != 0 ||
            strcmp(entry->instance, "*") == 0 || !is_first_of_section(settings, entry)) {
            continue;
        }
        cli_values own = *values;
        own.table.name = entry->instance;
        own.table.history = json_copy(values->table.history);
        bool ok = (cli_check_plain_name(&own.table.name, err) ||
                   BASE_FAIL_AT(err, "%s: [table %s]", entry->place, entry->instance)) &&
                  apply(settings, &own, "table", entry->instance, err) &&
                  finish_table(settings, &own.table, err);
        BASE_PUSH(&values->options.tables, own.table);
        if (!ok) {
            return false;
        }
    }
    return true;
}

/* Settings that are given wholly by -X must not be mixed with those of the machine's service. */
static const char *default_file(const base_strings *overrides)
{
    if (base_exists(CLI_DEFAULT_FILE)) {
        return CLI_DEFAULT_FILE;
    }
    return overrides->count == 0 && base_exists(CLI_SYSTEM_FILE) ? CLI_SYSTEM_FILE : NULL;
}

static bool mount_output(cli_settings *settings, consumer_options *options, base_error *err)
{
    options->store.shared = options->cluster != NULL;
    if (!options->output_folder || !options->state_folder) {
        return true;
    }
    base_bytes url = base_bytes_of(options->output_folder);
    url.size -= url.size > 1 && url.data[url.size - 1] == '/';
    options->output_folder = base_arena_text(&settings->memory, url);
    char *staging = base_format("%s/tables", options->state_folder);
    bool ok = sink_store_mount(options->output_folder, &options->store, staging,
                               options->timeout_ms, err);
    free(staging);
    return ok;
}

bool cli_settings_load(cli_settings *settings, const char *file, const base_strings *overrides,
                       unsigned needs, base_error *err)
{
    file = file ? file : default_file(overrides);
    if (!file && !overrides->count) {
        return BASE_FAIL(
            err, BASE_USAGE,
            "there is no " CLI_DEFAULT_FILE " here, and no " CLI_SYSTEM_FILE
            ". Name the settings with -c, or see `zipchain help settings` to write them");
    }
    bool ok = !file || cli_entries_read(&settings->entries, file, err);
    BASE_EACH (override, overrides) {
        ok = ok && cli_entries_override(&settings->entries, *override, err);
    }
    cli_values values;
    set_defaults(settings, &values);
    ok = ok && apply(settings, &values, NULL, NULL, err) &&
         apply(settings, &values, "table", "*", err) &&
         (!values.table.topics.count ||
          BASE_FAIL(err, BASE_USAGE, "[table *] takes no topics: set source.topics"));
    values.table.schema.day_start_seconds = values.options.day_start_seconds;
    ok = ok && add_sources(settings, &values, err) && add_tables(settings, &values, err) &&
         finish_table(settings, &values.table, err) && check_needs(&values, needs, err) &&
         mount_output(settings, &values.options, err);
    settings->options = values.options;
    settings->options.defaults = values.table;
    return ok;
}

void cli_settings_free(cli_settings *settings)
{
    sink_lease_release();
    sink_store_unmount();
    BASE_EACH (table, &settings->options.tables) {
        json_decref(table->history);
    }
    json_decref(settings->options.defaults.history);
    free(settings->options.tables.items);
    free(settings->options.sources.items);
    cli_entries_free(&settings->entries);
    base_arena_free(&settings->memory);
}
