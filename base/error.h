/* The one way to fail: return false, with the cause in the caller's base_error. The lowest layer
 * describes a failure, callers prefix their context, and only the top logs it. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define BASE_MUST_USE __attribute__((warn_unused_result))
#define BASE_PRINTF(text, first) __attribute__((format(printf, text, first)))

typedef enum {
    BASE_FAILED,      /* I/O errors, damage, and whatever else has no remedy of its own */
    BASE_USAGE,       /* bad arguments or settings */
    BASE_INVALID,     /* bad input: trying again gives the same result */
    BASE_UNAVAILABLE, /* an outage: try again later */
    BASE_HELD,        /* a table needs an operator's decision */
    BASE_NOT_YET,     /* a date is still open */
} base_failure;

/* Messages never quote row values or secrets, because they reach the log. */
typedef struct {
    base_failure kind;
    int code; /* narrows the kind, where the layer that failed says so */
    char message[1024];
} base_error;

void base_error_set(base_error *err, base_failure kind, const char *format, ...) BASE_PRINTF(3, 4);
void base_error_set_errno(base_error *err, const char *format, ...) BASE_PRINTF(2, 3);
void base_error_prefix(base_error *err, const char *format, ...) BASE_PRINTF(2, 3);

/* Each is false, so that `return BASE_FAIL(...)` reads well and analysers can follow it. */
#define BASE_FAIL(...) (base_error_set(__VA_ARGS__), false)
#define BASE_FAIL_ERRNO(...) (base_error_set_errno(__VA_ARGS__), false)
#define BASE_FAIL_AT(...) (base_error_prefix(__VA_ARGS__), false)

/* For bugs, never for input. Stays on in every build. */
#define BASE_ASSERT(condition) ((condition) ? (void)0 : base_panic(__FILE__, __LINE__, #condition))
_Noreturn void base_panic(const char *file, int line, const char *what);

#endif
