/* Sweep samples grouped into curves, their resampling, and the figures of a curve. */
#ifndef BENCH_ANALYSIS_CURVES_H
#define BENCH_ANALYSIS_CURVES_H

#include "analysis/model.h"
#include "results/summary.h"

/* A number that is taken from each sample. */
typedef double sample_fn(const sample *s);
sample_fn sample_work, sample_efficiency, sample_cost; /* g, e and c */

double *samples_values(sample_list samples, sample_fn *value); /* the caller frees them */
double samples_median(sample_list samples, sample_fn *value);

/* The curves with their points' samples, grain, g and efficiency, but no other figure yet. */
curve_list curves_collect(const results *r);
void curves_free(curve_list *curves);

/* Sets the curve's g90 alone, or all its figures. */
void curve_find_g90(curve *c);
void curve_analyse(curve *c);

/* NULL if there is none. */
const point *curve_point(const curve *c, double grain_ns);
const curve *curve_of(const curve_list *curves, const graph_id *graph, int state,
                      const char *executor);

/* The curves from `first` on that share its graph and state. */
curve_list curves_of_graph(const curve_list *curves, size_t first);

/* Whether a variant differs from the default only in that its tasks are uneven. */
bool is_uneven(const char *variant);
/* The scenario's first such variant, or NULL. */
const char *uneven_variant(const curve_list *curves, const char *scenario);

/* "pipeline, buffer 64, 8 workers on 2 cores", and for the answer "uneven pipeline". */
const char *graph_title(const graph_id *graph);
const char *place_of(const char *scenario, const char *variant);

/* Whether a graph ran on SMT siblings too, beyond the run's own CPUs. Claims are about cores. */
bool uses_siblings(const results *r, const graph_id *graph);

/* Adds to both `paired` the samples of the blocks that the two points share. */
void pair_points(const point *a, const point *b, sample_list paired[2]);

/* Points as measured, and after each resampling of their blocks. */
typedef struct resampled {
    size_t count;
    model_point *measured;
    model_point *again; /* STATS_RESAMPLES times `count` */
    bool has_interval;  /* false if no point has two samples */
} resampled;

/* Only the points' samples are read. Those that stand in pairs are resampled in pairs, if they get
 * the same seed. */
resampled points_resample(const point *points, size_t count, uint64_t seed);
void resampled_free(resampled *r);

/* Any figure of a curve. Efficiency and cost are those of its first point. */
typedef double figure_fn(const model_point *points, size_t count);
figure_fn figure_efficiency, figure_cost, figure_fitted_cost, figure_g90;

estimate figure_ratio(const resampled *a, const resampled *b, figure_fn *figure);

#endif
