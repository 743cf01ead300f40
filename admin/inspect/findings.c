#include "admin/inspect/findings.h"

#include <stdarg.h>
#include <stdio.h>

#include "admin/inspect/display.h"

enum {
    KEY_CELLS_MAX = 80
};

admin_finding *admin_find(admin_findings *findings, base_date date, admin_remedy remedy,
                          const char *format, ...)
{
    admin_finding *finding =
        BASE_PUSH(&findings->list, {.date = date, .remedy = remedy, .since = date});
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&finding->text, format, arguments);
    va_end(arguments);
    BASE_ASSERT(length >= 0);
    return finding;
}

static char *show_key(const sink_read_schema *schema, const schema_value *values)
{
    base_buffer text = {0};
    for (size_t i = 0; i < schema->key.names.count; i++) {
        base_buffer_printf(&text, "%s", i ? ", " : "");
        admin_show_value(&values[schema->key_columns[i]], KEY_CELLS_MAX, &text);
    }
    return base_buffer_text(&text);
}

admin_finding *admin_find_row(admin_findings *findings, base_date date, admin_remedy remedy,
                              const char *text, const sink_read_schema *schema,
                              const schema_value *values)
{
    BASE_EACH (finding, &findings->list) {
        if (finding->date == date && strcmp(finding->text, text) == 0) {
            finding->rows++;
            return finding;
        }
    }
    admin_finding *finding = admin_find(findings, date, remedy, "%s", text);
    finding->rows = 1;
    finding->key = show_key(schema, values);
    return finding;
}

void admin_findings_cut(admin_findings *findings, size_t count)
{
    for (; findings->list.count > count; findings->list.count--) {
        free(findings->list.items[findings->list.count - 1].text);
        free(findings->list.items[findings->list.count - 1].key);
    }
}

void admin_findings_free(admin_findings *findings)
{
    admin_findings_cut(findings, 0);
    free(findings->list.items);
}

void admin_report_damage(const char *table, base_date date, base_error *err)
{
    base_error_prefix(err, "%s is damaged (`zipchain verify --table %s` says how to mend it)",
                      base_date_format(date).text, table);
}
