/* The model check asks of each point how far it is from the fit, and how well that is known.
 *
 * The model holds if every point is near. Each must show that on its own, so each needs only a
 * one-sided 95% bound, however many there are. It fails if any one point is far, and chance has a
 * try at each, so there the bound is wider. Sampling stops at bounds that are wider again. */
#include "analysis/claims.h"

#include "analysis/curves.h"
#include "support/units.h"

/* Those bounds, in standard deviations. */
static const double NEAR = 1.65, SAFELY_NEAR = 2.5, FAR = 3.3, SAFELY_FAR = 5;
enum { SAFELY_FAR_SAMPLES = 9 };

typedef struct misfit {
    const point *point;
    double distance;
    double fit_error;        /* the standard error of the fitted curve there */
    LIST(double) deviations; /* of single samples from their medians, as shares */
} misfit;

/* One sample of an odd number is the median itself, and tells nothing. */
static void add_deviations(misfit *m, const point *p)
{
    bool skip = p->samples.count % 2;
    FOR_EACH (s, p->samples) {
        double deviation = fabs(sample_efficiency(*s) / p->efficiency.value - 1);
        if (skip && deviation == 0)
            skip = false;
        else
            APPEND(m->deviations, deviation);
    }
}

/* How far the point's median may be off. It is off by more than d only if half its samples are, to
 * one side. Wilson's bound on that share says which quantile of the deviations d is, whatever their
 * distribution. */
static double median_error(const misfit *m, double deviations)
{
    double level = deviations / sqrt((double)m->point->samples.count + deviations * deviations);
    return stats_quantile(m->deviations.items, m->deviations.count, level) *
           m->point->efficiency.value;
}

static double margin(const misfit *m, double deviations)
{
    return hypot(median_error(m, deviations), deviations * m->fit_error);
}

static double least_distance(const misfit *m, double deviations)
{
    return m->distance - margin(m, deviations);
}

static double most_distance(const misfit *m, double deviations)
{
    return m->distance + margin(m, deviations);
}

/* Fits c to the points, and returns it. A few samples say little about their own noise, but noise
 * changes slowly with g, so each point borrows the deviations of its neighbours. */
static double find_misfits(misfit *all, size_t count)
{
    model_point *medians = allocate(count, sizeof *medians);
    double *errors = allocate(count, sizeof *errors);
    for (size_t i = 0; i < count; i++) {
        for (size_t near = i - (i > 0); near <= i + 1 && near < count; near++)
            add_deviations(&all[i], all[near].point);
        medians[i] = (model_point){all[i].point->g_ns, all[i].point->efficiency.value};
        errors[i] = median_error(&all[i], 1);
    }
    double c_ns = model_fit_constant(medians, count).c_ns;
    double c_error = model_cost_error(medians, errors, count);
    for (size_t i = 0; i < count; i++) {
        double fitted = medians[i].g_ns / (medians[i].g_ns + c_ns);
        all[i].distance = fabs(medians[i].efficiency - fitted);
        all[i].fit_error = c_error * fitted / (medians[i].g_ns + c_ns);
    }
    free(medians);
    free(errors);
    return c_ns;
}

/* The finer points decide c, so they are wanted too where the doubt lies in the fit. */
static void wish_misfit(const evidence *e, const curve *c, const misfit *first, const misfit *m)
{
    bool fit_in_doubt = m->fit_error > median_error(m, 1) / 2;
    for (const misfit *other = fit_in_doubt ? first : m; other <= m; other++)
        wish_point(e->wishes, c, other->point);
}

static finding judge_misfits(const evidence *e, const curve *c, misfit *all, size_t count)
{
    double c_ns = find_misfits(all, count);
    const misfit *furthest = all, *surest = all, *vaguest = all;
    for (const misfit *m = all; m < all + count; m++) {
        furthest = m->distance > furthest->distance ? m : furthest;
        surest = least_distance(m, FAR) > least_distance(surest, FAR) ? m : surest;
        vaguest = most_distance(m, NEAR) > most_distance(vaguest, NEAR) ? m : vaguest;
    }
    estimate distance = {furthest->distance, fmax(least_distance(surest, FAR), 0),
                         most_distance(vaguest, NEAR)};
    bool fails = distance.low > FIT_TOLERANCE;
    const point *deciding = (fails ? surest : vaguest)->point;
    finding f = found(distance, deciding->samples.count);
    f.detail = lasting_format("c = %s; it turns on the point at %s", show_duration(c_ns).text,
                              show_duration(deciding->grain_ns).text);

    if (fails &&
        (f.samples < SAFELY_FAR_SAMPLES || least_distance(surest, SAFELY_FAR) <= FIT_TOLERANCE))
        wish_misfit(e, c, all, surest);
    for (const misfit *m = all; m < all + count && !fails; m++)
        if (most_distance(m, SAFELY_NEAR) > FIT_TOLERANCE)
            wish_misfit(e, c, all, m);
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

    LIST(misfit) usable = {0};
    const point *thinnest = c->points.items;
    FOR_EACH (p, c->points) {
        if (p->samples.count >= ENOUGH_SAMPLES)
            APPEND(usable, {.point = p});
        else
            wish_point(e->wishes, c, p);
        thinnest = p->samples.count < thinnest->samples.count ? p : thinnest;
    }
    finding f = usable.count >= 3 ? judge_misfits(e, c, usable.items, usable.count)
                                  : (finding){.measured = NO_ESTIMATE};
    /* The other points can contradict the model without it, but not bear it out. */
    if (usable.count < c->points.count && !(f.measured.low > FIT_TOLERANCE)) {
        f.samples = thinnest->samples.count;
        f.detail =
            lasting_format("that is the point at %s", show_duration(thinnest->grain_ns).text);
    }
    f.has_own_margins = true;
    FOR_EACH (m, usable)
        free(m->deviations.items);
    free(usable.items);
    return f;
}
