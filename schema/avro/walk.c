#include "schema/avro/walk.h"

void schema_walk_start(schema_walk *walk, base_bytes datum)
{
    walk->in = base_reader_of(datum);
    walk->fault = NULL;
    walk->values_left = 8 * datum.size + 16 * SCHEMA_COLUMNS_MAX;
}

const char *schema_walk_fault(const schema_walk *walk)
{
    if (walk->in.failed) {
        return walk->fault ? walk->fault : "it is cut short, or a length in it is wrong";
    }
    return base_reader_left(&walk->in) ? "bytes are left over after its last field" : NULL;
}

void schema_walk_fail(schema_walk *walk, const char *fault)
{
    if (!walk->in.failed) {
        walk->fault = fault;
        base_reader_fail(&walk->in);
    }
}

void schema_walk_free(schema_walk *walk)
{
    base_arena_free(&walk->texts);
    base_buffer_free(&walk->scratch);
}

const schema_field *schema_walk_choice(schema_walk *walk, const schema_node *node)
{
    uint64_t index = (uint64_t)base_read_zigzag(&walk->in);
    if (index >= node->field_count) {
        schema_walk_fail(walk, "a union's or an enum's index is out of range");
        return NULL;
    }
    return &node->fields[index];
}

static bool count_value(schema_walk *walk, size_t values)
{
    if (values > walk->values_left) {
        schema_walk_fail(walk, "it claims far more values than it has bytes");
    } else {
        walk->values_left -= values;
    }
    return !walk->in.failed;
}

bool schema_walk_item(schema_walk *walk, uint64_t *left)
{
    if (*left == 0) {
        int64_t count = base_read_zigzag(&walk->in);
        if (count < 0) {
            base_read_varint(&walk->in); /* the block's size in bytes */
        }
        *left = count < 0 ? -(uint64_t)count : (uint64_t)count;
        if (!count_value(walk, *left) || *left == 0) {
            return false;
        }
    }
    --*left;
    return !walk->in.failed;
}

bool schema_walk_enter(schema_walk *walk)
{
    if (walk->depth == SCHEMA_NESTING_MAX) {
        schema_walk_fail(walk, "its nesting is above the limit of 128 levels");
    }
    _Static_assert(SCHEMA_NESTING_MAX == 128, "the message names the limit");
    if (!count_value(walk, 1)) {
        return false;
    }
    walk->depth++;
    return true;
}

static void skip_field(schema_walk *walk, const schema_field *field)
{
    if (field && schema_walk_present(walk, field->null_branch)) {
        schema_walk_skip(walk, field->node);
    }
}

static void skip_nested(schema_walk *walk, const schema_node *node)
{
    if (node->kind == SCHEMA_AVRO_UNION) {
        skip_field(walk, schema_walk_choice(walk, node));
    } else if (node->kind == SCHEMA_AVRO_RECORD) {
        for (size_t i = 0; i < node->field_count && count_value(walk, 1); i++) {
            skip_field(walk, &node->fields[i]);
        }
    } else {
        for (uint64_t left = 0; schema_walk_item(walk, &left);) {
            if (node->kind == SCHEMA_AVRO_MAP) {
                schema_walk_sized(walk);
            }
            skip_field(walk, node->fields);
        }
    }
}

void schema_walk_skip_slowly(schema_walk *walk, const schema_node *node)
{
    schema_value unused;
    schema_walk_raw_slowly(walk, node, &unused);
}

void schema_walk_raw_slowly(schema_walk *walk, const schema_node *node, schema_value *value)
{
    const schema_field *symbol;
    float single;
    *value = (schema_value){SCHEMA_NULL};
    switch (node->kind) {
    case SCHEMA_AVRO_BOOLEAN:
        *value = schema_integer(SCHEMA_BOOLEAN, base_read_byte(&walk->in));
        if (value->integer > 1) {
            schema_walk_fail(walk, "a boolean is neither 0 nor 1");
        }
        break;
    case SCHEMA_AVRO_FLOAT:
        base_read_into(&walk->in, &single, sizeof single);
        *value = (schema_value){.kind = SCHEMA_FLOAT, .real = single};
        break;
    case SCHEMA_AVRO_DOUBLE:
        value->kind = SCHEMA_DOUBLE;
        base_read_into(&walk->in, &value->real, sizeof value->real);
        break;
    case SCHEMA_AVRO_FIXED:
        *value = schema_bytes(SCHEMA_BYTES, base_read_bytes(&walk->in, node->size));
        break;
    case SCHEMA_AVRO_ENUM:
        symbol = schema_walk_choice(walk, node);
        *value = schema_bytes(SCHEMA_BYTES, base_bytes_of(symbol ? symbol->name : ""));
        break;
    default:
        if (node->kind >= SCHEMA_AVRO_RECORD && schema_walk_enter(walk)) {
            skip_nested(walk, node);
            schema_walk_leave(walk);
        }
    }
}
