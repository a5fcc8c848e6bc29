/* Conditions that bias a run, each with what to do about it. What is unknown gives no warning. */
#ifndef BENCH_ANALYSIS_WARNINGS_H
#define BENCH_ANALYSIS_WARNINGS_H

#include "results/summary.h"

/* Those that the machine's record shows before anything is measured. */
warning_list machine_warnings(const machine_facts *m);

/* Those and the ones that show in the samples and in the rest of the summary. */
warning_list run_warnings(const summary *s);

#endif
