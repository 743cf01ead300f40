#include "config/entries.h"

#include <ini.h>
#include <stdio.h>
#include <strings.h>
#include <unistr.h>

#include "base/date.h"
#include "base/file.h"
#include "config/parse.h"
#include "schema/names.h"

#define FILE_BYTES_MAX (16 * BASE_MIB)

typedef struct {
    config_entries *entries;
    const char *path;
    base_reader rest;
    int line;
    char *heading; /* inih cuts a section's name at 50 bytes */
    bool failed;
    base_error *err;
} reading;

static void free_entry(config_entry *entry)
{
    free(entry->section);
    free(entry->instance);
    free(entry->key);
    free(entry->value);
    free(entry->place);
}

void config_entries_free(config_entries *entries)
{
    BASE_EACH (entry, entries) {
        free_entry(entry);
    }
    free(entries->items);
}

/* Fills in ${NAME} and ${NAME:-default}. $${ stands for ${. */
static bool expand(const char *text, base_buffer *out, base_error *err)
{
    for (const char *start; (start = strstr(text, "${"));) {
        const char *end = strchr(start, '}');
        bool escaped = start > text && start[-1] == '$';
        base_buffer_append(out, text, (size_t)(start - text) + escaped);
        if (escaped) {
            out->data[out->size - 1] = '{';
            text = start + 2;
            continue;
        }
        if (!end) {
            return BASE_FAIL(err, BASE_USAGE,
                             "a ${ is not closed; write $${ for those two characters");
        }
        char *name = config_trimmed(start + 2, (size_t)(end - start - 2)),
             *default_value = strstr(name, ":-");
        if (default_value) {
            *default_value = '\0';
        }
        const char *value = getenv(name);
        value = default_value && (!value || !*value) ? default_value + 2 : value;
        bool ok =
            value || BASE_FAIL(err, BASE_USAGE, "the environment variable %s is not set", name);
        base_buffer_printf(out, "%s", ok ? value : "");
        free(name);
        if (!ok) {
            return false;
        }
        text = end + 1;
    }
    base_buffer_printf(out, "%s", text);
    return true;
}

/* Drops a pair of quotes around the whole value. */
static char *unquoted(const char *text)
{
    size_t size = strlen(text);
    bool quoted =
        size >= 2 && strchr("\"'", text[0]) && strchr(text + 1, text[0]) == text + size - 1;
    return base_format("%.*s", (int)(size - 2 * quoted), text + quoted);
}

static bool same_setting(const config_entry *a, const config_entry *b)
{
    bool exact = strncasecmp(a->key, "rename.", strlen("rename.")) == 0;
    return strcmp(a->section, b->section) == 0 &&
           strcmp(a->instance ? a->instance : "", b->instance ? b->instance : "") == 0 &&
           (exact ? strcmp : strcasecmp)(a->key, b->key) == 0;
}

/* Takes `place`. */
static bool add(config_entries *entries, const char *heading, const char *key, const char *value,
                char *place, bool replaces, base_error *err)
{
    size_t length = strcspn(heading, " \t");
    char *section = config_trimmed(heading, length),
         *instance = config_trimmed(heading + length, strlen(heading + length));
    char *bare = unquoted(value);
    base_buffer expanded = {0};
    bool ok = expand(bare, &expanded, err) || BASE_FAIL_AT(err, "%s: %s", place, key);
    config_entry entry = {schema_name_lower(section), NULL, base_strdup(key),
                          base_buffer_text(&expanded), place};
    /* librdkafka knows its properties only in lower case. */
    if (strcmp(entry.section, "kafka") == 0) {
        free(entry.key);
        entry.key = schema_name_lower(key);
    }
    if (*instance) {
        entry.instance = strcmp(entry.section, "table") == 0 ? schema_name_lower(instance)
                                                             : base_strdup(instance);
    }
    free(section);
    free(instance);
    free(bare);
    BASE_EACH (known, entries) {
        if (same_setting(known, &entry)) {
            ok = ok && (replaces || BASE_FAIL(err, BASE_USAGE, "%s: %s is already set at %s", place,
                                              key, known->place));
            free_entry(known);
            *known = entry;
            return ok;
        }
    }
    BASE_PUSH(entries, entry);
    return ok;
}

/* Hands inih the next line, without its indent, which inih would take for a continuation. */
static char *next_line(char *out, int room, void *context)
{
    reading *self = context;
    size_t left = base_reader_left(&self->rest), size = 0;
    while (size < left && self->rest.at[size] != '\n' && self->rest.at[size] != '\r') {
        size++;
    }
    if (left == 0 || self->failed) {
        return NULL;
    }
    base_bytes bytes = base_read_bytes(&self->rest, size);
    base_read_one_of(&self->rest, "\r");
    base_read_one_of(&self->rest, "\n");
    char *line = config_trimmed((const char *)bytes.data, size);
    self->line++;
    if (*line == '[' && strchr(line, ']')) {
        free(self->heading);
        self->heading = config_trimmed(line + 1, strcspn(line + 1, "]"));
    }
    bool comment = *line == ';' || *line == '#';
    if (!comment && (u8_check(bytes.data, size) || memchr(bytes.data, 0, size))) {
        self->failed = !BASE_FAIL(self->err, BASE_USAGE, "%s:%d: save the file as UTF-8",
                                  self->path, self->line);
    } else if (!comment && size + 2 >= (size_t)room) {
        self->failed =
            !BASE_FAIL(self->err, BASE_USAGE, "%s:%d: the line is above the limit of 1 MiB",
                       self->path, self->line);
    }
    snprintf(out, (size_t)room, "%s", comment || self->failed ? "" : line);
    free(line);
    return out;
}

static int take_setting(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    reading *self = context;
    if (!self->heading) {
        self->failed = !BASE_FAIL(self->err, BASE_USAGE, "%s:%d: %s comes before any [section]",
                                  self->path, self->line, key);
    } else {
        /* inih trims only ASCII's spaces, and text from a web page has no-break ones. */
        char *name = config_trimmed(key, strlen(key)), *text = config_trimmed(value, strlen(value));
        self->failed = !add(self->entries, self->heading, name, text,
                            base_format("%s:%d", self->path, self->line), false, self->err);
        free(name);
        free(text);
    }
    return !self->failed;
}

bool config_entries_read(config_entries *entries, const char *path, base_error *err)
{
    base_buffer text = {0};
    bool ok = base_read_file(path, FILE_BYTES_MAX, &text, err);
    reading self = {entries, path, base_reader_of(base_buffer_bytes(&text)), .err = err};
    base_read_bytes(&self.rest,
                    text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    /* Debian's inih takes its options at run time. */
    ini_max_line = ini_initial_alloc = BASE_MIB;
    ini_use_stack = false;
    ini_stop_on_first_error = true;
    ini_inline_comment_prefixes = ";#";
    if (ok && ini_parse_stream(next_line, &self, take_setting, &self) != 0 && !self.failed) {
        ok = BASE_FAIL(err, BASE_USAGE, "%s:%d: expected [section], name = value, or a ; comment",
                       path, self.line);
    }
    err->kind = BASE_USAGE;
    free(self.heading);
    base_buffer_free(&text);
    return ok && !self.failed;
}

bool config_entries_override(config_entries *entries, const char *assignment, base_error *err)
{
    size_t name_size = strcspn(assignment, "=");
    char *name = config_trimmed(assignment, name_size);
    /* table.orders.key stands for "table orders.key". A source's name may have dots of its own. */
    bool of_table = strncasecmp(name, "table.", 6) == 0;
    bool of_source =
        strncasecmp(name, "source", 6) == 0 && (name[6] == ' ' || strrchr(name, '.') > name + 6);
    if (of_table || of_source) {
        name[of_table ? 5 : 6] = ' ';
    }
    char *dot = of_source ? strrchr(name, '.') : strchr(name, '.');
    bool ok = (dot && assignment[name_size] &&
               !u8_check((const uint8_t *)assignment, strlen(assignment))) ||
              BASE_FAIL(err, BASE_USAGE, "-X %s: write -X section.key=value", name);
    if (ok) {
        char *value =
            config_trimmed(assignment + name_size + 1, strlen(assignment + name_size + 1));
        *dot = '\0';
        ok = add(entries, name, dot + 1, value, base_strdup("-X"), true, err);
        free(value);
    }
    free(name);
    return ok;
}
