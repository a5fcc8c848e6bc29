/* A list of the probes and grains of which more samples are wanted, and how urgently. */
#ifndef BENCH_ANALYSIS_WISHES_H
#define BENCH_ANALYSIS_WISHES_H

#include "results/summary.h"

/* A verdict needs ENOUGH_SAMPLES, and sampling goes on to at least the first of these. Past the
 * second, more would hardly narrow an interval. */
enum { SAFE_SAMPLES = 5, MOST_SAMPLES = 100 };

enum {
    URGENCY_NONE,
    URGENCY_LOW,   /* a check or crossing that neither a verdict nor the headline rests on */
    URGENCY_USUAL, /* a crossing of the headline, or a check that is not yet safe */
    URGENCY_HIGH   /* an open check of a claim that is undecided */
};

/* A probe, or the grains of a curve from `finest_ns` to `coarsest_ns`. */
typedef struct wish {
    const char *operation; /* NULL for a curve */
    const char *name;      /* the implementation or the executor */
    graph_id graph;
    double finest_ns, coarsest_ns;
    int urgency;
} wish;

typedef LIST(wish) wishes;

/* Both sides of a paired check are equally urgent, and belong in one block or round. A grain that
 * has never been sampled is wanted only if a 90% crossing may lie there, or a claim names it. */
int point_urgency(const wishes *w, const graph_id *graph, const char *executor, double grain_ns);
int probe_urgency(const wishes *w, const char *operation, const char *implementation);

/* These do nothing if `w` is NULL. */
void wish_probe(wishes *w, const char *operation, const char *implementation);
void wish_grain(wishes *w, const curve *c, double grain_ns);
void wish_point(wishes *w, const curve *c, const point *p); /* unless it has plenty of samples */
void wish_crossing(wishes *w, const curve *c);              /* the points that could move g90 */

#endif
