/* Where further samples would decide something. The sampling loop asks between its passes, and
 * takes them while the machine is in the leading latency state. */
#ifndef BENCH_ANALYSIS_WANTED_H
#define BENCH_ANALYSIS_WANTED_H

#include "results/summary.h"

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

/* For the first of the results' states. The wishes stay valid while samples are added. */
wishes *wishes_make(const results *r);
void wishes_free(wishes *w);

/* Both sides of a paired check are equally urgent, and belong in one block or round. A grain that
 * has never been sampled is wanted only if a 90% crossing may lie there, or a claim names it. */
int point_urgency(const wishes *w, const graph_id *graph, const char *executor, double grain_ns);
int probe_urgency(const wishes *w, const char *operation, const char *implementation);

/* For the claims. They do nothing if `w` is NULL. */
void wish_probe(wishes *w, const char *operation, const char *implementation);
void wish_grain(wishes *w, const curve *c, double grain_ns);
void wish_point(wishes *w, const curve *c, const point *p); /* unless it has plenty of samples */
void wish_crossing(wishes *w, const curve *c);              /* the points that could move g90 */

#endif
