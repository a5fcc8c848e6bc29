#include "support/stats.h"

#include "support/fail.h"

#include <math.h>
#include <stdlib.h>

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

double stats_quantile(const double *values, size_t count, double fraction)
{
    double *sorted = allocate(count, sizeof *sorted);
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            sorted[known++] = values[i];

    double quantile = NAN;
    if (known > 0) {
        qsort(sorted, known, sizeof *sorted, ascending);
        double rank = fraction * (double)(known - 1);
        double below = sorted[(size_t)floor(rank)];
        double above = sorted[(size_t)ceil(rank)];
        quantile = below == above ? below : below + (above - below) * (rank - floor(rank));
    }
    free(sorted);
    return quantile;
}

double stats_median(const double *values, size_t count)
{
    return stats_quantile(values, count, 0.5);
}

estimate stats_interval(double value, const double *resampled, size_t count)
{
    size_t unknown = 0;
    for (size_t i = 0; i < count; i++)
        unknown += isnan(resampled[i]) != 0;
    if (isnan(value) || unknown * 20 > count)
        return (estimate){value, NAN, NAN};
    /* A percentile interval can miss a skewed statistic's own value, which no plot can draw. */
    double low = stats_quantile(resampled, count, 0.025);
    double high = stats_quantile(resampled, count, 0.975);
    return (estimate){value, low > value ? value : low, high < value ? value : high};
}

estimate stats_bootstrap(size_t units, statistic_fn *statistic, void *context)
{
    size_t *picks = allocate(units, sizeof *picks);
    for (size_t i = 0; i < units; i++)
        picks[i] = i;
    estimate result = {statistic(picks, units, context), NAN, NAN};

    if (units > 1) {
        double resampled[STATS_RESAMPLES];
        uint64_t random = BOOTSTRAP_SEED;
        for (size_t r = 0; r < STATS_RESAMPLES; r++) {
            for (size_t i = 0; i < units; i++)
                picks[i] = random_below(&random, units);
            resampled[r] = statistic(picks, units, context);
        }
        result = stats_interval(result.value, resampled, STATS_RESAMPLES);
    }
    free(picks);
    return result;
}

static double median_of_picks(const size_t *picks, size_t count, void *values)
{
    double *picked = allocate(count, sizeof *picked);
    for (size_t i = 0; i < count; i++)
        picked[i] = ((const double *)values)[picks[i]];
    double median = stats_median(picked, count);
    free(picked);
    return median;
}

estimate stats_median_estimate(const double *values, size_t count)
{
    double *known = allocate(count, sizeof *known);
    size_t used = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            known[used++] = values[i];
    estimate median = stats_bootstrap(used, median_of_picks, known);
    free(known);
    return median;
}

static double positive_ratio(double a, double b)
{
    return b > 0 ? a / b : NAN;
}

typedef struct pairs {
    double *a, *b;
} pairs;

static double ratio_of_picks(const size_t *picks, size_t count, void *context)
{
    const pairs *both = context;
    return positive_ratio(median_of_picks(picks, count, both->a),
                          median_of_picks(picks, count, both->b));
}

estimate stats_paired_ratio(const double *a, const double *b, size_t count)
{
    pairs both = {allocate(count, sizeof *a), allocate(count, sizeof *b)};
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        if (isnan(a[i]) || isnan(b[i]))
            continue;
        both.a[used] = a[i];
        both.b[used++] = b[i];
    }
    estimate ratio = stats_bootstrap(used, ratio_of_picks, &both);
    free(both.a);
    free(both.b);
    return ratio;
}

static double resampled_median(uint64_t *random, const double *values, size_t count)
{
    double *picked = allocate(count, sizeof *picked);
    for (size_t i = 0; i < count; i++)
        picked[i] = values[random_below(random, count)];
    double median = stats_median(picked, count);
    free(picked);
    return median;
}

estimate stats_ratio(const double *a, size_t a_count, const double *b, size_t b_count)
{
    double ratio = positive_ratio(stats_median(a, a_count), stats_median(b, b_count));
    if (a_count < 2 || b_count < 2)
        return (estimate){ratio, NAN, NAN};

    double resampled[STATS_RESAMPLES];
    uint64_t random = BOOTSTRAP_SEED;
    for (size_t r = 0; r < STATS_RESAMPLES; r++) {
        double above = resampled_median(&random, a, a_count);
        resampled[r] = positive_ratio(above, resampled_median(&random, b, b_count));
    }
    return stats_interval(ratio, resampled, STATS_RESAMPLES);
}
