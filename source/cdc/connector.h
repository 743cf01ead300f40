/* The Debezium connectors whose events look like any other's, but cannot give a true chain. Pure.
 */
#ifndef SOURCE_CDC_CONNECTOR_H
#define SOURCE_CDC_CONNECTOR_H

#include "source/cdc/plan.h"

/* Fails with BASE_INVALID, the reason and the way on, for a change that is from one of them. */
BASE_MUST_USE bool source_connector_check(const source_plan *plan, const schema_value *values,
                                          const schema_options *options, base_error *err);

#endif
