/* Two or more result folders side by side. The first is the base. */
#ifndef BENCH_ANALYSIS_COMPARE_H
#define BENCH_ANALYSIS_COMPARE_H

#include "results/summary.h"

/* A ratio is a regression if it lies significantly above 1 + `tolerance`. The runs and labels must
 * outlive the comparison. */
comparison compare_runs(const results *runs, const char *const *labels, size_t count,
                        double tolerance);
void comparison_free(comparison *c);

/* What the comparison says of one later run. */
typedef struct run_tally {
    size_t changes, judged, regressions, missing;
    size_t costs;      /* the changes of a fitted c or of a probe */
    double mean_ratio; /* their geometric mean */
} run_tally;

run_tally tally_run(const comparison *c, size_t run);

#endif
