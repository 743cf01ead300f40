#include "admin/inspect/audit.h"

#include "admin/inspect/heads.h"

static void note_break(void *context, const sink_break *found)
{
    admin_audit *audit = context;
    admin_finding *finding =
        admin_find_row(audit->findings, found->date, ADMIN_REPLAY, sink_break_text(found->kind),
                       &audit->schema, found->values);
    finding->since = BASE_MIN(finding->since, found->since);
    audit->broken = true;
}

static void note_difference(admin_audit *audit, const char *text, const sink_version *row)
{
    admin_find_row(audit->findings, BASE_DATE_NEVER, ADMIN_RESTORE, text, &audit->schema,
                   row->values);
}

/* A state that cannot be read is a finding, and ends only the comparison. */
static bool note_unreadable(admin_audit *audit, const base_error *err)
{
    bool held = err->kind == BASE_HELD;
    admin_find(audit->findings, BASE_DATE_NEVER, held ? ADMIN_NO_REMEDY : ADMIN_RESTORE,
               "the state %s: %s", held ? "is not compared, because of a hold" : "is damaged",
               err->message);
    return false;
}

static bool next_head(admin_audit *audit, admin_heads *heads)
{
    base_error err;
    return admin_heads_next(heads, &err) || note_unreadable(audit, &err);
}

/* Compares the state's open rows with the files' up to the key of `open` or, if that is NULL, to
 * the end. False once the state cannot be read. */
static bool compare_heads(admin_audit *audit, admin_heads *heads, const sink_version *open)
{
    const sink_version *head = &heads->version;
    int order = 1;
    while (heads->valid && (order = open ? base_bytes_compare(head->key, open->key) : -1) < 0) {
        if (!audit->scan.partial || head->start >= audit->scan.first) {
            note_difference(audit, "the state has an open row that the files lack", head);
        }
        if (!next_head(audit, heads)) {
            return false;
        }
    }
    if (order != 0) {
        if (open) {
            note_difference(audit, "the state lacks a row that is open in the files", open);
        }
        return true;
    }
    if (head->start != open->start ||
        !sink_version_agrees(&audit->scan.rules, open, head->values, heads->comparable)) {
        note_difference(audit, "the state has another open row than the files", open);
    }
    return next_head(audit, heads);
}

static bool read_open_rows(admin_audit *audit, admin_heads *heads, base_error *err)
{
    const sink_version *open;
    audit->findings->open_rows = 0;
    do {
        if (!sink_scan_next(&audit->scan, &open, err)) {
            return false;
        }
        audit->findings->open_rows += open != NULL;
        heads = heads && compare_heads(audit, heads, open) ? heads : NULL;
    } while (open);
    return true;
}

static bool read_with_heads(admin_audit *audit, base_error *err)
{
    admin_heads heads;
    base_error unreadable;
    bool readable =
        (admin_heads_open(&heads, audit->state, audit->options, &audit->schema, &unreadable) ||
         note_unreadable(audit, &unreadable)) &&
        next_head(audit, &heads);
    bool ok = read_open_rows(audit, readable ? &heads : NULL, err);
    admin_heads_free(&heads);
    return ok;
}

/* If the chain is broken, it is the files that are wrong, so `restore`, which rebuilds the state
 * from them, must not be advised. */
static void withdraw_differences(admin_audit *audit)
{
    BASE_EACH (finding, &audit->findings->list) {
        if (finding->rows && finding->remedy == ADMIN_RESTORE) {
            finding->remedy = ADMIN_NO_REMEDY;
        }
    }
}

bool admin_audit_run(admin_audit *audit, base_error *err)
{
    sink_as_of_scan *scan = &audit->scan;
    scan->rules = (sink_merge_rules){&audit->schema, .report = note_break, .context = audit};
    scan->failed = audit->last;
    bool ok = sink_read_schema_read(&audit->schema, scan->folder, audit->last, err) &&
              sink_scan_open(scan, err) &&
              (audit->state ? read_with_heads(audit, err) : read_open_rows(audit, NULL, err));
    if (audit->broken) {
        withdraw_differences(audit);
    }
    sink_scan_free(scan);
    sink_read_schema_free(&audit->schema);
    return ok;
}
