#include "check.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

atomic_bool check_was_made;

void check_failed(const char *file, int line, const char *format, ...)
{
    /* An unbuffered fprintf takes more stack than the smallest job has. */
    char text[2048];
    int used = snprintf(text, sizeof text, "%s:%d: check failed: ", file, line);
    va_list args;
    va_start(args, format);
    vsnprintf(text + used, sizeof text - (size_t)used, format, args);
    va_end(args);
    fputs(text, stderr);
    fputc('\n', stderr);
    fflush(stderr);
    abort();
}
