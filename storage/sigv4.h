/* AWS Signature Version 4, for S3. libcurl's own differs from version to version in how it spells
 * a URL: 8.14 to 8.18 sign a %2B in the query as a space. Any thread may call. */
#ifndef STORAGE_SIGV4_H
#define STORAGE_SIGV4_H

#include "base/buffer.h"

/* All of it is borrowed. */
typedef struct {
    const char *access_key, *secret_key, *region;
    const char *session_token; /* or NULL */
} storage_sigv4_keys;

/* Appends the headers that sign a request whose body has that SHA-256, in hex. The URL is signed as
 * it is: it must be escaped as base_url_append does it, with the query in order of name. */
void storage_sigv4_sign(const storage_sigv4_keys *keys, const char *method, const char *url,
                        const char *body_hash, base_strings *headers);

#endif
