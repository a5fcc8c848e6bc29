/* The figures that lead the answer, and the few fixed sentences that go with them. */
#include "analysis/claims.h"
#include "analysis/curves.h"
#include "analysis/summarise.h"
#include "support/units.h"

#include <string.h>

/* More than a screen can show. Each is looked up among all curves, so there must be a bound. */
enum { MOST_GRAPHS = 32 };

static estimate g90_ratio(const curve *a, const curve *b)
{
    if (!a || !b)
        return NO_ESTIMATE;
    resampled above = points_resample(a->points.items, a->points.count, 1);
    resampled below = points_resample(b->points.items, b->points.count, 2);
    estimate quotient = figure_ratio(&above, &below, figure_g90);
    resampled_free(&above);
    resampled_free(&below);
    return quotient;
}

/* A scenario leads with its first shape and with its uneven one, each on the most cores. */
static void consider_graph(headline *h, const curve_list *curves, const graph_id *graph)
{
    bool first_shape = true;
    FOR_EACH (known, h->graphs) {
        if (strcmp(known->graph->scenario, graph->scenario) != 0)
            continue;
        first_shape = false;
        if (strcmp(known->graph->shape, graph->shape) == 0) {
            known->graph = graph->cores > known->graph->cores ? graph : known->graph;
            return;
        }
    }
    if (h->graphs.count == MOST_GRAPHS)
        return;
    const char *uneven = uneven_variant(curves, graph->scenario);
    if (first_shape || (uneven && strcmp(uneven, graph->variant) == 0))
        APPEND(h->graphs, {.graph = graph});
}

static headline_side side_of(const probe_index *probes, const char *executor)
{
    return (headline_side){executor, claimed_value("dependency", executor),
                           claimed_value("g90", executor),
                           series_estimate(series_of(probes, "ring", executor), MEMBER(value))};
}

void add_headline(summary *s, const probe_index *probes)
{
    headline *h = &s->headline;
    h->fibers = side_of(probes, "fibers");
    h->threads = side_of(probes, "threads");
    FOR_EACH (c, s->curves)
        if (c->state == 0 && !is_workload(c) && !uses_siblings(s->results, &c->graph))
            consider_graph(h, &s->curves, &c->graph);
    FOR_EACH (g, h->graphs) {
        h->cores = g->graph->cores > h->cores ? g->graph->cores : h->cores;
        g->fibers = curve_of(&s->curves, g->graph, 0, "fibers");
        g->pool_spin = curve_of(&s->curves, g->graph, 0, "pool-spin");
        g->threads = curve_of(&s->curves, g->graph, 0, "threads");
        g->gap = g90_ratio(g->threads, g->fibers);
        g->not_sleeping = g90_ratio(g->threads, g->pool_spin);
        g->switching = g90_ratio(g->pool_spin, g->fibers);
    }
}

/* ---- The sentences ---- */

typedef struct span {
    double low, high;
} span;

#define NO_SPAN ((span){NAN, NAN})

static void stretch(span *s, double value)
{
    *s = (span){fmin(s->low, value), fmax(s->high, value)};
}

/* "1.2 to 340", or one number if both ends round to it. */
static const char *span_text(span s, shown (*show)(double))
{
    shown low = show(s.low);
    shown high = show(s.high);
    return strcmp(low.text, high.text) == 0 ? lasting_text(low.text)
                                            : lasting_format("%s to %s", low.text, high.text);
}

static bool crosses(const curve *c)
{
    return c && c->g90.kind == CROSSES && c->g90.samples >= ENOUGH_SAMPLES;
}

static bool say_gap(summary *s)
{
    span gap = NO_SPAN;
    span threads = NO_SPAN;
    FOR_EACH (g, s->headline.graphs) {
        if (crosses(g->fibers) && crosses(g->threads)) {
            stretch(&gap, g->gap.value);
            stretch(&threads, g->threads->threads);
        }
    }
    if (isnan(gap.low))
        return false;
    APPEND(s->answer,
           lasting_format("For 90%%, blocking threads%s need tasks %s times as large as fibers do.",
                          isnan(threads.low)
                              ? ""
                              : lasting_format(" (%s of them)", span_text(threads, show_exact)),
                          span_text(gap, show_rough)));
    return true;
}

/* Where pool-spin surely stays under 90% and fibers do not, only switching gets there at all. */
static void say_split(summary *s, bool uneven)
{
    span not_sleeping = NO_SPAN;
    span switching = NO_SPAN;
    char *never = NULL;
    FOR_EACH (g, s->headline.graphs) {
        if (is_uneven(g->graph->variant) != uneven || !g->pool_spin)
            continue;
        if (crosses(g->threads) && crosses(g->pool_spin))
            stretch(&not_sleeping, g->not_sleeping.value);
        if (crosses(g->fibers) && crosses(g->pool_spin))
            stretch(&switching, g->switching.value);
        if (crosses(g->fibers) && g->pool_spin->g90.samples >= ENOUGH_SAMPLES &&
            isinf(g->pool_spin->g90.g_ns.low))
            append_text(&never, ", ", g->graph->scenario);
    }
    char *parts = NULL;
    if (!isnan(not_sleeping.low))
        append_text(&parts, ", ",
                    lasting_format("not sleeping (pool-spin) gains %sx",
                                   span_text(not_sleeping, show_rough)));
    if (!isnan(switching.low))
        append_text(&parts, ", and ",
                    lasting_format("switching gains %sx", span_text(switching, show_rough)));
    if (never)
        append_text(&parts, "; ", lasting_format("pool-spin never reaches 90%% on %s", never));
    if (parts)
        APPEND(s->answer, lasting_format("On %s tasks %s.", uneven ? "uneven" : "equal", parts));
    free(parts);
    free(never);
}

static bool surely_sooner(const curve *a, const curve *b)
{
    return a->points.count > 1 && a->g90.samples >= ENOUGH_SAMPLES &&
           b->g90.samples >= ENOUGH_SAMPLES && b->g90.kind != AT_MOST &&
           a->g90.g_ns.high < b->g90.g_ns.low;
}

/* Of the executors that are not our fibers, the one that reaches 90% first, or NULL. */
static const curve *best_rival(const summary *s, const graph_id *graph)
{
    const curve *best = NULL;
    FOR_EACH (c, s->curves)
        if (c->state == 0 && same_graph_id(&c->graph, graph) && strcmp(c->role, "fibers") != 0 &&
            (!best || c->g90.g_ns.value < best->g90.g_ns.value))
            best = c;
    return best;
}

static void say_wins(summary *s)
{
    char *wins = NULL;
    FOR_EACH (g, s->headline.graphs) {
        const curve *rival = best_rival(s, g->graph);
        if (g->fibers && rival && surely_sooner(g->fibers, rival))
            append_text(&wins, ", ", place_of(g->graph->scenario, g->graph->variant));
    }
    if (wins)
        APPEND(s->answer,
               lasting_format("Fibers win on %s: no other reaches 90%% as early.", wins));
    free(wins);
}

/* The best rival, if it surely reaches 90% on smaller tasks than fibers do. */
static const curve *winner_over_fibers(const summary *s, const headline_graph *g)
{
    const curve *rival = best_rival(s, g->graph);
    return g->fibers && rival && surely_sooner(rival, g->fibers) ? rival : NULL;
}

/* "to tbb on fork-join (4x), tree (2x)", or NULL unless `first` is that rival's first win. */
static const char *losses_like(const summary *s, const headline_graph *first)
{
    const curve *winner = winner_over_fibers(s, first);
    const char *text = NULL;
    FOR_EACH (g, s->headline.graphs) {
        const curve *rival = winner_over_fibers(s, g);
        if (!winner || !rival || strcmp(rival->executor, winner->executor) != 0)
            continue;
        if (g < first)
            return NULL;
        double factor = g->fibers->g90.g_ns.value / rival->g90.g_ns.value;
        text = lasting_format(
            "%s %s%s",
            text ? lasting_format("%s,", text) : lasting_format("to %s on", rival->executor),
            place_of(g->graph->scenario, g->graph->variant),
            isfinite(factor) ? lasting_format(" (%sx)", show_rough(factor).text) : "");
    }
    return text;
}

static void say_losses(summary *s)
{
    char *losses = NULL;
    FOR_EACH (g, s->headline.graphs) {
        const char *some = losses_like(s, g);
        if (some)
            append_text(&losses, "; ", some);
    }
    if (losses)
        APPEND(s->answer, lasting_format("Fibers lose %s.", losses));
    free(losses);
}

/* Where there is no gap to speak of, the first graph's figures stand in. */
static void say_first_graph(summary *s)
{
    char *figures = NULL;
    const graph_id *graph = s->headline.graphs.items[0].graph;
    FOR_EACH (c, s->curves)
        if (c->state == 0 && same_graph_id(&c->graph, graph))
            append_text(
                &figures, ", ",
                lasting_format("%s for %s", show_duration(c->c_ns.value).text, c->executor));
    APPEND(s->answer, lasting_format("On %s, c is %s.", graph_title(graph), figures));
    free(figures);
}

static void say_costs(summary *s)
{
    int faster = 0, level = 0, slower = 0;
    char *losses = NULL;
    FOR_EACH (c, s->costs) {
        if (!c->leads || !c->best || isnan(c->ratio.value))
            continue;
        faster += c->ratio.high < 1;
        slower += c->ratio.low > 1;
        level += !(c->ratio.high < 1 || c->ratio.low > 1);
        if (c->ratio.low > 1)
            append_text(&losses, ", ", c->operation);
    }
    if (faster + level + slower > 0)
        APPEND(s->answer,
               lasting_format("Against the fastest equivalent of each single operation, libweft is "
                              "faster in %d, not distinguishable in %d and slower in %d%s%s.",
                              faster, level, slower, losses ? ": " : "", losses ? losses : ""));
    free(losses);
}

void add_answer(summary *s)
{
    if (!say_gap(s) && s->headline.graphs.count)
        say_first_graph(s);
    say_split(s, false);
    say_split(s, true);
    say_wins(s);
    say_losses(s);
    s->main_sentences = s->answer.count;
    FOR_EACH (w, s->workloads)
        if (w->answer && workload_leads(s, w))
            APPEND(s->answer, w->answer);
    say_costs(s);
}
