/* A stretch of one graph on threads and on fibers, recorded piece of work by piece of work. */
#ifndef BENCH_ANALYSIS_TIMELINE_H
#define BENCH_ANALYSIS_TIMELINE_H

#include "results/results.h"

/* The places in a recorded span, which is an array of numbers. */
enum { SPAN_START, SPAN_END, SPAN_CPU, SPAN_TASK };

enum { TIMELINE_SIDES = 2 };
extern const char *const timeline_executors[TIMELINE_SIDES];

/* The spans that reach into the `window_ns` from `from_ns`, with times counted from there. */
json_t *timeline_excerpt(const json_t *spans, double from_ns, double window_ns);

/* The summary's "timeline": one round, or null if none can be shown. */
json_t *timeline_summary(const results *r);

#endif
