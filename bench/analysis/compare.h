/* Two or more result folders side by side. The first is the base. */
#ifndef BENCH_ANALYSIS_COMPARE_H
#define BENCH_ANALYSIS_COMPARE_H

#include "results/results.h"

/* The "comparison" of docs/results.md. A ratio is a regression if it lies significantly above
 * 1 + `tolerance`. */
json_t *compare_runs(const results *runs, const char *const *labels, size_t count,
                     double tolerance);

#endif
