#include "admin/inspect/snapshot_dir.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/log.h"
#include "sink/folder.h"

static const char summary_name[] = "_snapshot.json";

/* Like realpath, but the last parts need not exist. NULL, with errno set, on failure. */
static char *resolve(const char *path)
{
    char *resolved = realpath(path, NULL);
    if (resolved || errno != ENOENT) {
        return resolved;
    }
    char *head = base_strdup(path), *tail = base_strdup(path);
    const char *name = basename(tail);
    char *parent =
        strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ? NULL : resolve(dirname(head));
    resolved = parent ? base_format("%s/%s", parent[1] ? parent : "", name) : NULL;
    free(parent);
    free(head);
    free(tail);
    return resolved;
}

static bool is_within(const char *path, const char *folder)
{
    char *resolved = resolve(folder);
    size_t size = resolved ? strlen(resolved) : 0;
    bool within = resolved && strncmp(path, resolved, size) == 0 && strchr("/", path[size]);
    free(resolved);
    return within;
}

static bool belongs_to(const json_t *summary, const char *name)
{
    bool listed = strcmp(name, summary_name) == 0 || strcmp(name, STORAGE_SUCCESS_NAME) == 0;
    size_t index;
    const json_t *file;
    json_array_foreach (json_object_get(summary, "files"), index, file) {
        const char *path = base_json_text(file, "path");
        listed |= path && strcmp(path, name) == 0;
    }
    return summary && listed;
}

/* Only files that an earlier _snapshot.json lists may be replaced. Their names prove nothing: Hive
 * and Spark also write part files and _SUCCESS. */
static bool check_replaceable(const char *path, base_error *err)
{
    base_strings names = {0};
    char *summary_path = base_format("%s/%s", path, summary_name);
    json_t *summary = json_load_file(summary_path, 0, NULL);
    bool ok = base_list_folder(path, &names, err);
    BASE_EACH (name, &names) {
        ok = ok && (belongs_to(summary, *name) ||
                    BASE_FAIL(err, BASE_USAGE,
                              "%s holds %s, which is no part of an earlier snapshot; name a new or "
                              "an empty folder",
                              path, *name));
    }
    json_decref(summary);
    free(summary_path);
    base_strings_free(&names);
    return ok;
}

bool admin_snapshot_dir_open(admin_snapshot_dir *snapshot_dir, const char *path,
                             const char *table_folder, base_error *err)
{
    *snapshot_dir = (admin_snapshot_dir){resolve(path), .lock = -1};
    const char *resolved = snapshot_dir->path;
    if (storage_is_url(path)) {
        return BASE_FAIL(err, BASE_USAGE, "--out must be a folder on this machine, not a URL");
    }
    if (!resolved) {
        return BASE_FAIL_ERRNO(err, "cannot use the folder \"%s\"", path);
    }
    if (is_within(resolved, table_folder)) {
        return BASE_FAIL(err, BASE_USAGE,
                         "%s is within the table's own folder; name one outside it", path);
    }
    const char *name = strrchr(resolved, '/') + 1;
    snapshot_dir->work = base_format("%.*s.%s.partial", (int)(name - resolved), resolved, name);
    snapshot_dir->rows = base_format("%s/rows", snapshot_dir->work);
    snapshot_dir->scratch = base_format("%s/scratch", snapshot_dir->work);
    char *lock = base_format("%s/lock", snapshot_dir->work);
    bool ok = check_replaceable(resolved, err) && base_make_folder(snapshot_dir->work, 0777, err) &&
              base_lock(lock, &snapshot_dir->lock, err);
    free(lock);
    return ok;
}

bool admin_snapshot_dir_clear(const admin_snapshot_dir *snapshot_dir, base_error *err)
{
    return base_remove_tree(snapshot_dir->scratch, err) &&
           base_remove_tree(snapshot_dir->rows, err) &&
           base_make_folder(snapshot_dir->rows, 0777, err);
}

/* The earlier snapshot takes the scratch folder's name, and is removed with it. */
static bool put_in_place(const admin_snapshot_dir *snapshot_dir, base_error *err)
{
    const char *path = snapshot_dir->path;
    char *copy = base_strdup(path);
    bool ok = base_remove_tree(snapshot_dir->scratch, err) && check_replaceable(path, err) &&
              (((rename(path, snapshot_dir->scratch) == 0 || errno == ENOENT) &&
                rename(snapshot_dir->rows, path) == 0) ||
               BASE_FAIL_ERRNO(err, "cannot replace %s", path)) &&
              base_sync(dirname(copy), err);
    free(copy);
    return ok;
}

bool admin_snapshot_dir_commit(const admin_snapshot_dir *snapshot_dir, const json_t *summary,
                               base_error *err)
{
    return sink_write_manifest(snapshot_dir->rows, summary_name, summary, err) &&
           put_in_place(snapshot_dir, err);
}

void admin_snapshot_dir_close(admin_snapshot_dir *snapshot_dir)
{
    base_error err;
    if (snapshot_dir->lock >= 0) {
        if (!base_remove_tree(snapshot_dir->work, &err)) {
            base_log(BASE_LOG_WARNING, "%s", err.message);
        }
        close(snapshot_dir->lock);
    }
    free(snapshot_dir->path);
    free(snapshot_dir->work);
    free(snapshot_dir->rows);
    free(snapshot_dir->scratch);
}
