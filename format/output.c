#include "format/output.h"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"

/* A wide table has thousands of tiny pages, which are not worth a system call each. */
#define PENDING_MAX (64 * BASE_KIB)
#define UNSENT_MAX (2 * BASE_MIB)

bool format_output_open(format_output *output, const char *path, base_error *err)
{
    *output = (format_output){.path = base_strdup(path), .hash = XXH3_createState()};
    BASE_ASSERT(output->hash);
    XXH3_64bits_reset(output->hash);
    output->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return output->fd >= 0 || BASE_FAIL_ERRNO(err, "cannot create %s", path);
}

static bool write_through(format_output *output, base_bytes bytes, base_error *err)
{
    XXH3_64bits_update(output->hash, bytes.data, bytes.size);
    if (!base_write_all(output->fd, bytes, output->path, err)) {
        return false;
    }
    output->unsent_bytes += bytes.size;
    if (output->unsent_bytes >= UNSENT_MAX) {
        /* Only a head start for the final fsync, which reports any failure. */
        sync_file_range(output->fd, 0, 0, SYNC_FILE_RANGE_WRITE);
        output->unsent_bytes = 0;
    }
    return true;
}

static bool write_pending(format_output *output, base_error *err)
{
    base_bytes pending = base_buffer_bytes(&output->pending);
    output->pending.size = 0;
    return write_through(output, pending, err);
}

bool format_output_write(format_output *output, base_bytes bytes, base_error *err)
{
    output->bytes += bytes.size;
    if (bytes.size >= PENDING_MAX) {
        return write_pending(output, err) && write_through(output, bytes, err);
    }
    base_buffer_append(&output->pending, bytes.data, bytes.size);
    return output->pending.size < PENDING_MAX || write_pending(output, err);
}

bool format_output_finish(format_output *output, uint64_t *checksum, base_error *err)
{
    if (!write_pending(output, err)) {
        return false;
    }
    *checksum = XXH3_64bits_digest(output->hash);
    return fsync(output->fd) == 0 || BASE_FAIL_ERRNO(err, "cannot sync %s", output->path);
}

void format_output_close(format_output *output)
{
    if (output->path && output->fd >= 0) {
        close(output->fd);
    }
    free(output->path);
    XXH3_freeState(output->hash);
    base_buffer_free(&output->pending);
    *output = (format_output){0};
}
