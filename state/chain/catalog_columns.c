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

bool state_roster_column_ddl(state_roster *roster, uint32_t origin, const schema_ddl_action *action,
                             base_date date, const state_stamp *stamp)
{
    BASE_ASSERT(schema_ddl_is_column_verb(action->verb));
    state_column_ddl ddl = ddl_of(origin, action, date < roster->horizon ? BASE_DATE_ALWAYS : date);
    ddl.stamp = *stamp;
    BASE_EACH (known, &roster->columns.ddl) {
        if (is_same_clause(known, &ddl)) {
            state_column_ddl_free(&ddl);
            return false;
        }
    }
    BASE_PUSH(&roster->columns.ddl, ddl);
    return true;
}

static int compare_places(const void *left, const void *right)
{
    const state_watermark *a = left, *b = right;
    return a->lane != b->lane   ? BASE_ORDER(a->lane, b->lane)
           : a->read != b->read ? BASE_ORDER(a->read, b->read)
                                : BASE_ORDER(a->date, b->date);
}

typedef struct {
    uint32_t origin;
    base_bytes stamp;
    const state_watermark *watermark; /* NULL for DDL */
} entry;

static int compare_entries(const void *left, const void *right, void *roster)
{
    const entry *a = left, *b = right;
    int order = BASE_ORDER(a->origin, b->origin);
    order = order ? order : state_roster_compare(roster, a->origin, a->stamp, b->stamp);
    return order ? order : BASE_ORDER((uintptr_t)a->watermark, (uintptr_t)b->watermark);
}

state_watermarks state_roster_watermarks(const state_roster *roster, base_date horizon)
{
    BASE_ARRAY(entry) entries = {0};
    BASE_EACH (ddl, &roster->columns.ddl) {
        BASE_PUSH(&entries, {ddl->origin, state_stamp_bytes(&ddl->stamp)});
    }
    BASE_EACH (mark, &roster->columns.watermarks) {
        BASE_PUSH(&entries,
                  {roster->lanes.items[mark->lane].origin, state_stamp_bytes(&mark->stamp), mark});
    }
    if (entries.count) {
        qsort_r(entries.items, entries.count, sizeof *entries.items, compare_entries,
                (void *)roster);
    }
    state_watermarks kept = {0};
    const state_watermark *previous[2] = {0}; /* by `read` */
    BASE_EACH (next, &entries) {
        const state_watermark *mark = next->watermark;
        if (!mark) {
            previous[false] = previous[true] = NULL;
            continue;
        }
        if (mark->date >= horizon || !previous[mark->read] ||
            previous[mark->read]->lane != mark->lane) {
            BASE_PUSH(&kept, *mark);
        }
        previous[mark->read] = mark;
    }
    free(entries.items);
    BASE_SORT(&kept, compare_places);
    return kept;
}

/* The first watermark that does not sort before `wanted`. */
static size_t lower_bound(const state_watermarks *marks, const state_watermark *wanted)
{
    size_t low = 0, high = marks->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_places(&marks->items[middle], wanted) < 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static void find_watermark(state_column_log *log, const state_watermark *wanted)
{
    state_watermarks *marks = &log->watermarks;
    size_t at = log->recent = lower_bound(marks, wanted);
    if (at == marks->count || compare_places(&marks->items[at], wanted) != 0) {
        BASE_PUSH(marks, *wanted);
        memmove(marks->items + at + 1, marks->items + at, (marks->count - at - 1) * sizeof *wanted);
        marks->items[at] = *wanted;
    }
}

void state_roster_raise_watermark(state_roster *roster, uint32_t lane, bool read, base_date date,
                                  const state_stamp *stamp, const state_stamp_fields *fields)
{
    state_column_log *log = &roster->columns;
    state_watermark *mark = log->watermarks.count ? &log->watermarks.items[log->recent] : NULL;
    if (!mark || mark->lane != lane || mark->read != read || mark->date != date) {
        find_watermark(log, &(state_watermark){lane, read, date});
        mark = &log->watermarks.items[log->recent];
    }
    int order = state_roster_compare_fields(roster, roster->lanes.items[lane].origin, fields,
                                            &mark->fields);
    if (order ? order > 0
              : base_bytes_compare(state_stamp_bytes(stamp), state_stamp_bytes(&mark->stamp)) > 0) {
        mark->fields = *fields;
        base_copy(mark->stamp.data, stamp->data, stamp->size);
        mark->stamp.size = stamp->size;
    }
}

json_t *state_roster_save_columns(const state_roster *roster, base_date horizon)
{
    json_t *saved = json_pack("{si}", "unlogged_lanes", roster->columns.unlogged_lanes);
    BASE_EACH (ddl, &roster->columns.ddl) {
        base_json_append(saved, "ddl",
                         json_pack("{si si so si ss ss* si ss*}", "origin", ddl->origin, "date",
                                   ddl->date, "stamp",
                                   base_json_of_hex(state_stamp_bytes(&ddl->stamp)), "verb",
                                   ddl->verb, "column", ddl->column, "new_column", ddl->new_column,
                                   "default", ddl->default_kind, "constant", ddl->constant));
    }
    state_watermarks marks = state_roster_watermarks(roster, horizon);
    BASE_EACH (mark, &marks) {
        base_json_append(saved, "watermarks",
                         json_pack("{si sb si so}", "lane", mark->lane, "read", mark->read, "date",
                                   mark->date, "stamp",
                                   base_json_of_hex(state_stamp_bytes(&mark->stamp))));
    }
    free(marks.items);
    return saved;
}

static bool load_ddl(const json_t *saved, state_roster *roster)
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
    state_column_ddl *ddl = BASE_PUSH(&roster->columns.ddl,
                                      ddl_of((uint32_t)base_json_integer(saved, "origin"), &action,
                                             (base_date)base_json_integer(saved, "date")));
    return state_stamp_load(json_object_get(saved, "stamp"), &ddl->stamp) &&
           ddl->origin < roster->origins.count;
}

static bool load_watermark(const json_t *saved, state_roster *roster)
{
    uint32_t lane = (uint32_t)base_json_integer(saved, "lane");
    state_stamp stamp;
    if (lane >= roster->lanes.count || !state_stamp_load(json_object_get(saved, "stamp"), &stamp)) {
        return false;
    }
    state_stamp_fields fields = state_stamp_read(state_stamp_bytes(&stamp));
    state_roster_raise_watermark(roster, lane, base_json_flag(saved, "read"),
                                 (base_date)base_json_integer(saved, "date"), &stamp, &fields);
    return true;
}

bool state_roster_load_columns(const json_t *saved, state_roster *roster)
{
    size_t index;
    const json_t *item;
    bool ok = true;
    roster->columns.unlogged_lanes =
        (uint32_t)(saved ? (size_t)base_json_integer(saved, "unlogged_lanes")
                         : roster->lanes.count);
    json_array_foreach (json_object_get(saved, "ddl"), index, item) {
        ok = ok && load_ddl(item, roster);
    }
    json_array_foreach (json_object_get(saved, "watermarks"), index, item) {
        ok = ok && load_watermark(item, roster);
    }
    return ok;
}
