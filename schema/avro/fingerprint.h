/* The fingerprint by which Avro's single-object encoding identifies a schema. */
#ifndef SCHEMA_AVRO_FINGERPRINT_H
#define SCHEMA_AVRO_FINGERPRINT_H

#include "schema/avro/tree.h"

/* CRC-64-AVRO of the schema's Parsing Canonical Form. */
uint64_t schema_fingerprint(const schema_tree *tree);

#endif
