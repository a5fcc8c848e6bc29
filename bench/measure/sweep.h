/* The sweep is `sweep_part` (part.h). This is what other parts and the tests see of it. */
#ifndef BENCH_MEASURE_SWEEP_H
#define BENCH_MEASURE_SWEEP_H

#include "measure/plan.h"
#include "part.h"

/* What sweep_part has planned, for the parts that come after it. */
const sweep_plan *sweep_planned(void);

/* Hardware counters, from samples of their own. It comes after sweep_part. */
extern const part counters_part;

/* Which of `count` executors runs at `position` in a block. Over `count` rows each takes every
 * position once and, if `count` is even, follows every other once. */
size_t balanced_place(size_t count, size_t row, size_t position);

#endif
