/* Generates the documentation of the settings from config/known.h and the text around it. The help,
 * the man page and docs/settings.md are three output styles of it. For the main thread. */
#ifndef CLI_REFERENCE_REFERENCE_H
#define CLI_REFERENCE_REFERENCE_H

#define CLI_REQUIRED "required"

/* A row of a table. In the table of syntax, `takes` and `default_value` are NULL. */
typedef struct {
    const char *name, *takes;
    const char *default_value; /* CLI_REQUIRED, or empty if there is none */
    const char *meaning;
} cli_term;

/* Each text is borrowed, and is one line of Markdown. An example is lines as they are to be typed.
 */
typedef struct {
    void (*heading)(const char *text);
    void (*paragraph)(const char *text);
    void (*example)(const char *language, const char *lines);
    void (*table)(const cli_term *titles); /* begins a table */
    void (*term)(const cli_term *term);
} cli_style;

void cli_reference_print(const cli_style *style);

#endif
