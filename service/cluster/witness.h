/* What the watermarks say of their sources, on its way to other instances. Pure. */
#ifndef SERVICE_CLUSTER_WITNESS_H
#define SERVICE_CLUSTER_WITNESS_H

#include <jansson.h>

#include "table/watermark.h"

/* Has each source's latest dates. The caller owns it. */
json_t *service_witnesses_save(const table_watermarks *watermarks);
/* They count as if this instance had just read them, so only once end offsets are next requested.
 */
void service_witnesses_merge(json_t *saved, table_watermarks *watermarks);

#endif
