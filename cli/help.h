/* The table of commands, and all that is printed from it. For the main thread. */
#ifndef CLI_HELP_H
#define CLI_HELP_H

#include <stdio.h>

#include "cli/command.h"

/* Ends in NULL. */
extern const cli_command *const cli_commands[];

void cli_print_overview(FILE *out);

/* These print to standard output. */
void cli_print_help(const cli_command *command);
void cli_print_man_page(void);
void cli_print_bash_completion(void);

#endif
