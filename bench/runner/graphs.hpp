// For a runner in C++ that wires the four graphs that are code in its own way, and has an
// interpreter for those that are data.
#ifndef BENCH_PEERS_GRAPHS_HPP
#define BENCH_PEERS_GRAPHS_HPP

#include "dag/run.h"
#include "runner/executor.h"
#include "runner/placement.h"
#include "synthetic.h"

// Each runner defines these.
void run_graph(fork_join &graph);
void run_graph(pipeline &graph);
void run_graph(wavefront &graph);
void run_graph(tree &graph);
void run_graph(dag_run &graph);

inline const char *refuse_other_graphs(const scenario *asked)
{
    bool known = asked->is_data || asked == &fork_join_scenario || asked == &pipeline_scenario ||
                 asked == &wavefront_scenario || asked == &tree_scenario;
    return known ? nullptr : "it needs each graph written again in its own idiom";
}

inline void run_own_graph(const scenario *asked, void *graph)
{
    if (asked->is_data)
        run_graph(*static_cast<dag_run *>(graph));
    else if (asked == &fork_join_scenario)
        run_graph(*static_cast<fork_join *>(graph));
    else if (asked == &pipeline_scenario)
        run_graph(*static_cast<pipeline *>(graph));
    else if (asked == &wavefront_scenario)
        run_graph(*static_cast<wavefront *>(graph));
    else
        run_graph(*static_cast<tree *>(graph));
}

inline bool surplus_workers; // set by the runner that asks the next question

// Whether work is best dealt out in advance: tasks are even, and no core is shared.
inline bool suits_fixed_schedule(const work &work)
{
    return work.params->shape.imbalance <= 1 && !surplus_workers;
}

inline int run_executor(executor own)
{
    own.pins = true;
    own.refusal = refuse_other_graphs;
    own.run = run_own_graph;
    const executor *const list[] = {&own, nullptr};
    return runner_main(list);
}

#endif
