#ifndef WEFT_FATAL_H
#define WEFT_FATAL_H

/* Prints "weft: " and the message, and aborts. For misuse, and for a lack of
 * memory in a call that cannot return an error. */
__attribute__((noreturn, cold, format(printf, 1, 2))) void wf_fatal(const char *format, ...);

#endif
