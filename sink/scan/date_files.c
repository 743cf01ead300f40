#include "sink/scan/date_files.h"

#include "base/json.h"
#include "sink/folder.h"
#include "sink/trail.h"

static bool counts_agree(const sink_edition *edition, bool closed)
{
    uint64_t rows = 0;
    BASE_EACH (file, &edition->files[closed]) {
        rows += file->rows;
    }
    return rows == (uint64_t)base_json_integer(edition->manifest, sink_half_names[closed]);
}

/* What is wrong with the manifest, as the rest of a sentence; or NULL. */
static const char *read_manifest(sink_edition *edition)
{
    const json_t *manifest = edition->manifest;
    if (!sink_manifest_columns(manifest, &edition->columns, &(base_error){0}) ||
        !sink_manifest_chain(manifest, &edition->columns, &edition->chain) ||
        !sink_manifest_files(manifest, false, &edition->files[false]) ||
        !sink_manifest_files(manifest, true, &edition->files[true])) {
        return "is malformed";
    }
    if (base_json_date(manifest, "date", BASE_DATE_NEVER) != edition->date) {
        return "is that of another date";
    }
    if (!counts_agree(edition, false) || !counts_agree(edition, true)) {
        return "has counts that are not those of its files";
    }
    return NULL;
}

bool sink_edition_read(sink_edition *edition, const char *folder, base_date date, base_error *err)
{
    *edition = (sink_edition){date, sink_date_path(folder, date)};
    if (!sink_manifest_read(edition->path, &edition->manifest, err)) {
        return false;
    }
    const char *fault = read_manifest(edition);
    return !fault || BASE_FAIL(err, BASE_FAILED, "the manifest of %s %s", edition->path, fault);
}

void sink_edition_free(sink_edition *edition)
{
    free(edition->path);
    free(edition->columns.items);
    free(edition->files[0].items);
    free(edition->files[1].items);
    json_decref(edition->manifest);
    *edition = (sink_edition){0};
}

bool sink_first_date(const char *folder, base_date earliest, base_date *first, base_error *err)
{
    json_t *facts;
    bool ok = sink_read_document(folder, SINK_FACTS_NAME, &facts, err) || err->kind == BASE_FAILED;
    *first = BASE_MIN(earliest, base_json_date(facts, "first", earliest));
    json_decref(facts);
    return ok;
}

bool sink_check_published(base_date date, base_date first, base_date last, base_error *err)
{
    return (first <= date && date <= last) ||
           BASE_FAIL(err, date > last ? BASE_NOT_YET : BASE_USAGE,
                     "%s is not published; the dates are %s to %s", base_date_format(date).text,
                     base_date_format(first).text, base_date_format(last).text);
}
