#include "state/chain/column_log.h"

void state_column_ddl_free(state_column_ddl *ddl)
{
    free(ddl->column);
    free(ddl->new_column);
    free(ddl->constant);
}

void state_column_log_free(state_column_log *log)
{
    BASE_EACH (ddl, &log->ddl) {
        state_column_ddl_free(ddl);
    }
    free(log->ddl.items);
    free(log->latest_rows.items);
    *log = (state_column_log){0};
}
