#include "support/stats.h"

#include "support/fail.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t BOOTSTRAP_SEED = 1;

/* SplitMix64. */
uint64_t random_next(uint64_t *state)
{
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

size_t random_below(uint64_t *state, size_t bound)
{
    return (size_t)(random_next(state) % bound);
}

void random_order(uint64_t *state, size_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t other = random_below(state, i + 1);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

void stats_sort(double *values, size_t count)
{
    if (count > 1)
        qsort(values, count, sizeof *values, ascending);
}

/* The values that are not NAN, in order. The caller frees them. */
static double *sorted_copy(const double *values, size_t count, size_t *known)
{
    double *sorted = allocate(count, sizeof *sorted);
    *known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            sorted[(*known)++] = values[i];
    stats_sort(sorted, *known);
    return sorted;
}

static double sorted_quantile(const double *sorted, size_t count, double fraction)
{
    if (count == 0)
        return NAN;
    double rank = fraction * (double)(count - 1);
    double below = sorted[(size_t)floor(rank)];
    double above = sorted[(size_t)ceil(rank)];
    return below == above ? below : below + (above - below) * (rank - floor(rank));
}

double stats_quantile(const double *values, size_t count, double fraction)
{
    double *sorted = sorted_copy(values, count, &count);
    double quantile = sorted_quantile(sorted, count, fraction);
    free(sorted);
    return quantile;
}

double stats_median(const double *values, size_t count)
{
    return stats_quantile(values, count, 0.5);
}

estimate stats_interval(double value, const double *resampled, size_t count)
{
    size_t known;
    double *sorted = sorted_copy(resampled, count, &known);
    double low = sorted_quantile(sorted, known, 0.025);
    double high = sorted_quantile(sorted, known, 0.975);
    free(sorted);
    if (isnan(value) || (count - known) * 20 > count)
        return (estimate){value, NAN, NAN};
    /* A percentile interval can miss a skewed statistic's own value, which no plot can draw. */
    return (estimate){value, low > value ? value : low, high < value ? value : high};
}

typedef struct ranked {
    double value; /* first, so that `ascending` sorts these too */
    size_t index;
} ranked;

/* Sorts once, and then finds each median by counting how often each value was drawn. */
void stats_resampled_medians(const double *values, size_t count, uint64_t seed, double *medians)
{
    ranked *sorted = allocate(count, sizeof *sorted);
    size_t *draws = allocate(count, sizeof *draws);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (ranked){values[i], i};
    qsort(sorted, count, sizeof *sorted, ascending);

    for (size_t r = 0; r < STATS_RESAMPLES; r++) {
        memset(draws, 0, count * sizeof *draws);
        for (size_t i = 0; i < count; i++)
            draws[random_below(&seed, count)]++;
        double lower = NAN;
        double upper = NAN;
        for (size_t i = 0, passed = 0; i < count && passed <= count / 2; i++) {
            if (passed <= (count - 1) / 2)
                lower = sorted[i].value;
            upper = sorted[i].value;
            passed += draws[sorted[i].index];
        }
        medians[r] = (lower + upper) / 2;
    }
    free(sorted);
    free(draws);
}

/* A median and its resamples. With under two values those are NAN, and so is any interval. */
typedef struct resampled_median {
    double value;
    double resamples[STATS_RESAMPLES];
} resampled_median;

/* Uses the values[i] for which neither it nor partners[i] is NAN. */
static void resample(resampled_median *out, const double *values, const double *partners,
                     size_t count, uint64_t seed)
{
    double *known = allocate(count, sizeof *known);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]) && !isnan(partners[i]))
            known[used++] = values[i];
    out->value = stats_median(known, used);
    stats_resampled_medians(known, used > 1 ? used : 0, seed, out->resamples);
    free(known);
}

estimate stats_median_estimate(const double *values, size_t count)
{
    resampled_median median;
    resample(&median, values, values, count, BOOTSTRAP_SEED);
    return stats_interval(median.value, median.resamples, STATS_RESAMPLES);
}

estimate stats_ratio_interval(double a, const double *a_resampled, double b,
                              const double *b_resampled)
{
    /* Where the divisor sinks to zero or below, the ratio has no upper bound. */
    double ratios[STATS_RESAMPLES];
    for (size_t r = 0; r < STATS_RESAMPLES; r++)
        ratios[r] = b_resampled[r] <= 0 ? INFINITY : a_resampled[r] / b_resampled[r];
    return stats_interval(b > 0 ? a / b : NAN, ratios, STATS_RESAMPLES);
}

estimate stats_paired_ratio(const double *a, const double *b, size_t count)
{
    resampled_median above;
    resampled_median below;
    resample(&above, a, b, count, BOOTSTRAP_SEED);
    resample(&below, b, a, count, BOOTSTRAP_SEED);
    return stats_ratio_interval(above.value, above.resamples, below.value, below.resamples);
}

estimate stats_ratio(const double *a, size_t a_count, const double *b, size_t b_count)
{
    resampled_median above;
    resampled_median below;
    resample(&above, a, a, a_count, BOOTSTRAP_SEED);
    resample(&below, b, b, b_count, BOOTSTRAP_SEED + 1);
    return stats_ratio_interval(above.value, above.resamples, below.value, below.resamples);
}
