/* How weft-bench ends when it cannot go on, and allocation that cannot fail. */
#ifndef BENCH_SUPPORT_FAIL_H
#define BENCH_SUPPORT_FAIL_H

#include <stddef.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 1, /* a run failed or gave a wrong result */
    STATUS_USAGE = 2   /* bad usage or bad input */
} exit_status;

/* Both print "weft-bench: " and the message as a line on standard error. */
__attribute__((noreturn)) void fail(exit_status status, const char *format, ...) PRINTF_LIKE(2);
void complain(const char *format, ...) PRINTF_LIKE(1);

/* A line on a terminal's standard error that the next such line, or message, replaces. */
void show_status_line(const char *text, int columns);
void clear_status_line(void);

/* These end the program when memory runs out. The caller frees the result. */
__attribute__((returns_nonnull)) void *allocate(size_t count, size_t size); /* zeroed */
__attribute__((returns_nonnull)) char *format_text(const char *format, ...) PRINTF_LIKE(1);

/* Appends to `*text`, which may be NULL, after `separator` unless it is the first item. */
void append_text(char **text, const char *separator, const char *item);

#endif
