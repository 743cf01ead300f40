#include "state/chain/catalog_columns.h"

#include "base/json.h"
#include "schema/names.h"
#include "state/chain/order.h"

static state_column_ddl ddl_of(uint32_t origin, const schema_ddl_action *action, base_date date)
{
    return (state_column_ddl){.origin = origin,
                              .date = date,
                              .verb = action->verb,
                              .column = schema_name_lower(action->column),
                              .new_column =
                                  action->new_column ? schema_name_lower(action->new_column) : NULL,
                              .default_kind = action->default_kind,
                              .constant = action->constant ? base_strdup(action->constant) : NULL};
}

/* A statement that is delivered again has another offset, and may have another clock. */
static bool is_same_clause(const state_column_ddl *a, const state_column_ddl *b)
{
    return a->origin == b->origin && a->verb == b->verb && strcmp(a->column, b->column) == 0 &&
           state_same_statement(state_stamp_bytes(&a->stamp), state_stamp_bytes(&b->stamp));
}

bool state_catalog_column_ddl(state_source_catalog *catalog, uint32_t origin,
                              const schema_ddl_action *action, base_date date,
                              const state_stamp *stamp)
{
    BASE_ASSERT(schema_ddl_is_column_verb(action->verb));
    state_column_ddl ddl =
        ddl_of(origin, action, date < catalog->horizon ? BASE_DATE_ALWAYS : date);
    ddl.stamp = *stamp;
    BASE_EACH (known, &catalog->columns.ddl) {
        if (is_same_clause(known, &ddl)) {
            state_column_ddl_free(&ddl);
            return false;
        }
    }
    BASE_PUSH(&catalog->columns.ddl, ddl);
    return true;
}

static int compare_places(const void *left, const void *right)
{
    const state_latest_row *a = left, *b = right;
    return a->substream != b->substream ? BASE_ORDER(a->substream, b->substream)
           : a->read != b->read         ? BASE_ORDER(a->read, b->read)
                                        : BASE_ORDER(a->date, b->date);
}

typedef struct {
    uint32_t origin;
    base_bytes stamp;
    const state_latest_row *latest_row; /* NULL for DDL */
} entry;

static int compare_entries(const void *left, const void *right, void *catalog)
{
    const entry *a = left, *b = right;
    int order = BASE_ORDER(a->origin, b->origin);
    order = order ? order : state_catalog_compare(catalog, a->origin, a->stamp, b->stamp);
    return order ? order : BASE_ORDER((uintptr_t)a->latest_row, (uintptr_t)b->latest_row);
}

state_latest_rows state_catalog_latest_rows(const state_source_catalog *catalog, base_date horizon)
{
    BASE_ARRAY(entry) entries = {0};
    BASE_EACH (ddl, &catalog->columns.ddl) {
        BASE_PUSH(&entries, {ddl->origin, state_stamp_bytes(&ddl->stamp)});
    }
    BASE_EACH (latest, &catalog->columns.latest_rows) {
        BASE_PUSH(&entries, {catalog->substreams.items[latest->substream].origin,
                             state_stamp_bytes(&latest->stamp), latest});
    }
    if (entries.count) {
        qsort_r(entries.items, entries.count, sizeof *entries.items, compare_entries,
                (void *)catalog);
    }
    state_latest_rows kept = {0};
    const state_latest_row *previous[2] = {0}; /* by `read` */
    BASE_EACH (next, &entries) {
        const state_latest_row *latest = next->latest_row;
        if (!latest) {
            previous[false] = previous[true] = NULL;
            continue;
        }
        if (latest->date >= horizon || !previous[latest->read] ||
            previous[latest->read]->substream != latest->substream) {
            BASE_PUSH(&kept, *latest);
        }
        previous[latest->read] = latest;
    }
    free(entries.items);
    BASE_SORT(&kept, compare_places);
    return kept;
}

/* The first latest row that does not sort before `wanted`. */
static size_t lower_bound(const state_latest_rows *latest_rows, const state_latest_row *wanted)
{
    size_t low = 0, high = latest_rows->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_places(&latest_rows->items[middle], wanted) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void find_latest_row(state_column_log *log, const state_latest_row *wanted)
{
    state_latest_rows *latest_rows = &log->latest_rows;
    size_t at = log->recent = lower_bound(latest_rows, wanted);
    if (at == latest_rows->count || compare_places(&latest_rows->items[at], wanted) != 0) {
        BASE_PUSH(latest_rows, *wanted);
        memmove(latest_rows->items + at + 1, latest_rows->items + at,
                (latest_rows->count - at - 1) * sizeof *wanted);
        latest_rows->items[at] = *wanted;
    }
}

void state_catalog_note_row(state_source_catalog *catalog, uint32_t substream, bool read,
                            base_date date, const state_stamp *stamp,
                            const state_stamp_fields *fields)
{
    state_column_log *log = &catalog->columns;
    state_latest_row *latest = log->latest_rows.count ? &log->latest_rows.items[log->recent] : NULL;
    if (!latest || latest->substream != substream || latest->read != read || latest->date != date) {
        find_latest_row(log, &(state_latest_row){substream, read, date});
        latest = &log->latest_rows.items[log->recent];
    }
    int order = state_catalog_compare_fields(catalog, catalog->substreams.items[substream].origin,
                                             fields, &latest->fields);
    if (order
            ? order > 0
            : base_bytes_compare(state_stamp_bytes(stamp), state_stamp_bytes(&latest->stamp)) > 0) {
        latest->fields = *fields;
        base_copy(latest->stamp.data, stamp->data, stamp->size);
        latest->stamp.size = stamp->size;
    }
}

json_t *state_catalog_save_columns(const state_source_catalog *catalog, base_date horizon)
{
    json_t *saved = json_pack("{si}", "unlogged_lanes", catalog->columns.unlogged_substreams);
    BASE_EACH (ddl, &catalog->columns.ddl) {
        base_json_append(saved, "ddl",
                         json_pack("{si si so si ss ss* si ss*}", "origin", ddl->origin, "date",
                                   ddl->date, "stamp",
                                   base_json_of_hex(state_stamp_bytes(&ddl->stamp)), "verb",
                                   ddl->verb, "column", ddl->column, "new_column", ddl->new_column,
                                   "default", ddl->default_kind, "constant", ddl->constant));
    }
    state_latest_rows latest_rows = state_catalog_latest_rows(catalog, horizon);
    BASE_EACH (latest, &latest_rows) {
        base_json_append(saved, "watermarks",
                         json_pack("{si sb si so}", "lane", latest->substream, "read", latest->read,
                                   "date", latest->date, "stamp",
                                   base_json_of_hex(state_stamp_bytes(&latest->stamp))));
    }
    free(latest_rows.items);
    return saved;
}

static bool load_ddl(const json_t *saved, state_source_catalog *catalog)
{
    const schema_ddl_action action = {.verb = (schema_ddl_verb)base_json_integer(saved, "verb"),
                                      .column = (char *)base_json_text(saved, "column"),
                                      .new_column = (char *)base_json_text(saved, "new_column"),
                                      .default_kind =
                                          (schema_ddl_default)base_json_integer(saved, "default"),
                                      .constant = (char *)base_json_text(saved, "constant")};
    if (!action.column || (action.verb == SCHEMA_DDL_RENAME_COLUMN && !action.new_column)) {
        return false;
    }
    state_column_ddl *ddl = BASE_PUSH(&catalog->columns.ddl,
                                      ddl_of((uint32_t)base_json_integer(saved, "origin"), &action,
                                             (base_date)base_json_integer(saved, "date")));
    return state_stamp_load(json_object_get(saved, "stamp"), &ddl->stamp) &&
           ddl->origin < catalog->origins.count;
}

static bool load_latest_row(const json_t *saved, state_source_catalog *catalog)
{
    uint32_t substream = (uint32_t)base_json_integer(saved, "lane");
    state_stamp stamp;
    if (substream >= catalog->substreams.count ||
        !state_stamp_load(json_object_get(saved, "stamp"), &stamp)) {
        return false;
    }
    state_stamp_fields fields = state_stamp_read(state_stamp_bytes(&stamp));
    state_catalog_note_row(catalog, substream, base_json_flag(saved, "read"),
                           (base_date)base_json_integer(saved, "date"), &stamp, &fields);
    return true;
}

bool state_catalog_load_columns(const json_t *saved, state_source_catalog *catalog)
{
    size_t index;
    const json_t *item;
    bool ok = true;
    catalog->columns.unlogged_substreams =
        (uint32_t)(saved ? (size_t)base_json_integer(saved, "unlogged_lanes")
                         : catalog->substreams.count);
    json_array_foreach (json_object_get(saved, "ddl"), index, item) {
        ok = ok && load_ddl(item, catalog);
    }
    json_array_foreach (json_object_get(saved, "watermarks"), index, item) {
        ok = ok && load_latest_row(item, catalog);
    }
    return ok;
}
