#include "storage/http_pool.h"

#include <unistd.h>

#include "base/date.h"
#include "storage/url.h"

#define REPLY_BYTES_MAX (32 * BASE_MIB)

enum {
    FAIL_FAST_MS = 2000,
    PAUSE_FIRST_MS = 50,
    PAUSE_MAX_MS = 5000,
    STALL_SECONDS_MAX = 60,
};

void storage_http_pool_init(storage_http_pool *pool, int64_t retry_timeout_ms)
{
    *pool = (storage_http_pool){.retry_timeout_ms = retry_timeout_ms,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
}

void storage_http_pool_free(storage_http_pool *pool)
{
    BASE_EACH (http, &pool->idle) {
        base_http_free(*http);
    }
    free(pool->idle.items);
}

static bool is_up(storage_http_pool *pool, base_error *err)
{
    pthread_mutex_lock(&pool->lock);
    bool down = pool->down;
    if (down) {
        *err = pool->cause;
    }
    pthread_mutex_unlock(&pool->lock);
    return !down;
}

bool storage_http_pool_is_down(storage_http_pool *pool)
{
    return !is_up(pool, &(base_error){0});
}

/* With no cause, the store is up. */
static void note_state(storage_http_pool *pool, const base_error *cause)
{
    pthread_mutex_lock(&pool->lock);
    pool->down = cause != NULL;
    if (cause) {
        pool->cause = *cause;
    }
    pthread_mutex_unlock(&pool->lock);
}

static storage_attempt begin_tries(storage_http_pool *pool, base_buffer *body)
{
    pthread_mutex_lock(&pool->lock);
    base_http *http = pool->idle.count ? pool->idle.items[--pool->idle.count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    return (storage_attempt){pool, http ? http : base_http_new(&pool->credentials), .body = body};
}

static void end_tries(storage_http_pool *pool, storage_attempt *attempt)
{
    pthread_mutex_lock(&pool->lock);
    BASE_PUSH(&pool->idle, attempt->http);
    pthread_mutex_unlock(&pool->lock);
}

/* Clients that were throttled together must not all come back together. */
static int64_t choose_pause_ms(const storage_attempt *attempt, int64_t usual_ms)
{
    const char *asked = attempt->status ? base_http_header(attempt->http, "Retry-After") : NULL;
    int64_t seconds = asked ? strtol(asked, NULL, 10) : 0;
    return seconds > 0 ? 1000 * BASE_MIN(seconds, STALL_SECONDS_MAX)
                       : usual_ms / 2 + arc4random_uniform((uint32_t)usual_ms / 2);
}

static void give_up(storage_http_pool *pool, base_error *err)
{
    if (!pool->fails_fast) {
        base_error last = *err;
        base_error_set(err, BASE_UNAVAILABLE, "%.900s; gave up after %g s (source.timeout)",
                       last.message, (double)pool->retry_timeout_ms / 1000);
    }
    note_state(pool, err);
}

bool storage_http_pool_retry(storage_http_pool *pool, storage_attempt_fn *send_once, void *context,
                             base_buffer *body, base_error *err)
{
    int64_t retry_timeout_ms =
        pool->fails_fast ? BASE_MIN(pool->retry_timeout_ms, FAIL_FAST_MS) : pool->retry_timeout_ms;
    int64_t deadline_ms = base_monotonic_ms() + retry_timeout_ms, pause_ms = PAUSE_FIRST_MS;
    storage_attempt attempt = begin_tries(pool, body);
    bool ok = false;
    while (is_up(pool, err) && !(ok = send_once(context, &attempt, err)) && attempt.transient) {
        /* A long upload may have outlasted the retry timeout without any trouble. */
        if (pause_ms == PAUSE_FIRST_MS && base_http_sent_bytes(attempt.http) > BASE_MIB) {
            deadline_ms = base_monotonic_ms() + retry_timeout_ms;
        }
        int64_t left_ms = deadline_ms - base_monotonic_ms(),
                wait_ms = choose_pause_ms(&attempt, pause_ms);
        if (left_ms <= 0) {
            give_up(pool, err);
            break;
        }
        usleep((useconds_t)(1000 * BASE_MIN(wait_ms, left_ms)));
        pause_ms = BASE_MIN(2 * pause_ms, PAUSE_MAX_MS);
        attempt.transient = false;
    }
    end_tries(pool, &attempt);
    return ok;
}

bool storage_http_pool_ping(storage_http_pool *pool, storage_attempt_fn *send_once, void *context,
                            base_buffer *body, base_error *err)
{
    storage_attempt attempt = begin_tries(pool, body);
    bool ok = send_once(context, &attempt, err);
    note_state(pool, !ok && attempt.transient ? err : NULL);
    end_tries(pool, &attempt);
    return ok;
}

bool storage_attempt_send(storage_attempt *attempt, base_http_request request, base_error *err)
{
    request.max_bytes = REPLY_BYTES_MAX;
    request.stall_seconds =
        BASE_MIN(BASE_MAX(attempt->pool->retry_timeout_ms / 1000, 1), STALL_SECONDS_MAX);
    attempt->status = 0;
    attempt->transient = false;
    if (base_http_send(attempt->http, &request, &attempt->status, attempt->body, err)) {
        return true;
    }
    if (err->kind == BASE_FAILED) {
        return false; /* the body's own file */
    }
    /* The rest of a URL may hold a token. */
    char *authority = storage_url_authority(request.url);
    const char *user_end = strrchr(authority, '@');
    attempt->transient = err->kind == BASE_UNAVAILABLE;
    err->kind = BASE_UNAVAILABLE;
    base_error_prefix(err, "cannot reach %s", user_end ? user_end + 1 : authority);
    free(authority);
    return false;
}

static bool is_secure(const char *url)
{
    return strncmp(url, "https://", strlen("https://")) == 0;
}

bool storage_attempt_follow(storage_attempt *attempt, base_http_request request, base_error *err)
{
    const char *location = base_http_header(attempt->http, "Location");
    if (!location || !strstr(location, "://") || (is_secure(request.url) && !is_secure(location))) {
        return storage_attempt_fail(attempt, NULL,
                                    "a redirect that leads nowhere, or away from TLS", err);
    }
    char *url = base_strdup(location);
    request.url = url;
    bool ok = storage_attempt_send(attempt, request, err);
    free(url);
    return ok;
}

bool storage_attempt_fail(storage_attempt *attempt, const char *code, const char *words,
                          base_error *err)
{
    attempt->transient =
        attempt->status == 408 || attempt->status == 429 ||
        (attempt->status >= 500 && attempt->status != 501 && attempt->status != 505);
    /* A Java exception goes on with its stack. */
    int length = words ? (int)BASE_MIN(strcspn(words, "\r\n"), 400) : 0;
    return BASE_FAIL(err, BASE_UNAVAILABLE, "the store answered %ld%s%.60s%s%.*s", attempt->status,
                     code ? " " : "", code ? code : "", length ? ": " : "", length,
                     words ? words : "");
}
