#include "analysis/wanted.h"

#include "analysis/claims/claims.h"
#include "analysis/curves.h"
#include "analysis/summarise.h"

#include <string.h>

/* A crossing is known well enough once its interval spans no more than this factor, on so many
 * samples that it cannot be narrow by chance. */
static const double CROSSING_SPAN = 1.25;
enum { CROSSING_SAMPLES = 9 };
/* How sure it must be that resampling leaves a point on its side of 90%, in standard deviations. */
static const double SIDE_DEVIATIONS = 2.6;

void wish_probe(wishes *w, const char *operation, const char *implementation)
{
    if (w)
        APPEND(*w, {.operation = operation, .name = implementation});
}

static void wish_grains(wishes *w, const curve *c, double finest_ns, double coarsest_ns)
{
    if (w)
        APPEND(*w, {NULL, c->executor, c->graph, finest_ns, coarsest_ns, URGENCY_NONE});
}

void wish_grain(wishes *w, const curve *c, double grain_ns)
{
    wish_grains(w, c, grain_ns, grain_ns);
}

void wish_point(wishes *w, const curve *c, const point *p)
{
    if (p->samples.count < MOST_SAMPLES)
        wish_grain(w, c, p->grain_ns);
}

/* A stray sample or two among few can pull a coarse point under 90%, and g90 up to there. */
static bool may_change_sides(const point *p)
{
    double count = (double)p->samples.count;
    double below = 0;
    FOR_EACH (s, p->samples)
        below += sample_efficiency(*s) < 0.9;
    return fabs(count / 2 - below) < SIDE_DEVIATIONS * sqrt(below * (count - below) / count);
}

void wish_crossing(wishes *w, const curve *c)
{
    const point *above = &c->points.items[c->g90.above];
    FOR_EACH (p, c->points)
        if (p == above || p + 1 == above || may_change_sides(p))
            wish_point(w, c, p);
    if (c->g90.kind == CROSSES)
        wish_grains(w, c, nextafter(above[-1].grain_ns, INFINITY), nextafter(above->grain_ns, 0));
}

static bool crossing_is_known(const crossing *x)
{
    if (x->kind == NOT_REACHED)
        return x->samples >= SAFE_SAMPLES && isinf(x->g_ns.low);
    return x->samples >= (x->kind == CROSSES ? CROSSING_SAMPLES : SAFE_SAMPLES) &&
           x->g_ns.high <= CROSSING_SPAN * x->g_ns.low;
}

static bool is_in_headline(const curve *c, long cores)
{
    static const char *const executors[] = {"fibers", "threads", "pool-spin"};
    for (size_t i = 0; i < COUNT_OF(executors); i++)
        if (strcmp(c->executor, executors[i]) == 0)
            return (cores == 0 || c->graph.cores == cores) && !is_workload(c);
    return false;
}

/* Its crossing, and the grains at which it has too few samples in the leading state. */
static void wish_for_curve(wishes *w, const curve_list *all, const curve *c, long cores)
{
    size_t first = w->count;
    const curve *leading = c->state == 0 ? c : curve_of(all, &c->graph, 0, c->executor);
    FOR_EACH (p, c->points) {
        const point *there = leading ? curve_point(leading, p->grain_ns) : NULL;
        if (!there || (there == p && p->samples.count < ENOUGH_SAMPLES))
            wish_grain(w, c, p->grain_ns);
    }
    if (c->state == 0 && !is_workload(c) && !crossing_is_known(&c->g90))
        wish_crossing(w, c);
    for (size_t i = first; i < w->count; i++)
        w->items[i].urgency = is_in_headline(c, cores) ? URGENCY_USUAL : URGENCY_LOW;
}

wishes *wishes_make(const results *r)
{
    wishes *w = allocate(1, sizeof *w);
    curve_list curves = curves_collect(r);
    long cores = most_cores(r, &curves);
    FOR_EACH (c, curves) {
        if (c->state == 0 && !is_workload(c))
            curve_find_g90(c);
        wish_for_curve(w, &curves, c, cores);
    }
    if (r->facts.claims_asked) {
        probe_index probes = probe_index_make(r);
        check_list checks = {0};
        verdict_list verdicts = {0};
        judge_claims(&(evidence){r, &curves, &probes, w}, &checks, &verdicts);
        free(checks.items);
        free(verdicts.items);
        probe_index_free(&probes);
    }
    curves_free(&curves);
    return w;
}

void wishes_free(wishes *w)
{
    if (w)
        free(w->items);
    free(w);
}

int point_urgency(const wishes *w, const graph_id *graph, const char *executor, double grain_ns)
{
    int urgency = URGENCY_NONE;
    FOR_EACH (one, *w)
        if (!one->operation && one->urgency > urgency && grain_ns >= one->finest_ns &&
            grain_ns <= one->coarsest_ns && strcmp(one->name, executor) == 0 &&
            same_graph_id(&one->graph, graph))
            urgency = one->urgency;
    return urgency;
}

int probe_urgency(const wishes *w, const char *operation, const char *implementation)
{
    int urgency = URGENCY_NONE;
    FOR_EACH (one, *w)
        if (one->operation && one->urgency > urgency && strcmp(one->operation, operation) == 0 &&
            strcmp(one->name, implementation) == 0)
            urgency = one->urgency;
    return urgency;
}
