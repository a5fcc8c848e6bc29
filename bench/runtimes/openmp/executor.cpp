// The OpenMP peer. docs/executors.md lists the idioms that lost to these.
#include <omp.h>

#include "runner/graphs.hpp"

namespace
{

// The runtime keeps its threads, each with its number, from one region to the next.
int host(const sample_request *request, task_fn *body, void *arg)
{
    surplus_workers = request->workers > request->graph.cores;
    omp_set_dynamic(0);
    omp_set_num_threads(static_cast<int>(request->workers));
#pragma omp parallel
    pin_caller(worker_cpus(request), omp_get_thread_num());
    body(arg);
    return 0;
}

void spawn(task_fn *fn, void *arg)
{
#pragma omp task firstprivate(fn, arg)
    fn(arg);
}

// Tasks released by counters cost far less than `depend` clauses or `taskwait`.
void run_as_tasks(const scenario &kind, void *graph)
{
    static const flow_ops ops = {spawn, [] {}};
#pragma omp parallel
#pragma omp single
    kind.start_flow(graph, &ops);
}

void run_equal_shares(fork_join &graph)
{
#pragma omp for schedule(static)
    for (size_t task = 0; task < graph.work.tasks; task++)
        fork_join_task(&graph, task);
}

void run_first_come(fork_join &graph)
{
#pragma omp for schedule(dynamic)
    for (size_t task = 0; task < graph.work.tasks; task++)
        fork_join_task(&graph, task);
}

// Items are dealt to the threads in turn, and each follows the one before it.
void run_items_in_turn(pipeline &graph)
{
    auto items = static_cast<long>(graph.work.length);
    auto stages = static_cast<long>(graph.work.tasks);
    uint64_t value = 0;
#pragma omp parallel for ordered(2) schedule(static, 1) firstprivate(value)
    for (long item = 0; item < items; item++) {
        for (long stage = 0; stage < stages; stage++) {
            if (stage == 0)
                value = pipeline_source(&graph, item);
#pragma omp ordered depend(sink : item - 1, stage)
            value = pipeline_stage(&graph, stage, item, value);
#pragma omp ordered depend(source)
        }
    }
}

void run_iterations_in_turn(wavefront &graph)
{
    auto iterations = static_cast<long>(graph.work.length);
#pragma omp parallel for ordered(1) schedule(static, 1)
    for (long i = 0; i < iterations; i++) {
        size_t lane = i % graph.work.tasks;
        uint64_t head = wavefront_head(&graph, lane, i);
#pragma omp ordered depend(sink : i - 1)
        graph.result = wavefront_tail(&graph, lane, i, head, graph.result);
#pragma omp ordered depend(source)
    }
}

} // namespace

void run_graph(fork_join &graph)
{
    auto *run_step = suits_fixed_schedule(graph.work) ? run_equal_shares : run_first_come;
#pragma omp parallel
    for (uint64_t step = 0; step < graph.work.length; step++) {
        run_step(graph);
#pragma omp master
        fork_join_advance(&graph);
#pragma omp barrier
    }
}

void run_graph(pipeline &graph)
{
    if (suits_fixed_schedule(graph.work))
        run_items_in_turn(graph);
    else
        run_as_tasks(pipeline_scenario, &graph);
}

void run_graph(wavefront &graph)
{
    if (suits_fixed_schedule(graph.work))
        run_iterations_in_turn(graph);
    else
        run_as_tasks(wavefront_scenario, &graph);
}

void run_graph(tree &graph)
{
    run_as_tasks(tree_scenario, &graph);
}

int main()
{
    executor own = {};
    own.name = "openmp";
    own.about = "OpenMP: static and dynamic loops, ordered depend, tasks";
    own.version = COMPILER_VERSION;
    own.peer = true;
    own.host = host;
    return run_executor(own);
}
