/* A stretch of one graph on threads and on fibers, recorded piece of work by piece of work. */
#include "analysis/timeline.h"
#include "measure/trial.h"
#include "support/fields.h"

#include <string.h>

/* Of the graphs that threads run, the pipeline has a task on each row and is not their worst. At
 * this grain both executors get work done, and one picture shows single pieces and single waits. */
static const char SCENARIO[] = "pipeline";
static const double GRAIN_NS = 10e3;
static const double WINDOW_NS = 400e3;

/* The run lasts twenty windows or more, so its middle is far from the ramps at both ends. */
enum { ITEMS = 200, ROUNDS = 7, MOST_CORES = 4 };

static bool take(session *s, plan_point *p, sample *out)
{
    json_t *spans = NULL;
    if (!trial_take(s, p->own, out, &spans))
        return false;
    out->attached = json_pack("{sI sI so}", "run_ns", (json_int_t)out->wall_ns, "window_ns",
                              (json_int_t)WINDOW_NS, "spans",
                              timeline_excerpt(spans, (out->wall_ns - WINDOW_NS) / 2, WINDOW_NS));
    for (long i = 0; i < out->graph.cores; i++)
        json_array_append_new(field_array(out->attached, "cpus"),
                              json_integer(session_cores(s)->cpus[i]));
    json_decref(spans);
    return true;
}

static entrant_list both_sides(const cell *c)
{
    entrant_list sides = {0};
    for (int side = 0; side < TIMELINE_SIDES; side++)
        FOR_EACH (e, c->entrants)
            if (strcmp(e->name, timeline_executors[side]) == 0)
                APPEND(sides, *e);
    return sides;
}

void plan_timeline(plan *p, cell_list cells)
{
    const cell *widest = NULL;
    FOR_EACH (c, cells) {
        entrant_list sides = both_sides(c);
        if (strcmp(c->scenario->name, SCENARIO) == 0 && sides.count == TIMELINE_SIDES &&
            (!widest || c->params.cores > widest->params.cores))
            widest = c;
        free(sides.items);
    }
    if (!widest)
        return;

    long count = widest->graph.cores < MOST_CORES ? widest->graph.cores : MOST_CORES;
    cell *own = allocate(1, sizeof *own);
    *own = (cell){.scenario = widest->scenario,
                  .params = {.shape = widest->scenario->defaults,
                             .cores = (size_t)count,
                             .grain_ns = GRAIN_NS},
                  .graph = {SCENARIO, "", "", count, count, 0},
                  .entrants = both_sides(widest)};
    plan_block recorded = {.label = "timeline", .take = take};
    FOR_EACH (e, own->entrants) {
        trial t = {.cell = own,
                   .entrant = *e,
                   .length = ITEMS,
                   .record = ITEMS * own->scenario->segments_per_length(&own->params)};
        plan_point side = trial_point(t, SAMPLE_TIMELINE, "timeline");
        side.rounds = ROUNDS;
        APPEND(recorded.points, side);
    }
    APPEND(p->blocks, recorded);
    json_object_set_new(p->record, "timeline",
                        json_pack("{si si}", "cores", (int)count, "rounds", ROUNDS));
}
