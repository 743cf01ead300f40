/* Takes the URLs of stores apart, and puts those of requests together. Pure. */
#ifndef STORAGE_URL_H
#define STORAGE_URL_H

#include "base/buffer.h"

/* The part of SCHEME://AUTHORITY/PATH after the authority and its slash. It may be empty. */
const char *storage_url_path(const char *url);
/* The caller owns the result. */
char *storage_url_authority(const char *url);
/* Appends a path with each of its segments escaped. */
void storage_url_append_path(base_buffer *url, const char *path);
/* Appends NAME=VALUE to a query, unless the value is NULL. */
void storage_query_append(base_buffer *query, const char *name, const char *value);

#endif
