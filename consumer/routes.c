#include "consumer/routes.h"

#include <ctype.h>
#include <regex.h>

typedef struct {
    const char *table; /* NULL if the topic's name gives it */
    const char *topic;
    regex_t *pattern; /* or NULL */
} route;

struct consumer_routes {
    BASE_ARRAY(route) routes;
};

/* Kafka's users are used to Java's \d, which POSIX would silently take for a d. */
static char *posix_spelling(const char *pattern)
{
    base_buffer posix = {0};
    bool in_class = false;
    for (const char *at = pattern; *at; at++) {
        if (at[0] == '\\' && at[1] == 'd') {
            base_buffer_printf(&posix, in_class ? "0-9" : "[0-9]");
            at++;
        } else if (at[0] == '\\' && at[1]) {
            base_buffer_append(&posix, at++, 2);
        } else {
            in_class = *at == '[' || (in_class && *at != ']');
            base_buffer_put(&posix, (uint8_t)*at);
        }
    }
    return base_buffer_text(&posix);
}

static bool compile(const char *table, const char *topic, route *out, base_error *err)
{
    *out = (route){table, topic};
    if (topic[0] != '^') {
        return true;
    }
    char *posix = posix_spelling(topic), problem[128];
    regex_t pattern;
    int code = regcomp(&pattern, posix, REG_EXTENDED | REG_NOSUB);
    free(posix);
    if (code) {
        regerror(code, &pattern, problem, sizeof problem);
        return BASE_FAIL(err, BASE_USAGE, "%s is not an extended regular expression: %s", topic,
                         problem);
    }
    out->pattern = memcpy(base_alloc(1, sizeof pattern), &pattern, sizeof pattern);
    return true;
}

static bool takes(const route *self, const char *topic)
{
    return self->pattern ? regexec(self->pattern, topic, 0, NULL, 0) == 0
                         : strcmp(self->topic, topic) == 0;
}

static void release(route *self)
{
    if (self->pattern) {
        regfree(self->pattern);
        free(self->pattern);
    }
}

bool consumer_routes_new(const consumer_options *options, consumer_routes **out, base_error *err)
{
    consumer_routes *routes = *out = base_alloc(1, sizeof *routes);
    bool ok = true;
    BASE_EACH (table, &options->tables) {
        BASE_EACH (topic, &table->topics) {
            ok = ok && compile(table->name, *topic, BASE_PUSH(&routes->routes, {0}), err);
        }
    }
    BASE_EACH (topic, &options->topics) {
        ok = ok && compile(NULL, *topic, BASE_PUSH(&routes->routes, {0}), err);
    }
    return ok;
}

void consumer_routes_free(consumer_routes *routes)
{
    if (routes) {
        BASE_EACH (each, &routes->routes) {
            release(each);
        }
        free(routes->routes.items);
        free(routes);
    }
}

static char *name_after(const char *topic)
{
    char *name = base_strdup(topic);
    for (char *at = name; *at; at++) {
        *at = isalnum((unsigned char)*at) ? (char)tolower(*at) : '_';
    }
    return name;
}

/* gh-ost and pt-online-schema-change copy a table T to one called _T_SUFFIX. Either may put a time
 * or more underscores around T, or cut it short. */
bool consumer_is_shadow_table(const char *topic)
{
    static const char suffixes[][sizeof "_gho"] = {"_gho", "_ghc", "_ghk", "_del", "_new", "_old"};
    const size_t suffix_length = sizeof *suffixes - 1;
    const char *dot = strrchr(topic, '.'), *table = dot ? dot + 1 : topic;
    size_t length = strlen(table);
    if (table[0] != '_' || length <= 1 + suffix_length) {
        return false;
    }
    for (size_t i = 0; i < BASE_COUNT(suffixes); i++) {
        if (strcmp(table + length - suffix_length, suffixes[i]) == 0) {
            return true;
        }
    }
    return false;
}

bool consumer_route(const consumer_routes *routes, const char *topic, char **table, base_error *err)
{
    const route *found = NULL;
    *table = NULL;
    /* Kafka's and Debezium's own topics start with two underscores. */
    bool only_by_name = strncmp(topic, "__", 2) == 0 || consumer_is_shadow_table(topic);
    BASE_EACH (each, &routes->routes) {
        if ((each->pattern && only_by_name) || !takes(each, topic)) {
            continue;
        }
        if (found && each->table && each->table != found->table) {
            return BASE_FAIL(
                err, BASE_USAGE,
                "topic %s is in both [table %s] and [table %s]; a topic feeds one table", topic,
                found->table, each->table);
        }
        found = found ? found : each;
    }
    if (found) {
        *table = found->table ? base_strdup(found->table) : name_after(topic);
    }
    return true;
}

bool consumer_routes_name(const consumer_routes *routes, const char *topic)
{
    BASE_EACH (each, &routes->routes) {
        if (!each->pattern && takes(each, topic)) {
            return true;
        }
    }
    return false;
}

bool consumer_routes_lead(const consumer_routes *routes, const char *topic, const char *table)
{
    char *found;
    base_error ignored;
    bool leads =
        consumer_route(routes, topic, &found, &ignored) && found && strcmp(found, table) == 0;
    free(found);
    return leads;
}

const consumer_table_options *consumer_table_section(const consumer_options *options,
                                                     const char *table)
{
    BASE_EACH (section, &options->tables) {
        if (strcmp(section->name, table) == 0) {
            return section;
        }
    }
    return &options->defaults;
}

void consumer_table_options_init(consumer_table_options *own, const consumer_options *options,
                                 const char *table)
{
    *own = *consumer_table_section(options, table);
    own->state.table = table;
    own->state.renames = &own->schema.renames;
}

bool consumer_name_matches(const char *name_or_pattern, const char *name, bool *matches,
                           base_error *err)
{
    route one;
    bool ok = compile(NULL, name_or_pattern, &one, err);
    *matches = ok && takes(&one, name);
    release(&one);
    return ok;
}
