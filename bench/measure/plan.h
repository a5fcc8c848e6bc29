/* What a run will measure. It follows from the options and the cores alone, never from a timing,
 * so that a resumed run makes the same plan.
 *
 * A point is one thing that is sampled again and again: an executor on one graph at one grain, or
 * an operation in one implementation. A block holds the points that are compared with each other,
 * and so are sampled back to back. */
#ifndef BENCH_MEASURE_PLAN_H
#define BENCH_MEASURE_PLAN_H

#include "measure/catalog.h"
#include "measure/options.h"
#include "results/sample.h"
#include "support/cores.h"

typedef struct session session; /* session.h */

enum { RUNS_ROUNDS = -1 }; /* as many as plan_make finds time for */

typedef struct plan_point {
    sample identity; /* what all its samples have in common; their keys are this key and a round */
    int rounds;      /* the samples that it gets in any case; 0 for a point in reserve */
    double seconds;  /* for one sample: a guess at first, and then as timed */
    void *own;       /* for its block's `take` */

    long next_round;
    bool given_up;
} plan_point;

typedef struct plan_block {
    const char *label;
    LIST(plan_point) points;
    /* Completes `out`, which arrives as the point's identity with a round and a number for this
     * visit to the block. False, after session_fail or not, gives the point up. */
    bool (*take)(session *s, plan_point *p, sample *out);

    long next_round;
} plan_block;

typedef struct plan {
    LIST(plan_block) blocks;
    double rounds_s; /* a guess at the time that the points' rounds take */
    /* Until then, further samples go where they decide something. 0: there are none. */
    double limit_s;
    json_t *record; /* for machine.json */
} plan;

/* Ends with status 2 on options that cannot be met. The plan lasts as long as the program. */
plan plan_make(const options *o, const cores *c, const struct catalog *catalog);

/* How long the run should take at most. */
double plan_seconds(const plan *p);

/* Each of these adds its blocks with samples of `sample_ns`, and its part of the record. */
void plan_sweep(plan *p, const options *o, const cores *c, const struct catalog *catalog,
                double sample_ns);
void plan_probes(plan *p, const options *o, const cores *c, const struct catalog *catalog,
                 double sample_ns);

/* However long the rounds take, the run may go on until so many times that. */
#define LEAST_LIMIT_IN_ROUNDS 1.5

/* A guess at starting a runner and reading the conditions around it. */
#define SAMPLE_OVERHEAD_NS 5e6

#endif
