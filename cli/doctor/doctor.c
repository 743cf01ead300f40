#include <libgen.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "cli/command.h"
#include "cli/doctor/findings.h"
#include "cli/doctor/names.h"
#include "cli/doctor/table.h"
#include "consumer/retention.h"
#include "storage/storage.h"

typedef struct {
    const cli_call *call;
    const consumer_options *options;
    json_t *report, *retentions;
    consumer_clock clock;
    schema_registry *registry;
    bool registry_out; /* and that is among the findings */
    consumer_routes *routes;
    consumer_client *client;
    consumer_survey survey;
    consumer_trials trials;
} visit;

/* A folder that is absent will be made, in the nearest one above it that is not. */
static void check_folder(visit *self, const char *setting, const char *folder)
{
    char *copy = base_strdup(folder), *nearest = copy;
    while (!base_exists(nearest) && strcmp(nearest, ".") != 0) {
        nearest = dirname(nearest);
    }
    char *inside = base_format("%s/.", nearest);
    base_error err;
    if (access(inside, W_OK | X_OK) == 0) {
        cli_find(self->report, CLI_FINDING_OK, "%s: %s can be written", setting, folder);
    } else {
        base_error_set_errno(&err, "%s: this user cannot write to %s", setting, nearest);
        cli_find(self->report, CLI_FINDING_ERROR, "%s", err.message);
    }
    free(inside);
    free(copy);
}

static void check_output(visit *self)
{
    const char *folder = self->options->output_folder;
    base_error err;
    if (!sink_is_url(folder)) {
        check_folder(self, "output.dir", folder);
    } else if (sink_store_probe(&err)) {
        cli_find(self->report, CLI_FINDING_OK, "output.dir: %s can be read; writing was not tried",
                 folder);
    } else {
        cli_find(self->report, CLI_FINDING_ERROR, "output.dir: %s", err.message);
    }
}

static bool has_fetched_a_schema(const visit *self)
{
    bool any = false;
    BASE_EACH (trial, &self->trials) {
        any |= (*trial)->values.plans.count || (*trial)->registered.steps.count;
    }
    return any;
}

/* Any answer but an outage will do, also that there is no such schema. This is the last resort,
 * because the user may have the right to read only the topics' own schemas. */
static bool probe_registry(visit *self, base_error *err)
{
    const schema_tree *unused;
    return schema_registry_get(self->registry, &(schema_id){.number = 1}, &unused, err) ||
           err->kind == BASE_INVALID;
}

static void check_registry(visit *self)
{
    const schema_registry_options *options = &self->options->registry;
    base_error err;
    if (self->registry_out || !schema_registry_is_remote(options)) {
        return;
    }
    if (has_fetched_a_schema(self) || probe_registry(self, &err)) {
        char *place = base_url_public(options->location);
        cli_find(self->report, CLI_FINDING_OK, "the registry at %s answers", place);
        free(place);
    } else {
        cli_find(self->report, CLI_FINDING_ERROR, "%s", err.message);
    }
}

static bool check_kafka(visit *self)
{
    consumer_survey *survey = &self->survey;
    *survey = (consumer_survey){consumer_client_handle(self->client), self->routes};
    consumer_survey_run(survey);
    if (!survey->ok) {
        /* No partition is started, so this only collects the client's complaints. */
        consumer_client_poll(self->client, 0, &(consumer_receiver){0});
        consumer_survey_explain(survey, consumer_client_trouble(self->client));
        cli_find(self->report, CLI_FINDING_ERROR, "%s", survey->err.message);
        return false;
    }
    cli_find(self->report, CLI_FINDING_OK, "Kafka answers, with %zu partition(s) to read",
             survey->extents.count);
    base_error err;
    if (!consumer_retention_ask(survey, self->retentions, &err)) {
        cli_find(self->report, CLI_FINDING_WARNING,
                 "retention and compaction are not checked, which takes the right DescribeConfigs: "
                 "%s",
                 err.message);
    }
    return true;
}

static consumer_trial *find_trial(visit *self, const char *table)
{
    BASE_EACH (trial, &self->trials) {
        if (strcmp((*trial)->name, table) == 0) {
            return *trial;
        }
    }
    return *BASE_PUSH(&self->trials,
                      consumer_trial_new(self->options, table, &self->clock, self->registry));
}

static int compare_trials(const void *left, const void *right)
{
    return strcmp((*(consumer_trial *const *)left)->name, (*(consumer_trial *const *)right)->name);
}

static void list_trials(visit *self)
{
    BASE_EACH (section, &self->options->tables) {
        if (section->topics.count) {
            find_trial(self, section->name);
        }
    }
    BASE_EACH (extent, &self->survey.extents) {
        consumer_trial *trial = find_trial(self, extent->table);
        BASE_PUSH(&trial->extents, extent);
    }
    BASE_SORT(&self->trials, compare_trials);
}

static void ask_registry_instead(visit *self, consumer_trial *trial, json_t *table)
{
    /* A table with no partitions is there because its section lists topics. */
    const char *topic =
        trial->extents.count ? trial->extents.items[0]->topic : trial->options.topics.items[0];
    base_error err;
    if (topic[0] == '^') {
        return;
    }
    if (consumer_trial_assume(trial, topic, &err)) {
        cli_find(table, CLI_FINDING_OK, "no records were read, so the columns are the registry's");
        return;
    }
    self->registry_out = err.kind != BASE_INVALID;
    cli_find(table, self->registry_out ? CLI_FINDING_ERROR : CLI_FINDING_WARNING,
             "no records were read, and the registry cannot stand in: %s", err.message);
}

static void check_sources(visit *self)
{
    BASE_EACH (each, &self->clock.sources) {
        const consumer_source *source = *each;
        int64_t silent_days = (base_wall_ms() - source->last_record_ms) / BASE_DAY_MS;
        if (silent_days > 0 && !source->idle_ms &&
            base_strings_find(&self->options->defaults.state.retired, source->name) < 0) {
            cli_find(self->report, CLI_FINDING_WARNING,
                     "the newest sampled change of source %s is %lld day(s) old, and dates close "
                     "only after a later one. Check its connector; if it is only quiet, add a "
                     "heartbeat table or set idle in its [source] section",
                     source->name, (long long)silent_days);
        }
    }
}

static void check_tables(visit *self)
{
    base_error err;
    list_trials(self);
    if (!consumer_sample(self->client, &self->trials, &self->registry_out, &err)) {
        cli_find(self->report, CLI_FINDING_ERROR, "%s", err.message);
    }
    BASE_EACH (trial, &self->trials) {
        json_t *table = json_pack("{ss s[] s[] s[] s[] s[]}", "table", (*trial)->name, "topics",
                                  "origins", "key", "columns", "findings");
        if (!(*trial)->sampled && !self->registry_out) {
            ask_registry_instead(self, *trial, table);
        }
        cli_check_own_columns(self->options, *trial, table);
        cli_examine_table(self->options, *trial, self->retentions, table);
        base_json_append(self->report, "tables", table);
    }
    cli_check_shared_names(self->options, &self->trials, self->report);
    check_sources(self);
}

static bool conclude(const visit *self, base_error *err)
{
    if (cli_value(self->call, "json")) {
        cli_print_json(self->report);
    } else {
        cli_findings_print(self->report);
    }
    /* The output has said it all. */
    if (cli_findings_count(self->report, CLI_FINDING_ERROR)) {
        return BASE_FAIL(err, BASE_FAILED, "%s", "");
    }
    return !cli_findings_count(self->report, CLI_FINDING_HOLD) ||
           BASE_FAIL(err, BASE_HELD, "%s", "");
}

static void leave(visit *self)
{
    consumer_client_close(self->client);
    BASE_EACH (trial, &self->trials) {
        consumer_trial_free(*trial);
    }
    free(self->trials.items);
    consumer_survey_free(&self->survey);
    consumer_routes_free(self->routes);
    schema_registry_free(self->registry);
    consumer_clock_free(&self->clock);
    json_decref(self->retentions);
    json_decref(self->report);
}

static bool run(const cli_call *call, base_error *err)
{
    const consumer_options *options = call->options;
    visit self = {call,
                  options,
                  json_pack("{s[] s[]}", "findings", "tables"),
                  json_object(),
                  {{options->day_start_seconds}, options->grace_ms, options->settle_ms},
                  schema_registry_new(&options->registry, NULL, false)};
    /* What the intake would log is among the findings. */
    base_log_from(options->log_level == BASE_LOG_DEBUG ? BASE_LOG_DEBUG : BASE_LOG_ERROR);
    bool ok = consumer_routes_new(options, &self.routes, err) &&
              consumer_client_open(options, true, &self.client, err);
    if (ok) {
        check_folder(&self, "state.dir", options->state_folder);
        check_output(&self);
        if (check_kafka(&self)) {
            check_tables(&self);
        }
        check_registry(&self);
        ok = conclude(&self, err);
    }
    leave(&self);
    return ok;
}

const cli_command cli_doctor = {
    .name = "doctor",
    .summary = "Check the connections, topics, keys and types, and name the holds to come.",
    .details =
        "Reads a sample of each topic, changes nothing, and needs no state. Exits 1 if it finds\n"
        "an error, else 3 if a table is held or would be.\n",
    .options = {{"json", NULL, "print JSON"}},
    .needs = CLI_NEEDS_FOLDERS | CLI_NEEDS_CALENDAR | CLI_NEEDS_SOURCE,
    .run = run,
};
