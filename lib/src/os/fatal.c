#include "os/fatal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/os.h"

/* Stays clear of stderr's lock and buffer: this also runs in the overflow
 * handler, in the child of a fork, and on small stacks. */
void wf_fatal(const char *format, ...)
{
    char message[512] = "weft: ";
    size_t length = strlen(message);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message + length, sizeof message - length - 1, format, arguments);
    va_end(arguments);
    length = strlen(message);
    message[length++] = '\n';
    message[length] = '\0';
    wf_write_error(message, length);
    abort();
}
