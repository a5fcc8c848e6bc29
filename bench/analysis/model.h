/* The model e = g / (g + c), applied to the points of one curve. Points come by rising g. */
#ifndef BENCH_ANALYSIS_MODEL_H
#define BENCH_ANALYSIS_MODEL_H

#include <stddef.h>

typedef struct model_point {
    double g_ns, efficiency;
} model_point;

double model_cost(model_point point);

typedef struct model_fit {
    double c_ns, slope;
    double error; /* the largest distance of a point's efficiency from the fitted curve */
} model_fit;

/* P T / N = slope g + c, on relative residuals. With one point, its c and no slope. */
model_fit model_fit_line(const model_point *points, size_t count);
/* The same with the slope held at 1. */
model_fit model_fit_constant(const model_point *points, size_t count);
/* The standard error of that c, from those of the points' efficiencies. */
double model_cost_error(const model_point *points, const double *errors, size_t count);

/* The index of the point from which the efficiency stays at or above `level`, or `count`. */
size_t model_first_above(const model_point *points, size_t count, double level);

/* The g from which the efficiency stays at or above `level`: the first point's if all are, and
 * INFINITY if the last is not. */
double model_crossing(const model_point *points, size_t count, double level);

#endif
