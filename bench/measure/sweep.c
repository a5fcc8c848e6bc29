/* The blocks of a sweep: one for each cell, and some more for hardware counters. */
#include "measure/trial.h"
#include "support/fields.h"
#include "support/units.h"

#include <math.h>
#include <string.h>

/* Counts say the most at this grain. */
static const double COUNTED_GRAIN_NS = 1000;
/* The kernel takes some milliseconds, and some steps of a graph, to spread threads evenly. In
 * samples as short as the others', those that it places would lose a tenth of their efficiency. So
 * they get a multiple of the usual time and of the shortest graph, each up to what is enough. */
static const double UNPINNED_TIMES = 5, UNPINNED_TIME_NS = 30e6;
static const double UNPINNED_GRAPHS = 3, UNPINNED_GRAPHS_NS = 100e6;

/* Threads that block can run in step and then, in the next process, keep waking each other, 500
 * times slower. A length that was chosen from the first case must not take seconds in the second.
 */
static const double MOST_BASELINE_SEGMENTS = 10000;

static bool take_timed(session *s, plan_point *p, sample *out)
{
    if (!trial_time_serial(s, p->own, out) || !trial_take(s, p->own, out, NULL))
        return false;
    out->serial_ns = trial_serial_ns(p->own);
    return true;
}

static bool counted_nothing(const sample *of)
{
    counted_events counted = sample_events(of);
    bool nothing = true;
    FOR_EACH (event, counted.events)
        nothing &= isnan(event->per_segment);
    free(counted.events.items);
    return nothing;
}

/* Counting slows every thread switch, so it has samples of its own, apart from the curves. One
 * without a count has the reasons, and more would say the same. */
static bool take_counted(session *s, plan_point *p, sample *out)
{
    const results *r = session_results(s);
    for (const sample *earlier = r->samples; earlier < r->samples + r->count; earlier++)
        if (earlier->kind == SAMPLE_COUNTERS && counted_nothing(earlier))
            return false;
    return trial_take(s, p->own, out, NULL);
}

static serial_time *new_serial_time(void)
{
    serial_time *serial = allocate(1, sizeof *serial);
    serial->visit = -1;
    return serial;
}

/* The guess that the executor shares with the finer points of its curve, in the last blocks. */
static double *curve_overhead(const plan *p, const cell *c, const entrant *e)
{
    for (size_t i = p->blocks.count; i > 0; i--) {
        const plan_block *earlier = &p->blocks.items[i - 1];
        if (!same_graph_id(&earlier->points.items->identity.graph, &c->graph))
            break;
        FOR_EACH (at, earlier->points)
            if (at->identity.executor == e->name)
                return ((const trial *)at->own)->overhead_ns;
    }
    double *overhead_ns = allocate(1, sizeof *overhead_ns);
    *overhead_ns = NAN;
    return overhead_ns;
}

static double sample_ns_of(const options *o, const cell *c, const entrant *e, double usual_ns)
{
    if (o->sample_ns > 0 || e->entry->pins || c->graph.cores == 1 || c->scenario->workload)
        return usual_ns;
    return fmax(fmax(usual_ns, fmin(UNPINNED_TIMES * usual_ns, UNPINNED_TIME_NS)),
                fmin(UNPINNED_GRAPHS * cell_shortest_ns(c), UNPINNED_GRAPHS_NS));
}

static void add_cell(plan *p, const options *o, const cell *c, size_t number, double sample_ns,
                     const char *events)
{
    plan_block timed = {.take = take_timed,
                        .label = lasting_format("%s at %s", c->scenario->name,
                                                show_duration(c->params.grain_ns).text)};
    plan_block counted = {.take = take_counted, .label = "counters"};
    bool usual = o->sample_ns == 0 && !o->busy && c->graph.workers == c->graph.cores;
    serial_time *shared = NULL;
    FOR_EACH (e, c->entrants) {
        if (!shared && !e->entry->own_serial)
            shared = new_serial_time();
        bool may_block = !e->entry->peer && !e->entry->fibers && c->graph.workers > 1;
        trial t = {.cell = c,
                   .entrant = *e,
                   .sample_ns = sample_ns_of(o, c, e, sample_ns),
                   .serial_ns = sample_ns / 2,
                   .most_segments = may_block && usual ? MOST_BASELINE_SEGMENTS : INFINITY,
                   .serial = e->entry->own_serial ? new_serial_time() : shared,
                   .overhead_ns = curve_overhead(p, c, e)};
        plan_point at = trial_point(t, SAMPLE_SWEEP, lasting_format("%zu", number));
        at.rounds = e->standing == SLOW_STARTER && !o->rounds ? SLOW_STARTER_ROUNDS : RUNS_ROUNDS;
        at.rounds = e->in_reserve ? 0 : at.rounds;
        APPEND(timed.points, at);

        t.events = events;
        if (events && !e->in_reserve && !e->entry->own_serial) { /* a port has no PAPI */
            at = trial_point(t, SAMPLE_COUNTERS, lasting_format("counters/%zu", number));
            at.rounds = 1;
            APPEND(counted.points, at);
        }
    }
    APPEND(p->blocks, timed);
    if (counted.points.count > 0)
        APPEND(p->blocks, counted);
}

/* Of each graph, the cell whose grain is nearest. */
static bool is_counted(cell_list cells, const cell *c)
{
    double distance = fabs(log(c->params.grain_ns / COUNTED_GRAIN_NS));
    bool starts = c == cells.items || !same_graph_id(&c[-1].graph, &c->graph);
    bool ends = c + 1 == cells.items + cells.count || !same_graph_id(&c[1].graph, &c->graph);
    return (starts || distance < fabs(log(c[-1].params.grain_ns / COUNTED_GRAIN_NS))) &&
           (ends || distance <= fabs(log(c[1].params.grain_ns / COUNTED_GRAIN_NS)));
}

void plan_sweep(plan *p, const options *o, const cores *c, const struct catalog *catalog,
                double sample_ns)
{
    json_t *record = json_object();
    cell_list cells = cells_for(o, c, catalog, record);
    field_set_number(record, "sample_ns", sample_ns);
    json_object_set_new(p->record, "sweep", record);

    const char *events = SAMPLE_DEFAULT_EVENTS;
    for (size_t i = 0; i < o->events.count; i++)
        events = lasting_format("%s,%s", events, o->events.items[i]);
    json_object_set_new(p->record, "counters", json_pack("{ss}", "events", events));

    FOR_EACH (each, cells)
        add_cell(p, o, each, (size_t)(each - cells.items), sample_ns,
                 !o->subject && is_counted(cells, each) ? events : NULL);
    plan_timeline(p, cells);
}
