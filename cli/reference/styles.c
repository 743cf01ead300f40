#include "cli/reference/styles.h"

#include <stdio.h>

#include "base/buffer.h"
#include "cli/reference/reference.h"
#include "cli/roff.h"

enum {
    LINE_WIDTH = 100,
    MEANING_INDENT = 6,
};

static void print_wrapped(const char *text, int indent)
{
    int column = 0;
    for (const char *word = text; *word; word += strspn(word, " ")) {
        int size = (int)strcspn(word, " ");
        if (column && column + 1 + size > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", column ? 1 : indent, "", size, word);
        word += size;
    }
    putchar('\n');
}

/* Turns `[words](page.md#part)` into `words (page.md)`. The caller owns the result. */
static char *without_links(const char *text)
{
    base_buffer out = {0};
    for (const char *middle; (middle = strstr(text, "]("));) {
        const char *start = memrchr(text, '[', (size_t)(middle - text)), *target = middle + 2;
        int page_size = (int)strcspn(target, "#)");
        base_buffer_append(&out, text, (size_t)(start - text));
        base_buffer_append(&out, start + 1, (size_t)(middle - start - 1));
        if (page_size) {
            base_buffer_printf(&out, " (%.*s)", page_size, target);
        }
        text = target + strcspn(target, ")") + 1;
    }
    base_buffer_printf(&out, "%s", text);
    return base_buffer_text(&out);
}

/* A term's name, what it takes and its default, without backticks. The caller owns the result. */
static char *label_of(const cli_term *term)
{
    base_buffer text = {0};
    base_buffer_printf(&text, "%s", term->name);
    if (term->takes) {
        base_buffer_printf(&text, ": %s", term->takes);
        if (*term->default_value) {
            bool required = strcmp(term->default_value, CLI_REQUIRED) == 0;
            base_buffer_printf(&text, " (%s%s)", required ? "" : "default: ", term->default_value);
        }
    }
    char *label = base_buffer_text(&text);
    char *out = label;
    for (const char *at = label; *at; at++) {
        if (*at != '`') {
            *out++ = *at;
        }
    }
    *out = '\0';
    return label;
}

static void page_heading(const char *text)
{
    printf("\n## %s\n", text);
}

static void page_paragraph(const char *text)
{
    putchar('\n');
    print_wrapped(text, 0);
}

static void page_example(const char *language, const char *lines)
{
    printf("\n```%s\n%s```\n", language, lines);
}

static void page_term(const cli_term *term)
{
    printf("| %s |", term->name);
    if (term->takes) {
        printf(" %s | %s%s|", term->takes, term->default_value, *term->default_value ? " " : "");
    }
    printf(" %s |\n", term->meaning);
}

static void page_table(const cli_term *titles)
{
    putchar('\n');
    page_term(titles);
    puts(titles->takes ? "|---|---|---|---|" : "|---|---|");
}

void cli_print_settings_page(void)
{
    puts("# Settings\n\n"
         "<!-- Edit config/known.c or cli/reference/reference.c, build, and then run: -->\n"
         "<!-- build/zipchain --settings-page > docs/settings.md -->");
    cli_reference_print(
        &(cli_style){page_heading, page_paragraph, page_example, page_table, page_term});
}

static void help_heading(const char *text)
{
    printf("\n%s\n", text);
}

static void print_plain(const char *text, int indent)
{
    char *plain = without_links(text);
    print_wrapped(plain, indent);
    free(plain);
}

static void help_paragraph(const char *text)
{
    putchar('\n');
    print_plain(text, 2);
}

static void help_example(const char *language, const char *lines)
{
    (void)language;
    putchar('\n');
    for (const char *line = lines; *line; line += strcspn(line, "\n") + 1) {
        printf("%*s%.*s\n", MEANING_INDENT, "", (int)strcspn(line, "\n"), line);
    }
}

static void help_table(const cli_term *titles)
{
    (void)titles;
    putchar('\n');
}

static void help_term(const cli_term *term)
{
    char *label = label_of(term);
    print_wrapped(label, 2);
    free(label);
    print_plain(term->meaning, MEANING_INDENT);
}

void cli_print_settings_help(void)
{
    puts("Settings");
    cli_reference_print(
        &(cli_style){help_heading, help_paragraph, help_example, help_table, help_term});
}

static void print_roff_line(const char *before, const char *text, const char *after)
{
    char *plain = without_links(text);
    fputs(before, stdout);
    cli_print_roff(plain);
    puts(after);
    free(plain);
}

static void roff_heading(const char *text)
{
    print_roff_line(".PP\n\\fB", text, "\\fR");
}

static void roff_paragraph(const char *text)
{
    print_roff_line(".PP\n", text, "");
}

static void roff_example(const char *language, const char *lines)
{
    (void)language;
    print_roff_line(".IP\n.EX\n", lines, ".EE");
}

static void roff_table(const cli_term *titles)
{
    (void)titles;
}

static void roff_term(const cli_term *term)
{
    char *label = label_of(term);
    print_roff_line(".TP\n", label, "");
    free(label);
    print_roff_line("", term->meaning, "");
}

void cli_print_settings_roff(void)
{
    cli_reference_print(
        &(cli_style){roff_heading, roff_paragraph, roff_example, roff_table, roff_term});
}
