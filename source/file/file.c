#include "source/file/file.h"

#include "source/file/container.h"
#include "source/file/reader.h"
#include "source/file/unsupported_format.h"

static bool choose_reader(source_file *file, base_error *err)
{
    if (source_input_skip(&file->input, SOURCE_CONTAINER_MAGIC)) {
        file->reader = &source_avro_reader;
        return true;
    }
    base_bytes head = {file->input.rest.at, base_reader_left(&file->input.rest)};
    const char *kind = source_unsupported_format(file->path, head);
    if (kind) {
        return BASE_FAIL(err, BASE_INVALID, "%s is %s", file->path, kind);
    }
    file->reader = &source_text_reader;
    return true;
}

bool source_file_open(const char *path, const source_file_options *options, source_file **out,
                      base_error *err)
{
    source_file *file = base_alloc(1, sizeof *file);
    file->path = base_strdup(path);
    file->options = options;
    bool ok = source_input_open(&file->input, file->path, err) && choose_reader(file, err) &&
              file->reader->open(file, err);
    if (!ok) {
        source_file_close(file);
    }
    *out = ok ? file : NULL;
    return ok;
}

void source_file_close(source_file *file)
{
    if (!file) {
        return;
    }
    if (file->reader) {
        file->reader->close(file);
    }
    source_input_close(&file->input);
    schema_layout_free(&file->layout);
    free(file->selected.items);
    free(file->row);
    free(file->path);
    free(file);
}

const schema_layout *source_file_layout(const source_file *file)
{
    return &file->layout;
}

bool source_file_is_typed(const source_file *file)
{
    return file->reader == &source_avro_reader;
}

void source_file_select(source_file *file, size_t column, schema_type type)
{
    BASE_ASSERT(column < file->layout.count && !file->row);
    BASE_PUSH(&file->selected, {column, type});
}

bool source_file_next(source_file *file, const schema_value **row, base_error *err)
{
    if (!file->row) {
        file->row = base_alloc(file->selected.count, sizeof *file->row);
    }
    bool found = true;
    bool ok = file->reader->next(file, &found, err);
    *row = ok && found ? file->row : NULL;
    return ok;
}

uint64_t source_file_line(const source_file *file)
{
    return file->line;
}

uint64_t source_file_bytes_read(const source_file *file)
{
    return file->input.stored_bytes;
}
