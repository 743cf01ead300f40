/* Finds the valid name that a mistyped one was most likely meant to be. Pure. */
#ifndef CONFIG_NEAREST_H
#define CONFIG_NEAREST_H

#include <stddef.h>

/* Zero it, then set `typed`. */
typedef struct {
    const char *typed;
    char best[128];
    size_t distance;
} config_nearest;

void config_nearest_offer(config_nearest *nearest, const char *name);

#endif
