/* The Debezium connectors whose events look like any other's, but cannot give a true chain. Pure.
 */
#ifndef SCHEMA_EVENT_CONNECTOR_H
#define SCHEMA_EVENT_CONNECTOR_H

#include "schema/event/plan.h"

/* Fails with BASE_INVALID, the reason and the way on, for a change that is from one of them. */
BASE_MUST_USE bool schema_connector_check(const schema_plan *plan, const schema_value *values,
                                          const schema_options *options, base_error *err);

#endif
