/* Parses the default value out of a column definition in DDL. */
#ifndef SCHEMA_DDL_DEFAULT_H
#define SCHEMA_DDL_DEFAULT_H

#include "schema/ddl/action.h"
#include "schema/ddl/lexer.h"

/* Reads from after the column's name, and stops within the definition or at its end. Sets the
 * action's `default_kind` and `constant`. */
void schema_ddl_read_default(schema_lexer *, schema_ddl_action *);

#endif
