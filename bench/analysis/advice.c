#include "analysis/advice.h"

#include "analysis/curves.h"
#include "support/units.h"

#include <math.h>
#include <string.h>

/* A simpler design is enough if it reaches this share of the best speed-up. */
static const double ENOUGH = 0.95;
/* A speed-up below this does not repay threads. */
static const double LEAST_SPEEDUP = 1.1;
/* A speed-up of more than this for each core shows that the serial loop was held up. */
static const double MOST_EFFICIENCY = 1.25;
/* Of a program's time: waits that take less leave it 90% efficient, and repay no rewrite. */
static const double LEAST_SAVING = 0.1;
/* Of the cores' time. */
static const double MUCH_IDLE = 0.2;
/* Above this grain, the cost of a wait drowns in the noise of the work. */
static const double COSTS_UP_TO_NS = 10e3;
/* Where waits take nearly all the CPU time, what is left of it after subtracting them is noise. */
static const double LEAST_WORK_SHARE = 0.25;

static void recommend(advice *a, const char *verdict, const char *recommendation)
{
    a->verdict = verdict;
    a->recommendation = recommendation;
}

/* ---- A graph ---- */

static bool is_near(double a, double b)
{
    return fabs(a / b - 1) < 0.01;
}

bool is_scaled_down(const advised_graph *graph)
{
    return graph->replayed_tasks < graph->tasks ||
           !is_near(graph->replayed_g_ns, graph->work_ns / graph->tasks);
}

static estimate speedup_at(const curve *c, double grain_ns)
{
    FOR_EACH (p, c->points)
        if (is_near(p->grain_ns, grain_ns))
            return p->speedup;
    return NO_ESTIMATE;
}

/* From the speed-up of what was replayed to that of the whole graph with tasks of `g_ns`. The time
 * that an executor loses against a greedy schedule is in part a cost for each task, which counts
 * for less as tasks grow, and in part bad scheduling, which does not. The loss with finer tasks
 * tells the two apart. */
static double carry_over(const advised_graph *graph, double speedup, double finer, double g_ns)
{
    double loss = 1 / speedup - 1 / graph->replayed_limit;
    double by_cost = fmin(fmax((1 / finer - 1 / speedup) / (REACH_STEP - 1), 0), loss);
    loss -= by_cost * (1 - graph->replayed_g_ns / g_ns);
    return 1 / (1 / graph->limit + (loss < 0 ? 0 : loss));
}

static reach reach_of(const advised_graph *graph, const curve *c, double g_ns)
{
    double replayed_ns = graph->replayed_g_ns;
    estimate own = speedup_at(c, replayed_ns);
    double finer = speedup_at(c, replayed_ns / REACH_STEP).value;
    if (!is_scaled_down(graph))
        return (reach){c->executor, own, finer, speedup_at(c, g_ns * REACH_STEP).value};
    return (reach){
        c->executor,
        {carry_over(graph, own.value, finer, g_ns), carry_over(graph, own.low, finer, g_ns),
         carry_over(graph, own.high, finer, g_ns)},
        is_near(replayed_ns, g_ns) ? carry_over(graph, finer, NAN, g_ns)
                                   : carry_over(graph, own.value, finer, g_ns / REACH_STEP),
        carry_over(graph, own.value, finer, g_ns * REACH_STEP)};
}

static double reached_by(const advice *a, const char *executor)
{
    FOR_EACH (r, a->reaches)
        if (strcmp(r->executor, executor) == 0)
            return r->speedup.value;
    return NAN;
}

/* The designs, from the least to change in a program to the most. */
static const struct design {
    const char *executor, *verdict, *words;
} DESIGNS[] = {
    {"pool", "pool", "A plain pool is enough"},
    {"pool-spin", "pool-spin", "A pool is enough if its idle threads spin before they sleep"},
    {"threads", "threads", "Blocking threads are enough, with one for each chain of tasks"},
    {"fibers", "fibers", "Fibers would help"},
    {"callbacks", "callbacks", "Use jobs that start when their inputs are done, and never wait"},
};

static void choose_design(advice *a, double best)
{
    const struct design *d = DESIGNS;
    while (d < DESIGNS + COUNT_OF(DESIGNS) - 1 && !(reached_by(a, d->executor) >= ENOUGH * best))
        d++;
    const char *rival = strcmp(d->executor, "fibers") == 0 ? "pool" : "fibers";
    recommend(a, d->verdict,
              lasting_format("%s: the speed-up is %.2f on `%s` and %.2f on `%s`.", d->words,
                             reached_by(a, d->executor), d->executor, reached_by(a, rival), rival));
}

static void advise_on_graph(advice *a, const curve_list *curves)
{
    const advised_graph *graph = &a->of.graph;
    a->g_ns = graph->work_ns / graph->tasks;
    double best = NAN;
    FOR_EACH (c, *curves) {
        if (c->state == 0) {
            APPEND(a->reaches, reach_of(graph, c, a->g_ns));
            best = fmax(best, reached_by(a, c->executor));
        }
    }
    if (graph->work_ns < LEAST_SPEEDUP * graph->span_ns)
        recommend(a, "serial",
                  lasting_format("This graph is serial: its longest chain is %s of its work, so no "
                                 "runtime can speed it up. Shorten that chain first.",
                                 show_percent(graph->span_ns / graph->work_ns).text));
    else if (graph->cores < 2)
        recommend(a, "unknown", "One core cannot show a speed-up. Run this on the target machine.");
    else if (best > MOST_EFFICIENCY * graph->cores)
        recommend(a, "unknown",
                  "A speed-up exceeds the number of cores, so the replay was disturbed. Run this "
                  "again on an idle machine.");
    else if (best < LEAST_SPEEDUP)
        recommend(a, "too-fine",
                  "No executor gains much over a plain loop. Merge tasks into larger ones, or keep "
                  "the loop.");
    else if (!isnan(best))
        choose_design(a, best);
}

/* ---- A program ---- */

static double blocking_waits(const sample *s)
{
    return s->kernel_switches - s->involuntary_switches;
}

static double cpu_per_wait(const sample *s)
{
    return (s->cpu_ns - s->serial_ns) / blocking_waits(s);
}

static double cost_per_wait(const sample *s)
{
    return sample_cost(s) * s->segments / blocking_waits(s);
}

/* Sets the costs of a wait. Returns the cores that they were measured on. */
static double find_wait_costs(advice *a, const curve_list *curves)
{
    double cpu_ns = 0, points = 0, cores = NAN;
    FOR_EACH (c, *curves) {
        bool threads = strcmp(c->executor, "threads") == 0;
        FOR_EACH (p, c->points) {
            if (c->state != 0 || p->grain_ns > COSTS_UP_TO_NS)
                continue;
            cores = (double)c->graph.cores;
            if (threads) {
                a->wait_cost_ns = fmax(a->wait_cost_ns, samples_median(p->samples, cost_per_wait));
                cpu_ns += samples_median(p->samples, cpu_per_wait);
                points++;
            } else if (p == c->points.items) {
                a->fiber_cost_ns = fmin(a->fiber_cost_ns, p->c_ns.value);
            }
        }
    }
    a->wait_cpu_ns = points > 0 ? fmax(cpu_ns / points, 0) : NAN;
    return cores;
}

static void advise_on_program(advice *a, const curve_list *curves)
{
    const watched_program *seen = &a->of.program;
    double cores = find_wait_costs(a, curves);
    double waits = fmax(seen->waits, 1);
    a->g_ns = fmax(seen->cpu_ns / waits - a->wait_cpu_ns, LEAST_WORK_SHARE * seen->cpu_ns / waits);

    /* At best every wait was of the dearest kind, and held up all cores. But no more can be saved
     * than the waits' CPU time and the time that cores stood idle. */
    double held_up_ns = waits * (a->wait_cost_ns - a->fiber_cost_ns) / cores;
    if (isnan(held_up_ns))
        return;
    double spare_ns = (seen->cpu_ns - waits * a->g_ns + seen->idle_ns) / seen->cpus;
    double saved = fmax(fmin(held_up_ns, spare_ns), 0) / seen->wall_ns;
    a->most_gain = 1 / (1 - saved);

    double idle = seen->idle_ns / (seen->cpus * seen->wall_ns);
    if (saved >= LEAST_SAVING)
        recommend(
            a, "may-gain",
            lasting_format("Fibers could make it at most %.2f times as fast, if all its waits "
                           "are for its own threads. A pool whose idle threads spin, or larger "
                           "tasks, may win much of that too.",
                           a->most_gain));
    else
        recommend(a, "nothing-to-gain",
                  lasting_format(
                      "There is nothing to gain that would repay a move to fibers: cheaper waits "
                      "would save at most %.1f%% of its time.%s",
                      100 * saved,
                      idle < MUCH_IDLE
                          ? ""
                          : " Its cores are idle for another reason, such as serial work or I/O. "
                            "Fibers would fill them only if tasks queue behind blocked threads."));
}

advice advise_on(const subject *of, const curve_list *curves)
{
    advice a = {.of = *of, .wait_cost_ns = NAN, .fiber_cost_ns = NAN, .most_gain = NAN};
    recommend(&a, "unknown", "There are too few samples for advice.");
    (of->kind == GRAPH_SUBJECT ? advise_on_graph : advise_on_program)(&a, curves);
    return a;
}
