/* Binary recursion, repeated: kick one half, do the other, wait. */
#include <stdlib.h>

#include "synthetic.h"

static uint64_t sum_leaves(const struct tree *graph, size_t begin, size_t end)
{
    uint64_t sum = 0;
    for (size_t leaf = begin; leaf < end; leaf++)
        sum += tree_leaf(graph, leaf);
    return sum;
}

static void run_serial(void *arg)
{
    struct tree *graph = arg;
    while (graph->repeat < graph->work.length)
        tree_advance(graph, sum_leaves(graph, 0, graph->work.tasks));
}

struct subtree {
    const struct tree *graph;
    size_t begin, end;
    uint64_t sum;
};

static void run_subtree(void *arg)
{
    struct subtree *subtree = arg;
    const struct tree *graph = subtree->graph;
    if (subtree->end - subtree->begin == 1) {
        subtree->sum = tree_leaf(graph, subtree->begin);
        return;
    }
    size_t middle = subtree->begin + (subtree->end - subtree->begin) / 2;
    struct subtree left = {graph, subtree->begin, middle, 0};
    struct subtree right = {graph, middle, subtree->end, 0};
    graph->ops->fork(run_subtree, &left, &right);
    subtree->sum = left.sum + right.sum;
}

static uint64_t sum_by_forking(struct tree *graph)
{
    struct subtree whole = {graph, 0, graph->work.tasks, 0};
    run_subtree(&whole);
    return whole.sum;
}

static void run_shares(size_t begin, size_t end, void *arg)
{
    struct tree *graph = arg;
    size_t leaves = graph->work.tasks;
    for (size_t share = begin; share < end; share++)
        graph->shares[share].value = sum_leaves(graph, leaves * share / graph->share_count,
                                                leaves * (share + 1) / graph->share_count);
}

static uint64_t sum_by_shares(struct tree *graph)
{
    graph->ops->for_each(graph->share_count, run_shares, graph);
    uint64_t sum = 0;
    for (size_t share = 0; share < graph->share_count; share++)
        sum += graph->shares[share].value;
    return sum;
}

static void run_waiting(void *arg, const struct waiting_ops *ops)
{
    struct tree *graph = arg;
    graph->ops = ops;
    graph->share_count = ops->max_lanes < graph->work.tasks ? ops->max_lanes : graph->work.tasks;
    while (graph->repeat < graph->work.length)
        tree_advance(graph, ops->fork ? sum_by_forking(graph) : sum_by_shares(graph));
}

static uint64_t leaf_job(void *graph, size_t leaf)
{
    return tree_leaf(graph, leaf);
}

static bool repeat_joined(void *arg, uint64_t sum)
{
    struct tree *graph = arg;
    tree_advance(graph, sum);
    return graph->repeat < graph->work.length;
}

static void start_flow(void *arg, const struct flow_ops *ops)
{
    struct tree *graph = arg;
    split_start(&graph->split, ops);
}

static void destroy(void *arg)
{
    struct tree *graph = arg;
    free(graph->shares);
    free(graph->split.nodes);
    work_destroy_graph(graph);
}

static void *create(const struct graph_params *params, struct failure *failure)
{
    struct tree *graph = work_create_graph(sizeof *graph, params, failure);
    if (!graph)
        return NULL;
    graph->carry = params->seed;
    graph->split = (struct split){
        .leaves = graph->work.tasks, .leaf = leaf_job, .joined = repeat_joined, .graph = graph};
    graph->shares = graph_alloc(graph->work.tasks, sizeof *graph->shares, failure);
    if (graph->shares && split_allocate(&graph->split, failure))
        return graph;
    destroy(graph);
    return NULL;
}

static bool finish(void *arg, struct outcome *outcome, struct failure *failure)
{
    (void)failure;
    struct tree *graph = arg;
    outcome->digest = graph->carry;
    work_finish_joined(&graph->work, outcome);
    return true;
}

static uint64_t min_length(const struct graph_params *params)
{
    (void)params;
    return 1;
}

const struct scenario tree_scenario = {
    .name = "tree",
    .about = "binary recursion: kick one half, do the other, wait",
    .defaults = {.width = 512, .imbalance = 1},
    .recursive = true,
    .segments_per_length = work_width,
    .min_length = min_length,
    .create = create,
    .run_serial = run_serial,
    .run_waiting = run_waiting,
    .start_flow = start_flow,
    .finish = finish,
    .destroy = destroy,
};
