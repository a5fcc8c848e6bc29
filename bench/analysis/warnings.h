/* Conditions that bias a run, each with what to do about it. What is unknown gives no warning. */
#ifndef BENCH_ANALYSIS_WARNINGS_H
#define BENCH_ANALYSIS_WARNINGS_H

#include "results/results.h"

#include <stdio.h>

/* Those that the machine's record shows before anything is measured. */
json_t *machine_warnings(const json_t *machine);

/* Those and the ones that show in the samples and in the rest of `summary`. */
json_t *run_warnings(const results *r, const json_t *summary);

void print_warnings(const json_t *warnings, FILE *out);

#endif
