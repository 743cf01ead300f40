#include "sink/scan/as_of_scan.h"

#include "base/file.h"
#include "sink/scan/premerge.h"

enum {
    LAYERS_MAX = 128, /* each keeps two files open */
    PROGRESS_ROWS = 1 << 14,
};

typedef struct {
    size_t first, count;
} window;

static sink_layer measure(const sink_walk *walk, const sink_edition *edition, base_date first)
{
    const sink_columns *columns = &edition->columns;
    sink_layer layer = {first};
    for (size_t closed = 0; closed < 2; closed++) {
        sink_side side;
        size_t most = 0;
        sink_side_init(&side, edition, closed, walk->rules.shape, closed && !walk->rules.report);
        BASE_EACH (file, &edition->files[closed]) {
            size_t bytes = sink_rows_memory(file, columns->items, side.wanted, columns->count);
            most = BASE_MAX(most, bytes);
            layer.rows += file->rows;
        }
        sink_side_free(&side);
        layer.memory_bytes += most;
    }
    return layer;
}

static void note_stability(sink_walk *walk, const sink_edition *edition)
{
    const sink_shape *shape = walk->rules.shape;
    bool *stable = base_alloc(shape->count, sizeof *stable);
    for (size_t i = SINK_DATE_COLUMNS, number; i < edition->columns.count; i++) {
        const schema_column *column = &edition->columns.items[i];
        schema_type wider;
        if (sink_shape_find(shape, column->name, &number)) {
            schema_type last = shape->columns[number].type;
            stable[number] =
                schema_type_widen(column->type, last, &wider) && schema_type_equal(wider, last);
        }
    }
    for (size_t i = 0; i < shape->count; i++) {
        walk->rules.stable_since[i] = stable[i] ? walk->rules.stable_since[i] : edition->date + 1;
    }
    free(stable);
}

static bool read_edition(sink_walk *walk, base_date date, sink_edition *edition, base_error *err)
{
    bool ok = sink_edition_read(edition, walk->folder, date, err);
    walk->failed = ok ? walk->failed : date;
    return ok;
}

/* The manifests are not kept, because those of a wide table would fill the memory. */
static bool list_layers(sink_walk *walk, base_error *err)
{
    const sink_shape *shape = walk->rules.shape;
    walk->rules.stable_since = base_alloc(shape->count, sizeof *walk->rules.stable_since);
    for (size_t i = 0; i < shape->count; i++) {
        walk->rules.stable_since[i] = walk->first;
    }
    bool ok = true;
    for (base_date date = walk->first; ok && date <= shape->edition.date; date++) {
        sink_edition edition;
        ok = read_edition(walk, date, &edition, err);
        if (ok) {
            note_stability(walk, &edition);
            walk->progress.total += BASE_PUSH(&walk->layers, measure(walk, &edition, date))->rows;
        }
        sink_edition_free(&edition);
    }
    return ok;
}

static bool begin_merge(sink_walk *walk, window layers, base_error *err)
{
    for (size_t i = layers.first; i < layers.first + layers.count; i++) {
        sink_layer *layer = &walk->layers.items[i];
        sink_edition *edition = BASE_PUSH(&walk->editions, layer->condensed);
        layer->condensed = (sink_edition){0};
        if (!edition->path && !read_edition(walk, layer->first, edition, err)) {
            return false;
        }
    }
    bool from_start = layers.first == 0 && !walk->partial;
    sink_merge_init(&walk->merge, &walk->rules,
                    from_start ? BASE_DATE_ALWAYS : walk->layers.items[layers.first].first,
                    walk->editions.items, layers.count);
    return true;
}

static bool next_key(sink_walk *walk, bool *found, base_error *err)
{
    if (!sink_merge_next(&walk->merge, found, err)) {
        walk->failed = walk->merge.failed;
        return false;
    }
    uint64_t rows = walk->rows_done + walk->merge.rows_read;
    if (rows - walk->rows_shown >= PROGRESS_ROWS) {
        walk->rows_shown = rows;
        base_progress_show(&walk->progress, rows);
    }
    return true;
}

static void end_merge(sink_walk *walk)
{
    walk->rows_done += walk->merge.rows_read;
    sink_merge_free(&walk->merge);
    BASE_EACH (edition, &walk->editions) {
        sink_edition_free(edition);
    }
    walk->editions.count = 0;
}

static void replace_layers(sink_walk *walk, window old, sink_edition *condensed)
{
    sink_layer *layer = &walk->layers.items[old.first];
    *layer = measure(walk, condensed, layer->first);
    layer->condensed = *condensed;
    *condensed = (sink_edition){0};
    walk->progress.total += layer->rows;
    memmove(layer + 1, layer + old.count,
            (walk->layers.count - old.first - old.count) * sizeof *layer);
    walk->layers.count -= old.count - 1;
}

static bool condense(sink_walk *walk, window layers, base_error *err)
{
    sink_condenser condenser;
    char *path = base_format("%s/%zu", walk->scratch, walk->condensed_count++);
    bool ok = sink_condenser_open(&condenser, walk->rules.shape, path, err) &&
              begin_merge(walk, layers, err);
    for (bool found = true; ok && found;) {
        ok = next_key(walk, &found, err) && sink_condenser_add(&condenser, &walk->merge, err);
    }
    ok = ok && sink_condenser_finish(&condenser, err);
    BASE_EACH (edition, &walk->editions) {
        ok = ok && (edition->manifest || base_remove_tree(edition->path, err));
    }
    end_merge(walk);
    if (ok) {
        replace_layers(walk, layers, &condenser.edition);
    }
    sink_condenser_free(&condenser);
    free(path);
    return ok;
}

/* Two layers always fit, or nothing could be merged. */
static bool fits(const sink_walk *walk, size_t count, size_t memory_bytes)
{
    /* The rest is for the writers, and for what the estimates miss. */
    return count <= 2 || (count <= LAYERS_MAX && memory_bytes <= walk->memory_bytes / 4 * 3);
}

/* The window that does away with the most layers for each row that it reads, and is no longer than
 * it takes for the rest to fit. It is empty if they fit already. */
static window choose_window(const sink_walk *walk)
{
    const sink_layer *layers = walk->layers.items;
    size_t total = walk->layers.count, total_bytes = 0;
    BASE_EACH (layer, &walk->layers) {
        total_bytes += layer->memory_bytes;
    }
    window best = {0};
    double least_cost = 0;
    for (size_t first = 0; first + 1 < total && !fits(walk, total, total_bytes); first++) {
        size_t count = 1, bytes = layers[first].memory_bytes;
        uint64_t rows = layers[first].rows;
        while (first + count < total &&
               fits(walk, count + 1, bytes + layers[first + count].memory_bytes) &&
               (count < 2 || !fits(walk, total - count + 1, total_bytes - bytes + bytes / count))) {
            bytes += layers[first + count].memory_bytes;
            rows += layers[first + count++].rows;
        }
        double cost = (double)(rows + 1) / (double)(count - 1);
        if (best.count == 0 || cost < least_cost) {
            best = (window){first, count};
            least_cost = cost;
        }
    }
    return best;
}

bool sink_walk_open(sink_walk *walk, base_error *err)
{
    walk->failed = BASE_DATE_NEVER;
    walk->progress = base_progress_begin(walk->task, "rows", 0);
    bool ok = list_layers(walk, err);
    for (window small; ok && (small = choose_window(walk)).count;) {
        ok = condense(walk, small, err);
    }
    return ok && begin_merge(walk, (window){0, walk->layers.count}, err);
}

bool sink_walk_next(sink_walk *walk, const sink_version **open, base_error *err)
{
    bool ok, found;
    do {
        ok = next_key(walk, &found, err);
    } while (ok && found && !walk->merge.open);
    *open = ok ? walk->merge.open : NULL;
    return ok;
}

void sink_walk_free(sink_walk *walk)
{
    base_progress_end(&walk->progress);
    end_merge(walk);
    BASE_EACH (layer, &walk->layers) {
        sink_edition_free(&layer->condensed);
    }
    free(walk->layers.items);
    free(walk->editions.items);
    free(walk->rules.stable_since);
}
