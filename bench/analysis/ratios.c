/* `fibers` against each other executor, from the blocks that hold both. */
#include "analysis/curves.h"
#include "analysis/summarise.h"

#include <string.h>

static const uint64_t SEED = 1;

typedef LIST(point) point_list;

/* `grain_ns` is NAN for g90, which is a figure of all the `count` points. */
static ratio make_ratio(const curve *a, const curve *b, const point *ours, const point *theirs,
                        size_t count, double grain_ns)
{
    resampled r[] = {points_resample(ours, count, SEED), points_resample(theirs, count, SEED)};
    bool whole = isnan(grain_ns);
    figure_fn *figure = whole ? figure_g90 : figure_cost;
    ratio made = {.of = a,
                  .against = b,
                  .grain_ns = grain_ns,
                  .value_ns = figure(r[0].measured, count),
                  .against_ns = figure(r[1].measured, count),
                  .efficiency = whole ? NAN : r[0].measured[0].efficiency,
                  .against_efficiency = whole ? NAN : r[1].measured[0].efficiency,
                  .ratio = figure_ratio(&r[0], &r[1], figure)};
    if (whole)
        made.counts = isfinite(made.value_ns + made.against_ns) &&
                      made.value_ns != r[0].measured[0].g_ns &&
                      made.against_ns != r[1].measured[0].g_ns;
    else
        made.counts = a->graph.cores == 1 || made.efficiency * (double)a->graph.cores > 1;
    for (size_t i = 0; i < count; i++)
        made.pairs += ours[i].samples.count;
    resampled_free(&r[0]);
    resampled_free(&r[1]);
    return made;
}

static void add_pair(ratio_list *ratios, const curve *a, const curve *b)
{
    point_list shared[2] = {0};
    FOR_EACH (p, a->points) {
        sample_list paired[2] = {0};
        pair_points(p, curve_point(b, p->grain_ns), paired);
        if (paired[0].count == 0)
            continue;
        point both[] = {{.samples = paired[0]}, {.samples = paired[1]}};
        APPEND(*ratios, make_ratio(a, b, &both[0], &both[1], 1, p->grain_ns));
        APPEND(shared[0], both[0]);
        APPEND(shared[1], both[1]);
    }
    if (shared[0].count > 1)
        APPEND(*ratios, make_ratio(a, b, shared[0].items, shared[1].items, shared[0].count, NAN));
    for (int side = 0; side < 2; side++) {
        FOR_EACH (p, shared[side])
            free(p->samples.items);
        free(shared[side].items);
    }
}

static bool is_with_peer(const ratio *r)
{
    return strcmp(r->against->role, "peer") == 0 && isfinite(r->against_ns);
}

static void mark_best_peers(ratio *first, const ratio *end)
{
    for (ratio *r = first; r < end; r++) {
        r->best_peer = is_with_peer(r);
        for (const ratio *other = first; other < end && r->best_peer; other++)
            if (is_with_peer(other) && fmax(other->grain_ns, 0) == fmax(r->grain_ns, 0))
                r->best_peer = other < r ? r->against_ns < other->against_ns
                                         : r->against_ns <= other->against_ns;
    }
}

void add_ratios(summary *s)
{
    for (size_t first = 0; first < s->curves.count;) {
        curve_list curves = curves_of_graph(&s->curves, first);
        size_t before = s->ratios.count;
        FOR_EACH (other, curves) {
            /* The copy that --twice makes is set against its original. */
            const char *suffix = strstr(other->executor, "-again");
            const char *name =
                suffix ? lasting_format("%.*s", (int)(suffix - other->executor), other->executor)
                       : "fibers";
            const curve *ours = curve_of(&curves, &other->graph, other->state, name);
            if (ours && ours != other)
                add_pair(&s->ratios, ours, other);
        }
        if (s->ratios.count > before)
            mark_best_peers(s->ratios.items + before, s->ratios.items + s->ratios.count);
        first += curves.count;
    }
}
