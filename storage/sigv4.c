#include "storage/sigv4.h"

#include <sha2.h>
#include <time.h>

#include "storage/url.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

/* Hashes the key, padded to a block and masked, and then the message. */
static void hash_keyed(base_bytes key, uint8_t mask, base_bytes message, uint8_t *digest)
{
    uint8_t block[SHA256_BLOCK_LENGTH];
    for (size_t i = 0; i < sizeof block; i++) {
        block[i] = (i < key.size ? key.data[i] : 0) ^ mask;
    }
    SHA2_CTX context;
    SHA256Init(&context);
    SHA256Update(&context, block, sizeof block);
    SHA256Update(&context, message.data, message.size);
    SHA256Final(digest, &context);
}

/* Replaces the key with its HMAC of the text (RFC 2104), which libmd lacks. */
static void derive(base_buffer *key, const char *text)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    const base_bytes result = {digest, sizeof digest};
    if (key->size > SHA256_BLOCK_LENGTH) {
        SHA2_CTX context;
        SHA256Init(&context);
        SHA256Update(&context, key->data, key->size);
        SHA256Final(digest, &context);
        base_buffer_set(key, result);
    }
    hash_keyed(base_buffer_bytes(key), 0x36, base_bytes_of(text), digest);
    hash_keyed(base_buffer_bytes(key), 0x5c, result, digest);
    base_buffer_set(key, result);
}

typedef struct {
    base_strings *headers;
    base_buffer canonical, names; /* the request so far, and the names of its headers */
} signer;

/* Call it in order of name. */
static void add_header(signer *self, const char *name, const char *value)
{
    if (value) {
        BASE_PUSH(self->headers, base_format("%s: %s", name, value));
        base_buffer_printf(&self->canonical, "%s:%s\n", name, value);
        base_buffer_printf(&self->names, "%s%s", self->names.size ? ";" : "", name);
    }
}

static void add_authorization(signer *self, const storage_sigv4_keys *keys, const char *time)
{
    char hash[SHA256_DIGEST_STRING_LENGTH];
    char *scope = base_format("%.8s/%s/s3/aws4_request", time, keys->region);
    char *statement = base_format(ALGORITHM "\n%s\n%s\n%s", time, scope,
                                  SHA256Data(self->canonical.data, self->canonical.size, hash));
    base_buffer header = {0}, key = {0};
    base_buffer_printf(
        &header, "Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=",
        keys->access_key, scope, base_buffer_text(&self->names));
    base_buffer_printf(&key, "AWS4%s", keys->secret_key);
    for (char *rest = scope; rest;) {
        derive(&key, strsep(&rest, "/"));
    }
    derive(&key, statement);
    base_buffer_hex(&header, base_buffer_bytes(&key));
    BASE_PUSH(self->headers, base_strdup(base_buffer_text(&header)));
    base_buffer_free(&header);
    base_buffer_free(&key);
    free(statement);
    free(scope);
}

void storage_sigv4_sign(const storage_sigv4_keys *keys, const char *method, const char *url,
                        const char *body_hash, base_strings *headers)
{
    char now[sizeof "20260301T120000Z"], *host = storage_url_authority(url);
    strftime(now, sizeof now, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    const char *path = storage_url_path(url), *query = strchrnul(path, '?');
    signer self = {headers};
    base_buffer_printf(&self.canonical, "%s\n/%.*s\n%s\n", method, (int)(query - path), path,
                       query + (*query == '?'));
    add_header(&self, "host", host);
    add_header(&self, "x-amz-content-sha256", body_hash);
    add_header(&self, "x-amz-date", now);
    add_header(&self, "x-amz-security-token", keys->session_token);
    base_buffer_printf(&self.canonical, "\n%s\n%s", base_buffer_text(&self.names), body_hash);
    add_authorization(&self, keys, now);
    base_buffer_free(&self.canonical);
    base_buffer_free(&self.names);
    free(host);
}
