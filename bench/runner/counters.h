/* Hardware and software event counts of a whole process, through PAPI. */
#ifndef BENCH_COUNTERS_H
#define BENCH_COUNTERS_H

#include <jansson.h>

/* `names` has commas between the events. Call it before any worker starts: the caller
 * and each thread that reports through thread_arrived get counters of their own. It
 * never fails; an event that cannot be counted says why in the result. */
void counters_open(const char *names);

void counters_begin(void);
void counters_end(void);

/* Returns sample_reply.counters. */
json_t *counters_close(void);

#endif
