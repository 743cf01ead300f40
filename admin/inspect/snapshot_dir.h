/* The folder that `zipchain snapshot` writes. It is built next to its final path under a hidden
 * name, and appears whole or not at all:
 *
 *     .NAME.partial/lock
 *     .NAME.partial/rows/      becomes NAME
 *     .NAME.partial/scratch/
 *
 * What a killed process leaves there is cleared by the next. Confined to one thread at a time. */
#ifndef ADMIN_INSPECT_SNAPSHOT_DIR_H
#define ADMIN_INSPECT_SNAPSHOT_DIR_H

#include <jansson.h>

#include "base/error.h"

typedef struct {
    char *path; /* absolute, without links */
    char *work, *rows, *scratch;
    int lock;
} admin_snapshot_dir;

/* Fails with BASE_USAGE for a path within the table's folder, or one that holds anything but an
 * earlier snapshot. Close the snapshot folder also after a failure. */
BASE_MUST_USE bool admin_snapshot_dir_open(admin_snapshot_dir *snapshot_dir, const char *path,
                                           const char *table_folder, base_error *err);
/* Makes `rows` an empty folder, and removes `scratch`. */
BASE_MUST_USE bool admin_snapshot_dir_clear(const admin_snapshot_dir *snapshot_dir,
                                            base_error *err);
/* Adds _snapshot.json and _SUCCESS, and puts the rows in place. The summary's `files` have a `path`
 * each, by which a later snapshot knows what it may replace. */
BASE_MUST_USE bool admin_snapshot_dir_commit(const admin_snapshot_dir *snapshot_dir,
                                             const json_t *summary, base_error *err);
/* Removes the hidden folder. */
void admin_snapshot_dir_close(admin_snapshot_dir *snapshot_dir);

#endif
