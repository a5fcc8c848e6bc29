#include "support/lasting.h"

#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int compare_texts(const void *a, const void *b)
{
    return strcmp(a, b);
}

const char *lasting_text(const char *text)
{
    static void *known;
    const char **found = tfind(text, &known, compare_texts);
    if (!found)
        found = tsearch(format_text("%s", text), &known, compare_texts);
    if (!found)
        fail(STATUS_FAILED, "out of memory");
    return *found;
}

const char *lasting_format(const char *format, ...)
{
    char *text = NULL;
    va_list values;
    va_start(values, format);
    int length = vasprintf(&text, format, values);
    va_end(values);
    if (length < 0)
        fail(STATUS_FAILED, "out of memory");
    const char *lasting = lasting_text(text);
    free(text);
    return lasting;
}
