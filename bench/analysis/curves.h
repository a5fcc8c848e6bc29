/* Sweep samples grouped into curves, and their resampling. */
#ifndef BENCH_ANALYSIS_CURVES_H
#define BENCH_ANALYSIS_CURVES_H

#include "analysis/model.h"
#include "results/results.h"
#include "support/stats.h"

/* The usable samples of one executor on one graph in one latency state. */
typedef struct curve {
    json_t *identity; /* scenario, shape, variant, workers, cores, added_cost_ns, state */
    const char *executor;
    const char *role;
    bool uses_fibers;
    double latency_ns;
    json_t *points; /* by rising grain, each an array of samples in the order of their blocks */
} curve;

typedef struct curve_set {
    curve *curves; /* the commonest state first; those of one graph and state are neighbours */
    size_t count;
} curve_set;

curve_set curves_collect(const results *r);
void curves_free(curve_set *set);

/* The samples at this grain, or NULL. */
json_t *curve_point(const curve *c, double grain_ns);

/* Of the samples of one point. */
double point_grain(const json_t *samples);
double point_median(const json_t *samples, double (*value)(const json_t *sample));

/* The points of a curve as measured, and after each resampling of their blocks. */
typedef struct resampled {
    size_t count;
    model_point *measured;
    model_point *again; /* STATS_RESAMPLES times `count` */
    bool has_interval;  /* false if no point has two samples */
} resampled;

/* Curves whose samples stand in pairs are resampled in pairs, if they get the same seed. */
resampled curve_resample(const json_t *points, uint64_t seed);
void resampled_free(resampled *r);

/* The same for one point, as a curve of its own. */
resampled point_resample(const json_t *samples, uint64_t seed);

/* Any figure of a curve. Efficiency and cost are those of its first point; a crossing takes its
 * level from `arg`. */
typedef double figure_fn(const model_point *points, size_t count, double arg);
figure_fn figure_efficiency, figure_cost, figure_fitted_cost, figure_crossing;

estimate figure_estimate(const resampled *r, figure_fn *figure, double arg);
estimate figure_ratio(const resampled *a, const resampled *b, figure_fn *figure, double arg);

#endif
