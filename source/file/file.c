#include "source/file/file.h"

#include "source/file/container.h"
#include "source/file/reader.h"
#include "source/file/unsupported_format.h"

static bool choose_reader(schema_file *file, base_error *err)
{
    if (schema_input_skip(&file->input, SCHEMA_CONTAINER_MAGIC)) {
        file->reader = &schema_avro_reader;
        return true;
    }
    base_bytes head = {file->input.rest.at, base_reader_left(&file->input.rest)};
    const char *kind = schema_foreign_kind(file->path, head);
    if (kind) {
        return BASE_FAIL(err, BASE_INVALID, "%s is %s", file->path, kind);
    }
    file->reader = &schema_text_reader;
    return true;
}

bool schema_file_open(const char *path, const schema_file_options *options, schema_file **out,
                      base_error *err)
{
    schema_file *file = base_alloc(1, sizeof *file);
    file->path = base_strdup(path);
    file->options = options;
    bool ok = schema_input_open(&file->input, file->path, err) && choose_reader(file, err) &&
              file->reader->open(file, err);
    if (!ok) {
        schema_file_close(file);
    }
    *out = ok ? file : NULL;
    return ok;
}

void schema_file_close(schema_file *file)
{
    if (!file) {
        return;
    }
    if (file->reader) {
        file->reader->close(file);
    }
    schema_input_close(&file->input);
    schema_layout_free(&file->layout);
    free(file->selected.items);
    free(file->row);
    free(file->path);
    free(file);
}

const schema_layout *schema_file_layout(const schema_file *file)
{
    return &file->layout;
}

bool schema_file_is_typed(const schema_file *file)
{
    return file->reader == &schema_avro_reader;
}

void schema_file_select(schema_file *file, size_t column, schema_type type)
{
    BASE_ASSERT(column < file->layout.count && !file->row);
    BASE_PUSH(&file->selected, {column, type});
}

bool schema_file_next(schema_file *file, const schema_value **row, base_error *err)
{
    if (!file->row) {
        file->row = base_alloc(file->selected.count, sizeof *file->row);
    }
    bool found = true;
    bool ok = file->reader->next(file, &found, err);
    *row = ok && found ? file->row : NULL;
    return ok;
}

uint64_t schema_file_line(const schema_file *file)
{
    return file->line;
}

uint64_t schema_file_bytes_read(const schema_file *file)
{
    return file->input.stored_bytes;
}
