/* Hardware and software event counts of a whole process, through PAPI. */
#ifndef BENCH_COUNTERS_H
#define BENCH_COUNTERS_H

#include <jansson.h>

/* `events` has commas between the names. Call it before any thread starts: each new
 * thread gets counters of its own, and a reading sums them. It never fails; an event
 * that cannot be counted says why in the result. */
struct counters *counters_open(const char *events);

void counters_begin(struct counters *counters);
void counters_end(struct counters *counters);

/* Frees `counters` and returns sample_reply.counters. */
json_t *counters_close(struct counters *counters);

#endif
