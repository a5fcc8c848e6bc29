#include "analysis/model.h"

#include <math.h>

double model_cost(model_point point)
{
    return point.g_ns / point.efficiency - point.g_ns;
}

/* P T / N. */
static double core_time(model_point point)
{
    return point.g_ns / point.efficiency;
}

static double relative_weight(model_point point)
{
    return 1 / (core_time(point) * core_time(point));
}

static model_fit with_error(model_fit fit, const model_point *points, size_t count)
{
    fit.error = 0;
    for (size_t i = 0; i < count; i++) {
        double fitted = points[i].g_ns / (fit.slope * points[i].g_ns + fit.c_ns);
        fit.error = fmax(fit.error, fabs(points[i].efficiency - fitted));
    }
    return fit;
}

model_fit model_fit_constant(const model_point *points, size_t count)
{
    double weights = 0;
    double costs = 0;
    for (size_t i = 0; i < count; i++) {
        weights += relative_weight(points[i]);
        costs += relative_weight(points[i]) * model_cost(points[i]);
    }
    return with_error((model_fit){.c_ns = costs / weights, .slope = 1}, points, count);
}

model_fit model_fit_line(const model_point *points, size_t count)
{
    double weights = 0;
    double mean_g = 0;
    double mean_time = 0;
    for (size_t i = 0; i < count; i++)
        weights += relative_weight(points[i]);
    for (size_t i = 0; i < count; i++) {
        mean_g += relative_weight(points[i]) / weights * points[i].g_ns;
        mean_time += relative_weight(points[i]) / weights * core_time(points[i]);
    }
    double spread = 0;
    double covariance = 0;
    for (size_t i = 0; i < count; i++) {
        double offset = points[i].g_ns - mean_g;
        spread += relative_weight(points[i]) * offset * offset;
        covariance += relative_weight(points[i]) * offset * (core_time(points[i]) - mean_time);
    }
    if (count < 2 || !(spread > 0))
        return (model_fit){model_fit_constant(points, count).c_ns, NAN, NAN};
    double slope = covariance / spread;
    return with_error((model_fit){.c_ns = mean_time - slope * mean_g, .slope = slope}, points,
                      count);
}

double model_cost_error(const model_point *points, const double *errors, size_t count)
{
    double weights = 0;
    double variance = 0;
    for (size_t i = 0; i < count; i++) {
        double of_cost = errors[i] * core_time(points[i]) / points[i].efficiency;
        weights += relative_weight(points[i]);
        variance += pow(relative_weight(points[i]) * of_cost, 2);
    }
    return sqrt(variance) / weights;
}

size_t model_first_above(const model_point *points, size_t count, double level)
{
    while (count > 0 && points[count - 1].efficiency >= level)
        count--;
    return count;
}

double model_crossing(const model_point *points, size_t count, double level)
{
    size_t above = model_first_above(points, count, level);
    if (above == count)
        return INFINITY;
    if (above == 0)
        return points[0].g_ns;
    /* Between two points c is taken as linear in g, which is exact wherever the model holds. */
    model_point before = points[above - 1];
    model_point after = points[above];
    double excess = core_time(before) - before.g_ns / level;
    double margin = after.g_ns / level - core_time(after);
    return before.g_ns + (after.g_ns - before.g_ns) * excess / (excess + margin);
}
