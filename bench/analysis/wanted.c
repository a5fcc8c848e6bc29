#include "analysis/wanted.h"

#include "analysis/claims.h"
#include "analysis/curves.h"
#include "analysis/summarise.h"

#include <string.h>

/* A crossing is known well enough once its interval spans no more than this factor, on so many
 * samples that it cannot be narrow by chance. */
static const double CROSSING_SPAN = 1.25;
enum { CROSSING_SAMPLES = 9 };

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
