#include "support/fail.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static bool status_line_shown;

void show_status_line(const char *text, int columns)
{
    fprintf(stderr, "\r%.*s\033[K", columns, text);
    status_line_shown = true;
}

void clear_status_line(void)
{
    if (status_line_shown)
        fputs("\r\033[K", stderr);
    status_line_shown = false;
}

__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list values)
{
    fflush(stdout);
    clear_status_line();
    fputs("weft-bench: ", stderr);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
}

void fail(exit_status status, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
    /* Not exit: what is still allocated is no leak, and a forked child has no handlers to run. */
    fflush(NULL);
    _Exit((int)status);
}

void complain(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        fail(STATUS_FAILED, "out of memory");
    return memory;
}

char *format_text(const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        fail(STATUS_FAILED, "out of memory");
    return text;
}

void append_text(char **text, const char *separator, const char *item)
{
    char *longer = format_text("%s%s%s", *text ? *text : "", *text ? separator : "", item);
    free(*text);
    *text = longer;
}
