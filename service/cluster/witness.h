/* What a day clock knows of its sources, on its way to other instances' clocks. Pure. */
#ifndef SERVICE_CLUSTER_WITNESS_H
#define SERVICE_CLUSTER_WITNESS_H

#include <jansson.h>

#include "table/watermark.h"

/* Has each source's latest dates. The caller owns it. */
json_t *consumer_witnesses_save(const consumer_clock *clock);
/* They count as if this instance had just read them, so only once end offsets are next requested.
 */
void consumer_witnesses_merge(json_t *saved, consumer_clock *clock);

#endif
