/* The samples of the probes, and the figures that are taken from them. */
#ifndef BENCH_ANALYSIS_SERIES_H
#define BENCH_ANALYSIS_SERIES_H

#include "results/summary.h"

/* With fewer, the range of the samples misses the true median half the time. */
enum { ENOUGH_SAMPLES = 3 };

/* The usable samples of one probe in one latency state, by rising round. */
typedef struct series {
    const char *operation, *implementation;
    int state;
    sample_list samples;
} series;

typedef struct probe_index {
    LIST(series) all; /* by operation, then by implementation with ours first, then by state */
    int state_count;
} probe_index;

probe_index probe_index_make(const results *r);
void probe_index_free(probe_index *probes);

/* The state that an operation's figures are led with: the commonest one, unless too few of its
 * samples fell there. */
int probe_lead_state(const probe_index *probes, const char *operation);

/* Without samples if it was not measured. */
series series_in_state(const probe_index *probes, const char *operation, const char *implementation,
                       int state);
/* The same in the operation's lead state. */
series series_of(const probe_index *probes, const char *operation, const char *implementation);

/* Names a number of a sample, as MEMBER(cpu_ns). */
#define MEMBER(name) _Generic(((sample *)NULL)->name, double : offsetof(sample, name))

double *series_values(series s, size_t member); /* the caller frees them */
double series_median(series s, size_t member);
estimate series_estimate(series s, size_t member);
long series_cores(series s); /* 0 if it has no samples */

/* a over b, from the rounds that have both. Sets their number, unless `pairs` is NULL. */
estimate series_ratio(series a, series b, size_t member, size_t *pairs);

#endif
