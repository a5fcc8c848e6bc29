/* From a folder's samples to its summary. It uses nothing but the results: not this machine. */
#ifndef BENCH_ANALYSIS_SUMMARISE_H
#define BENCH_ANALYSIS_SUMMARISE_H

#include "analysis/series.h"
#include "results/summary.h"

summary summarise(const results *r);
void summary_free(summary *s);

/* The steps, in their order. Each may read what those before it have added. */
void add_ratios(summary *s);
void add_workloads(summary *s);
void add_costs(cost_list *costs, const probe_index *probes);
void add_trends(summary *s, const probe_index *probes);
void add_headline(summary *s, const probe_index *probes);
void add_answer(summary *s);

/* Whether a curve is of a real program or its control. */
bool is_workload(const curve *c);
/* The entry that speaks for its program: in the leading state, on the most cores. */
bool workload_leads(const summary *s, const workload *w);

#endif
