/* Text for the man page. For the main thread. */
#ifndef CLI_ROFF_H
#define CLI_ROFF_H

/* Prints to standard output so that roff takes none of it for markup, and so that it can be pasted.
 * Accepts NULL. */
void cli_print_roff(const char *text);

#endif
