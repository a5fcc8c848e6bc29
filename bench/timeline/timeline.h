/* A stretch of one graph on threads and on fibers, recorded piece of work by piece of work. */
#ifndef BENCH_TIMELINE_TIMELINE_H
#define BENCH_TIMELINE_TIMELINE_H

#include "part.h"

/* It comes after sweep_part, and records if the sweep has the pipeline on both executors. */
extern const part timeline_part;

/* The places in a recorded span, which is an array of numbers. */
enum { SPAN_START, SPAN_END, SPAN_CPU, SPAN_TASK };

enum { TIMELINE_SIDES = 2 };
extern const char *const timeline_executors[TIMELINE_SIDES];

/* The spans that reach into the `window_ns` from `from_ns`, with times counted from there. */
json_t *timeline_excerpt(const json_t *spans, double from_ns, double window_ns);

/* Sets the summary's "timeline": one round, or null if none can be shown. */
void timeline_analyse(const results *r, json_t *summary);

#endif
