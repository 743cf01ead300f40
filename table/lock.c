#include "table/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/map.h"

static int open_lock_file(const config_options *options, int flags)
{
    char *path = base_format("%s/loans", options->state_folder);
    int fd = open(path, flags | O_CLOEXEC, 0600);
    free(path);
    return fd;
}

/* Unlike flock, a lock of this kind can be tested without being taken. */
static struct flock lock_of(const char *table)
{
    off_t byte = (off_t)(base_hash(base_bytes_of(table), 0) >> 2);
    return (struct flock){.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
}

bool table_lock(const config_options *options, const char *table, int *fd, base_error *err)
{
    struct flock lock = lock_of(table);
    *fd = open_lock_file(options, O_RDWR | O_CREAT);
    bool ok = *fd >= 0 && fcntl(*fd, F_OFD_SETLK, &lock) == 0;
    if (!ok && *fd >= 0 && errno == EAGAIN) {
        base_log(BASE_LOG_INFO, "%s: waiting for another command to finish with it", table);
        ok = fcntl(*fd, F_OFD_SETLKW, &lock) == 0;
    }
    if (!ok) {
        base_error_set_errno(err, "cannot lock %s/loans", options->state_folder);
    }
    if (!ok && *fd >= 0) {
        close(*fd);
        *fd = -1;
    }
    return ok;
}

bool table_is_locked(const config_options *options, const char *table)
{
    struct flock lock = lock_of(table);
    int fd = open_lock_file(options, O_RDONLY);
    if (fd < 0) {
        return false;
    }
    bool taken = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    close(fd);
    return taken;
}
