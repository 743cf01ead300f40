#include "source/file/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define HEAD_BYTES BASE_MIB
/* Small enough to be still in the processor's cache when it is parsed. */
#define STEP_BYTES (128 * BASE_KIB)

/* Appends up to STEP_BYTES of the raw file, and nothing only at its end. */
static bool read_stored(source_input *input, base_buffer *out, base_error *err)
{
    ssize_t size;
    do {
        size = read(input->fd, base_buffer_reserve(out, STEP_BYTES), STEP_BYTES);
    } while (size < 0 && errno == EINTR);
    if (size < 0) {
        return BASE_FAIL_ERRNO(err, "cannot read %s", input->path);
    }
    out->size += (size_t)size;
    input->stored_bytes += (size_t)size;
    input->ended = size == 0;
    return true;
}

/* gzread would be shorter, but it takes a damaged start of a later member for the file's end. */
static bool read_gzip(source_input *input, base_error *err)
{
    if (base_reader_left(&input->packed_rest) == 0) {
        input->packed.size = 0;
        if (!read_stored(input, &input->packed, err)) {
            return false;
        }
        input->packed_rest = base_reader_of(base_buffer_bytes(&input->packed));
    }
    if (input->ended) {
        return !input->in_member ||
               BASE_FAIL(err, BASE_INVALID, "%s: its gzip data is cut short", input->path);
    }
    format_result result =
        format_decompress_step(&input->coder, &input->packed_rest, STEP_BYTES, &input->window);
    input->in_member = result != FORMAT_COMPLETE;
    return result != FORMAT_DAMAGED ||
           BASE_FAIL(err, BASE_INVALID, "%s: its gzip data is damaged: %s", input->path,
                     input->coder.fault);
}

bool source_input_need(source_input *input, size_t size, base_error *err)
{
    base_buffer *window = &input->window;
    size_t left = base_reader_left(&input->rest);
    if (left >= size || input->ended) {
        return true;
    }
    if (left) {
        memmove(window->data, input->rest.at, left);
    }
    window->size = left;
    bool ok = true;
    while (ok && window->size < size && !input->ended) {
        ok = input->coder.codec == FORMAT_GZIP ? read_gzip(input, err)
                                               : read_stored(input, window, err);
    }
    input->rest = base_reader_of(base_buffer_bytes(window));
    return ok;
}

bool source_input_skip(source_input *input, const char *prefix)
{
    base_reader after = input->rest;
    if (!base_bytes_is(base_read_bytes(&after, strlen(prefix)), prefix)) {
        return false;
    }
    input->rest = after;
    return true;
}

/* The bytes read so far are gzip, so they become the decompressor's first input. */
static void start_gzip(source_input *input)
{
    input->packed = input->window;
    input->window = (base_buffer){0};
    input->rest = (base_reader){0};
    input->packed_rest = base_reader_of(base_buffer_bytes(&input->packed));
    input->coder.codec = FORMAT_GZIP;
}

bool source_input_open(source_input *input, const char *path, base_error *err)
{
    *input = (source_input){.path = path, .fd = open(path, O_RDONLY | O_CLOEXEC)};
    if (input->fd < 0) {
        return BASE_FAIL_ERRNO(err, "cannot open %s", path);
    }
    if (!source_input_need(input, 2, err)) {
        return false;
    }
    if (source_input_skip(input, "\x1f\x8b")) {
        start_gzip(input);
    }
    return source_input_need(input, HEAD_BYTES, err);
}

void source_input_close(source_input *input)
{
    if (input->fd >= 0) {
        close(input->fd);
    }
    format_coder_free(&input->coder);
    base_buffer_free(&input->packed);
    base_buffer_free(&input->window);
}
