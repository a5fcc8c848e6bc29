/* The model check asks of each point how far it is from the fit, and how well that is known.
 *
 * The model holds if every point is near. Each must show that on its own, so each needs only a
 * one-sided 95% bound, however many there are. It fails if any one point is far, and chance has a
 * try at each, so there the bound is wider. Sampling stops at bounds that are wider again. */
#include "analysis/claims/claims.h"

#include "analysis/curves.h"
#include "support/units.h"

/* Those bounds, in standard errors. */
static const double NEAR_ERRORS = 1.65, FAR_ERRORS = 3, SETTLING_ERRORS = 1;
/* For normal noise: the deviation over the median deviation, and the median's error over the
 * mean's. */
static const double DEVIATION_PER_MAD = 1.4826, MEDIAN_ERROR = 1.2533;

typedef LIST(double) number_series;

/* Adds the share by which each sample's efficiency differs from the point's. One sample of an odd
 * number is the median itself, and tells nothing. */
static void add_deviations(number_series *deviations, const point *p)
{
    bool skip = p->samples.count % 2;
    FOR_EACH (s, p->samples) {
        double deviation = fabs(sample_efficiency(*s) / p->efficiency.value - 1);
        if (skip && deviation == 0)
            skip = false;
        else
            APPEND(*deviations, deviation);
    }
}

/* The standard errors of the points' efficiencies. A few samples can agree by chance, so no point
 * is taken to be steadier than the curve as a whole. Median deviations ignore stray samples, as
 * the points' medians do. */
static void find_errors(const point *const *points, size_t count, double *errors)
{
    number_series all = {0};
    for (size_t i = 0; i < count; i++) {
        size_t before = all.count;
        add_deviations(&all, points[i]);
        errors[i] = stats_median(all.items + before, all.count - before);
    }
    double shared = stats_median(all.items, all.count);
    for (size_t i = 0; i < count; i++)
        errors[i] = fmax(errors[i], shared) * points[i]->efficiency.value * DEVIATION_PER_MAD *
                    MEDIAN_ERROR / sqrt((double)points[i]->samples.count);
    free(all.items);
}

typedef struct misfit {
    const point *point;
    double distance, error;
} misfit;

/* Fits c to the points, and returns it. */
static double find_misfits(const point *const *points, size_t count, misfit *misfits)
{
    model_point *medians = allocate(count, sizeof *medians);
    double *errors = allocate(count, sizeof *errors);
    for (size_t i = 0; i < count; i++)
        medians[i] = (model_point){points[i]->g_ns, points[i]->efficiency.value};
    find_errors(points, count, errors);
    double c_ns = model_fit_constant(medians, count).c_ns;
    double c_error = model_cost_error(medians, errors, count);
    for (size_t i = 0; i < count; i++) {
        double fitted = medians[i].g_ns / (medians[i].g_ns + c_ns);
        misfits[i] = (misfit){points[i], fabs(medians[i].efficiency - fitted),
                              hypot(errors[i], c_error * fitted / (medians[i].g_ns + c_ns))};
    }
    free(medians);
    free(errors);
    return c_ns;
}

static double least_distance(const misfit *m)
{
    return m->distance - FAR_ERRORS * m->error;
}

static double most_distance(const misfit *m)
{
    return m->distance + NEAR_ERRORS * m->error;
}

static finding judge_misfits(const evidence *e, const curve *c, const point *const *points,
                             size_t count)
{
    misfit *all = allocate(count, sizeof *all);
    double c_ns = find_misfits(points, count, all);
    const misfit *furthest = all, *surest = all, *vaguest = all;
    for (const misfit *m = all; m < all + count; m++) {
        furthest = m->distance > furthest->distance ? m : furthest;
        surest = least_distance(m) > least_distance(surest) ? m : surest;
        vaguest = most_distance(m) > most_distance(vaguest) ? m : vaguest;
    }
    bool fails = least_distance(surest) > FIT_TOLERANCE;
    const point *deciding = (fails ? surest : vaguest)->point;
    finding f = found(
        (estimate){furthest->distance, fmax(least_distance(surest), 0), most_distance(vaguest)},
        deciding->samples.count);
    f.detail = lasting_format("c = %s; it turns on the point at %s", show_duration(c_ns).text,
                              show_duration(deciding->grain_ns).text);

    for (const misfit *m = all; m < all + count; m++) {
        bool open =
            fails ? m == surest && (m->point->samples.count < SAFE_SAMPLES ||
                                    least_distance(m) - SETTLING_ERRORS * m->error <= FIT_TOLERANCE)
                  : most_distance(m) + SETTLING_ERRORS * m->error > FIT_TOLERANCE;
        if (open)
            wish_point(e->wishes, c, m->point);
    }
    free(all);
    return f;
}

finding measure_model_error(const evidence *e, subject s)
{
    const curve *c = subject_curve(e->curves, s, 0);
    if (!c)
        return not_swept(s);
    if (c->points.count < 3)
        return demoted((finding){.measured = NO_ESTIMATE}, UNMEASURED,
                       "the curve has fewer than three points");

    const point **usable = allocate(c->points.count, sizeof *usable);
    size_t count = 0;
    const point *thinnest = c->points.items;
    FOR_EACH (p, c->points) {
        if (p->samples.count >= ENOUGH_SAMPLES)
            usable[count++] = p;
        else
            wish_point(e->wishes, c, p);
        thinnest = p->samples.count < thinnest->samples.count ? p : thinnest;
    }
    finding f = count >= 3 ? judge_misfits(e, c, usable, count) : found(NO_ESTIMATE, 1);
    /* The other points can contradict the model without it, but not bear it out. */
    if (count < c->points.count && !(f.measured.low > FIT_TOLERANCE)) {
        f.samples = thinnest->samples.count;
        f.detail =
            lasting_format("that is the point at %s", show_duration(thinnest->grain_ns).text);
    }
    f.has_own_margins = true;
    free(usable);
    return f;
}
