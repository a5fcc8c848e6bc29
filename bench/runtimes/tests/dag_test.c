/* Graphs as data, without any real executor. */
#include <criterion/criterion.h>
#include <string.h>

#include "dag/run.h"
#include "synthetic.h"

TestSuite(dags, .timeout = 120);

static const struct scenario *const patterns[] = {&stencil_scenario, &fft_scenario,
                                                  &random_scenario};
static struct failure failure;

static struct dag wired(const struct scenario *scenario, size_t width)
{
    struct dag dag;
    cr_assert(
        scenario->wire(&(struct graph_params){.cores = 1, .shape.width = width}, &dag, &failure));
    return dag;
}

/* A bit for each column of the step before that the task waits for. */
static unsigned columns_above(const struct dag *dag, uint32_t step, uint32_t column)
{
    uint32_t task = step * dag->columns + column, steps = dag->tasks / dag->columns;
    unsigned found = 0;
    for (uint32_t at = dag->inputs.first[task]; at < dag->inputs.first[task + 1]; at++)
        if ((dag->inputs.items[at] / dag->columns + 1) % steps == step)
            found |= 1U << dag->inputs.items[at] % dag->columns;
    return found;
}

Test(dags, the_patterns_are_those_of_task_bench)
{
    struct dag dag = wired(&stencil_scenario, 8);
    cr_assert(columns_above(&dag, 0, 0) == 0x03 && columns_above(&dag, 1, 3) == 0x1c);
    cr_assert_eq(dag.inputs.first[dag.tasks], 2 * 22);
    dag_destroy(&dag);

    dag = wired(&fft_scenario, 8);
    cr_assert(columns_above(&dag, 1, 3) == 0x1c && columns_above(&dag, 2, 3) == 0x2a);
    cr_assert(columns_above(&dag, 3, 3) == 0x88 && columns_above(&dag, 4, 3) == 0x1c);
    dag_destroy(&dag);

    dag = wired(&random_scenario, 30);
    int neighbours = 0;
    for (uint32_t task = 0; task < 90; task++) {
        unsigned above = columns_above(&dag, task / 30, task % 30);
        cr_assert_eq(above, columns_above(&dag, task / 30 + 3, task % 30));
        cr_assert((above << 1 >> task % 30 & 2) && (above & ~(7U << task % 30 >> 1)) == 0);
        neighbours += __builtin_popcount(above) - 1;
    }
    cr_assert(neighbours > 30 && neighbours < 60, "%d is not about a quarter of 174", neighbours);
    dag_destroy(&dag);
}

/* An executor that runs the spawned jobs in a seeded order. */
static struct job {
    task_fn *fn;
    void *arg;
} jobs[1024];
static size_t job_count, finishes;

static void spawn(task_fn *fn, void *arg)
{
    jobs[job_count++] = (struct job){fn, arg};
}

static void finish(void)
{
    finishes++;
}

Test(dags, any_order_that_the_counters_allow_gives_the_serial_digest)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        const struct scenario *scenario = patterns[seed % 3];
        struct graph_params params = {
            .shape.width = 1 + seed % 37, .cores = 1, .length = 1 + seed % 11, .seed = seed};
        struct outcome expected, outcome = {0};
        cr_assert(scenario_expect(scenario, &params, &expected, &failure));
        void *graph = scenario->create(&params, &failure);
        finishes = 0;
        scenario->start_flow(graph, &(struct flow_ops){spawn, finish});
        for (uint64_t turn = seed << 32; job_count > 0; turn++) {
            cr_assert_eq(finishes, 0);
            size_t pick = (work_hash(turn) >> 40) % job_count;
            struct job job = jobs[pick];
            jobs[pick] = jobs[--job_count];
            job.fn(job.arg);
        }
        cr_assert(scenario->finish(graph, &outcome, &failure));
        cr_assert(finishes == 1 && outcome.digest == expected.digest, "seed %d", (int)seed);
        scenario->destroy(graph);
    }
}

Test(dags, running_a_task_before_any_one_of_its_inputs_changes_the_digest)
{
    struct graph_params params = {.shape.width = 5, .cores = 1, .length = 1, .iterations = 3};
    struct outcome expected;
    cr_assert(scenario_expect(&stencil_scenario, &params, &expected, &failure));
    for (uint32_t early = 5; early < 10; early++) {
        uint32_t late = early < 9 ? early - 4 : 3;
        struct dag_run *run = stencil_scenario.create(&params, &failure);
        for (uint32_t task = 0; task < 5; task++)
            if (task != late)
                dag_task_run(run, task, 0);
        dag_task_run(run, early, 0);
        dag_task_run(run, late, 0);
        for (uint32_t task = 5; task < 10; task++)
            if (task != early)
                dag_task_run(run, task, 0);
        struct outcome outcome = {0};
        cr_assert(dag_run_finish(run, &outcome, &failure));
        cr_assert_neq(outcome.digest, expected.digest);
        dag_run_destroy(run);
    }
}

Test(dags, a_greedy_schedule_idles_where_the_bounds_do_not)
{
    /* Tasks of 2, 2 and 3 on two workers: the bounds allow 3.5, and the long one starts last. */
    struct dag_edges edges = {0};
    for (size_t task = 0; task < 3; task++) {
        dag_connect(&edges, task, 3);
        dag_connect(&edges, 3, task);
    }
    struct dag dag;
    cr_assert(dag_create(&dag, 4, &edges, &failure));
    dag.weights[0] = dag.weights[1] = 2, dag.weights[2] = 3, dag.weights[3] = 0;
    struct dag_timing timing = {&dag, 10, dag_weight, &dag};
    cr_assert(dag_extent(timing).work == 70 && dag_extent(timing).span == 30);
    cr_assert(dag_greedy_time(timing, 2) == 50 && dag_greedy_time(timing, 3) == 30);
    cr_assert_float_eq(dag_greedy_efficiency(timing, 2), 0.7, 1e-12);
    dag_destroy(&dag);
}

Test(dags, every_graph_has_a_greedy_efficiency_below_its_ceiling)
{
    for (const struct scenario *const *row = scenarios; *row; row++) {
        if ((*row)->workload || (*row)->from_file)
            continue;
        struct graph_params params = {
            .shape = {.width = 2, .imbalance = 4}, .cores = 4, .length = 600, .iterations = 1000};
        struct outcome outcome;
        cr_assert(scenario_expect(*row, &params, &outcome, &failure));
        cr_assert(outcome.greedy < outcome.ceiling && outcome.greedy > outcome.ceiling / 2,
                  "%s: %f and %f", (*row)->name, outcome.greedy, outcome.ceiling);
    }
}

Test(dags, a_pattern_past_the_limit_is_refused)
{
    struct graph_params params = {.shape.width = SHAPE_MAX_WIDTH, .cores = 64, .length = 1};
    struct outcome outcome;
    cr_assert_not(scenario_expect(&fft_scenario, &params, &outcome, &failure));
    cr_assert(failure.bad_input && strstr(failure.text, "4000000 tasks"), "%s", failure.text);
}
