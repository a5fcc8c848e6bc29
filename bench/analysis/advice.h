/* Whether fibers would help a user's graph or program. */
#ifndef BENCH_ANALYSIS_ADVICE_H
#define BENCH_ANALYSIS_ADVICE_H

#include "results/advice.h"

/* A reach's `finer` and `coarser` are at this factor from the graph's own task size. */
#define REACH_STEP 10.0

/* From the curves that `advise` measured for this subject. The caller frees its `reaches`. */
advice advise_on(const subject *of, const curve_list *curves);

/* Whether a smaller graph, or one with shorter tasks, stood in for it. */
bool is_scaled_down(const advised_graph *graph);

#endif
