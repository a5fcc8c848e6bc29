// Each operation that oneTBB has an equivalent of.
#include "runner/kernels.h"
#include "runner/mixed_load.h"

#include <oneapi/tbb.h>
#include <oneapi/tbb/mutex.h>
#include <oneapi/tbb/scalable_allocator.h>
#include <utility>

namespace
{

// Pins the one worker to the second core.
class pinner : public tbb::task_scheduler_observer
{
public:
    pinner(tbb::task_arena &arena, const probe *p) : task_scheduler_observer(arena), probe_(p)
    {
        observe();
    }

    ~pinner() override
    {
        observe(false);
    }

    // A worker enters again after each sleep, which must not cost it a system call.
    void on_scheduler_entry(bool is_worker) override
    {
        static thread_local bool pinned;
        if (is_worker && !std::exchange(pinned, true))
            probe_bind(probe_, 1, 1);
    }

private:
    const probe *probe_;
};

tbb::task_arena *arena;
tbb::task_group *group;

// oneTBB starts its workers on demand.
void use_second_worker()
{
    tbb::task_group tasks;
    tasks.run([] { stamp_job(nullptr); });
    await_stamp_yielding();
    tasks.wait();
}

void enter(probe *p)
{
    tbb::task_arena workers(p->cores);
    workers.initialize();
    pinner pins(workers, p);
    probe_bind(p, 0, 1);
    workers.execute([p, &workers] {
        if (p->cores > 1)
            use_second_worker();
        tbb::task_group tasks;
        group = &tasks;
        arena = &workers;
        probe_measure(p);
        group = nullptr;
        arena = nullptr;
    });
}

void call_party(probe *p)
{
    p->party(p, 0);
    group->wait();
}

// The party is a plain thread on the first core; one worker serves it from the second.
void enter_beside(probe *p)
{
    tbb::task_arena worker(1, 0);
    worker.initialize();
    pinner pins(worker, p);
    worker.enqueue([] { stamp_job(nullptr); });
    await_stamp_yielding();
    arena = &worker;
    probe_measure(p);
    arena = nullptr;
}

struct gate {
    PROBE_LINE tbb::mutex mutex;
    tbb::concurrent_bounded_queue<uint64_t> queue;
} gates[3];
enum { LONG_GATE = 2 };

// oneTBB's mutex and queue block the thread, so their parties are threads.
void enter_threads(probe *p)
{
    for (gate &g : gates)
        g.queue.set_capacity(CHANNEL_SLOTS);
    gates[LONG_GATE].queue.set_capacity(LONG_CHANNEL_SLOTS);
    probe_measure(p);
}

const probe_host in_arena = {enter, call_party, threads_yield, nullptr};
const probe_host beside = {enter_beside, threads_together, threads_yield, nullptr};
const probe_host threads = {enter_threads, threads_together, threads_yield, nullptr};

// The group is reused, which saves setting up its context each time.
void run_and_wait()
{
    group->run([] { empty_job(nullptr); });
    group->wait();
}

// As recursive code must.
void run_in_new_group()
{
    tbb::task_group tasks;
    tasks.run([] { empty_job(nullptr); });
    tasks.wait();
}

void run_stamp()
{
    group->run([] { stamp_job(nullptr); });
}

void run_batch()
{
    for (int i = 0; i < BATCH_SIZE; i++)
        group->run([] { empty_job(nullptr); });
    group->wait();
}

// Like a batch, and unlike with the other partitioners, any one job can still be stolen.
void loop_over_batch()
{
    tbb::parallel_for(
        0, int{BATCH_SIZE}, [](int) { empty_job(nullptr); }, tbb::simple_partitioner());
}

template <typename Partitioner> void loop(size_t count, range_fn *body)
{
    using range = tbb::blocked_range<size_t>;
    static tbb::task_group_context context;
    tbb::parallel_for(
        range(0, count), [body](const range &r) { body(r.begin(), r.end(), nullptr); },
        Partitioner(), context);
}

void enqueue()
{
    arena->enqueue([] { count_job(nullptr); });
}

void create_and_destroy()
{
    tbb::task_scheduler_handle scheduler{tbb::attach{}};
    {
        tbb::task_arena workers(2);
        workers.execute(use_second_worker);
    }
    tbb::finalize(scheduler);
}

void lock(int gate)
{
    gates[gate].mutex.lock();
}

void unlock(int gate)
{
    gates[gate].mutex.unlock();
}

void send(int gate, uint64_t item)
{
    gates[gate].queue.push(item);
}

uint64_t receive(int gate)
{
    uint64_t item = 0;
    gates[gate].queue.pop(item);
    return item;
}

void send_to_second()
{
    send(1, 0);
}

void await_item(int gate)
{
    receive(gate);
}

void use_allocator()
{
    allocate_and_free(scalable_malloc, scalable_free);
}

// One context for all, which saves setting one up at each fork.
void invoke(task_fn *fn, void *left, void *right)
{
    static tbb::task_group_context context;
    tbb::parallel_invoke([=] { fn(right); }, [=] { fn(left); }, context);
}

// ---- Under load ----

void loop_of_jobs(size_t count, range_fn *fn)
{
    tbb::parallel_for(
        size_t{0}, count, [fn](size_t i) { fn(i, i + 1, nullptr); }, tbb::simple_partitioner());
}

std::atomic<tbb::task::suspend_point> suspended;

void await_suspension()
{
    while (!suspended)
        thread_sleep(10000);
}

void resume()
{
    await_suspension();
    tbb::task::resume(suspended.exchange(nullptr));
}

// A resumable task is how oneTBB waits without holding a thread. It has no timers.
void await_resumptions(long count)
{
    for (; count > 0; count--) {
        tbb::task::suspend([](tbb::task::suspend_point point) { suspended = point; });
        stamp_job(nullptr);
    }
}

void resumed(probe *p, int)
{
    group->run([p] { await_resumptions(p->count); });
    await_suspension();
    time_under_load(p, loop_of_jobs, resume);
}

// A worker takes enqueued and resumed tasks only when it has none of its own. It looks for those
// of a flow graph's node with a priority after every task.
using urgent_node = tbb::flow::function_node<long>;
constexpr tbb::flow::node_priority_t URGENT = 1;

void resumed_urgently(probe *p, int)
{
    tbb::flow::graph graph;
    urgent_node waiter(graph, tbb::flow::unlimited, await_resumptions, URGENT);
    waiter.try_put(p->count);
    await_suspension();
    time_under_load(p, loop_of_jobs, resume);
    graph.wait_for_all();
}

void put_urgently(probe *p, int)
{
    static urgent_node *target;
    tbb::flow::graph graph;
    urgent_node stamper(
        graph, tbb::flow::unlimited, [](long) { stamp_job(nullptr); }, URGENT);
    target = &stamper;
    time_under_load(p, loop_of_jobs, [] { target->try_put(0); });
    graph.wait_for_all();
    target = nullptr;
}

void enqueue_stamp()
{
    arena->enqueue([] { stamp_job(nullptr); });
}

void frames(probe *p, int)
{
    static tbb::task_arena background(1, 0, tbb::task_arena::priority::low);
    static tbb::task_group jobs;
    auto start = [](task_fn *job) { background.enqueue(jobs.defer([job] { job(nullptr); })); };
    time_frames(p, loop_of_jobs, start, thread_sleep);
    jobs.wait();
}

SOLO(enqueued, time_under_load, loop_of_jobs, enqueue_stamp)
FORKING_KERNELS(invoked, invoke)
PAIR(fan_in, channel_fan_in, LONG_GATE, send, receive)
SOLO(kick_wait, repeat, 1, run_and_wait)
SOLO(kick_wait_anew, repeat, 1, run_in_new_group)
SOLO(start, start_delay, run_stamp)
SOLO(batches, repeat, BATCH_SIZE, run_batch)
SOLO(batch_loops, repeat, BATCH_SIZE, loop_over_batch)
SOLO(auto_loops, parallel_loop, loop<tbb::auto_partitioner>)
SOLO(equal_loops, parallel_loop, loop<tbb::static_partitioner>)
PAIR(by_mutex, lock_relay, lock, unlock)
PAIR(by_channel, channel_ping_pong, send, receive)
PAIR(wake, wake_delay, send_to_second, await_item)
SOLO(mutex_free, pair_alone, lock, unlock)
PAIR(mutex_contended, lock_contended, lock, unlock)
SOLO(channel_free, channel_alone, send, receive)
PAIR(stream, channel_stream, send, receive)
SOLO(scratch, repeat, SCRATCH_BLOCKS, use_allocator)
SOLO(submits, submit_bursts, enqueue)
SOLO(lifetime, repeat_unpinned, create_and_destroy)

} // namespace

extern const probe_row tbb_rows[] = {
    {"kick-wait", "tbb", &in_arena, kick_wait},
    {"kick-wait", "tbb-new-group", &in_arena, kick_wait_anew},
    {"kick-wait-idle-peer", "tbb", &in_arena, kick_wait},
    {"start", "tbb", &in_arena, start},
    {"late-start", "tbb", &in_arena, start},
    {"batch", "tbb", &in_arena, batches},
    {"batch", "tbb-for", &in_arena, batch_loops},
    {"for", "tbb", &in_arena, auto_loops},
    {"for", "tbb-equal-shares", &in_arena, equal_loops},
    {"handoff-mutex", "tbb", &threads, by_mutex},
    {"handoff-channel", "tbb", &threads, by_channel},
    {"handoff-cross-core", "tbb", &threads, by_channel},
    {"wake", "tbb", &threads, wake},
    {"mutex-free", "tbb", &threads, mutex_free},
    {"mutex-contended", "tbb", &threads, mutex_contended},
    {"channel-free", "tbb", &threads, channel_free},
    {"channel-stream", "tbb", &threads, stream},
    {"scratch", "tbb", &threads, scratch},
    {"submit", "tbb", &beside, submits},
    {"create-destroy", "tbb", &plain_threads, lifetime},
    FORKING_ROWS(invoked, "tbb", &in_arena),
    {"senders", "tbb", &threads, fan_in},
    {"loaded-wake", "tbb", &in_arena, resumed},
    {"loaded-timer", "tbb", &in_arena, resumed},
    {"loaded-submit", "tbb", &in_arena, enqueued},
    {"loaded-wake", "tbb-priority", &in_arena, resumed_urgently},
    {"loaded-timer", "tbb-priority", &in_arena, resumed_urgently},
    {"loaded-submit", "tbb-priority", &in_arena, put_urgently},
    {"frames", "tbb", &in_arena, frames},
    {},
};
