/* Medians and seeded bootstrap intervals. The same values always give the same interval.
 * NAN stands for "could not be determined", and becomes null in JSON. */
#ifndef BENCH_SUPPORT_STATS_H
#define BENCH_SUPPORT_STATS_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define STATS_RESAMPLES 1000

/* A value with its 95% interval. */
typedef struct estimate {
    double value, low, high;
} estimate;

#define NO_ESTIMATE ((estimate){NAN, NAN, NAN})

/* A seeded generator: any value is a valid state. */
uint64_t random_next(uint64_t *state);
size_t random_below(uint64_t *state, size_t bound);
/* Fills `order` with a random permutation of 0 to count - 1. */
void random_order(uint64_t *state, size_t *order, size_t count);

void stats_sort(double *values, size_t count);

/* These leave `values` as it is, skip NANs, and give NAN if nothing is left. */
double stats_quantile(const double *values, size_t count, double fraction);
double stats_median(const double *values, size_t count);

/* The median. One value has no interval. */
estimate stats_median_estimate(const double *values, size_t count);

/* median(a) / median(b), where a[i] and b[i] were measured together and are resampled together.
 * A pair with a NAN is left out. NAN unless median(b) is above zero. */
estimate stats_paired_ratio(const double *a, const double *b, size_t count);

/* The same for values that were measured apart. */
estimate stats_ratio(const double *a, size_t a_count, const double *b, size_t b_count);

/* The medians of STATS_RESAMPLES resamples of `values`, which hold no NAN. The same seed and count
 * draw the same indices, which is how two series are resampled in pairs. */
void stats_resampled_medians(const double *values, size_t count, uint64_t seed, double *medians);

/* `value` with the central 95% of `resampled`. There is no interval if more than one resample
 * in twenty is NAN, since the rest would understate the doubt. */
estimate stats_interval(double value, const double *resampled, size_t count);

/* a / b, from STATS_RESAMPLES resamples of each. */
estimate stats_ratio_interval(double a, const double *a_resampled, double b,
                              const double *b_resampled);

#endif
