#include "config/find.h"

#include <strings.h>

#include "config/kafka_properties.h"
#include "config/nearest.h"

static bool is_in_section(const config_setting *setting, const config_entry *entry)
{
    size_t length = strlen(entry->section);
    return (strncmp(setting->section, entry->section, length) == 0 &&
            strcmp(setting->section + length, entry->instance ? " NAME" : "") == 0) ||
           (setting->per_table && entry->instance && strcmp(entry->section, "table") == 0);
}

static bool has_key(const config_setting *setting, const char *key)
{
    size_t stem = strcspn(setting->key, ".") + 1;
    return config_is_per_column(setting) ? strncasecmp(setting->key, key, stem) == 0 && key[stem]
                                         : strcasecmp(setting->key, key) == 0;
}

static bool check_kafka(const config_entry *entry, base_error *err)
{
    if (config_kafka_check(entry->key, entry->value, err)) {
        return true;
    }
    base_strings names = {0};
    config_nearest nearest = {entry->key};
    config_kafka_properties(&names);
    BASE_EACH (name, &names) {
        config_nearest_offer(&nearest, *name);
    }
    base_strings_free(&names);
    return nearest.distance == 0
               ? BASE_FAIL_AT(err, "%s: kafka.%s", entry->place, entry->key)
               : BASE_FAIL(err, BASE_USAGE, "%s: librdkafka has no property %s; did you mean %s?",
                           entry->place, entry->key, nearest.best);
}

static bool no_such_section(const config_entry *entry, base_error *err)
{
    char *heading = base_format("%s%s", entry->section, entry->instance ? " NAME" : "");
    config_nearest nearest = {heading};
    config_nearest_offer(&nearest, "kafka");
    for (const config_setting *setting = config_known_settings; setting->key; setting++) {
        config_nearest_offer(&nearest, setting->section);
    }
    base_error_set(err, BASE_USAGE, "%s: %s is in [%s], which is no section; did you mean [%s]?",
                   entry->place, entry->key, heading,
                   strcmp(heading, "table") == 0 ? "table NAME" : nearest.best);
    free(heading);
    return false;
}

bool config_setting_find(const config_entry *entry, const config_setting **found, base_error *err)
{
    config_nearest nearest = {entry->key};
    const config_setting *elsewhere = NULL;
    *found = NULL;
    if (strcmp(entry->section, "kafka") == 0 && !entry->instance) {
        return check_kafka(entry, err);
    }
    for (const config_setting *setting = config_known_settings; setting->key; setting++) {
        if (!is_in_section(setting, entry)) {
            elsewhere = has_key(setting, entry->key) ? setting : elsewhere;
        } else if (has_key(setting, entry->key)) {
            *found = setting;
            return true;
        } else {
            config_nearest_offer(&nearest, setting->key);
        }
    }
    if (!nearest.best[0]) {
        return no_such_section(entry, err);
    }
    return elsewhere ? BASE_FAIL(err, BASE_USAGE, "%s: %s belongs in [%s], not in [%s]",
                                 entry->place, entry->key, elsewhere->section, entry->section)
                     : BASE_FAIL(err, BASE_USAGE, "%s: [%s] has no setting %s; did you mean %s?",
                                 entry->place, entry->section, entry->key, nearest.best);
}
