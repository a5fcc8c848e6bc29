/* One executor on one cell: the length of its graph, its serial time and its samples. */
#ifndef BENCH_MEASURE_TRIAL_H
#define BENCH_MEASURE_TRIAL_H

#include "measure/cells.h"
#include "measure/session.h"

typedef struct serial_time {
    long visit; /* to the block, in which it was measured; -1 before */
    double segment_ns;
    double iterations; /* of the kernel, in the mean segment of that run */
    double iteration_ns;
} serial_time;

typedef struct trial {
    const cell *cell;
    entrant entrant;
    double sample_ns, serial_ns; /* how long each run should last */
    double most_segments;        /* on each core, however short that makes a sample */
    serial_time *serial;         /* shared within a block, unless the executor's kernel is a port */
    double *overhead_ns; /* a guess at c, shared along the curve; NAN until a pilot has run */

    uint64_t length;    /* 0: as long as lasts sample_ns */
    const char *events; /* as in sample_request */
    size_t record;

    int timings;
    double segment_ns; /* the mean of P T / N over those */
    struct outcome expected;
    struct graph_params expected_for;
} trial;

/* A point for the trial, of which it keeps a copy. `place` tells it from others of its executor. */
plan_point trial_point(trial t, sample_kind kind, const char *place);

/* Both end the program on a wrong result. If the child fails they report that and return false. */

/* A sample but for its serial time. If `spans` is not NULL it gets those of the recording. */
bool trial_take(session *s, trial *t, sample *out, json_t **spans);
/* The serial run for this visit, unless it has been made. */
bool trial_time_serial(session *s, trial *t, const sample *of);

/* W for the graph that the trial ran last. Uneven sizes are drawn at random, so its mean segment
 * is not quite that of the shorter serial run. */
double trial_serial_ns(const trial *t);

/* Adds a block that records the timeline, if the cells have its graph on both its executors. */
void plan_timeline(plan *p, cell_list cells);

#endif
