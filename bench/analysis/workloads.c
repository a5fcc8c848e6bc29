/* The real programs: each one's curves, beside those of its control. */
#include "analysis/curves.h"
#include "analysis/summarise.h"

#include <string.h>

/* Not taken from the scenarios, since a build without them must still analyse a folder. */
static const struct program {
    const char *scenario, *unit, *piece, *control;
} programs[] = {
    {"flac", "samples", "block", "flac-frames"},
    {"dither", "pixels", "piece", ""},
};

bool is_workload(const curve *c)
{
    for (const struct program *p = programs; p < programs + COUNT_OF(programs); p++)
        if (!strcmp(c->graph.scenario, p->scenario) || !strcmp(c->graph.scenario, p->control))
            return true;
    return false;
}

static double best_speedup(const curve *c)
{
    double best = NAN;
    FOR_EACH (p, c->points)
        best = fmax(best, p->speedup.value);
    return best;
}

static const char *answer_for(const workload *w)
{
    static const char *const named[] = {"fibers", "pool-spin", "threads"};
    char *figures = NULL;
    for (size_t i = 0; i < COUNT_OF(named); i++)
        FOR_EACH (c, w->series)
            if (strcmp((*c)->executor, named[i]) == 0)
                append_text(&figures, ", ", lasting_format("%s %.2f", named[i], best_speedup(*c)));
    FOR_EACH (c, w->controls)
        if (strcmp((*c)->executor, "pool") == 0)
            append_text(&figures, ", ",
                        lasting_format("whole frames on pool %.2f", best_speedup(*c)));
    const char *answer = figures ? lasting_format("Best speed-up of %s: %s.",
                                                  w->series.items[0]->graph.scenario, figures)
                                 : NULL;
    free(figures);
    return answer;
}

static bool is_control_of(const curve *c, const struct program *program, const curve *of)
{
    graph_id alike = of->graph;
    alike.scenario = program->control;
    alike.shape = c->graph.shape;
    return c->state == of->state && same_graph_id(&c->graph, &alike);
}

static workload make_workload(const struct program *program, curve_list own, const curve_list *all)
{
    workload w = {.unit = program->unit, .piece = program->piece};
    for (size_t i = 0; i < own.count; i++)
        APPEND(w.series, &own.items[i]);
    FOR_EACH (c, *all)
        if (is_control_of(c, program, own.items))
            APPEND(w.controls, c);
    w.answer = answer_for(&w);
    return w;
}

void add_workloads(summary *s)
{
    for (size_t first = 0; first < s->curves.count;) {
        curve_list own = curves_of_graph(&s->curves, first);
        for (const struct program *p = programs; p < programs + COUNT_OF(programs); p++)
            if (strcmp(own.items->graph.scenario, p->scenario) == 0)
                APPEND(s->workloads, make_workload(p, own, &s->curves));
        first += own.count;
    }
}

bool workload_leads(const summary *s, const workload *w)
{
    const curve *ours = w->series.items[0];
    FOR_EACH (other, s->workloads) {
        const curve *theirs = other->series.items[0];
        if (theirs->state == 0 && strcmp(theirs->graph.scenario, ours->graph.scenario) == 0 &&
            theirs->graph.cores + (other < w) > ours->graph.cores)
            return false;
    }
    return ours->state == 0;
}
