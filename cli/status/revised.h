/* `status --revised-since`: the dates that were published again, for the jobs that must rerun. For
 * the main thread. */
#ifndef CLI_STATUS_REVISED_H
#define CLI_STATUS_REVISED_H

#include "cli/command.h"

/* Prints nothing unless every manifest can be read, since a partial list would look complete. */
BASE_MUST_USE bool cli_list_revised(const cli_call *call, const base_strings *tables,
                                    base_error *err);

#endif
