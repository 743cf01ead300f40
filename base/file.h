/* Local files and folders. Every error names the path. Any thread may call. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <jansson.h>
#include <sys/types.h>

#include "base/buffer.h"

bool base_exists(const char *path);

/* Makes the folder and its missing parents, so that they survive a power cut. */
BASE_MUST_USE bool base_make_folder(const char *path, mode_t mode, base_error *err);
/* Succeeds if the path is absent. Follows no links. */
BASE_MUST_USE bool base_remove_tree(const char *path, base_error *err);
/* Appends the sorted names in a folder. An absent folder has none. */
BASE_MUST_USE bool base_list_folder(const char *path, base_strings *names, base_error *err);
/* Appends the paths of all the files under a folder, relative to it. */
BASE_MUST_USE bool base_list_tree(const char *folder, base_strings *names, base_error *err);
/* Syncs a file or a folder. */
BASE_MUST_USE bool base_sync(const char *path, base_error *err);

/* Appends the whole file. One above `max_bytes` is BASE_INVALID. */
BASE_MUST_USE bool base_read_file(const char *path, size_t max_bytes, base_buffer *out,
                                  base_error *err);
BASE_MUST_USE bool base_write_all(int fd, base_bytes bytes, const char *path, base_error *err);
/* Creates or truncates, writes and syncs. */
BASE_MUST_USE bool base_write_file(const char *path, base_bytes bytes, base_error *err);
/* Like base_write_file, but readers see the old content or the new, never a part. */
BASE_MUST_USE bool base_replace_file(const char *path, base_bytes bytes, base_error *err);

/* The caller owns *out. */
BASE_MUST_USE bool base_read_json(const char *path, json_t **out, base_error *err);
BASE_MUST_USE bool base_replace_json(const char *path, const json_t *json, base_error *err);

/* Locks `path` until *fd is closed. BASE_UNAVAILABLE if another process is in the way. */
BASE_MUST_USE bool base_lock(const char *path, int *fd, base_error *err);

#endif
