// The Boost.Fiber peer.
#include <bit>
#include <deque>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <boost/fiber/all.hpp>
#include <boost/version.hpp>

#include "runner/graphs.hpp"
#include "runner/probe.h"
#include "runner/shared_signal.hpp"

namespace
{
namespace fibers = boost::fibers;

// Boost's own pooled_fixedsize_stack must not be shared between threads. This one keeps
// stacks per thread, and evens them out in batches.
class PooledStack
{
public:
    // Not inlined, since the calling fiber may have changed threads.
    [[gnu::noinline]] boost::context::stack_context allocate()
    {
        if (own.empty())
            move_batch(spare, own);
        if (own.empty())
            return fibers::protected_fixedsize_stack(TASK_STACK_BYTES).allocate();
        auto stack = own.back();
        own.pop_back();
        return stack;
    }

    [[gnu::noinline]] void deallocate(boost::context::stack_context &stack)
    {
        own.push_back(stack);
        if (own.size() >= 2 * batch)
            move_batch(own, spare);
    }

private:
    using Stacks = std::vector<boost::context::stack_context>;

    static void move_batch(Stacks &from, Stacks &to)
    {
        std::lock_guard guard(lock);
        for (size_t i = 0; i < batch && !from.empty(); i++) {
            to.push_back(from.back());
            from.pop_back();
        }
    }

    static constexpr size_t batch = 32;
    static inline std::mutex lock;
    // Never destroyed: a thread's scheduler frees its last fibers as the thread ends.
    static inline Stacks &spare = *new Stacks;
    static inline thread_local Stacks &own = *new Stacks;
};

template <class Fn> fibers::fiber launch(Fn fn, fibers::launch policy = fibers::launch::post)
{
    return fibers::fiber(policy, std::allocator_arg, PooledStack(), fn);
}

template <class Fn> void run_fibers(size_t count, Fn fn)
{
    std::vector<fibers::fiber> all;
    all.reserve(count);
    for (size_t i = 0; i < count; i++)
        all.push_back(launch([&fn, i] { fn(i); }));
    for (auto &fiber : all)
        fiber.join();
}

// Boost's algorithms either spin without end, or sleep through work that they could take.
template <class Algorithm> struct Yielding : Algorithm {
    using Algorithm::Algorithm;

    void suspend_until(const std::chrono::steady_clock::time_point &) noexcept override
    {
        std::this_thread::yield();
    }
};

template <class Algorithm, class... Args> void install(bool crowded, Args... args)
{
    if (crowded)
        fibers::use_scheduling_algorithm<Yielding<Algorithm>>(args...);
    else
        fibers::use_scheduling_algorithm<Algorithm>(args...);
}

void choose_algorithm(const sample_request &request)
{
    if (request.workers == 1)
        return; // the default; a lone thief would look for a victim forever
    if (scenario_find(request.scenario) == &wavefront_scenario)
        install<fibers::algo::shared_work>(is_crowded(&request));
    else
        install<fibers::algo::work_stealing>(is_crowded(&request), request.workers);
}

int host(const sample_request *request, task_fn *body, void *arg)
{
    size_t workers = request->workers;
    fibers::barrier everyone(workers);
    auto enter = [&](size_t index) {
        pin_caller(worker_cpus(request), index);
        choose_algorithm(*request);
        everyone.wait();
    };
    std::vector<std::thread> threads;
    for (size_t i = 1; i < workers; i++)
        threads.emplace_back([&, i] {
            enter(i);
            everyone.wait();
        });
    enter(0);
    body(arg);
    everyone.wait();
    for (auto &thread : threads)
        thread.join();
    return 0;
}

uint64_t sum_leaves(const tree &graph, size_t begin, size_t end)
{
    if (end - begin == 1)
        return tree_leaf(&graph, begin);
    size_t middle = begin + (end - begin) / 2;
    uint64_t right = 0;
    fibers::fiber half =
        launch([&] { right = sum_leaves(graph, middle, end); }, fibers::launch::dispatch);
    uint64_t left = sum_leaves(graph, begin, middle);
    half.join();
    return left + right;
}

// A channel holds one less than a power of two, so a buffer is rounded up to that.
struct OWN_LINE Channel : fibers::buffered_channel<uint64_t> {
    explicit Channel(size_t items) : buffered_channel(std::bit_ceil(items + 1)) {}
};

std::deque<Channel> make_channels(size_t count, size_t items)
{
    std::deque<Channel> channels;
    for (size_t i = 0; i < count; i++)
        channels.emplace_back(items);
    return channels;
}

struct Waiter {
    Waiter *next = nullptr;
    fibers::mutex lock;
    fibers::condition_variable changed;
    bool woken = false;

    void wake()
    {
        std::lock_guard guard(lock);
        woken = true;
        changed.notify_one();
    }
};

void post(task_signal *storage, uint64_t n)
{
    SharedSignal<Waiter>::in(storage).post(n);
}

void wait_for(task_signal *storage, uint64_t n)
{
    auto &signal = SharedSignal<Waiter>::in(storage);
    if (signal.reached(n))
        return;
    Waiter waiter;
    std::unique_lock guard(waiter.lock);
    if (signal.enlist(&waiter, n))
        waiter.changed.wait(guard, [&waiter] { return waiter.woken; });
}

} // namespace

// A fiber per lane costs less than one for each task that is released.
void run_graph(dag_run &graph)
{
    waiting_ops ops = {};
    ops.max_lanes = SIZE_MAX;
    ops.lanes = [](size_t count, indexed_fn *fn, void *arg) {
        run_fibers(count, [fn, arg](size_t lane) { fn(lane, arg); });
    };
    ops.post = post;
    ops.wait = wait_for;
    dag_run_waiting(&graph, &ops);
}

// Fibers that last and wait for each step cost less than new ones. Task 0 leads.
void run_graph(fork_join &graph)
{
    struct OWN_LINE Lone {
        task_signal signal;
    };
    std::vector<Lone> signals(graph.work.tasks); // the first starts a step, the others end a task
    run_fibers(signals.size(), [&](size_t task) {
        for (uint64_t step = 0; step < graph.work.length; step++) {
            wait_for(&signals[0].signal, step);
            fork_join_task(&graph, task);
            for (size_t other = 1; task == 0 && other < signals.size(); other++)
                wait_for(&signals[other].signal, step + 1);
            if (task == 0)
                fork_join_advance(&graph);
            post(&signals[task].signal, step + 1);
        }
    });
}

void run_graph(pipeline &graph)
{
    size_t stages = graph.work.tasks;
    std::deque<Channel> edges = make_channels(stages - 1, graph.buffer);
    run_fibers(stages, [&](size_t stage) {
        Channel *in = stage > 0 ? &edges[stage - 1] : nullptr;
        Channel *out = stage + 1 < stages ? &edges[stage] : nullptr;
        uint64_t state = 0;
        for (uint64_t item = 0; item < graph.work.length; item++) {
            uint64_t input = in ? in->value_pop() : pipeline_source(&graph, item);
            state = pipeline_step(&graph, stage, item, state, input);
            if (out)
                out->push(state);
        }
        graph.states[stage].value = state;
    });
}

void run_graph(wavefront &graph)
{
    size_t lanes = graph.work.tasks;
    std::deque<Channel> carried = make_channels(lanes, 1);
    carried[0].push(0);
    run_fibers(lanes, [&](size_t lane) {
        Channel &in = carried[lane];
        Channel &out = carried[(lane + 1) % lanes];
        for (uint64_t i = lane; i < graph.work.length; i += lanes) {
            uint64_t head = wavefront_head(&graph, lane, i);
            out.push(wavefront_tail(&graph, lane, i, head, in.value_pop()));
        }
    });
    graph.result = carried[graph.work.length % lanes].value_pop();
}

void run_graph(tree &graph)
{
    while (graph.repeat < graph.work.length)
        tree_advance(&graph, sum_leaves(graph, 0, graph.work.tasks));
}

extern const probe_row boost_rows[];

int main()
{
    const probe_row *const probes[] = {boost_rows, nullptr};
    std::string version =
        std::to_string(BOOST_VERSION / 100000) + "." + std::to_string(BOOST_VERSION / 100 % 1000);
    executor own = {};
    own.name = "boost-fiber";
    own.about = "Boost.Fiber: fibers on pooled stacks, buffered channels";
    own.version = version.c_str();
    own.peer = true;
    own.fibers = true;
    own.host = host;
    own.probes = probes;
    return run_executor(own);
}
