/* The sweep's sections of summary.json, and how they are printed. */
#ifndef BENCH_ANALYSIS_SWEEP_H
#define BENCH_ANALYSIS_SWEEP_H

#include "analysis/curves.h"

#include <stdio.h>

/* g, e and c of one sweep sample. */
double sample_work(const json_t *sample);
double sample_efficiency(const json_t *sample);
double sample_cost(const json_t *sample);

void sweep_analyse(const results *r, json_t *summary);
void sweep_print(const json_t *summary, FILE *out);

/* A curve as summary.json has it. */
json_t *curve_summary(const curve *c);

/* Adds to `ratios` those of `fibers` to each other curve. All are of one graph and state. */
void add_ratios(json_t *ratios, const curve *curves, size_t count);

/* Adds the sentences that the summary's curves support. */
void add_answer(json_t *summary);

/* Whether two curves or ratios of the summary are of the same graph and state. */
bool same_graph(const json_t *a, const json_t *b);

/* "pipeline, buffer 64, 8 workers on 2 cores". The caller frees it. */
char *graph_title(const json_t *curve_or_ratio);

/* The text of summary.csv. The caller frees it. */
char *summary_csv(const json_t *summary);

#endif
