#include "consumer/scan.h"

#include <unistd.h>

#include "base/progress.h"

enum {
    RETRY_US = 500000
};

typedef struct {
    const consumer_options *options;
    const consumer_scanner *scanner;
    consumer_survey survey;
    consumer_reading reading;
    base_progress progress;
    int64_t advanced_ms;
    base_error *err; /* also keeps the latest cause of an outage */
} scan;

static bool has_patience(scan *self)
{
    const char *trouble = consumer_client_trouble(self->reading.client);
    if (base_steady_ms() - self->advanced_ms < self->options->timeout_ms) {
        return true;
    }
    base_error cause = *self->err;
    return BASE_FAIL(self->err, BASE_UNAVAILABLE,
                     "%.400s%s%.500s; gave up after %g s (source.timeout)", cause.message,
                     *trouble ? ": " : "", trouble, (double)self->options->timeout_ms / 1000);
}

static bool feeds(const consumer_extent *extent, const char *table)
{
    return !table || !extent->table || strcmp(extent->table, table) == 0;
}

static const consumer_extents *extents_of(const scan *self)
{
    return self->scanner->sources ? &self->survey.schema_changes : &self->survey.extents;
}

static bool is_surveyed(scan *self, const char *table)
{
    consumer_survey_run(&self->survey);
    consumer_client_poll(self->reading.client, 0, &(consumer_receiver){0});
    if (!self->survey.ok) {
        *self->err = self->survey.err;
        return false;
    }
    BASE_EACH (extent, extents_of(self)) {
        if (feeds(extent, table) && (extent->begin < 0 || extent->end < 0)) {
            return BASE_FAIL(self->err, BASE_UNAVAILABLE,
                             "%s partition %d has no leader that answers", extent->topic,
                             extent->partition);
        }
    }
    return true;
}

static bool plan(scan *self, const char *table)
{
    const consumer_scanner *scanner = self->scanner;
    while (!is_surveyed(self, table)) {
        if (self->err->kind != BASE_UNAVAILABLE || !has_patience(self)) {
            return false;
        }
        usleep(RETRY_US);
    }
    BASE_EACH (extent, extents_of(self)) {
        consumer_stretch stretch = {extent};
        if (feeds(extent, table) && !scanner->plan(scanner->context, extent, &stretch, self->err)) {
            return false;
        }
        if (!consumer_stretch_is_empty(&stretch)) {
            BASE_PUSH(&self->reading.stretches, stretch);
            self->progress.total += (uint64_t)(stretch.until - stretch.from);
        }
    }
    return true;
}

static bool take(void *context, const consumer_stretch *stretch, const consumer_record *record,
                 base_error *err)
{
    const scan *self = context;
    return record->offset >= stretch->until ||
           self->scanner->take(self->scanner->context, stretch->owner, record, err);
}

static bool read_stretches(scan *self)
{
    consumer_reading *reading = &self->reading;
    base_error_set(self->err, BASE_UNAVAILABLE, "Kafka sends no records");
    self->advanced_ms = base_steady_ms();
    while (consumer_reading_left(reading)) {
        uint64_t passed = reading->passed;
        if (!consumer_reading_turn(reading, CONSUMER_TURN_MS, self->err)) {
            if (self->err->kind != BASE_UNAVAILABLE) {
                return false;
            }
            usleep(RETRY_US);
        }
        if (reading->passed > passed) {
            self->advanced_ms = base_steady_ms();
            base_progress_show(&self->progress, reading->passed);
        } else if (!has_patience(self)) {
            return false;
        }
    }
    return true;
}

bool consumer_scan(const consumer_options *options, const char *table,
                   const consumer_scanner *scanner, base_error *err)
{
    scan self = {options,
                 scanner,
                 .reading = {.take = take, .context = &self},
                 .progress = base_progress_begin("reading the topics", "records", 0),
                 .advanced_ms = base_steady_ms(),
                 .err = err};
    consumer_routes *routes = NULL;
    bool ok = consumer_routes_new(options, &routes, err) &&
              consumer_client_open(options, true, &self.reading.client, err);
    if (ok) {
        self.survey = (consumer_survey){consumer_client_handle(self.reading.client), routes};
    }
    for (size_t i = 0; scanner->sources && i < scanner->sources->count; i++) {
        BASE_PUSH(&self.survey.sources, base_strdup(scanner->sources->items[i]));
    }
    ok = ok && plan(&self, table) && read_stretches(&self);
    base_progress_end(&self.progress);
    consumer_reading_clear(&self.reading);
    consumer_survey_free(&self.survey);
    consumer_client_close(self.reading.client);
    consumer_routes_free(routes);
    return ok;
}
