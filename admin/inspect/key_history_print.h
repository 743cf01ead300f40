/* A key's story as a table for a terminal, and as JSON. docs/inspect.md describes both. Pure. */
#ifndef ADMIN_INSPECT_KEY_HISTORY_PRINT_H
#define ADMIN_INSPECT_KEY_HISTORY_PRINT_H

#include "admin/inspect/key_history.h"

void consumer_tell_table(const consumer_story *story, base_buffer *out);
/* A new array, with an object for each step. */
json_t *consumer_tell_json(const consumer_story *story);

#endif
