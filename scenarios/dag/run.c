/* What the scenarios whose graph is data have in common, and the one whose graph is a file's. */
#include "run.h"

#include <math.h>
#include <stdlib.h>

void dag_run_destroy(void *graph)
{
    struct dag_run *run = graph;
    dag_release(run);
    free(run->tasks);
    free(run->cells);
    dag_destroy(&run->wired);
    work_destroy_graph(run);
}

static bool create_tasks(struct dag_run *run, struct failure *failure)
{
    const struct dag *dag = run->dag;
    run->tasks = graph_alloc(dag->tasks, sizeof *run->tasks, failure);
    run->cells = graph_alloc(dag->tasks, sizeof *run->cells, failure);
    if (!run->tasks || !run->cells)
        return false;
    for (uint32_t task = 0; task < dag->tasks; task++)
        run->tasks[task] = (struct dag_task){
            .run = run,
            .iterations = dag_task_size(run, task, 0) + run->work.added,
            .index = task,
            .column = dag->columns ? task % dag->columns : task,
            .first_input = dag->inputs.first[task],
            .input_count = dag->inputs.first[task + 1] - dag->inputs.first[task],
        };
    return true;
}

void *dag_run_create(const struct graph_params *params, dag_wire_fn *wire, struct failure *failure)
{
    if (params->length > UINT32_MAX) {
        fail_input(failure, "the length must be at most %u", UINT32_MAX);
        return NULL;
    }
    struct dag_run *run = work_create_graph(sizeof *run, params, failure);
    if (!run)
        return NULL;
    run->dag = wire ? &run->wired : params->dag;
    if ((!wire || wire(params, &run->wired, failure)) && create_tasks(run, failure) &&
        (params->predict || dag_prepare(run, failure)))
        return run;
    dag_run_destroy(run);
    return NULL;
}

void dag_run_serial(void *graph)
{
    const struct dag_run *run = graph;
    for (uint64_t lap = 0; lap < run->work.length; lap++)
        for (uint32_t task = 0; task < run->dag->tasks; task++)
            dag_task_run(run, task, lap);
}

static double size_of(const void *run, uint32_t task, uint64_t lap)
{
    return (double)dag_task_size(run, task, lap);
}

bool dag_run_finish(void *graph, struct outcome *outcome, struct failure *failure)
{
    (void)failure;
    const struct dag_run *run = graph;
    for (uint32_t task = 0; task < run->dag->tasks; task++)
        outcome->digest += run->cells[task].output;
    outcome->segments = run->work.length * run->dag->segments;
    if (!run->work.params->predict)
        return true;
    size_t cores = run->work.params->cores;
    struct dag_timing timing = {run->dag, run->work.length, size_of, run};
    struct dag_extent extent = dag_extent(timing);
    outcome->mean_iterations = extent.work / (double)outcome->segments;
    outcome->ceiling = fmin(1, extent.work / ((double)cores * extent.span));
    outcome->greedy = dag_greedy_efficiency(timing, cores);
    return true;
}

static void *create_from_file(const struct graph_params *params, struct failure *failure)
{
    if (params->dag)
        return dag_run_create(params, NULL, failure);
    fail_input(failure, "it needs a DOT file or a Chrome trace: give one with --input");
    return NULL;
}

static uint64_t tasks_of_file(const struct graph_params *params)
{
    return params->dag ? params->dag->segments : 1;
}

static uint64_t once(const struct graph_params *params)
{
    (void)params;
    return 1;
}

const struct scenario graph_scenario = {
    .name = "graph",
    .about = "the task graph of a DOT file or a Chrome trace, given with --input",
    .defaults = {.width = 8},
    .on_request = true,
    .from_file = true,
    .segments_per_length = tasks_of_file,
    .min_length = once,
    .create = create_from_file,
    DAG_SCENARIO_CALLS,
};
