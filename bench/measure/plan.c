#include "measure/plan.h"

#include "measure/choice.h"
#include "measure/shapes.h"
#include "support/fail.h"
#include "support/fields.h"
#include "support/system.h"
#include "support/units.h"
#include "support/values.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SAMPLES = 100000 };

/* Both hold the grains at which targets and claims are stated: 250 ns, 1 µs, 10 µs and 1 ms. */
static const double FINE_LADDER[] = {50,  100, 250,   500, 1e3,   2.5e3,
                                     5e3, 1e4, 2.5e4, 1e5, 2.5e5, 1e6};
static const double COARSE_LADDER[] = {50, 250, 1e3, 1e4, 1e5, 1e6};

/* How a run's time is spent. */
typedef struct pace {
    double seconds, everything_seconds;
    int least_rounds, most_rounds;
    double shortest_ns, usual_ns; /* of a sample */
    double longest_ns;            /* a sweep ends where the shortest graph takes longer */
} pace;

static const pace QUICK = {17, 28, 3, 5, 3e6, 10e6, 70e6};
static const pace FULL = {165, 210, 5, 15, 8e6, 20e6, 140e6};

/* A grain that the user named is measured even if that takes this long. */
static const double LONGEST_ASKED_NS = 10e9;
/* Guesses, for the budget only. */
static const double CHILD_NS = 5e6;
static const double WORKLOAD_NS = 30e6;

typedef struct planner {
    sweep_plan *plan;
    const options *options;
    const cores *cores;
    const pace *pace;
    int_list workers;
    size_t samples_per_round;
    char *input_id;
} planner;

const char *executor_role(const struct catalog_entry *entry)
{
    if (entry->peer)
        return "peer";
    return entry->fibers ? "fibers" : "baseline";
}

double cell_work_ns(const cell *c, uint64_t length)
{
    if (c->scenario->workload)
        return WORKLOAD_NS;
    return (double)length * (double)c->scenario->segments_per_length(&c->params) *
           c->params.grain_ns / (double)c->params.cores;
}

static double shortest_run_ns(const cell *c)
{
    return cell_work_ns(c, c->scenario->workload ? 1 : c->scenario->min_length(&c->params));
}

static void add_cell(planner *p, cell c, double grain_ns)
{
    p->samples_per_round += c.entrant_count;
    if (p->samples_per_round * (size_t)fmax(p->options->rounds, p->pace->least_rounds) >
        MAX_SAMPLES)
        fail(STATUS_USAGE,
             "that is more than the limit of %d samples in one run; ask for fewer "
             "rounds, grains, shapes or worker counts",
             MAX_SAMPLES);
    c.params.grain_ns = grain_ns;
    c.identity = json_copy(c.identity);
    field_set_number(c.identity, "grain_ns", grain_ns);
    p->plan->cells[p->plan->cell_count++] = c;
}

static void note_limit(planner *p, const cell *c, char *reason)
{
    json_t *note = json_pack("{ss}", "reason", reason);
    field_copy(note, c->identity, (const char *[]){"scenario", "variant", "workers", NULL});
    json_array_append_new(field_array(p->plan->record, "sweep_limits"), note);
    free(reason);
}

static number_list wanted_grains(const planner *p, const cell *c)
{
    const options *o = p->options;
    bool main_graph = c->workers == p->workers.items[p->workers.count - 1] || o->workers.count;
    bool fine = !o->quick && main_graph;
    number_list source = {fine ? COUNT_OF(FINE_LADDER) : COUNT_OF(COARSE_LADDER),
                          (double *)(fine ? FINE_LADDER : COARSE_LADDER)};
    if (o->grains_ns.count)
        source = o->grains_ns;
    number_list grains = {0};
    for (size_t i = 0; i < source.count; i++)
        number_list_add(&grains, source.items[i]);
    stats_sort(grains.items, grains.count);
    return grains;
}

/* Adds the graph's cells: each wanted grain that it can be cut to and that ends in time. */
static void add_graph(planner *p, cell c)
{
    bool asked = p->options->grains_ns.count > 0;
    c.params.grain_ns = 1;
    double low = c.scenario->min_grain_ns;
    double high = c.scenario->max_grain_ns > 0 ? c.scenario->max_grain_ns : INFINITY;
    /* On many cores the shortest pipeline is long, and would end before threads reach 90%. */
    double longest_ns = p->pace->longest_ns * fmax(sqrt((double)c.params.cores / 2), 1);
    if (!c.scenario->workload)
        high = fmin(high, (asked ? LONGEST_ASKED_NS : longest_ns) / shortest_run_ns(&c));

    number_list grains = wanted_grains(p, &c);
    double last = 0;
    for (size_t i = 0; i < grains.count; i++)
        if (grains.items[i] >= low && grains.items[i] <= high)
            add_cell(p, c, last = grains.items[i]);
    if (grains.items[grains.count - 1] > high) {
        /* The sweep still goes as far as it can, to a round number. */
        double decade = pow(10, floor(log10(high)));
        double end = decade * (high >= 5 * decade ? 5 : 1);
        if (!asked && end >= low && end > 2 * last)
            add_cell(p, c, end);
        note_limit(p, &c,
                   format_text("no grain above %s, %s", show_duration(high).text,
                               c.scenario->workload ? "the largest that it can be cut to"
                                                    : "where a sample takes too long"));
    }
    if (asked && grains.items[0] < low)
        note_limit(p, &c,
                   format_text("no grain below %s, the smallest that it can be cut to",
                               show_duration(low).text));
    free(grains.items);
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
            c.workers = p->workers.items[w];
            /* A workload is slow to sample, and is predicted on all cores only. */
            if (c.scenario->workload && !o->workers.count && w + 1 < p->workers.count)
                continue;
            c.params.shape = shapes.items[s];
            c.params.cores = (size_t)(c.workers < p->cores->count ? c.workers : p->cores->count);
            require_room(&c);
            json_t *shape = shape_members(c.params.shape, o->busy);
            if (c.scenario->workload)
                json_object_set_new(shape, "input",
                                    json_string(c.params.input ? p->input_id : "generated"));
            c.identity = json_pack("{ss so so si si}", "scenario", c.scenario->name, "shape", shape,
                                   "variant", shape_variant(c.scenario, c.params.shape, o->busy),
                                   "workers", c.workers, "cores", (int)c.params.cores);
            add_graph(p, c);
            json_decref(c.identity);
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
        fail(STATUS_USAGE, "--input: %s",
             causes ? causes : "none of the chosen scenarios reads a file");
    free(causes);
    return refusals;
}

static double round_seconds(const sweep_plan *plan)
{
    const double with_warm_up = 1.6; /* and with the overhead of the slow executors */
    double total_ns = 0;
    for (const cell *c = plan->cells; c < plan->cells + plan->cell_count; c++) {
        double sample_ns = fmax(plan->sample_ns, shortest_run_ns(c)) * with_warm_up + CHILD_NS;
        total_ns += sample_ns * (double)(c->entrant_count + 1);
    }
    return total_ns * 1e-9;
}

/* Shortens the samples until the least rounds fit in the budget, then adds the rounds that do. */
static void fit_budget(planner *p)
{
    const options *o = p->options;
    sweep_plan *plan = p->plan;
    double budget_s = o->everything ? p->pace->everything_seconds : p->pace->seconds;
    /* Where cores are shared, a sample must span many of the kernel's time slices. */
    double stretch = o->busy ? 5 : 1;
    for (size_t i = 0; i < p->workers.count; i++)
        stretch = p->workers.items[i] > p->cores->count ? 5 : stretch;

    plan->sample_ns = o->sample_ns > 0 ? o->sample_ns : p->pace->usual_ns * stretch;
    while (!o->rounds && o->sample_ns == 0 && plan->sample_ns > p->pace->shortest_ns * stretch &&
           round_seconds(plan) * (p->pace->least_rounds + 2 * !o->quick) > budget_s)
        plan->sample_ns -= 1e6;
    double fitting = fmin(floor(budget_s / round_seconds(plan)), p->pace->most_rounds);
    plan->rounds = o->rounds ? o->rounds : (int)fmax(fitting, p->pace->least_rounds);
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
    const sweep_plan *plan = p->plan;
    json_t *record = plan->record;
    for (const cell *c = plan->cells; c < plan->cells + plan->cell_count; c++) {
        add_distinct(record, "scenarios", json_string(c->scenario->name));
        add_distinct(record, "variants", json_string(field_text(c->identity, "variant")));
        add_distinct(record, "workers", json_integer(c->workers));
        add_distinct(record, "grains_ns", number_or_null(c->params.grain_ns));
        for (size_t i = 0; i < c->entrant_count; i++)
            add_distinct(record, "executors", json_string(c->entrants[i].name));
    }
    json_object_set_new(record, "input", p->input_id ? json_string(p->input_id) : json_null());
    field_set_number(record, "added_cost_ns", p->options->add_cost_ns);
    field_set_number(record, "seed", p->options->seed);
    field_set_number(record, "rounds", plan->rounds);
    field_set_number(record, "sample_ns", plan->sample_ns);
    field_set_number(record, "samples", (double)p->samples_per_round * plan->rounds);
    field_set_number(record, "seconds", ceil(round_seconds(plan) * plan->rounds));
}

void plan_sweep(sweep_plan *plan, const options *o, const cores *c, const struct catalog *catalog)
{
    const struct scenario **chosen = choose_scenarios(o);
    size_t count = 0;
    while (chosen[count])
        count++;
    shapes_check_options(chosen, o);

    *plan = (sweep_plan){.cells = allocate(MAX_SAMPLES, sizeof(cell)), .record = json_object()};
    planner p = {.plan = plan,
                 .options = o,
                 .cores = c,
                 .pace = o->quick ? &QUICK : &FULL,
                 .workers = choose_workers(o, c->count),
                 .input_id = o->input ? identify_input(o->input) : NULL};
    char **refusals = input_refusals(chosen, count, o->input);
    for (size_t i = 0; i < count; i++) {
        if (refusals[i])
            complain("%s; it runs on generated input instead", refusals[i]);
        cell first = {.scenario = chosen[i],
                      .params = {.seed = (uint64_t)o->seed + 1,
                                 .input = chosen[i]->workload && !refusals[i] ? o->input : NULL},
                      .entrants = allocate(catalog->count + 1, sizeof(entrant))};
        first.entrant_count = choose_entrants(first.entrants, chosen[i], o, catalog,
                                              field_array(plan->record, "not_run"));
        size_t before = plan->cell_count;
        if (first.entrant_count > 0)
            add_scenario(&p, first);
        if (plan->cell_count == before)
            free(first.entrants);
        free(refusals[i]);
    }
    if (plan->cell_count == 0)
        refuse_empty_plan(plan->record);
    fit_budget(&p);
    finish_record(&p);

    free(refusals);
    free(p.input_id);
    free(p.workers.items);
    free(chosen);
}
