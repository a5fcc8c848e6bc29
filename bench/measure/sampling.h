/* The one loop that takes samples, of graphs and of probes alike. */
#ifndef BENCH_MEASURE_SAMPLING_H
#define BENCH_MEASURE_SAMPLING_H

#include "measure/plan.h"

/* Takes the rounds that the session does not have yet. Then, until the plan's limit or until all
 * is settled, it takes the samples that the analysis wants. */
void sampling_run(session *s, plan *p);

/* Which of `count` points runs at `position` in a block. Over `count` rows each takes every
 * position once and, if `count` is even, follows every other once. */
size_t balanced_place(size_t count, size_t row, size_t position);

#endif
