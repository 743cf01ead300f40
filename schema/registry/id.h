/* Reads a record's schema id, in every wire format of Confluent, Apicurio and Avro itself. Pure. */
#ifndef SCHEMA_REGISTRY_ID_H
#define SCHEMA_REGISTRY_ID_H

#include "base/buffer.h"

typedef enum {
    SCHEMA_ID_PLAIN,       /* four bytes, whose meaning depends on the registry */
    SCHEMA_ID_LONG,        /* eight bytes, likewise */
    SCHEMA_ID_GLOBAL,      /* Apicurio's globalId */
    SCHEMA_ID_CONTENT,     /* Apicurio's contentId */
    SCHEMA_ID_GUID,        /* Confluent's */
    SCHEMA_ID_FINGERPRINT, /* Avro's single-object encoding */
} schema_id_kind;

/* Has no padding, so it can be hashed and compared as bytes. */
typedef struct {
    uint64_t kind;
    union {
        uint64_t number;
        uint8_t guid[16];
    };
} schema_id;

static inline base_bytes schema_id_bytes(const schema_id *id)
{
    return (base_bytes){(const uint8_t *)id, sizeof *id};
}

/* The headers of a Kafka record, looked up only when they are needed. */
typedef struct {
    bool (*find)(void *context, const char *name, base_bytes *value);
    void *context;
} schema_headers;

typedef enum {
    SCHEMA_OF_KEY,
    SCHEMA_OF_VALUE,
} schema_part;

/* Reads the id that starts the payload, and leaves the datum after it. */
bool schema_id_from_prefix(base_bytes *payload, schema_id *id);
/* With the id in a header, the whole payload is the datum. */
bool schema_id_from_headers(const schema_headers *headers, schema_part part, schema_id *id);

typedef struct {
    char text[56];
} schema_id_text;

/* Such as 17 or global-17: fit for a message and for a file's name. */
schema_id_text schema_id_format(const schema_id *id);

#endif
