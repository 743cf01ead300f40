/* The size of a table's published files, beside an estimate of what a full snapshot on each of its
 * dates would take. For the main thread. */
#ifndef CLI_STATUS_SIZE_H
#define CLI_STATUS_SIZE_H

#include "table/manifest_cache.h"

/* The member `size` of docs/commands.md, which the caller owns. It is null unless every date from
 * `first` on has a manifest that can be read. */
json_t *cli_size_of(const config_options *options, const char *table, base_date first);

typedef struct {
    char text[24];
} cli_size_text;

/* Such as 1.5 GiB. */
cli_size_text cli_size_format(int64_t bytes);

#endif
