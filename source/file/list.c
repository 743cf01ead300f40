#include <sys/stat.h>

#include "base/file.h"
#include "source/file/file.h"

enum {
    DEPTH_MAX = 32
};

static bool list(const char *path, int depth, base_strings *files, base_error *err)
{
    struct stat status;
    if (stat(path, &status) != 0) {
        return BASE_FAIL_ERRNO(err, "cannot read %s", path);
    }
    if (!S_ISDIR(status.st_mode)) {
        BASE_PUSH(files, base_strdup(path));
        return true;
    }
    if (depth == DEPTH_MAX) {
        return BASE_FAIL(err, BASE_INVALID, "folders nest above the limit of %d levels at %s",
                         DEPTH_MAX, path);
    }
    base_strings names = {0};
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    bool ok = base_list_folder(path, &names, err);
    for (size_t i = 0; ok && i < names.count; i++) {
        /* Hadoop hides these: _SUCCESS, _temporary, .part-0.crc. */
        if (names.items[i][0] != '_' && names.items[i][0] != '.') {
            char *inner = base_format("%s%s%s", path, slash, names.items[i]);
            ok = list(inner, depth + 1, files, err);
            free(inner);
        }
    }
    base_strings_free(&names);
    return ok;
}

bool source_file_list(const char *path, base_strings *files, base_error *err)
{
    return list(path, 0, files, err);
}
