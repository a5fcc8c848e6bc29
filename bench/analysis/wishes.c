#include "analysis/wishes.h"

#include "analysis/curves.h"

#include <string.h>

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
