#include "sink/scan/merge.h"

const char *sink_break_text(sink_break_kind kind)
{
    static const char *const texts[] = {
        [SINK_BREAK_UNOPENED] = "closes a row that is not open",
        [SINK_BREAK_CROSSED] = "opens a key that is open already",
        [SINK_BREAK_ALTERED] = "closes a row with other values than it opened with",
    };
    return texts[kind];
}

bool sink_version_agrees(const sink_merge_rules *rules, const sink_version *open,
                         const schema_value *values, const bool *compared)
{
    for (size_t i = 0; i < rules->shape->count; i++) {
        if ((!compared || compared[i]) && open->start >= rules->stable_since[i] &&
            !schema_value_equal(&open->values[i], &values[i])) {
            return false;
        }
    }
    return true;
}

/* The sides of one key come out in the order of time, which is that of their indices. */
static inline bool precedes(const void *context, size_t side, size_t other)
{
    const sink_side *sides = context, *a = &sides[side], *b = &sides[other];
    int order = BASE_ORDER(a->digits, b->digits);
    order = order ? order : base_bytes_compare(a->version.key, b->version.key);
    return order ? order < 0 : side < other;
}

static bool same_key(const sink_side *a, const sink_side *b)
{
    return a->digits == b->digits && base_bytes_equal(a->version.key, b->version.key);
}

static void push(sink_merge *merge, const sink_side *side)
{
    base_heap_push(&merge->heap, (size_t)(side - merge->sides), precedes, merge->sides);
}

static sink_side *pop(sink_merge *merge)
{
    sink_side *least = &merge->sides[merge->heap.items[0]];
    base_heap_settle(&merge->heap, false, precedes, merge->sides);
    return least;
}

void sink_merge_init(sink_merge *merge, const sink_merge_rules *rules, base_date first,
                     const sink_edition *layers, size_t count)
{
    *merge = (sink_merge){rules, first, .failed = BASE_DATE_NEVER};
    merge->side_count = merge->hit_count = 2 * count;
    merge->sides = base_alloc(merge->side_count, sizeof *merge->sides);
    merge->hits = base_alloc(merge->side_count, sizeof(sink_side *));
    for (size_t i = 0; i < merge->side_count; i++) {
        bool closed = i % 2 == 0;
        merge->hits[i] = &merge->sides[i];
        sink_side_init(merge->hits[i], &layers[i / 2], closed, merge->rules->shape,
                       closed && !merge->rules->report);
    }
}

/* Most keys are only in the oldest layer, whose side therefore stays out of the heap while it has
 * the least key. */
static bool gather_hits(sink_merge *merge, base_error *err)
{
    sink_side *leader = NULL;
    for (size_t i = merge->hit_count; i--;) {
        sink_side *side = merge->hits[i];
        if (!sink_side_next(side, err)) {
            merge->failed = side->edition->date;
            return false;
        }
        if (side->valid && i > 0) {
            push(merge, side);
        }
        leader = side->valid ? side : NULL;
    }
    if (leader && merge->heap.count &&
        precedes(merge->sides, merge->heap.items[0], (size_t)(leader - merge->sides))) {
        push(merge, leader);
        leader = NULL;
    }
    merge->hit_count = 0;
    if (leader || merge->heap.count) {
        merge->hits[merge->hit_count++] = leader ? leader : pop(merge);
    }
    while (merge->heap.count && same_key(&merge->sides[merge->heap.items[0]], merge->hits[0])) {
        merge->hits[merge->hit_count++] = pop(merge);
    }
    merge->rows_read += merge->hit_count;
    return true;
}

static bool note_break(sink_merge *merge, sink_break_kind kind, const sink_version *row,
                       base_error *err)
{
    const sink_merge_rules *rules = merge->rules;
    base_date since = BASE_MIN(row->start, merge->open ? merge->open->start : row->date);
    if (rules->report) {
        rules->report(rules->context, &(sink_break){kind, row->date, since, row->values});
        return true;
    }
    merge->failed = row->date;
    return BASE_FAIL(err, BASE_FAILED, "the chain is broken: %s %s",
                     base_date_format(row->date).text, sink_break_text(kind));
}

static bool check_closing(sink_merge *merge, const sink_version *row, bool first, base_error *err)
{
    const sink_version *open = merge->open;
    if (first && (row->start < merge->first || row->start == BASE_DATE_NEVER)) {
        merge->closed = row;
        return true;
    }
    if (row->start == BASE_DATE_NEVER) {
        return !open || note_break(merge, SINK_BREAK_CROSSED, row, err);
    }
    if (!open || open->start != row->start) {
        return note_break(merge, SINK_BREAK_UNOPENED, row, err);
    }
    return !merge->rules->report || sink_version_agrees(merge->rules, open, row->values, NULL) ||
           note_break(merge, SINK_BREAK_ALTERED, row, err);
}

bool sink_merge_next(sink_merge *merge, bool *found, base_error *err)
{
    merge->closed = merge->open = NULL;
    bool ok = gather_hits(merge, err);
    *found = ok && merge->hit_count;
    for (size_t i = 0; ok && i < merge->hit_count; i++) {
        const sink_side *side = merge->hits[i];
        ok = side->closed
                 ? check_closing(merge, &side->version, i == 0, err)
                 : !merge->open || note_break(merge, SINK_BREAK_CROSSED, &side->version, err);
        merge->open = side->closed ? NULL : &side->version;
    }
    if (*found && merge->hit_count > 1 && !merge->hits[0]->closed) {
        merge->vacancy = merge->hits[0]->version;
        merge->vacancy.start = BASE_DATE_NEVER;
        merge->closed = &merge->vacancy;
    }
    return ok;
}

void sink_merge_free(sink_merge *merge)
{
    for (size_t i = 0; i < merge->side_count; i++) {
        sink_side_free(&merge->sides[i]);
    }
    free(merge->sides);
    free(merge->heap.items);
    free(merge->hits);
    *merge = (sink_merge){0};
}
