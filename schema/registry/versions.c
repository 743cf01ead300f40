#include "schema/registry/versions.h"

#include "base/file.h"
#include "base/json.h"
#include "base/json_checksum.h"

/* The index of an equal version that is current or has no known start, or else the count. A past
 * version with a known start is not reused: if the id returns to that schema, it gets a new entry
 * with its own start. */
static size_t find_open(const schema_versions *versions, const schema_tree *tree)
{
    for (size_t i = 0; i < versions->all.count; i++) {
        const schema_version *known = &versions->all.items[i];
        if ((i == versions->current || known->since_ms == SCHEMA_SINCE_UNKNOWN) &&
            json_equal(known->tree->documents, tree->documents)) {
            return i;
        }
    }
    return versions->all.count;
}

bool schema_versions_enter(schema_versions *versions, schema_tree *tree)
{
    size_t before = versions->current, count = versions->all.count;
    versions->current = find_open(versions, tree);
    if (versions->current == count) {
        BASE_PUSH(&versions->all, {tree, count ? SCHEMA_SINCE_UNKNOWN : INT64_MIN});
        return true;
    }
    schema_tree_free(tree);
    return versions->current != before;
}

static bool load_version(schema_versions *versions, size_t index, const json_t *saved)
{
    if (index == versions->all.count) {
        schema_tree *tree = NULL;
        if (!schema_tree_compile(json_object_get(saved, "documents"), &tree, NULL,
                                 &(base_error){0})) {
            return false;
        }
        BASE_PUSH(&versions->all, {tree});
    }
    versions->all.items[index].since_ms = index ? base_json_integer(saved, "since_ms") : INT64_MIN;
    return true;
}

/* The file is an object with the first version's `documents`. The others are in its `later`. */
bool schema_versions_load(schema_versions *versions, const char *path)
{
    json_t *saved = NULL;
    bool ok = base_read_json(path, &saved, &(base_error){0}) && base_json_checksum_matches(saved) &&
              load_version(versions, 0, saved);
    const json_t *later = json_object_get(saved, "later");
    for (size_t i = 0; ok && i < json_array_size(later); i++) {
        ok = load_version(versions, i + 1, json_array_get(later, i));
    }
    size_t current = (size_t)base_json_integer(saved, "current");
    versions->current = ok && current < versions->all.count ? current : versions->current;
    json_decref(saved);
    return ok;
}

bool schema_versions_store(const schema_versions *versions, int64_t settled_ms, const char *path,
                           base_error *err)
{
    json_t *saved = json_pack("{sO sI}", "documents", versions->all.items[0].tree->documents,
                              "current", (json_int_t)versions->current);
    for (size_t i = 1; i < versions->all.count; i++) {
        const schema_version *version = &versions->all.items[i];
        int64_t since_ms = version->since_ms;
        if (since_ms == SCHEMA_SINCE_UNKNOWN && settled_ms != SCHEMA_SINCE_UNKNOWN) {
            since_ms = i == versions->current ? settled_ms : SCHEMA_SINCE_NEVER;
        }
        base_json_append(saved, "later",
                         json_pack("{sO sI}", "documents", version->tree->documents, "since_ms",
                                   (json_int_t)since_ms));
    }
    base_json_add_checksum(saved);
    bool ok = base_replace_json(path, saved, err);
    json_decref(saved);
    return ok;
}

void schema_versions_free(schema_versions *versions)
{
    BASE_EACH (version, &versions->all) {
        schema_tree_free(version->tree);
    }
    free(versions->all.items);
}
