#include "cli/doctor/table.h"

#include "base/json.h"
#include "cli/doctor/findings.h"
#include "table/report.h"
#include "table/settings_guard.h"

enum {
    /* A stop from Friday evening to Monday should lose nothing. */
    RETENTION_DAYS_MIN = 3
};

typedef struct {
    const consumer_options *options;
    const consumer_trial *trial;
    json_t *table;
    state_timeline timeline;
} exam;

static void foresee(exam *self, state_hold_code code, const char *message)
{
    bool known = self->trial->known;
    cli_find(self->table, known ? CLI_FINDING_WARNING : CLI_FINDING_HOLD, "%s%s: %s",
             state_hold_names[code], known ? ", unless it has been answered" : "", message);
}

static void check_retention(exam *self, const json_t *topic)
{
    const char *name = base_json_text(topic, "name");
    int64_t retention_ms = base_json_integer(topic, "retention_ms");
    if (base_json_flag(topic, "compacted")) {
        cli_find(self->table, CLI_FINDING_WARNING,
                 "%s is compacted, so versions and deletes can vanish unread, which means a "
                 "gap. Set cleanup.policy=delete",
                 name);
    }
    if (retention_ms >= 0 && retention_ms < RETENTION_DAYS_MIN * BASE_DAY_MS) {
        cli_find(self->table, CLI_FINDING_WARNING,
                 "%s keeps records for under %d days, and a longer stop of zipchain means a gap. "
                 "Raise retention.ms",
                 name, RETENTION_DAYS_MIN);
    }
}

static void describe_topics(exam *self, const json_t *retentions)
{
    const consumer_extent *const *extents = self->trial->extents.items;
    for (size_t first = 0, end; first < self->trial->extents.count; first = end) {
        const char *name = extents[first]->topic;
        int64_t offsets = 0;
        for (end = first; end < self->trial->extents.count && extents[end]->topic == name; end++) {
            offsets += BASE_MAX(extents[end]->end - extents[end]->begin, 0);
            if (extents[end]->begin < 0 || extents[end]->end < 0) {
                cli_find(self->table, CLI_FINDING_ERROR,
                         "%s partition %d has no leader that answers", name,
                         extents[end]->partition);
            }
        }
        json_t *topic = json_pack("{so sI sI}", "name", base_json_of_text(name), "partitions",
                                  (json_int_t)(end - first), "offsets", (json_int_t)offsets);
        if (json_object_update(topic, json_object_get(retentions, name)) == 0) {
            check_retention(self, topic);
        }
        base_error err;
        if (!consumer_extent_check(extents[first], extents[0]->topic, self->options, &err)) {
            cli_find(self->table, CLI_FINDING_ERROR, "%s", err.message);
        }
        base_json_append(self->table, "topics", topic);
    }
}

static void describe_columns(exam *self)
{
    state_catalog catalog;
    base_error err;
    if (!consumer_trial_catalog(&self->timeline, &catalog, &err)) {
        foresee(self, (state_hold_code)err.code, err.message);
    }
    json_object_set_new(self->table, "key", base_json_of_strings(&catalog.key));
    BASE_EACH (each, &catalog.columns) {
        base_json_append(self->table, "columns",
                         json_pack("{so ss}", "name", base_json_of_text(each->column.name), "type",
                                   schema_type_format(each->column.type).text));
    }
    state_catalog_free(&catalog);
}

static void check_records(exam *self)
{
    const consumer_trial *trial = self->trial;
    const state_roster *roster = &trial->intake.roster;
    if (trial->unreadable) {
        char *message = base_format("%zu of %zu sampled records, such as %s", trial->unreadable,
                                    trial->sampled, trial->first_unreadable.message);
        foresee(self, STATE_HOLD_UNREADABLE, message);
        free(message);
    }
    if (!trial->sampled && roster->lanes.count && !roster->key.names.count) {
        cli_find(
            self->table, CLI_FINDING_WARNING,
            "the registry has no Avro record for its key. Unless one comes, set key = COLUMNS");
    }
    for (size_t i = 0; trial->sampled && i < roster->origins.count; i++) {
        base_json_append(self->table, "origins", base_json_of_text(roster->origins.items[i].name));
    }
    if (roster->origins.count > 1 && !trial->options.state.origin_column) {
        cli_find(self->table, CLI_FINDING_WARNING,
                 "overlap, if its %zu origins can have the same key. Then set origin_column",
                 roster->origins.count);
    }
}

/* Only the whole topic can tell whether a snapshot is whole, or reads every key. */
static void check_start(exam *self)
{
    const consumer_extent *cut = NULL;
    BASE_EACH (extent, &self->trial->extents) {
        cut = !cut && (*extent)->begin > 0 ? *extent : cut;
    }
    if (cut) {
        bool mendable = self->timeline.snapshots.count;
        cli_find(
            self->table, mendable ? CLI_FINDING_WARNING : CLI_FINDING_HOLD,
            "gap%s: %s has lost its beginning. Have the connector take a snapshot, or load the "
            "table with `zipchain import --full`",
            mendable ? ", unless Kafka still has all of its snapshot" : "", cut->topic);
    }
    bool repeated = false;
    BASE_EACH (snapshot, &self->timeline.snapshots) {
        repeated |= !snapshot->initial;
    }
    if (repeated) {
        cli_find(self->table, CLI_FINDING_WARNING,
                 "resnapshot, if a later snapshot left keys unread. Then answer `zipchain resolve "
                 "--table %s full`, or `skip` if it read only a part",
                 self->trial->name);
    }
}

static void check_output(exam *self)
{
    base_error err;
    if (consumer_history_check_stateless(self->options, self->trial->name, &err)) {
        return;
    }
    if (err.kind == BASE_HELD) {
        cli_find(self->table, CLI_FINDING_HOLD, "%s: %s", state_hold_names[err.code], err.message);
    } else {
        cli_find(self->table, CLI_FINDING_ERROR, "%s", err.message);
    }
}

static void list_nullable_defaults(const exam *self, const schema_plan *plan, base_strings *names)
{
    const schema_options *options = &self->trial->options.schema;
    BASE_EACH (step, &plan->steps) {
        if (step->action != SCHEMA_STEP_COLUMN || step->null_branch < 0) {
            continue;
        }
        const schema_layout_column *column = &plan->layout.items[step->slot - 1];
        if (column->fallback.size && base_strings_find(names, column->name) < 0 &&
            !schema_name_listed(&options->exclude, &options->renames, column->name)) {
            BASE_PUSH(names, base_strdup(column->name));
        }
    }
}

static void check_formats(exam *self)
{
    consumer_plans plans = {0};
    base_strings defaulted = {0};
    bool timeless = false, unordered = false;
    consumer_trial_plans(self->trial, &plans);
    BASE_EACH (plan, &plans) {
        list_nullable_defaults(self, *plan, &defaulted);
        timeless |= !(*plan)->time && !(*plan)->commit_time && !(*plan)->modified;
        unordered |= (*plan)->log == SCHEMA_LOG_NONE;
    }
    if (defaulted.count) {
        char *names = base_strings_join(&defaulted, ", ");
        cli_find(self->table, CLI_FINDING_WARNING,
                 "unless the converter has ignore.default.for.nullables=true, NULL arrives as the "
                 "column's default in: %s",
                 names);
        free(names);
    }
    if (timeless) {
        cli_find(self->table, CLI_FINDING_WARNING,
                 "its records lack the source's time, so a connector's delay moves changes to a "
                 "later date. Send that time, and name it with time = FIELD");
    }
    if (unordered) {
        cli_find(self->table, CLI_FINDING_WARNING,
                 "its records lack a log position, so one that is sent again can undo a later "
                 "change. Send the position, and name it with position = FIELDS");
    }
    base_strings_free(&defaulted);
    free(plans.items);
}

static void recall_state(exam *self)
{
    json_t *report = consumer_report_load(self->options, self->trial->name);
    const json_t *hold = json_object_get(report, "hold");
    if (json_is_object(hold)) {
        cli_find(self->table, CLI_FINDING_HOLD, "%s: %s", base_json_text(hold, "code"),
                 base_json_text(hold, "message"));
    }
    json_decref(report);
}

void cli_examine_table(const consumer_options *options, const consumer_trial *trial,
                       const json_t *retentions, json_t *table)
{
    exam self = {options, trial, table};
    state_timeline_init(&self.timeline, &trial->intake.roster, &trial->options.state);
    recall_state(&self);
    if (!trial->known) {
        check_output(&self);
        check_start(&self);
    }
    describe_topics(&self, retentions);
    check_records(&self);
    describe_columns(&self);
    check_formats(&self);
    state_timeline_free(&self.timeline);
}
