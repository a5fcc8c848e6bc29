/* Steps of independent tasks, each step joined before the next. */
#include <stdlib.h>

#include "synthetic.h"

static void run_tasks(size_t begin, size_t end, void *graph)
{
    for (size_t task = begin; task < end; task++)
        fork_join_task(graph, task);
}

static void run_serial(void *arg)
{
    struct fork_join *graph = arg;
    while (graph->step < graph->work.length) {
        run_tasks(0, graph->work.tasks, graph);
        fork_join_advance(graph);
    }
}

static void run_waiting(void *arg, const struct waiting_ops *ops)
{
    struct fork_join *graph = arg;
    while (graph->step < graph->work.length) {
        ops->for_each(graph->work.tasks, run_tasks, graph);
        fork_join_advance(graph);
    }
}

static uint64_t task_job(void *graph, size_t task)
{
    fork_join_task(graph, task);
    return 0;
}

static bool step_joined(void *arg, uint64_t sum)
{
    (void)sum;
    struct fork_join *graph = arg;
    fork_join_advance(graph);
    return graph->step < graph->work.length;
}

static void start_flow(void *arg, const struct flow_ops *ops)
{
    struct fork_join *graph = arg;
    split_start(&graph->split, ops);
}

static void destroy(void *arg)
{
    struct fork_join *graph = arg;
    free(graph->states);
    free(graph->split.nodes);
    work_destroy_graph(graph);
}

static void *create(const struct graph_params *params, struct failure *failure)
{
    struct fork_join *graph = work_create_graph(sizeof *graph, params, failure);
    if (!graph)
        return NULL;
    graph->carry = params->seed;
    graph->split = (struct split){
        .leaves = graph->work.tasks, .leaf = task_job, .joined = step_joined, .graph = graph};
    graph->states = graph_alloc(graph->work.tasks, sizeof *graph->states, failure);
    if (graph->states && split_allocate(&graph->split, failure))
        return graph;
    destroy(graph);
    return NULL;
}

static bool finish(void *arg, struct outcome *outcome, struct failure *failure)
{
    (void)failure;
    struct fork_join *graph = arg;
    for (size_t task = 0; task < graph->work.tasks; task++)
        outcome->digest += graph->states[task].value;
    work_finish_joined(&graph->work, outcome);
    return true;
}

static uint64_t min_length(const struct graph_params *params)
{
    (void)params;
    return 4;
}

const struct scenario fork_join_scenario = {
    .name = "fork-join",
    .about = "steps of independent tasks, each joined before the next",
    .defaults = {.width = 8, .imbalance = 1},
    .segments_per_length = work_width,
    .min_length = min_length,
    .create = create,
    .run_serial = run_serial,
    .run_waiting = run_waiting,
    .start_flow = start_flow,
    .finish = finish,
    .destroy = destroy,
};
