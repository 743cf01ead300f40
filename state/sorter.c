#include "state/sorter.h"

/* In a run, a key's values follow one another, each after its length. */
static bool write_run(state_date_buffer *buffer, state_run_writer *writer, base_error *err)
{
    base_buffer values = {0};
    bool ok = true;
    state_date_buffer_sort(buffer);
    for (size_t i = 0; ok && i < buffer->entries.count; i++) {
        state_buffered_entry entry = state_date_buffer_read(buffer, i);
        base_buffer_sized(&values, entry.value);
        if (entry.last) {
            ok = state_run_put(writer, entry.key, base_buffer_bytes(&values), err);
            values.size = 0;
        }
    }
    base_buffer_free(&values);
    return ok;
}

static bool write_batch(void *context, base_error *err)
{
    state_sorter *sorter = context;
    state_run_writer writer = {.files.db = sorter->db};
    bool ok = true;
    BASE_EACH (buffer, &sorter->writing.buffers) {
        ok = write_run(buffer, &writer, err) &&
             state_run_end(&writer, BASE_PUSH(&sorter->runs, 0), err) &&
             state_files_ingest(&writer.files, err);
    }
    state_run_writer_free(&writer);
    state_batch_free(&sorter->writing);
    return ok;
}

static bool spill(state_sorter *sorter, base_error *err)
{
    if (!base_async_wait(&sorter->writer, err)) {
        return false;
    }
    sorter->writing = sorter->filling;
    sorter->filling = (state_batch){0};
    base_async_start(&sorter->writer, write_batch, sorter);
    return true;
}

bool state_sorter_add(state_sorter *sorter, base_bytes key, base_bytes value, base_error *err)
{
    state_batch_add_bytes(&sorter->filling, 0, key, value);
    return state_batch_bytes(&sorter->filling) < sorter->memory_bytes / 2 || spill(sorter, err);
}

static bool start_reading(state_sorter *sorter, base_error *err)
{
    bool ok = spill(sorter, err) && base_async_wait(&sorter->writer, err);
    BASE_EACH (run, &sorter->runs) {
        ok = ok && state_merge_add(&sorter->merge, sorter->db, *run, err);
    }
    sorter->reading = true;
    return ok;
}

bool state_sorter_next(state_sorter *sorter, base_error *err)
{
    sorter->values.count = 0;
    if ((!sorter->reading && !start_reading(sorter, err)) ||
        !state_merge_next(&sorter->merge, &sorter->key, err)) {
        return false;
    }
    BASE_EACH (hit, &sorter->merge.hits) {
        for (base_reader rest = base_reader_of(hit->value); base_reader_left(&rest);) {
            BASE_PUSH(&sorter->values, base_read_sized(&rest));
        }
    }
    return true;
}

void state_sorter_rewind(state_sorter *sorter)
{
    state_merge_free(&sorter->merge);
    sorter->reading = false;
}

void state_sorter_free(state_sorter *sorter)
{
    base_async_free(&sorter->writer);
    state_batch_free(&sorter->filling);
    state_merge_free(&sorter->merge);
    free(sorter->runs.items);
    free(sorter->values.items);
}
