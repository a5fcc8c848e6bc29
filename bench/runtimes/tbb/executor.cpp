// The oneTBB peer.
#include <atomic>
#include <functional>
#include <thread>
#include <vector>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/parallel_pipeline.h>
#include <oneapi/tbb/parallel_reduce.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_group.h>
#include <oneapi/tbb/task_scheduler_observer.h>
#include <oneapi/tbb/version.h>

#include "runner/graphs.hpp"
#include "runner/probe.h"

namespace
{

using Range = tbb::blocked_range<size_t>;

class Pinner : public tbb::task_scheduler_observer
{
public:
    Pinner(tbb::task_arena &arena, const int *cpus) : task_scheduler_observer(arena), cpus(cpus)
    {
        observe(true);
    }
    ~Pinner() override
    {
        observe(false);
    }
    void on_scheduler_entry(bool) override
    {
        // A worker enters again after every sleep, mostly into the slot that it had.
        static thread_local int pinned_slot = -1;
        int slot = tbb::this_task_arena::current_thread_index();
        if (slot != pinned_slot)
            pin_caller(cpus, slot);
        pinned_slot = slot;
    }

private:
    const int *cpus;
};

// oneTBB starts its threads on demand. Each of these tasks holds one until all are there.
void start_workers(int workers)
{
    std::atomic<int> arrived = 0;
    auto arrive = [&](int) {
        for (arrived++; arrived < workers;)
            std::this_thread::yield();
    };
    tbb::parallel_for(0, workers, arrive, tbb::simple_partitioner());
}

int host(const sample_request *request, task_fn *body, void *arg)
{
    int workers = static_cast<int>(request->workers);
    surplus_workers = is_crowded(request);
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, workers);
    tbb::task_arena arena(workers);
    Pinner pinner(arena, worker_cpus(request));
    arena.execute([&] {
        start_workers(workers);
        body(arg);
    });
    return 0;
}

template <class Partitioner> void run_steps(fork_join &graph, Partitioner partitioner)
{
    OWN_LINE tbb::task_group_context context; // one for all steps
    auto run_tasks = [&graph](const Range &range) {
        for (size_t task = range.begin(); task < range.end(); task++)
            fork_join_task(&graph, task);
    };
    for (; graph.step < graph.work.length; fork_join_advance(&graph))
        tbb::parallel_for(Range(0, graph.work.tasks), run_tasks, partitioner, context);
}

// Filters pass pointers into a ring of these, since anything larger is allocated.
struct OWN_LINE Token {
    uint64_t item, value;
};

// Every leaf reads this, so it must not share a line with the first worker's running sum.
struct OWN_LINE AddLeaf {
    const tree &graph;

    uint64_t operator()(const Range &leaf, uint64_t sum) const
    {
        return sum + tree_leaf(&graph, leaf.begin());
    }
};

tbb::task_group *flow_tasks;

void spawn(task_fn *fn, void *arg)
{
    flow_tasks->run([fn, arg] { fn(arg); });
}

void run_as_tasks(void (*start)(void *, const flow_ops *), void *graph)
{
    static const flow_ops ops = {spawn, [] {}};
    OWN_LINE tbb::task_group tasks;
    flow_tasks = &tasks;
    tasks.run_and_wait([=] { start(graph, &ops); });
    flow_tasks = nullptr;
}

} // namespace

void run_graph(fork_join &graph)
{
    if (suits_fixed_schedule(graph.work))
        run_steps(graph, tbb::static_partitioner());
    else
        run_steps(graph, tbb::auto_partitioner());
}

void run_graph(pipeline &graph)
{
    constexpr auto in_order = tbb::filter_mode::serial_in_order;
    std::vector<Token> tokens(graph.in_flight);
    OWN_LINE uint64_t next = 0;
    auto first = [&](tbb::flow_control &control) -> Token * {
        if (next == graph.work.length) {
            control.stop();
            return nullptr;
        }
        Token *token = &tokens[next % tokens.size()];
        *token = {next, pipeline_stage(&graph, 0, next, pipeline_source(&graph, next))};
        next++;
        return token;
    };
    auto later = [&graph](size_t stage) {
        return [&graph, stage](Token *token) {
            token->value = pipeline_stage(&graph, stage, token->item, token->value);
            return token;
        };
    };

    size_t last = graph.work.tasks - 1;
    tbb::filter<void, Token *> chain(in_order, first);
    for (size_t stage = 1; stage < last; stage++)
        chain = chain & tbb::filter<Token *, Token *>(in_order, later(stage));
    auto sink = [run = later(last), last](Token *token) {
        if (last > 0)
            run(token);
    };
    tbb::parallel_pipeline(tokens.size(), chain & tbb::filter<Token *, void>(in_order, sink));
}

// Tasks released by counters, at half the cost of a parallel_pipeline.
void run_graph(wavefront &graph)
{
    run_as_tasks(wavefront_scenario.start_flow, &graph);
}

void run_graph(dag_run &graph)
{
    run_as_tasks(dag_run_flow, &graph);
}

// The simple partitioner halves the range down to single leaves, as the graph asks.
void run_graph(tree &graph)
{
    OWN_LINE tbb::task_group_context context;
    const AddLeaf add_leaf = {graph};
    while (graph.repeat < graph.work.length)
        tree_advance(&graph,
                     tbb::parallel_reduce(Range(0, graph.work.tasks), uint64_t{0}, add_leaf,
                                          std::plus<>(), tbb::simple_partitioner(), context));
}

extern const probe_row tbb_rows[];

int main()
{
    const probe_row *const probes[] = {tbb_rows, nullptr};
    executor own = {};
    own.name = "tbb";
    own.about = "oneTBB: parallel_for, parallel_pipeline, task_group, parallel_reduce";
    own.version = TBB_runtime_version();
    own.peer = true;
    own.host = host;
    own.probes = probes;
    return run_executor(own);
}
