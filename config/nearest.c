#include "config/nearest.h"

#include <stdio.h>

#include "base/buffer.h"

enum {
    COMPARED_MAX = 64
};

/* The edit distance, where swapping two adjacent characters is one edit. */
static size_t distance_between(const char *a, const char *b)
{
    size_t rows = strnlen(a, COMPARED_MAX), columns = strnlen(b, COMPARED_MAX);
    size_t edits[COMPARED_MAX + 1][COMPARED_MAX + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                best = BASE_MIN(BASE_MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
                                edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                best = BASE_MIN(best, edits[i - 2][j - 2] + 1);
            }
            edits[i][j] = best;
        }
    }
    return edits[rows][columns];
}

void config_nearest_offer(config_nearest *nearest, const char *name)
{
    size_t distance = distance_between(nearest->typed, name);
    if (!nearest->best[0] || distance < nearest->distance) {
        snprintf(nearest->best, sizeof nearest->best, "%s", name);
        nearest->distance = distance;
    }
}
