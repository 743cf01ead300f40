/* The three ways to print the reference of the settings, each to standard output. For the main
 * thread. */
#ifndef CLI_REFERENCE_STYLES_H
#define CLI_REFERENCE_STYLES_H

/* For `zipchain help settings`. */
void cli_print_settings_help(void);
/* All of docs/settings.md. */
void cli_print_settings_page(void);
/* The body of a section of the man page. */
void cli_print_settings_roff(void);

#endif
