#include "base/json_checksum.h"

#include <inttypes.h>

#include "base/map.h"

static const char member[] = "xxh3";

static json_t *checksum_of(const json_t *object)
{
    json_t *rest = json_copy((json_t *)object);
    json_object_del(rest, member);
    char *text = json_dumps(rest, JSON_COMPACT | JSON_SORT_KEYS);
    json_t *checksum = text ? json_sprintf("%016" PRIx64, base_hash(base_bytes_of(text), 0)) : NULL;
    free(text);
    json_decref(rest);
    return checksum;
}

void base_json_add_checksum(json_t *object)
{
    json_object_set_new(object, member, checksum_of(object));
}

bool base_json_checksum_matches(const json_t *object)
{
    json_t *expected = checksum_of(object);
    bool stored = json_equal(expected, json_object_get(object, member));
    json_decref(expected);
    return stored;
}
