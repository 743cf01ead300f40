#include "storage/url.h"

#include "base/http.h"

static const char *skip_scheme(const char *url)
{
    return strstr(url, "://") + strlen("://");
}

const char *storage_url_path(const char *url)
{
    const char *end = strchrnul(skip_scheme(url), '/');
    return end + (*end == '/');
}

char *storage_url_authority(const char *url)
{
    const char *authority = skip_scheme(url);
    return base_format("%.*s", (int)strcspn(authority, "/?#"), authority);
}

void storage_url_append_path(base_buffer *url, const char *path)
{
    char *copy = base_strdup(path), *rest = copy;
    for (const char *segment; (segment = strsep(&rest, "/"));) {
        base_buffer_put(url, '/');
        base_url_append(url, segment);
    }
    free(copy);
}

void storage_query_append(base_buffer *query, const char *name, const char *value)
{
    if (value) {
        base_buffer_printf(query, "%s%s=", query->size ? "&" : "", name);
        base_url_append(query, value);
    }
}
