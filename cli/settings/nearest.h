/* Finds the valid name that a mistyped one was most likely meant to be. Pure. */
#ifndef CLI_SETTINGS_NEAREST_H
#define CLI_SETTINGS_NEAREST_H

#include <stddef.h>

/* Zero it, then set `typed`. */
typedef struct {
    const char *typed;
    char best[128];
    size_t distance;
} cli_nearest;

void cli_nearest_offer(cli_nearest *nearest, const char *name);

#endif
