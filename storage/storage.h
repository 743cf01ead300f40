/* One file API over a local disk, S3 and HDFS. A path under the mounted output location goes to its
 * store, and each write there needs a claim (storage/claim.h). Any other path is on the local disk.
 * Any thread may call, except where it says otherwise.
 *
 * Callers take a read that fails with BASE_FAILED for damage, and repair or rebuild. So a remote
 * store gives that only where it has said clearly that a file is absent. An outage, a refusal and
 * any doubtful reply are BASE_UNAVAILABLE.
 *
 * Transient errors are retried. Once a request's retries time out, the store is *down*: every call
 * fails at once, until storage_ping gets an answer. */
#ifndef STORAGE_STORAGE_H
#define STORAGE_STORAGE_H

#include <jansson.h>

#include "base/buffer.h"
#include "storage/driver.h"
#include "storage/options.h"

#define STORAGE_MANIFEST_NAME "_manifest.json"
#define STORAGE_SUCCESS_NAME "_SUCCESS"
/* The name prefix of files and folders that are not in place yet. */
#define STORAGE_STAGED_PREFIX ".staged-"

bool storage_is_url(const char *path);
/* Fails with BASE_USAGE unless it is a local path, or the URL of a folder in a known store. */
BASE_MUST_USE bool storage_check_location(const char *path, base_error *err);

/* Call these three while no other thread uses the store. None of them sends a request.
 *
 * Mounts a URL or a folder that has passed storage_check_location and does not end in a slash. The
 * local folder STATE/NAME keeps the claim on URL/NAME and, for a remote or shared store, its staged
 * files. Requests are retried for `retry_timeout_ms`. */
BASE_MUST_USE bool storage_mount(const char *url, const storage_options *options, const char *state,
                                 int64_t retry_timeout_ms, base_error *err);
/* Release the lease first (storage/lease.h). */
void storage_unmount(void);
/* From now on retries for at most two seconds, for a caller that has other work or will try
 * later. */
void storage_fail_fast(void);

bool storage_is_down(void);
/* Sends the mounted store one request, even if it is down, and notes whether it is up. */
BASE_MUST_USE bool storage_ping(base_error *err);

/* The local folder in which to stage files for `folder`. The caller owns the result. */
char *storage_staging(const char *folder);
/* Whether a cluster writes there. */
bool storage_is_shared(const char *path);
/* False if a folder's files appear one by one, with the manifest and then _SUCCESS as the last. */
bool storage_moves_folders(const char *folder);

/* Appends the names in a folder, and sorts them. An absent folder has none. */
BASE_MUST_USE bool storage_list(const char *folder, base_strings *names, base_error *err);
/* Maps the name of each subfolder to an integer that changes whenever it is replaced. A partly
 * written one has zero. The caller owns *out, also after a failure. */
BASE_MUST_USE bool storage_etags(const char *folder, json_t **out, base_error *err);

/* Removes a file. No claim guards this, so it is only for a name that is never used again. */
BASE_MUST_USE bool storage_remove(const char *path, base_error *err);

/* The rest is for storage/ alone. */

typedef struct {
    const storage_driver *driver;
    void *self;
} storage_backend;

storage_backend storage_backend_of(const char *path);

/* The state's folder for a table's folder in the output. The caller owns it. */
char *storage_state_folder(const char *folder);

typedef bool storage_name_test(const char *name, const char *pattern);

/* Removes each entry of a folder that `fits` the pattern; without a test, all. */
BASE_MUST_USE bool storage_remove_matching(const char *folder, storage_name_test *fits,
                                           const char *pattern, storage_remove_fn *remove,
                                           base_error *err);

/* The mounted URL or folder if the path is under it, else NULL. */
const char *storage_root(const char *path);
/* Whether files for the path are staged in the state folder, rather than next to their
 * destination. */
bool storage_stages_apart(const char *path);
/* Adds the path to a remote error, and returns false. Local errors name their paths already. */
bool storage_fail_to(const char *verb, const char *path, base_error *err);
bool storage_has_prefix(const char *text, const char *prefix);

#endif
