/* Writes to the output store. Each write to a table's folder is checked against the table's claim
 * (storage/claim.h). Any thread may call. */
#ifndef STORAGE_PUT_H
#define STORAGE_PUT_H

#include "base/error.h"

/* Each puts what is staged in the place of `path`, and may use it up unless the store is shared. A
 * file is replaced in one step. A folder never has _SUCCESS unless it is whole, and all old or all
 * new. */
BASE_MUST_USE bool storage_put_file(const char *staged, const char *path, base_error *err);
BASE_MUST_USE bool storage_put_folder(const char *staged, const char *path, base_error *err);

/* Removes what is staged for a folder, and what unfinished puts have left in it. Publish
 * what was committed first. */
BASE_MUST_USE bool storage_tidy(const char *folder, base_error *err);

#endif
