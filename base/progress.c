#include "base/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/date.h"

enum {
    FIRST_MS = 1000,
    REDRAW_MS = 200,
    LINE_MS = 10000,
};

static const char clear_line[] = "\r\033[K";

base_progress base_progress_begin(const char *task, const char *unit, uint64_t total)
{
    int64_t now_ms = base_monotonic_ms();
    return (base_progress){task, unit, total, now_ms, now_ms + FIRST_MS, isatty(STDERR_FILENO)};
}

void base_progress_show(base_progress *progress, uint64_t done)
{
    int64_t now_ms = base_monotonic_ms();
    if (now_ms < progress->due_ms || done == 0) {
        return;
    }
    bool bytes = strcmp(progress->unit, "bytes") == 0;
    const char *unit = bytes ? "MiB" : progress->unit;
    double scale = bytes ? (double)BASE_MIB : 1;
    double rate = (double)done * 1000 / (double)(now_ms - progress->began_ms);
    base_buffer line = {0};
    base_buffer_printf(&line, "%s: %.0f", progress->task, (double)done / scale);
    if (progress->total) {
        base_buffer_printf(&line, " of %.0f", (double)progress->total / scale);
    }
    base_buffer_printf(&line, " %s, %.*f a second", unit, rate / scale < 10, rate / scale);
    if (progress->total > done) {
        base_buffer_printf(&line, ", about %.0f s left", (double)(progress->total - done) / rate);
    }
    fprintf(stderr, "%s%s%s", progress->terminal ? clear_line : "", base_buffer_text(&line),
            progress->terminal ? "" : "\n");
    base_buffer_free(&line);
    progress->drawn = progress->terminal;
    progress->due_ms = now_ms + (progress->terminal ? REDRAW_MS : LINE_MS);
}

void base_progress_end(base_progress *progress)
{
    if (progress->drawn) {
        fputs(clear_line, stderr);
    }
    progress->drawn = false;
}
