/* A bounds-checked reader of Avro's binary encoding. It trusts no length, count or index, and
 * allocates nothing for plain values. The first error is sticky, so callers check once at the
 * end. */
#ifndef SCHEMA_AVRO_WALK_H
#define SCHEMA_AVRO_WALK_H

#include "schema/avro/tree.h"
#include "schema/value.h"

/* Zero it once, then start it for each datum. Confined to one thread. */
typedef struct {
    base_reader in;
    const char *fault;  /* why `in` failed, if it is not that the bytes ran out */
    size_t values_left; /* caps nested values, since items such as null take no bytes */
    int depth;
    base_arena texts; /* what converted values borrow; the owner clears it */
    base_buffer scratch;
} schema_walk;

void schema_walk_start(schema_walk *walk, base_bytes datum);
/* NULL if the whole datum was read and nothing was wrong. */
const char *schema_walk_fault(const schema_walk *walk);
void schema_walk_fail(schema_walk *walk, const char *fault);
void schema_walk_free(schema_walk *walk);

/* Consumes the field's branch index, if it has one, and tells whether a value follows. */
static inline bool schema_walk_present(schema_walk *walk, int null_branch)
{
    if (null_branch < 0) {
        return true;
    }
    uint64_t zigzag = base_read_varint(&walk->in);
    if (__builtin_expect((zigzag & ~(uint64_t)2) != 0, 0)) {
        schema_walk_fail(walk, "a union's index is out of range");
    }
    return zigzag != 2 * (uint64_t)null_branch;
}

static inline base_bytes schema_walk_sized(schema_walk *walk)
{
    /* A negative length becomes a huge one, which cannot fit. */
    return base_read_bytes(&walk->in, (uint64_t)base_read_zigzag(&walk->in));
}

/* Reads a union's or an enum's index. NULL if it is out of range. */
const schema_field *schema_walk_choice(schema_walk *walk, const schema_node *node);

/* Steps through an array or a map: start with *left at zero, and call before each item. */
bool schema_walk_item(schema_walk *walk, uint64_t *left);

/* Bracket the reading of a nested value. Call leave only if enter was true. */
bool schema_walk_enter(schema_walk *walk);
static inline void schema_walk_leave(schema_walk *walk)
{
    walk->depth--;
}

void schema_walk_skip_slowly(schema_walk *walk, const schema_node *node);
void schema_walk_raw_slowly(schema_walk *walk, const schema_node *node, schema_value *value);

static inline void schema_walk_skip(schema_walk *walk, const schema_node *node)
{
    if (node->kind == SCHEMA_AVRO_INT || node->kind == SCHEMA_AVRO_LONG) {
        base_read_varint(&walk->in);
    } else if (node->kind == SCHEMA_AVRO_STRING || node->kind == SCHEMA_AVRO_BYTES) {
        schema_walk_sized(walk);
    } else {
        schema_walk_skip_slowly(walk, node);
    }
}

/* Reads a value, ignoring its logical type. A string or a symbol gives SCHEMA_BYTES, and a nested
 * value is skipped and gives NULL. */
static inline void schema_walk_raw(schema_walk *walk, const schema_node *node, schema_value *value)
{
    if (node->kind == SCHEMA_AVRO_LONG) {
        value->kind = SCHEMA_INTEGER;
        value->integer = base_read_zigzag(&walk->in);
    } else if (node->kind == SCHEMA_AVRO_INT) {
        value->kind = SCHEMA_INTEGER;
        value->integer = base_read_zigzag(&walk->in);
        if (__builtin_expect(value->integer != (int32_t)value->integer, 0)) {
            schema_walk_fail(walk, "an int has more than 32 bits");
            value->integer = 0;
        }
    } else if (node->kind == SCHEMA_AVRO_STRING || node->kind == SCHEMA_AVRO_BYTES) {
        value->kind = SCHEMA_BYTES;
        value->bytes = schema_walk_sized(walk);
    } else {
        schema_walk_raw_slowly(walk, node, value);
    }
}

#endif
