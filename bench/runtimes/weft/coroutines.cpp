// coroutines: the waiting style with C++20's stackless coroutines, resumed as libweft jobs.
// It is no peer, but like one it needs every function that waits written again.
#include <atomic>
#include <coroutine>
#include <cstdlib>
#include <utility>
#include <vector>

#include <weft.h>

#include "runner/graphs.hpp"
#include "runner/shared_signal.hpp"
#include "runner/tally.h"
#include "runtimes/weft/host.h"

namespace
{

using Handle = std::coroutine_handle<>;

void resume_as_job(Handle handle)
{
    weft_job job = {};
    job.fn = [](void *address) { Handle::from_address(address).resume(); };
    job.arg = handle.address();
    weft_kick(&job, nullptr);
}

// A coroutine may move to another thread, so nothing that uses the thread's own data
// is inlined into one.
[[gnu::noinline]] void count(tally_kind kind)
{
    tally_add(kind);
}

// Frames come from a short list per thread, not from the heap.
class Frames
{
public:
    [[gnu::noinline]] static void *take(size_t bytes)
    {
        if (bytes > frame_bytes || own.count == 0)
            return ::operator new(bytes > frame_bytes ? bytes : frame_bytes);
        return own.frames[--own.count];
    }

    [[gnu::noinline]] static void give(void *frame, size_t bytes)
    {
        if (bytes > frame_bytes || own.count == capacity)
            ::operator delete(frame);
        else
            own.frames[own.count++] = frame;
    }

    ~Frames()
    {
        while (count > 0)
            ::operator delete(frames[--count]);
    }

private:
    static constexpr size_t frame_bytes = 256;
    static constexpr size_t capacity = 256;
    static thread_local Frames own;
    size_t count = 0;
    void *frames[capacity] = {};
};

thread_local Frames Frames::own;

// Where tasks report their end. The last of them resumes the parent.
struct Join {
    std::atomic<size_t> missing;
    Handle parent;
    bool as_job; // rather than directly: unoptimised code would nest without end in a loop
};

// A coroutine that starts when it is resumed, and frees itself.
struct Task {
    struct promise_type;
    using Own = std::coroutine_handle<promise_type>;

    struct Ending : std::suspend_always {
        static Handle await_suspend(Own own) noexcept;
    };

    struct promise_type {
        Join *join = nullptr; // null: the outermost task
        weft_counter *done = nullptr;

        static void *operator new(size_t bytes)
        {
            return Frames::take(bytes);
        }
        static void operator delete(void *frame, size_t bytes)
        {
            Frames::give(frame, bytes);
        }
        Task get_return_object()
        {
            return {Own::from_promise(*this)};
        }
        static std::suspend_always initial_suspend()
        {
            return {};
        }
        static Ending final_suspend() noexcept
        {
            return {};
        }
        static void return_void() {}
        static void unhandled_exception()
        {
            std::abort();
        }
    };

    Own own;
};

Handle Task::Ending::await_suspend(Own own) noexcept
{
    Join *join = own.promise().join;
    weft_counter *done = own.promise().done;
    own.destroy();
    if (!join)
        weft_counter_add(done, -1);
    else if (join->missing.load(std::memory_order_acquire) == 1 || --join->missing == 0) {
        if (!join->as_job)
            return join->parent;
        resume_as_job(join->parent);
    }
    return std::noop_coroutine();
}

// Awaits tasks: goes on with the first, and kicks the others.
struct All : std::suspend_always {
    const Task *tasks;
    size_t size;
    Join join;

    All(const Task *tasks, size_t size, bool in_loop = false)
        : tasks(tasks), size(size), join{size, {}, in_loop}
    {
    }

    Handle await_suspend(Handle parent)
    {
        count(TALLY_WAITS);
        count(TALLY_SUSPENSIONS);
        join.parent = parent;
        for (size_t i = 0; i < size; i++)
            tasks[i].own.promise().join = &join;
        for (size_t i = size - 1; i > 0; i--)
            resume_as_job(tasks[i].own);
        return tasks[0].own;
    }
};

// As task_signal, for a waiter that is never more than one event ahead.
class Signal
{
public:
    void post(uint64_t n)
    {
        if (word.exchange(2 * n, std::memory_order_acq_rel) & 1)
            resume_as_job(waiter);
    }

    struct Wait {
        Signal &signal;
        uint64_t n;

        bool await_ready() const
        {
            count(TALLY_WAITS);
            return signal.word.load(std::memory_order_acquire) >= 2 * n;
        }
        bool await_suspend(Handle handle) const
        {
            signal.waiter = handle;
            uint64_t before = 2 * (n - 1);
            bool suspends = signal.word.compare_exchange_strong(before, before | 1);
            if (suspends)
                count(TALLY_SUSPENSIONS);
            return suspends;
        }
        static void await_resume() {}
    };

    Wait wait(uint64_t n)
    {
        return {*this, n};
    }

private:
    std::atomic<uint64_t> word = 0; // twice the posts, plus 1 while `waiter` is suspended
    Handle waiter;
};

void run_to_end(Task task)
{
    weft_counter done = {};
    weft_counter_add(&done, 1);
    task.own.promise().done = &done;
    resume_as_job(task.own);
    weft_wait(&done, 0);
}

// ---- The graphs ---------------------------------------------------------------

uint64_t leaf(fork_join &graph, size_t task)
{
    fork_join_task(&graph, task);
    return 0;
}

uint64_t leaf(tree &graph, size_t index)
{
    return tree_leaf(&graph, index);
}

template <class Graph> Task sum_leaves(Graph &graph, size_t begin, size_t end, uint64_t &sum)
{
    if (end - begin == 1) {
        sum = leaf(graph, begin);
        co_return;
    }
    size_t middle = begin + (end - begin) / 2;
    uint64_t left = 0;
    uint64_t right = 0;
    Task halves[] = {sum_leaves(graph, begin, middle, left), sum_leaves(graph, middle, end, right)};
    co_await All(halves, 2);
    sum = left + right;
}

void advance(fork_join &graph, uint64_t)
{
    fork_join_advance(&graph);
}

void advance(tree &graph, uint64_t sum)
{
    tree_advance(&graph, sum);
}

template <class Graph> Task run_rounds(Graph &graph)
{
    for (uint64_t round = 0; round < graph.work.length; round++) {
        uint64_t sum = 0;
        Task whole = sum_leaves(graph, 0, graph.work.tasks, sum);
        co_await All(&whole, 1, true);
        advance(graph, sum);
    }
}

Task run_all(const std::vector<Task> &tasks)
{
    co_await All(tasks.data(), tasks.size());
}

// The buffer in front of a stage, laid out as in scenarios/pipeline.c.
struct Edge {
    static constexpr size_t inline_items = 3;
    OWN_LINE Signal emptied;
    OWN_LINE Signal filled;
    uint64_t first_items[inline_items] = {};
    std::vector<uint64_t> more_items;

    uint64_t &item(size_t slot)
    {
        return slot < inline_items ? first_items[slot] : more_items[slot - inline_items];
    }
};

Task run_stage(pipeline &graph, size_t stage, Edge *in, Edge *out)
{
    uint64_t state = 0;
    size_t slot = 0;
    for (uint64_t item = 0; item < graph.work.length; item++) {
        uint64_t value = pipeline_source(&graph, item);
        if (in) {
            co_await in->filled.wait(item + 1);
            value = in->item(slot);
            in->emptied.post(item + 1);
        }
        state = pipeline_step(&graph, stage, item, state, value);
        if (out) {
            if (item >= graph.buffer)
                co_await out->emptied.wait(item + 1 - graph.buffer);
            out->item(slot) = state;
            out->filled.post(item + 1);
        }
        slot = slot + 1 == graph.buffer ? 0 : slot + 1;
    }
    graph.states[stage].value = state;
}

struct OWN_LINE Lane {
    Signal ready;
    uint64_t carried = 0;
};

Task run_lane(wavefront &graph, size_t lane, Lane &own, Lane &next)
{
    uint64_t lap = 0;
    for (uint64_t i = lane; i < graph.work.length; i += graph.work.tasks, lap++) {
        uint64_t head = wavefront_head(&graph, lane, i);
        co_await own.ready.wait(lane == 0 ? lap : lap + 1);
        next.carried = wavefront_tail(&graph, lane, i, head, own.carried);
        next.ready.post(lap + 1);
    }
}

// Awaits an event of a task that other lanes may wait for too.
struct Input {
    SharedSignal<Input> &signal;
    uint64_t n;
    Handle handle = {};
    Input *next = nullptr;

    bool await_ready() const
    {
        count(TALLY_WAITS);
        return signal.reached(n);
    }
    bool await_suspend(Handle own)
    {
        handle = own;
        bool suspends = signal.enlist(this, n);
        if (suspends)
            count(TALLY_SUSPENSIONS);
        return suspends;
    }
    static void await_resume() {}
    void wake() const
    {
        resume_as_job(handle);
    }
};

Task run_turns(dag_run &graph, size_t lane)
{
    const dag_lanes &lanes = graph.many;
    for (uint64_t lap = 0; lap < graph.work.length; lap++) {
        for (uint32_t at = lanes.first[lane]; at < lanes.first[lane + 1]; at++) {
            const auto &turn = lanes.turns[at];
            for (uint32_t i = 0; i < turn.wait_count; i++) {
                uint32_t input = lanes.waits[turn.first_wait + i];
                co_await Input{SharedSignal<Input>::in(&graph.cells[input].ended),
                               dag_awaited(input, turn.task, lap)};
            }
            dag_task_run(&graph, turn.task, lap);
            if (turn.posts)
                SharedSignal<Input>::in(&graph.cells[turn.task].ended).post(lap + 1);
        }
    }
}

void count_all(wait_counts *counts)
{
    wait_counts own = {};
    tally_total(&own);
    weft_host_count(counts);
    counts->suspensions = own.suspensions;
}

} // namespace

void run_graph(fork_join &graph)
{
    run_to_end(run_rounds(graph));
}

void run_graph(tree &graph)
{
    run_to_end(run_rounds(graph));
}

void run_graph(pipeline &graph)
{
    size_t stages = graph.work.tasks;
    std::vector<Edge> edges(stages);
    std::vector<Task> tasks;
    for (size_t stage = 0; stage < stages; stage++) {
        if (graph.buffer > Edge::inline_items)
            edges[stage].more_items.resize(graph.buffer - Edge::inline_items);
        tasks.push_back(run_stage(graph, stage, stage > 0 ? &edges[stage] : nullptr,
                                  stage + 1 < stages ? &edges[stage + 1] : nullptr));
    }
    run_to_end(run_all(tasks));
}

void run_graph(wavefront &graph)
{
    std::vector<Lane> lanes(graph.work.tasks);
    std::vector<Task> tasks;
    for (size_t lane = 0; lane < lanes.size(); lane++)
        tasks.push_back(run_lane(graph, lane, lanes[lane], lanes[(lane + 1) % lanes.size()]));
    run_to_end(run_all(tasks));
    graph.result = lanes[graph.work.length % lanes.size()].carried;
}

void run_graph(dag_run &graph)
{
    std::vector<Task> tasks;
    for (size_t lane = 0; lane < graph.many.count; lane++)
        tasks.push_back(run_turns(graph, lane));
    run_to_end(run_all(tasks));
}

int main()
{
    executor own = {};
    own.name = "coroutines";
    own.about = "C++20 stackless coroutines, resumed as libweft jobs";
    own.version = COMPILER_VERSION;
    own.host = weft_host;
    own.count = count_all;
    return run_executor(own);
}
