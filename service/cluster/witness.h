/* Converts the sources' watermarks to and from JSON, to share them with other instances. Pure. */
#ifndef SERVICE_CLUSTER_WITNESS_H
#define SERVICE_CLUSTER_WITNESS_H

#include <jansson.h>

#include "table/watermark.h"

/* Has the witnesses of each source's latest dates. The caller owns the result. */
json_t *service_witnesses_save(const table_watermarks *watermarks);
/* Merged witnesses count as if just read here: only after the next request for end offsets. */
void service_witnesses_merge(json_t *saved, table_watermarks *watermarks);

#endif
