#include "admin/repair/ddl_replay.h"

#include "consumer/scan.h"
#include "table/statements.h"

typedef struct {
    consumer_site *site;
    base_strings sources;
} reader;

static bool plan(void *context, const consumer_extent *extent, consumer_stretch *stretch,
                 base_error *err)
{
    (void)err;
    reader *self = context;
    if (base_strings_find(&self->sources, extent->topic) >= 0) {
        consumer_ddl_log *log = consumer_ddl_log_of(&self->site->ddl, extent->topic);
        *stretch = (consumer_stretch){extent, BASE_MAX(log->next_offset, extent->begin),
                                      extent->end, log, .is_optional = true};
    }
    return true;
}

static bool take(void *context, void *owner, const consumer_record *record, base_error *err)
{
    consumer_ddl_log *log = owner;
    return log->is_given_up ||
           consumer_ddl_take(log, ((reader *)context)->site->registry, record, err);
}

bool consumer_reread_ddl(consumer_table *table, base_error *err)
{
    reader self = {table->site};
    consumer_routes *routes = NULL;
    for (uint32_t i = 0; i < table->intake.roster.origins.count; i++) {
        const consumer_ddl_log *log = consumer_origin_ddl(&table->intake, i, &self.site->ddl);
        if (log) {
            BASE_PUSH(&self.sources, base_strdup(log->source));
        }
    }
    bool ok = consumer_routes_new(self.site->options, &routes, err) &&
              (self.sources.count == 0 ||
               consumer_scan(self.site->options, NULL,
                             &(consumer_scanner){plan, take, &self, &self.sources}, err));
    if (ok) {
        consumer_apply_ddl(&table->intake, &self.site->ddl, routes);
    }
    consumer_routes_free(routes);
    base_strings_free(&self.sources);
    return ok;
}
