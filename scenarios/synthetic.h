/* The data and the segments of the four synthetic graphs. Each graph's file wires
 * them in both styles, and a peer in C or C++ wires the same ones its own way. */
#ifndef SCENARIOS_SYNTHETIC_H
#define SCENARIOS_SYNTHETIC_H

#include "split.h"
#include "work.h"

#ifdef __cplusplus
extern "C" {
#endif

extern const struct scenario fork_join_scenario, pipeline_scenario, wavefront_scenario,
    tree_scenario;

struct lone_value {
    uint64_t value;
} OWN_LINE;

/* ---- fork-join: work.length steps of work.tasks tasks ---------------------- */

struct fork_join {
    struct work work;
    struct lone_value *states; /* one for each task */
    struct split split;
    OWN_LINE uint64_t step; /* these two are written between steps */
    uint64_t carry;
};

static inline void fork_join_task(struct fork_join *graph, size_t task)
{
    uint64_t *state = &graph->states[task].value;
    *state = work_segment(&graph->work, task, graph->step, *state + graph->carry + task);
}

/* After the join. It reads one task's result, in turn: reading all of them would
 * be a serial section that grows with the machine. */
static inline void fork_join_advance(struct fork_join *graph)
{
    graph->carry = graph->states[graph->step % graph->work.tasks].value;
    graph->step++;
}

/* ---- pipeline: work.length items through work.tasks stages ----------------- */

struct pipeline {
    struct work work;
    struct lone_value *states; /* one for each stage */
    size_t buffer;
    size_t in_flight; /* the items that all stages and buffers hold together */
    char *edges;
    size_t edge_stride;
    struct item_lane *item_lanes;
    const struct waiting_ops *ops;
    const struct flow_ops *flow;
    size_t lanes;
};

/* A stage's output is its new state. The first stage takes pipeline_source. */
static inline uint64_t pipeline_step(const struct pipeline *graph, size_t stage, uint64_t item,
                                     uint64_t state, uint64_t input)
{
    return work_segment(&graph->work, stage, item, state + input);
}

static inline uint64_t pipeline_source(const struct pipeline *graph, uint64_t item)
{
    return graph->work.params->seed + item;
}

/* The same on the state in `states`, which is where the digest looks for it. */
static inline uint64_t pipeline_stage(struct pipeline *graph, size_t stage, uint64_t item,
                                      uint64_t input)
{
    uint64_t *state = &graph->states[stage].value;
    *state = pipeline_step(graph, stage, item, *state, input);
    return *state;
}

/* ---- wavefront: work.length iterations, work.tasks of them in flight ------- */

struct wavefront {
    struct work work;
    uint64_t tail_iterations; /* of a mean iteration */
    struct wavefront_lane *lanes;
    const struct waiting_ops *ops;
    const struct flow_ops *flow;
    OWN_LINE uint64_t result; /* what the last iteration carries out; the first takes 0 */
};

/* The independent part. `lane` is iteration % work.tasks. */
static inline uint64_t wavefront_head(const struct wavefront *graph, size_t lane,
                                      uint64_t iteration)
{
    const struct work *work = &graph->work;
    uint64_t input = work->params->seed + iteration;
    if (__builtin_expect(work->plain, 1))
        return kernel_run(input, work->iterations - graph->tail_iterations + work->added);
    uint64_t size = work_size(work, 0, iteration);
    uint64_t iterations = size - size / work->tasks + work->added;
    return work_with_options(work, lane, iteration, input, iterations, true);
}

/* The part that needs what the iteration before carries over. */
static inline uint64_t wavefront_tail(const struct wavefront *graph, size_t lane,
                                      uint64_t iteration, uint64_t head, uint64_t carried)
{
    const struct work *work = &graph->work;
    if (__builtin_expect(work->plain, 1))
        return work_scramble(kernel_run(head + carried, graph->tail_iterations));
    uint64_t iterations = work_size(work, 0, iteration) / work->tasks;
    return work_scramble(
        work_with_options(work, lane, iteration, head + carried, iterations, false));
}

/* ---- tree: work.length repeats of a sum over work.tasks leaves ------------- */

struct tree {
    struct work work;
    const struct waiting_ops *ops;
    struct lone_value *shares; /* one for each thread that is dealt a subtree */
    size_t share_count;
    struct split split;
    OWN_LINE uint64_t repeat; /* these two are written between repeats */
    uint64_t carry;
};

static inline uint64_t tree_leaf(const struct tree *graph, size_t leaf)
{
    return work_segment(&graph->work, leaf, graph->repeat, graph->carry + leaf);
}

static inline void tree_advance(struct tree *graph, uint64_t sum)
{
    graph->carry = sum;
    graph->repeat++;
}

#ifdef __cplusplus
}
#endif

#endif
