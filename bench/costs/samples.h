/* The stored samples of the probes, and the figures that are taken from them. */
#ifndef BENCH_COSTS_SAMPLES_H
#define BENCH_COSTS_SAMPLES_H

#include "results/results.h"
#include "support/stats.h"

/* With fewer, the range of the samples misses the true median half the time. */
enum { ENOUGH_SAMPLES = 3 };

typedef struct probe_samples {
    const results *results;
    /* Operation -> implementation -> round -> sample. Those set aside are left out. */
    json_t *index;
} probe_samples;

probe_samples probe_samples_index(const results *r);
void probe_samples_free(probe_samples *all);

/* The samples of one probe in one latency state. */
typedef struct series {
    const results *results;
    json_t *rounds; /* NULL if it was not measured */
    int state;
} series;

/* The state that an operation's figures are led with: the commonest one, unless too few of its
 * samples fell there. */
int probe_lead_state(const probe_samples *all, const char *operation);

series series_in_state(const probe_samples *all, const char *operation, const char *implementation,
                       int state);
/* The same in the operation's lead state. */
series series_of(const probe_samples *all, const char *operation, const char *implementation);

/* An array of the samples, which the caller releases. */
json_t *series_samples(series s);
size_t series_count(series s);

/* The median of one member of the samples. */
double series_median(series s, const char *key);
estimate series_estimate(series s, const char *key);

/* a over b, from the rounds that have both. A probe on one core pairs with any state. */
estimate series_ratio(series a, series b, const char *key);

#endif
