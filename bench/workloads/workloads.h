/* The real programs: running one on a file, and judging the model by them. */
#ifndef BENCH_WORKLOADS_WORKLOADS_H
#define BENCH_WORKLOADS_WORKLOADS_H

#include "part.h"

extern const command apply_command;

/* Adds `workloads` to the summary, from the sweep's curves. */
extern const part workloads_part;

#endif
