#include "admin/inspect/audit.h"

#include "admin/inspect/heads.h"

static void note_break(void *context, const sink_break *found)
{
    consumer_audit *audit = context;
    consumer_finding *finding =
        consumer_find_row(audit->findings, found->date, CONSUMER_REPLAY,
                          sink_break_text(found->kind), &audit->shape, found->values);
    finding->since = BASE_MIN(finding->since, found->since);
    audit->broken = true;
}

static void note_difference(consumer_audit *audit, const char *text, const sink_version *row)
{
    consumer_find_row(audit->findings, BASE_DATE_NEVER, CONSUMER_RESTORE, text, &audit->shape,
                      row->values);
}

/* A state that cannot be read is a finding, and ends only the comparison. */
static bool note_unreadable(consumer_audit *audit, const base_error *err)
{
    bool held = err->kind == BASE_HELD;
    consumer_find(audit->findings, BASE_DATE_NEVER, held ? CONSUMER_NO_REMEDY : CONSUMER_RESTORE,
                  "the state %s: %s", held ? "is not compared, because of a hold" : "is damaged",
                  err->message);
    return false;
}

static bool next_head(consumer_audit *audit, consumer_heads *heads)
{
    base_error err;
    return consumer_heads_next(heads, &err) || note_unreadable(audit, &err);
}

/* Takes the heads up to that of the files' next open row or, without one, to the end. False once
 * they cannot be read. */
static bool compare_heads(consumer_audit *audit, consumer_heads *heads, const sink_version *open)
{
    const sink_version *head = &heads->version;
    int order = 1;
    while (heads->valid && (order = open ? base_bytes_compare(head->key, open->key) : -1) < 0) {
        if (!audit->walk.partial || head->start >= audit->walk.first) {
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
        !sink_version_agrees(&audit->walk.rules, open, head->values, heads->comparable)) {
        note_difference(audit, "the state has another open row than the files", open);
    }
    return next_head(audit, heads);
}

static bool read_open_rows(consumer_audit *audit, consumer_heads *heads, base_error *err)
{
    const sink_version *open;
    audit->findings->open_rows = 0;
    do {
        if (!sink_walk_next(&audit->walk, &open, err)) {
            return false;
        }
        audit->findings->open_rows += open != NULL;
        heads = heads && compare_heads(audit, heads, open) ? heads : NULL;
    } while (open);
    return true;
}

static bool read_with_heads(consumer_audit *audit, base_error *err)
{
    consumer_heads heads;
    base_error unreadable;
    bool readable =
        (consumer_heads_open(&heads, audit->ledger, audit->options, &audit->shape, &unreadable) ||
         note_unreadable(audit, &unreadable)) &&
        next_head(audit, &heads);
    bool ok = read_open_rows(audit, readable ? &heads : NULL, err);
    consumer_heads_free(&heads);
    return ok;
}

/* Where the chain is broken, it is the files that are wrong, and the state must not be rebuilt from
 * them. */
static void withdraw_differences(consumer_audit *audit)
{
    BASE_EACH (finding, &audit->findings->list) {
        if (finding->rows && finding->remedy == CONSUMER_RESTORE) {
            finding->remedy = CONSUMER_NO_REMEDY;
        }
    }
}

bool consumer_audit_run(consumer_audit *audit, base_error *err)
{
    sink_walk *walk = &audit->walk;
    walk->rules = (sink_merge_rules){&audit->shape, .report = note_break, .context = audit};
    walk->failed = audit->last;
    bool ok = sink_shape_read(&audit->shape, walk->folder, audit->last, err) &&
              sink_walk_open(walk, err) &&
              (audit->ledger ? read_with_heads(audit, err) : read_open_rows(audit, NULL, err));
    if (audit->broken) {
        withdraw_differences(audit);
    }
    sink_walk_free(walk);
    sink_shape_free(&audit->shape);
    return ok;
}
