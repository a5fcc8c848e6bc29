#include "measure/cells.h"

#include "graphs/graph_file.h"
#include "measure/shapes.h"
#include "support/fields.h"
#include "support/stats.h"
#include "support/system.h"
#include "support/units.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_POINTS = 100000 };

/* How many of the grains an executor gets, each density adding to the one before. */
typedef enum density { NONE, SINGLE, PAIR, SPARSE, COARSE, FINE } density;

/* The coarse ladder holds the grains at which targets and claims are stated. */
static const struct rung {
    double grain_ns;
    density from;
} LADDER[] = {{50, COARSE},  {100, FINE},   {250, SPARSE}, {500, FINE},   {1e3, SINGLE},
              {2.5e3, FINE}, {5e3, FINE},   {1e4, PAIR},   {2.5e4, FINE}, {5e4, FINE},
              {1e5, COARSE}, {2.5e5, FINE}, {5e5, FINE},   {1e6, COARSE}};

/* A curve ends where its shortest graph takes longer: for a central executor on the main count of
 * workers, and otherwise. --quick halves both. A grain that the user named may take far longer. */
static const double LONGEST_NS = 140e6;
static const double LONGEST_BESIDE_NS = 35e6;
static const double LONGEST_ASKED_NS = 10e9;
/* Past this a point costs as much as several others, and most are kept in reserve. */
static const double DEAR_NS = 20e6;
/* Blocking threads have usually crossed 90% by the first of these grains, so each curve of theirs
 * has it. Without --quick it reaches the second on any machine. */
static const double THREADS_CROSSED_NS = 2.5e5;
static const double THREADS_REACH_NS = 5e5;
/* A guess, for the budget only. */
static const double WORKLOAD_NS = 30e6;

typedef struct planner {
    const options *options;
    const cores *cores;
    int_list workers;
    char *input_id;
    json_t *record;
    cell_list cells;
    size_t points;
} planner;

double cell_work_ns(const cell *c, uint64_t length)
{
    if (c->scenario->workload)
        return WORKLOAD_NS;
    return (double)length * (double)c->scenario->segments_per_length(&c->params) *
           c->params.grain_ns / (double)c->params.cores;
}

double cell_shortest_ns(const cell *c)
{
    return cell_work_ns(c, c->scenario->workload ? 1 : c->scenario->min_length(&c->params));
}

/* Whether it is a count that the answer is about: all the cores, or one that was asked for. */
static bool is_main(const planner *p, const cell *c)
{
    return p->options->workers.count > 0 || c->graph.workers == p->cores->count;
}

/* `extra` says that the shape is not the base, and that nobody asked for it. */
static density density_of(const planner *p, const cell *c, const entrant *e, bool extra)
{
    bool quick = p->options->quick;
    if (!is_main(p, c))
        return extra || e->standing == SLOW_STARTER ? NONE : e->standing == CENTRAL ? COARSE : PAIR;
    if (e->standing == SLOW_STARTER)
        return extra ? NONE : SINGLE;
    if (c->scenario->workload && e->standing == CENTRAL)
        return quick ? PAIR : COARSE;
    if (c->scenario->workload)
        return quick ? NONE : PAIR;
    if (e->standing == CENTRAL)
        return quick ? COARSE : FINE;
    if (quick)
        return !extra ? SPARSE : e->entry->peer ? NONE : PAIR;
    return extra ? SPARSE : COARSE;
}

static bool is_threads(const entrant *e)
{
    return strcmp(e->entry->name, "threads") == 0;
}

/* On many cores the shortest pipeline is long. */
static double allowance(const cell *c)
{
    return fmax(sqrt((double)c->params.cores / 2), 1);
}

/* A dear point is left for the crossings and claims that need it, but for the ends of the two
 * curves that the article draws. */
static bool is_dear(const planner *p, const cell *c, const entrant *e, struct rung rung, bool extra)
{
    const options *o = p->options;
    bool drawn = strcmp(e->entry->name, "fibers") == 0 || is_threads(e);
    return !o->grains_ns.count && !o->rounds && !c->scenario->workload &&
           cell_shortest_ns(c) > DEAR_NS * allowance(c) &&
           !(drawn && is_main(p, c) && rung.from <= COARSE && !(extra && o->quick));
}

static double coarsest_ns(const planner *p, cell c, const entrant *e)
{
    const options *o = p->options;
    double high = c.scenario->max_grain_ns > 0 ? c.scenario->max_grain_ns : INFINITY;
    if (c.scenario->workload)
        return high;
    c.params.grain_ns = 1;
    if (o->grains_ns.count)
        return fmin(high, LONGEST_ASKED_NS / cell_shortest_ns(&c));
    bool central = is_main(p, &c) && e->standing == CENTRAL;
    double longest_ns = (central ? LONGEST_NS : LONGEST_BESIDE_NS) / (o->quick ? 2 : 1);
    double reach_ns = longest_ns * allowance(&c) / cell_shortest_ns(&c);
    if (central && !o->quick && is_threads(e))
        reach_ns = fmax(reach_ns, THREADS_REACH_NS);
    return fmin(high, reach_ns);
}

/* Adds the graph at this grain, for the executors that get it. */
static void add_cell(planner *p, cell c, struct rung rung, bool extra)
{
    const options *o = p->options;
    entrant_list all = c.entrants;
    c.entrants = (entrant_list){0};
    c.params.grain_ns = rung.grain_ns;
    FOR_EACH (e, all) {
        density own = o->grains_ns.count ? FINE : density_of(p, &c, e, extra);
        entrant chosen = *e;
        chosen.in_reserve = rung.from > own || is_dear(p, &c, e, rung, extra);
        if (own >= COARSE && is_main(p, &c) && is_threads(e) && rung.grain_ns == THREADS_CROSSED_NS)
            chosen.in_reserve = false;
        bool reserves = own >= SPARSE && is_main(p, &c) && !c.scenario->workload && !o->rounds;
        if ((!chosen.in_reserve || reserves) && rung.grain_ns >= c.scenario->min_grain_ns &&
            rung.grain_ns <= coarsest_ns(p, c, e))
            APPEND(c.entrants, chosen);
    }
    p->points += c.entrants.count;
    if (p->points > MAX_POINTS)
        fail(STATUS_USAGE,
             "that is more than the limit of %d samples in one run; ask for fewer "
             "grains, shapes or worker counts",
             MAX_POINTS);
    if (c.entrants.count > 0)
        APPEND(p->cells, c);
}

static void note_limit(planner *p, const cell *c, const char *reason)
{
    json_array_append_new(field_array(p->record, "sweep_limits"),
                          json_pack("{ss ss ss sI}", "reason", reason, "scenario",
                                    c->graph.scenario, "variant", c->graph.variant, "workers",
                                    (json_int_t)c->graph.workers));
}

/* Adds the graph's cells: each wanted grain that it can be cut to and that ends in time. */
static void add_graph(planner *p, cell c, bool extra)
{
    const number_list *asked = &p->options->grains_ns;
    size_t count = asked->count ? asked->count : COUNT_OF(LADDER);
    double *grains = allocate(count, sizeof *grains);
    for (size_t i = 0; i < count; i++)
        grains[i] = asked->count ? asked->items[i] : LADDER[i].grain_ns;
    stats_sort(grains, count);
    for (size_t i = 0; i < count; i++)
        add_cell(p, c, asked->count ? (struct rung){grains[i], FINE} : LADDER[i], extra);

    double high = 0;
    FOR_EACH (e, c.entrants)
        high = fmax(high, coarsest_ns(p, c, e));
    if (grains[count - 1] > high && is_main(p, &c))
        note_limit(p, &c,
                   lasting_format("no grain above %s, %s", show_duration(high).text,
                                  c.scenario->workload ? "the largest that it can be cut to"
                                                       : "where a sample takes too long"));
    if (asked->count && grains[0] < c.scenario->min_grain_ns)
        note_limit(p, &c,
                   lasting_format("no grain below %s, the smallest that it can be cut to",
                                  show_duration(c.scenario->min_grain_ns).text));
    free(grains);
}

static void require_room(const cell *c)
{
    const struct shape *shape = &c->params.shape;
    double bytes = (double)shape->width * (double)c->params.cores * (double)shape->working_set;
    if (bytes > (double)GRAPH_MAX_BYTES)
        fail(STATUS_USAGE, "%s would need %s, and the limit is %s; lower its width or working set",
             c->scenario->name, show_bytes(bytes).text, show_bytes((double)GRAPH_MAX_BYTES).text);
}

static void add_scenario(planner *p, cell c)
{
    const options *o = p->options;
    shape_list shapes;
    shapes_of(&shapes, c.scenario, o);
    for (size_t s = 0; s < shapes.count; s++) {
        for (size_t w = 0; w < p->workers.count; w++) {
            int workers = p->workers.items[w];
            /* Workers beyond the cores share them, but for the default count with siblings. */
            int count = o->workers.count && workers > p->cores->count ? p->cores->count : workers;
            c.params.shape = shapes.items[s];
            c.params.cores = (size_t)count;
            json_t *shape = shape_members(c.params.shape, o->busy);
            if (c.scenario->workload || c.params.dag)
                json_object_set_new(
                    shape, "input",
                    json_string(c.params.input || c.params.dag ? p->input_id : "generated"));
            c.graph = (graph_id){c.scenario->name,
                                 shape_text(shape),
                                 shape_variant(c.scenario, c.params.shape, o->busy),
                                 workers,
                                 count,
                                 o->add_cost_ns};
            json_decref(shape);
            require_room(&c);
            if (!c.scenario->workload || is_main(p, &c))
                add_graph(p, c, s > 0 && shapes.by_default);
        }
    }
}

static char *identify_input(const char *path)
{
    uint64_t hash = 0;
    if (!system_hash_file(path, &hash))
        fail(STATUS_USAGE, "--input: cannot read %s: %s", path,
             errno == ESPIPE ? "every sample reads it again, so it must be a regular file"
                             : strerror(errno));
    return format_text("%016" PRIx64, hash);
}

/* For each chosen scenario, why it cannot read --input, or NULL if it can. One file is rarely
 * both sound and picture, so it is enough if one workload takes it. */
static char **input_refusals(const struct scenario *const *chosen, size_t count, const char *input)
{
    char **refusals = allocate(count, sizeof *refusals);
    char *causes = NULL;
    bool taken = false;
    for (size_t i = 0; i < count && input; i++) {
        taken |= chosen[i]->from_file;
        if (!chosen[i]->workload)
            continue;
        struct graph_params params = {
            .cores = 1, .length = 1, .grain_ns = chosen[i]->max_grain_ns, .input = input};
        struct outcome outcome;
        struct failure failure = {0};
        if (scenario_expect(chosen[i], &params, &outcome, &failure)) {
            taken = true;
            continue;
        }
        refusals[i] = format_text("%s: %s", chosen[i]->name, failure.text);
        append_text(&causes, "; ", refusals[i]);
    }
    if (input && !taken)
        fail(STATUS_USAGE, "--input: %s; for a task graph, give --scenario graph",
             causes ? causes : "none of the chosen scenarios reads a file");
    free(causes);
    return refusals;
}

static const struct dag *graph_of_input(const struct scenario *scenario, const options *o)
{
    static struct graph_file file;
    struct failure failure = {0};
    if (!scenario->from_file)
        return NULL;
    if (o->dag)
        return o->dag;
    if (!o->input)
        fail(STATUS_USAGE, "%s needs --input FILE, with a graph in DOT or a Chrome trace",
             scenario->name);
    if (!graph_file_read(o->input, 0, &file, &failure))
        fail(STATUS_USAGE, "--input: %s", failure.text);
    if (file.notes)
        complain("%s", file.notes);
    return &file.dag;
}

static void refuse_empty_plan(const json_t *record)
{
    char *reasons = NULL;
    size_t i;
    const json_t *note;
    json_array_foreach (json_object_get(record, "not_run"), i, note) {
        append_text(&reasons, "\n  ", field_text(note, "executor"));
        append_text(&reasons, " cannot run ", field_text(note, "scenario"));
        append_text(&reasons, ": ", field_text(note, "reason"));
    }
    json_array_foreach (json_object_get(record, "sweep_limits"), i, note) {
        append_text(&reasons, "\n  ", field_text(note, "scenario"));
        append_text(&reasons, " has ", field_text(note, "reason"));
    }
    fail(STATUS_USAGE, "nothing to measure:\n  %s", reasons ? reasons : "no grain suits it");
}

static void add_distinct(json_t *record, const char *key, json_t *value)
{
    json_t *values = field_array(record, key);
    size_t i = 0;
    while (i < json_array_size(values) && !json_equal(json_array_get(values, i), value))
        i++;
    if (i == json_array_size(values))
        json_array_append(values, value);
    json_decref(value);
}

static void finish_record(const planner *p)
{
    json_t *record = p->record;
    FOR_EACH (c, p->cells) {
        add_distinct(record, "scenarios", json_string(c->scenario->name));
        add_distinct(record, "variants", json_string(c->graph.variant));
        add_distinct(record, "workers", json_integer(c->graph.workers));
        add_distinct(record, "grains_ns", number_or_null(c->params.grain_ns));
    }
    json_object_set_new(record, "input", p->input_id ? json_string(p->input_id) : json_null());
    field_set_number(record, "added_cost_ns", p->options->add_cost_ns);
    field_set_number(record, "seed", p->options->seed);
}

cell_list cells_for(const options *o, const cores *c, const struct catalog *catalog, json_t *record)
{
    const struct scenario **chosen = choose_scenarios(o);
    size_t count = 0;
    while (chosen[count])
        count++;
    shapes_check_options(chosen, o);

    planner p = {.options = o,
                 .cores = c,
                 .record = record,
                 .workers = choose_workers(o, c),
                 .input_id = o->input ? identify_input(o->input) : NULL};
    char **refusals = input_refusals(chosen, count, o->input);
    for (size_t i = 0; i < count; i++) {
        if (refusals[i])
            complain("%s; it runs on generated input instead", refusals[i]);
        cell first = {.scenario = chosen[i],
                      .params = {.seed = (uint64_t)o->seed + 1,
                                 .dag = graph_of_input(chosen[i], o),
                                 .input = chosen[i]->workload && !refusals[i] ? o->input : NULL},
                      .entrants =
                          choose_entrants(chosen[i], o, catalog, field_array(record, "not_run"))};
        FOR_EACH (e, first.entrants)
            add_distinct(record, "executors", json_string(e->name));
        if (first.entrants.count > 0)
            add_scenario(&p, first);
        free(first.entrants.items);
        free(refusals[i]);
    }
    if (p.cells.count == 0)
        refuse_empty_plan(record);
    finish_record(&p);

    free(refusals);
    free(p.input_id);
    free(p.workers.items);
    free(chosen);
    return p.cells;
}
