#include "table/statements.h"

#include "state/chain/catalog_columns.h"
#include "state/chain/order.h"

typedef struct {
    consumer_intake *intake;
    state_roster *roster;
    const consumer_routes *routes;
    base_map origins; /* their numbers, by name */
    const char *source;
    const consumer_statement *statement;
    base_date date;
} applier;

consumer_ddl_log *consumer_origin_ddl(const consumer_intake *intake, uint32_t origin,
                                      consumer_ddl_logs *logs)
{
    const state_origin *own = &intake->roster.origins.items[origin];
    bool stands_for_topic = state_topic_hash(own->connector) == own->topic;
    return origin == intake->roster.ownerless || stands_for_topic
               ? NULL
               : consumer_ddl_log_of(logs, own->connector);
}

static uint32_t find_origin(const applier *self, const consumer_ddl_name *name)
{
    size_t number = STATE_NO_ORIGIN;
    if (name->exact && !base_map_get(&self->origins, base_bytes_of(name->exact), &number)) {
        base_map_get(&self->origins, base_bytes_of(name->folded), &number);
    }
    return (uint32_t)number;
}

/* Before an origin's first change or import, the chain has no rows that a statement could touch.
 * One without a lane has taken over another's. */
static bool has_rows(const applier *self, uint32_t origin)
{
    bool has_lane = false;
    BASE_EACH (lane, &self->roster->lanes) {
        bool counts =
            lane->first_date != BASE_DATE_NEVER && (lane->origin == origin || lane->imported);
        if (counts &&
            state_roster_compare(self->roster, origin, state_stamp_bytes(&lane->first_stamp),
                                 state_stamp_bytes(&self->statement->stamp)) < 0) {
            return true;
        }
        has_lane |= lane->origin == origin;
    }
    BASE_EACH (known, &self->roster->statements) {
        has_lane &= !known->to || strcmp(known->to, self->roster->origins.items[origin].name) != 0;
    }
    return !has_lane;
}

static void note_change(const applier *self, base_date date)
{
    self->intake->changed = true;
    self->intake->earliest = BASE_MIN(self->intake->earliest, date);
}

static void enter(const applier *self, schema_ddl_verb verb, const char *table, const char *to,
                  bool unsure)
{
    state_statement statement = {verb,
                                 (char *)table,
                                 (char *)to,
                                 BASE_MAX(self->date, self->roster->horizon),
                                 self->statement->stamp,
                                 unsure || self->date < self->roster->horizon};
    if (self->statement->withdrawn ? state_roster_withdraw(self->roster, &statement)
                                   : state_roster_statement(self->roster, &statement)) {
        note_change(self, statement.date);
    }
}

static const char *name_of(const applier *self, uint32_t origin, const consumer_ddl_name *name)
{
    return origin == STATE_NO_ORIGIN ? name->exact : self->roster->origins.items[origin].name;
}

/* The table's topic ends in its database and name, unless the connector routes it. If the topic of
 * the new name feeds this table too, that is an origin, though it may have no change yet. */
static uint32_t foresee_origin(applier *self, uint32_t from, const char *name)
{
    state_origin origin = self->roster->origins.items[from];
    const char *old_suffix = origin.name + strlen(self->source), *topic = NULL;
    BASE_EACH (partition, &self->intake->partitions) {
        topic = (*partition)->place.topic == origin.topic ? (*partition)->topic : topic;
    }
    size_t kept = topic ? strlen(topic) - BASE_MIN(strlen(topic), strlen(old_suffix)) : 0;
    if (!topic || strcmp(topic + kept, old_suffix) != 0) {
        return STATE_NO_ORIGIN;
    }
    char *new_topic = base_format("%.*s%s", (int)kept, topic, name + strlen(self->source));
    uint32_t number = STATE_NO_ORIGIN;
    if (consumer_routes_lead(self->routes, new_topic, self->intake->chain_options->table)) {
        origin.name = (char *)name;
        origin.topic = consumer_topic_number(self->intake->partitions.items,
                                             self->intake->partitions.count, new_topic);
        number = state_roster_origin(self->roster, &origin);
        base_map_put(&self->origins, base_bytes_of(name), number);
    }
    free(new_topic);
    return number;
}

/* gh-ost and pt-online-schema-change swap a table with a copy that has the same rows. */
static bool is_online_swap(const schema_ddl_action *action)
{
    return consumer_is_shadow_table(action->table.table) !=
           consumer_is_shadow_table(action->to.table);
}

static void apply_move(applier *self, uint32_t from)
{
    const consumer_statement *statement = self->statement;
    bool renames = statement->action.verb == SCHEMA_DDL_RENAME;
    uint32_t to = find_origin(self, &statement->to);
    if (renames && is_online_swap(&statement->action)) {
        return;
    }
    bool takes_rows = from != STATE_NO_ORIGIN && has_rows(self, from);
    if (!takes_rows && (to == STATE_NO_ORIGIN || !has_rows(self, to))) {
        return;
    }
    if (renames && takes_rows && to == STATE_NO_ORIGIN) {
        to = foresee_origin(self, from, statement->to.folded);
    }
    enter(self, statement->action.verb, takes_rows ? name_of(self, from, &statement->table) : "",
          name_of(self, to, &statement->to), false);
}

static bool ends_with(const char *text, const char *suffix)
{
    return strlen(text) >= strlen(suffix) &&
           strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

static bool is_in_database(const applier *self, const char *name)
{
    const char *database = self->statement->table.exact;
    return strncmp(name, database, strlen(database)) == 0 && name[strlen(database)] == '.';
}

/* For a statement that names no one table for certain. */
static void apply_to_each(applier *self)
{
    const consumer_statement *statement = self->statement;
    bool drops = statement->action.verb == SCHEMA_DDL_DROP_DATABASE;
    for (uint32_t i = 0; i < self->roster->origins.count; i++) {
        const state_origin *origin = &self->roster->origins.items[i];
        bool named = drops ? is_in_database(self, origin->name)
                           : ends_with(origin->name, strrchr(statement->table.exact, '.')) &&
                                 strcmp(origin->name, statement->to.exact) != 0;
        if (named && strcmp(origin->connector, self->source) == 0 && has_rows(self, i)) {
            enter(self, drops ? SCHEMA_DDL_DROP : SCHEMA_DDL_RENAME, origin->name, NULL, !drops);
        }
    }
}

static void apply(applier *self)
{
    const consumer_statement *statement = self->statement;
    const schema_ddl_action *action = &statement->action;
    uint32_t origin = find_origin(self, &statement->table);
    if (schema_ddl_is_column_verb(action->verb)) {
        base_date since = BASE_MAX(self->roster->ddl_since, self->roster->horizon);
        if (origin != STATE_NO_ORIGIN &&
            state_roster_column_ddl(self->roster, origin, action,
                                    self->date < since ? BASE_DATE_ALWAYS : self->date,
                                    &statement->stamp)) {
            note_change(self, self->date);
        }
        return;
    }
    if (self->date < self->roster->ddl_since) {
        return;
    }
    if (statement->any_database && strcmp(statement->table.exact, statement->to.exact) == 0) {
        origin = STATE_NO_ORIGIN;
    }
    if (action->verb == SCHEMA_DDL_DROP_DATABASE ||
        (statement->any_database && origin == STATE_NO_ORIGIN && !is_online_swap(action))) {
        apply_to_each(self);
    }
    if (action->verb != SCHEMA_DDL_DROP_DATABASE) {
        apply_move(self, origin);
    }
}

static void apply_log(applier *self, const consumer_ddl_log *log)
{
    self->source = log->source;
    BASE_EACH (statement, &log->statements) {
        self->statement = statement;
        self->date = base_calendar_date(&self->intake->calendar, statement->time_ms);
        apply(self);
    }
}

/* Changes whenever a statement may have come to concern the table. */
static uint64_t digest_of(const state_roster *roster, const consumer_ddl_logs *logs)
{
    uint64_t digest = roster->origins.count;
    BASE_EACH (log, logs) {
        digest += (*log)->revision << 32;
    }
    BASE_EACH (lane, &roster->lanes) {
        digest = base_hash(state_stamp_bytes(&lane->first_stamp), digest);
    }
    return digest;
}

int64_t consumer_apply_ddl(consumer_intake *intake, consumer_ddl_logs *logs,
                           const consumer_routes *routes)
{
    applier self = {intake, &intake->roster, routes};
    consumer_ddl_logs own = {0};
    int64_t read_ms = INT64_MAX;
    for (uint32_t i = 0; i < self.roster->origins.count; i++) {
        consumer_ddl_log *log = consumer_origin_ddl(intake, i, logs);
        if (log) {
            BASE_KEEP(known, &own, *known != log);
            BASE_PUSH(&own, log);
            read_ms = BASE_MIN(read_ms, log->read_ms);
        }
    }
    uint64_t digest = digest_of(self.roster, &own);
    if (digest != intake->ddl_digest && !intake->watching) {
        intake->ddl_digest = digest;
        for (size_t i = 0; i < self.roster->origins.count; i++) {
            base_map_put(&self.origins, base_bytes_of(self.roster->origins.items[i].name), i);
        }
        BASE_EACH (log, &own) {
            apply_log(&self, *log);
        }
    }
    base_map_free(&self.origins);
    free(own.items);
    return read_ms;
}
