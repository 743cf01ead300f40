#include "admin/inspect/key_history.h"

#include "admin/inspect/findings.h"
#include "base/progress.h"
#include "config/routes.h"
#include "schema/key_words.h"
#include "sink/scan/consistent_read.h"
#include "sink/scan/merge.h"
#include "table/runtime.h"

typedef struct {
    consumer_story *story;
    const char *table, *origin_column;
    char *folder;
    char *const *words;
    size_t word_count;

    schema_key key; /* borrows the shape's names */
    schema_keys sought;
    BASE_ARRAY(size_t) open; /* the steps whose versions are open: one for each origin at most */
    size_t today;            /* the first step of the date being read */
} reader;

static bool parse_key(reader *self, base_error *err)
{
    const sink_shape *shape = &self->story->shape;
    base_strings *names = &self->key.names;
    self->key = shape->key;
    if (self->origin_column && strcmp(names->items[names->count - 1], self->origin_column) == 0) {
        names->count--;
    }
    schema_type types[SCHEMA_KEY_COLUMNS_MAX];
    for (size_t i = 0; i < names->count; i++) {
        types[i] = shape->columns[shape->key_columns[i]].type;
    }
    schema_keys_free(&self->sought);
    return schema_key_of_words(&self->key, types, self->words, self->word_count, &self->sought,
                               err) &&
           (self->sought.count == 1 ||
            BASE_FAIL(err, BASE_USAGE, "history takes one key, and those are %zu",
                      self->sought.count));
}

static bool has_origins(const reader *self)
{
    return self->key.names.count < self->story->shape.key.names.count;
}

static const schema_value *keep_values(consumer_story *story, const schema_value *values)
{
    schema_value *kept = base_arena_alloc(&story->memory, story->shape.count, sizeof *kept);
    for (size_t i = 0; i < story->shape.count; i++) {
        kept[i] = values[i];
        if (values[i].kind >= SCHEMA_TEXT) {
            kept[i].bytes = base_arena_copy(&story->memory, values[i].bytes);
        }
    }
    return kept;
}

static consumer_step *open_step(const reader *self, base_bytes key)
{
    BASE_EACH (index, &self->open) {
        if (base_bytes_equal(self->story->steps.items[*index].key, key)) {
            return &self->story->steps.items[*index];
        }
    }
    return NULL;
}

/* It counts as a deletion until a version follows it. */
static bool take_closed(reader *self, const sink_version *row, base_error *err)
{
    consumer_story *story = self->story;
    consumer_step *step = open_step(self, row->key);
    if (!step || step->date != row->start) {
        return BASE_FAIL(err, BASE_FAILED, "it %s", sink_break_text(SINK_BREAK_UNOPENED));
    }
    step->closed = row->date;
    BASE_KEEP(index, &self->open, &story->steps.items[*index] != step);
    BASE_PUSH(&story->steps,
              {CONSUMER_DELETED, row->date, BASE_DATE_NEVER, step->values, .key = step->key});
    return true;
}

/* The deletion that a new version turns into an update. On the date when the origin column came,
 * that is the row which had none. */
static consumer_step *replaced_step(const reader *self, base_bytes key)
{
    const consumer_story *story = self->story;
    size_t origin = story->shape.key_columns[story->shape.key.names.count - 1];
    for (size_t i = self->today; i < story->steps.count; i++) {
        consumer_step *step = &story->steps.items[i];
        if (step->kind == CONSUMER_DELETED &&
            (base_bytes_equal(step->key, key) || step->values[origin].kind == SCHEMA_NULL)) {
            return step;
        }
    }
    return NULL;
}

static bool take_opened(reader *self, const sink_version *row, base_error *err)
{
    consumer_story *story = self->story;
    if (open_step(self, row->key)) {
        return BASE_FAIL(err, BASE_FAILED, "it %s", sink_break_text(SINK_BREAK_CROSSED));
    }
    consumer_step *step = replaced_step(self, row->key);
    const schema_value *previous = step ? step->values : NULL;
    step = step ? step : BASE_PUSH(&story->steps, {0});
    *step = (consumer_step){.kind = previous ? CONSUMER_UPDATED : CONSUMER_INSERTED,
                            .date = row->date,
                            .closed = BASE_DATE_NEVER,
                            .values = keep_values(story, row->values),
                            .previous = previous,
                            .key = base_arena_copy(&story->memory, row->key)};
    BASE_PUSH(&self->open, (size_t)(step - story->steps.items));
    return true;
}

static bool search_side(reader *self, const sink_edition *edition, bool closed, base_error *err)
{
    sink_side side;
    sink_side_init(&side, edition, closed, &self->story->shape, closed);
    bool ok = sink_side_find(&side, &self->key, base_buffer_bytes(self->sought.items), err);
    while (ok && side.valid) {
        ok = (closed ? take_closed : take_opened)(self, &side.version, err) &&
             sink_side_next(&side, err);
    }
    sink_side_free(&side);
    return ok;
}

/* A trace names one change for a key, so it cannot tell apart origins that have the key at once. */
static bool trace_step(reader *self, base_date date, base_error *err)
{
    consumer_story *story = self->story;
    if (story->steps.count != self->today + 1) {
        return true;
    }
    consumer_step *step = &story->steps.items[self->today];
    return self->open.count > (step->kind != CONSUMER_DELETED) ||
           consumer_trace(self->folder, story->shape.edition.manifest, date,
                          base_buffer_bytes(self->sought.items), &step->cause, err);
}

/* Only an open row can close, and only a key without one can open. So most dates cost one search.
 */
static bool read_date(reader *self, base_date date, base_error *err)
{
    sink_edition edition;
    self->today = self->story->steps.count;
    bool ok =
        sink_edition_read(&edition, self->folder, date, err) &&
        (self->open.count == 0 || search_side(self, &edition, true, err)) &&
        ((self->open.count && !has_origins(self)) || search_side(self, &edition, false, err)) &&
        trace_step(self, date, err);
    sink_edition_free(&edition);
    if (!ok && err->kind == BASE_FAILED) {
        consumer_blame_date(self->table, date, err);
    }
    return ok;
}

static bool attempt(void *context, base_date first, base_date last, base_error *err)
{
    reader *self = context;
    consumer_story *story = self->story;
    consumer_story_free(story);
    story->first = first;
    self->open.count = 0;
    bool ok = sink_shape_read(&story->shape, self->folder, last, err) &&
              (story->shape.count == 0 || parse_key(self, err));
    base_progress progress =
        base_progress_begin(self->table, "dates", (uint64_t)(last - first) + 1);
    for (base_date date = first; ok && story->shape.count && date <= last; date++) {
        base_progress_show(&progress, (uint64_t)(date - first));
        ok = read_date(self, date, err);
    }
    base_progress_end(&progress);
    return ok;
}

bool consumer_story_read(consumer_story *story, const consumer_options *options, const char *table,
                         char *const *words, size_t word_count, base_error *err)
{
    *story = (consumer_story){0};
    reader self = {.story = story,
                   .table = table,
                   .origin_column = consumer_table_section(options, table)->state.origin_column,
                   .folder = consumer_output_path(options, table),
                   .words = words,
                   .word_count = word_count};
    bool ok = sink_read_steadily(self.folder, BASE_DATE_NEVER, attempt, &self, err);
    schema_keys_free(&self.sought);
    free(self.open.items);
    free(self.folder);
    return ok;
}

void consumer_story_free(consumer_story *story)
{
    free(story->steps.items);
    sink_shape_free(&story->shape);
    base_arena_free(&story->memory);
    *story = (consumer_story){0};
}
