// The OpenMP peer.
#include <atomic>
#include <vector>

#include <omp.h>

#include "runner/graphs.hpp"

namespace
{

// The runtime keeps its threads, each with its number, from one region to the next.
int host(const sample_request *request, task_fn *body, void *arg)
{
    surplus_workers = is_crowded(request);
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

// The loop's own barrier is the only one of a step. The task whose result is carried over also
// leaves it where the next step does not write, and each thread reads it from there.
template <bool fixed> void run_steps(fork_join &graph)
{
    const work &work = graph.work;
    lone_value carried[2] = {{graph.carry}, {}};
#pragma omp parallel
    for (uint64_t step = 0; step < work.length; step++) {
        uint64_t carry = carried[step % 2].value;
        size_t carrier = step % work.tasks;
        auto run_task = [&](size_t task) {
            uint64_t &state = graph.states[task].value;
            state = work_segment(&work, task, step, state + carry + task);
            if (task == carrier)
                carried[(step + 1) % 2].value = state;
        };
        if constexpr (fixed) { // NOLINT(bugprone-branch-clone): the schedules differ
#pragma omp for schedule(static)
            for (size_t task = 0; task < work.tasks; task++)
                run_task(task);
        } else {
#pragma omp for schedule(dynamic)
            for (size_t task = 0; task < work.tasks; task++)
                run_task(task);
        }
    }
}

// Items are dealt to the threads in turn, and each follows the one before it. A stage holds one
// item, its buffer some more, and the next stage one. With more threads than that, a stage must
// also wait for room. A `depend` clause takes only constant distances, so that wait is written out.
template <bool may_overflow> void run_items_in_turn(pipeline &graph)
{
    struct OWN_LINE Progress {
        std::atomic<long> items;
    };
    auto items = static_cast<long>(graph.work.length);
    auto stages = static_cast<long>(graph.work.tasks);
    auto lead = static_cast<long>(graph.buffer) + 1;
    std::vector<Progress> passed(may_overflow ? stages : 0);
    uint64_t value = 0;
#pragma omp parallel for ordered(2) schedule(static, 1) firstprivate(value)
    for (long item = 0; item < items; item++) {
        for (long stage = 0; stage < stages; stage++) {
            if (stage == 0)
                value = pipeline_source(&graph, item);
#pragma omp ordered depend(sink : item - 1, stage)
            while (may_overflow && stage + 1 < stages &&
                   passed[stage + 1].items.load(std::memory_order_relaxed) < item - lead)
                spin_pause();
            value = pipeline_stage(&graph, stage, item, value);
            if (may_overflow)
                passed[stage].items.store(item + 1, std::memory_order_relaxed);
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
    (suits_fixed_schedule(graph.work) ? run_steps<true> : run_steps<false>)(graph);
}

void run_graph(pipeline &graph)
{
    if (!suits_fixed_schedule(graph.work))
        run_as_tasks(pipeline_scenario, &graph);
    else if (static_cast<size_t>(omp_get_max_threads()) > graph.buffer + 2)
        run_items_in_turn<true>(graph);
    else
        run_items_in_turn<false>(graph);
}

void run_graph(wavefront &graph)
{
    if (suits_fixed_schedule(graph.work))
        run_iterations_in_turn(graph);
    else
        run_as_tasks(wavefront_scenario, &graph);
}

// Where steps are even, one barrier for each costs less than a task for each column.
void run_graph(dag_run &graph)
{
    uint32_t columns = graph.dag->columns;
    if (columns == 0 || !suits_fixed_schedule(graph.work)) {
        run_as_tasks(graph_scenario, &graph);
        return;
    }
#pragma omp parallel
    for (uint64_t lap = 0; lap < graph.work.length; lap++) {
        for (uint32_t first = 0; first < graph.dag->tasks; first += columns) {
#pragma omp for schedule(static)
            for (uint32_t task = first; task < first + columns; task++)
                dag_task_run(&graph, task, lap);
        }
    }
}

void run_graph(tree &graph)
{
    run_as_tasks(tree_scenario, &graph);
}

extern const probe_row openmp_rows[];

int main()
{
    const probe_row *const probes[] = {openmp_rows, nullptr};
    executor own = {};
    own.name = "openmp";
    own.about = "OpenMP: static and dynamic loops, ordered depend, tasks";
    own.version = COMPILER_VERSION;
    own.peer = true;
    own.host = host;
    own.probes = probes;
    return run_executor(own);
}
