/* The clock, and the kernel's small text files. */
#ifndef BENCH_SUPPORT_SYSTEM_H
#define BENCH_SUPPORT_SYSTEM_H

/* Seconds on the monotonic clock. */
double system_seconds(void);

/* The rest of the first line of `path` that starts with `prefix`, without the blanks and colons
 * before it. NULL if there is no such file or line. The caller frees it. */
char *system_line(const char *path, const char *prefix);

/* The number there, after skipping `skip` others. NAN if there is none. */
double system_number(const char *path, const char *prefix, int skip);

#endif
