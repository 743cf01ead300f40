#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

bool base_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool base_make_folder(const char *path, mode_t mode, base_error *err)
{
    struct stat found;
    bool exists = stat(path, &found) == 0;
    if (!exists && errno != ENOENT) {
        return BASE_FAIL_ERRNO(err, "cannot make %s", path);
    }
    if (exists && !S_ISDIR(found.st_mode)) {
        return BASE_FAIL(err, BASE_FAILED, "%s is not a folder", path);
    }
    char *copy = base_strdup(path);
    const char *parent = dirname(copy);
    bool ok = exists || (base_make_folder(parent, 0777, err) &&
                         (mkdir(path, mode) == 0 || errno == EEXIST ||
                          BASE_FAIL_ERRNO(err, "cannot make %s", path)));
    /* Syncs even if the folder existed, since an earlier attempt may have ended before its sync. A
     * parent that we cannot write to is skipped. */
    ok = ok && (access(parent, R_OK | W_OK) != 0 || base_sync(parent, err));
    free(copy);
    return ok;
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *place)
{
    (void)found, (void)kind, (void)place;
    return remove(path);
}

bool base_remove_tree(const char *path, base_error *err)
{
    return nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0 || errno == ENOENT ||
           BASE_FAIL_ERRNO(err, "cannot remove %s", path);
}

bool base_list_folder(const char *path, base_strings *names, base_error *err)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, NULL, NULL);
    if (count < 0) {
        return errno == ENOENT || BASE_FAIL_ERRNO(err, "cannot list %s", path);
    }
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0) {
            BASE_PUSH(names, base_strdup(name));
        }
        free(entries[i]);
    }
    free(entries);
    base_strings_sort(names);
    return true;
}

static bool gather(const char *folder, size_t root_size, base_strings *files, base_error *err)
{
    base_strings names = {0};
    bool ok = base_list_folder(folder, &names, err);
    for (size_t i = 0; ok && i < names.count; i++) {
        char *path = base_format("%s/%s", folder, names.items[i]);
        struct stat found;
        if (lstat(path, &found) != 0) {
            ok = BASE_FAIL_ERRNO(err, "cannot read %s", path);
        } else if (S_ISDIR(found.st_mode)) {
            ok = gather(path, root_size, files, err);
        } else {
            BASE_PUSH(files, base_strdup(path + root_size));
        }
        free(path);
    }
    base_strings_free(&names);
    return ok;
}

bool base_list_tree(const char *folder, base_strings *names, base_error *err)
{
    return gather(folder, strlen(folder) + 1, names, err);
}

static bool open_path(const char *path, int flags, int *fd, base_error *err)
{
    *fd = open(path, flags | O_CLOEXEC, 0666);
    return *fd >= 0 || BASE_FAIL_ERRNO(err, "cannot open %s", path);
}

static bool sync_open(int fd, const char *path, base_error *err)
{
    return fsync(fd) == 0 || BASE_FAIL_ERRNO(err, "cannot sync %s", path);
}

bool base_sync(const char *path, base_error *err)
{
    int fd;
    if (!open_path(path, O_RDONLY, &fd, err)) {
        return false;
    }
    bool ok = sync_open(fd, path, err);
    close(fd);
    return ok;
}

static bool read_all(int fd, const char *path, size_t max_bytes, base_buffer *out, base_error *err)
{
    const size_t step = 64 * BASE_KIB;
    for (size_t total = 0; total <= max_bytes;) {
        ssize_t got = read(fd, base_buffer_reserve(out, step), step);
        if (got == 0) {
            return true;
        }
        if (got > 0) {
            out->size += (size_t)got;
            total += (size_t)got;
        } else if (errno != EINTR) {
            return BASE_FAIL_ERRNO(err, "cannot read %s", path);
        }
    }
    return BASE_FAIL(err, BASE_INVALID, "%s is above the limit of %zu bytes", path, max_bytes);
}

bool base_read_file(const char *path, size_t max_bytes, base_buffer *out, base_error *err)
{
    int fd;
    if (!open_path(path, O_RDONLY, &fd, err)) {
        return false;
    }
    bool ok = read_all(fd, path, max_bytes, out, err);
    close(fd);
    return ok;
}

bool base_write_all(int fd, base_bytes bytes, const char *path, base_error *err)
{
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(fd, bytes.data + done, bytes.size - done);
        if (written >= 0) {
            done += (size_t)written;
        } else if (errno != EINTR) {
            return BASE_FAIL_ERRNO(err, "cannot write %s", path);
        }
    }
    return true;
}

bool base_write_file(const char *path, base_bytes bytes, base_error *err)
{
    int fd;
    if (!open_path(path, O_WRONLY | O_CREAT | O_TRUNC, &fd, err)) {
        return false;
    }
    bool ok = base_write_all(fd, bytes, path, err) && sync_open(fd, path, err);
    close(fd);
    return ok;
}

bool base_replace_file(const char *path, base_bytes bytes, base_error *err)
{
    char *temporary = base_format("%s.%d.new", path, (int)getpid());
    bool ok = base_write_file(temporary, bytes, err) &&
              (rename(temporary, path) == 0 || BASE_FAIL_ERRNO(err, "cannot replace %s", path));
    if (!ok) {
        unlink(temporary);
    }
    free(temporary);
    return ok;
}

bool base_read_json(const char *path, json_t **out, base_error *err)
{
    json_error_t problem;
    *out = json_load_file(path, JSON_ALLOW_NUL, &problem);
    return *out || BASE_FAIL(err, BASE_FAILED, "cannot read %s: %s", path, problem.text);
}

bool base_replace_json(const char *path, const json_t *json, base_error *err)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_ENCODE_ANY);
    BASE_ASSERT(text);
    bool ok = base_replace_file(path, base_bytes_of(text), err);
    free(text);
    return ok;
}

bool base_lock(const char *path, int *fd, base_error *err)
{
    if (!open_path(path, O_RDWR | O_CREAT, fd, err)) {
        return false;
    }
    if (flock(*fd, LOCK_EX | LOCK_NB) == 0) {
        return true;
    }
    if (errno == EWOULDBLOCK) {
        base_error_set(err, BASE_UNAVAILABLE, "another zipchain process holds %s", path);
    } else {
        base_error_set_errno(err, "cannot lock %s", path);
    }
    close(*fd);
    *fd = -1;
    return false;
}
