/* Rejects the events of Debezium connectors that use the usual envelope, but whose rows or times
 * cannot reproduce the source table. Pure. */
#ifndef SOURCE_CDC_CONNECTOR_H
#define SOURCE_CDC_CONNECTOR_H

#include "source/cdc/plan.h"

/* Fails with BASE_INVALID for a change from such a connector. The message says why, and what to
 * do. */
BASE_MUST_USE bool source_connector_check(const source_plan *plan, const schema_value *values,
                                          const schema_options *options, base_error *err);

#endif
