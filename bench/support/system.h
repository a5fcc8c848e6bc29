/* The clock, and the kernel's small text files. */
#ifndef BENCH_SUPPORT_SYSTEM_H
#define BENCH_SUPPORT_SYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/resource.h>

/* Seconds on the monotonic clock. */
double system_seconds(void);

/* The rest of the first line of `path` that starts with `prefix`, without the blanks and colons
 * before it. NULL if there is no such file or line. The caller frees it. */
char *system_line(const char *path, const char *prefix);

/* The number there, after skipping `skip` others. NAN if there is none. */
double system_number(const char *path, const char *prefix, int skip);

/* Columns of the CPUs' lines in /proc/stat, summed, in nanoseconds. It moves in clock ticks. */
typedef enum cpu_time {
    CPU_STEAL = 1 << 7,
    CPU_UNUSED = 1 << 3 | 1 << 4 | CPU_STEAL /* idle, waiting for I/O, or stolen */
} cpu_time;
double system_cpu_ns(const int *cpus, int count, cpu_time which);

/* User and system time together. */
double system_usage_ns(const struct rusage *usage);

/* Mixes a file's bytes into `*hash`, to tell files apart; it is no defence against forgery.
 * False, with errno set, unless it is a regular file that can be read. */
bool system_hash_file(const char *path, uint64_t *hash);

/* Opens a regular file for reading, and never waits as a pipe would. NULL, with errno set. */
FILE *system_open_regular(const char *path);

#endif
