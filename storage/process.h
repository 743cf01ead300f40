/* Describes this process so that another on the same machine can tell whether it still runs. */
#ifndef STORAGE_PROCESS_H
#define STORAGE_PROCESS_H

#include <jansson.h>

typedef enum {
    STORAGE_LIVENESS_UNKNOWN, /* as for another machine's or container's */
    STORAGE_ALIVE,
    STORAGE_DEAD,
} storage_liveness;

/* An object with `host`, `pid` and what tells it from others with that ID. The caller owns it. */
json_t *storage_process_describe(void);
storage_liveness storage_process_liveness(const json_t *description);

#endif
