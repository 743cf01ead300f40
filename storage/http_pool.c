#include "storage/http_pool.h"

#include <unistd.h>

#include "base/date.h"
#include "storage/url.h"

#define REPLY_BYTES_MAX (32 * BASE_MIB)

enum {
    HURRIED_MS = 2000,
    PAUSE_FIRST_MS = 50,
    PAUSE_MAX_MS = 5000,
    STALL_SECONDS_MAX = 60,
};

void sink_link_init(sink_link *link, int64_t patience_ms)
{
    *link = (sink_link){.patience_ms = patience_ms, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void sink_link_free(sink_link *link)
{
    BASE_EACH (http, &link->idle) {
        base_http_free(*http);
    }
    free(link->idle.items);
}

static bool is_up(sink_link *link, base_error *err)
{
    pthread_mutex_lock(&link->lock);
    bool down = link->down;
    if (down) {
        *err = link->cause;
    }
    pthread_mutex_unlock(&link->lock);
    return !down;
}

bool sink_link_is_down(sink_link *link)
{
    return !is_up(link, &(base_error){0});
}

/* With no cause, the store is up. */
static void note_state(sink_link *link, const base_error *cause)
{
    pthread_mutex_lock(&link->lock);
    link->down = cause != NULL;
    if (cause) {
        link->cause = *cause;
    }
    pthread_mutex_unlock(&link->lock);
}

static sink_try begin_tries(sink_link *link, base_buffer *body)
{
    pthread_mutex_lock(&link->lock);
    base_http *http = link->idle.count ? link->idle.items[--link->idle.count] : NULL;
    pthread_mutex_unlock(&link->lock);
    return (sink_try){link, http ? http : base_http_new(&link->credentials), .body = body};
}

static void end_tries(sink_link *link, sink_try *try)
{
    pthread_mutex_lock(&link->lock);
    BASE_PUSH(&link->idle, try->http);
    pthread_mutex_unlock(&link->lock);
}

/* Clients that were throttled together must not all come back together. */
static int64_t choose_pause_ms(const sink_try *try, int64_t usual_ms)
{
    const char *asked = try->status ? base_http_header(try->http, "Retry-After") : NULL;
    int64_t seconds = asked ? strtol(asked, NULL, 10) : 0;
    return seconds > 0 ? 1000 * BASE_MIN(seconds, STALL_SECONDS_MAX)
                       : usual_ms / 2 + arc4random_uniform((uint32_t)usual_ms / 2);
}

static void give_up(sink_link *link, base_error *err)
{
    if (!link->hurried) {
        base_error last = *err;
        base_error_set(err, BASE_UNAVAILABLE, "%.900s; gave up after %g s (source.timeout)",
                       last.message, (double)link->patience_ms / 1000);
    }
    note_state(link, err);
}

bool sink_link_persist(sink_link *link, sink_link_attempt *attempt, void *context,
                       base_buffer *body, base_error *err)
{
    int64_t patience_ms =
        link->hurried ? BASE_MIN(link->patience_ms, HURRIED_MS) : link->patience_ms;
    int64_t deadline_ms = base_steady_ms() + patience_ms, pause_ms = PAUSE_FIRST_MS;
    sink_try try = begin_tries(link, body);
    bool ok = false;
    while (is_up(link, err) && !(ok = attempt(context, &try, err)) && try.may_pass) {
        /* A long upload may have outlasted the patience without any trouble. */
        if (pause_ms == PAUSE_FIRST_MS && base_http_sent_bytes(try.http) > BASE_MIB) {
            deadline_ms = base_steady_ms() + patience_ms;
        }
        int64_t left_ms = deadline_ms - base_steady_ms(), wait_ms = choose_pause_ms(&try, pause_ms);
        if (left_ms <= 0) {
            give_up(link, err);
            break;
        }
        usleep((useconds_t)(1000 * BASE_MIN(wait_ms, left_ms)));
        pause_ms = BASE_MIN(2 * pause_ms, PAUSE_MAX_MS);
        try.may_pass = false;
    }
    end_tries(link, &try);
    return ok;
}

bool sink_link_probe(sink_link *link, sink_link_attempt *attempt, void *context, base_buffer *body,
                     base_error *err)
{
    sink_try try = begin_tries(link, body);
    bool ok = attempt(context, &try, err);
    note_state(link, !ok && try.may_pass ? err : NULL);
    end_tries(link, &try);
    return ok;
}

bool sink_try_send(sink_try *try, base_http_request request, base_error *err)
{
    request.max_bytes = REPLY_BYTES_MAX;
    request.stall_seconds = BASE_MIN(BASE_MAX(try->link->patience_ms / 1000, 1), STALL_SECONDS_MAX);
    try->status = 0;
    try->may_pass = false;
    if (base_http_send(try->http, &request, &try->status, try->body, err)) {
        return true;
    }
    if (err->kind == BASE_FAILED) {
        return false; /* the body's own file */
    }
    /* The rest of a URL may hold a token. */
    char *authority = sink_url_authority(request.url);
    const char *user_end = strrchr(authority, '@');
    try->may_pass = err->kind == BASE_UNAVAILABLE;
    err->kind = BASE_UNAVAILABLE;
    base_error_prefix(err, "cannot reach %s", user_end ? user_end + 1 : authority);
    free(authority);
    return false;
}

static bool is_secure(const char *url)
{
    return strncmp(url, "https://", strlen("https://")) == 0;
}

bool sink_try_follow(sink_try *try, base_http_request request, base_error *err)
{
    const char *location = base_http_header(try->http, "Location");
    if (!location || !strstr(location, "://") || (is_secure(request.url) && !is_secure(location))) {
        return sink_try_fail(try, NULL, "a redirect that leads nowhere, or away from TLS", err);
    }
    char *url = base_strdup(location);
    request.url = url;
    bool ok = sink_try_send(try, request, err);
    free(url);
    return ok;
}

bool sink_try_fail(sink_try *try, const char *code, const char *words, base_error *err)
{
    try->may_pass = try->status == 408 || try->status == 429 ||
                    (try->status >= 500 && try->status != 501 && try->status != 505);
    /* A Java exception goes on with its stack. */
    int length = words ? (int)BASE_MIN(strcspn(words, "\r\n"), 400) : 0;
    return BASE_FAIL(err, BASE_UNAVAILABLE, "the store answered %ld%s%.60s%s%.*s", try->status,
                     code ? " " : "", code ? code : "", length ? ": " : "", length,
                     words ? words : "");
}
