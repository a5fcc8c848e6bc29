// Each operation that Boost.Fiber, Boost.Context or Boost.Pool has an equivalent of.
#include "runner/kernels.h"
#include "runner/switch_depth.h"

#include <boost/context/detail/fcontext.hpp>
#include <boost/fiber/all.hpp>
#include <boost/pool/pool.hpp>
#include <mutex>
#include <utility>
#include <vector>

namespace
{

namespace fibers = boost::fibers;
namespace context = boost::context;

// ---- The switch: the bare jump, without the bookkeeping of boost::context::fiber ----

context::detail::fcontext_t partner;

// Each side calls this in turn, and learns from the other where that one stopped.
PATTERN void jump()
{
    partner = context::detail::jump_fcontext(partner, nullptr).fctx;
}

SWITCH_SIDES(bare, jump, jump)

void answer(context::detail::transfer_t from)
{
    partner = from.fctx;
    bare_answer();
}

void switches(probe *p, int)
{
    partner =
        context::detail::make_fcontext(switch_stack + SWITCH_STACK_SIZE, SWITCH_STACK_SIZE, answer);
    bare_call(p);
}

// ---- Runtimes ----

struct gate {
    PROBE_LINE fibers::mutex mutex;
    fibers::condition_variable cond;
    bool open = false;
    // One slot always stays empty and the size is a power of two, so 63 is the nearest to 64.
    fibers::buffered_channel<uint64_t> channel{CHANNEL_SLOTS};
} gates[3];

fibers::barrier barrier{2};

void fibers_together(probe *p)
{
    std::vector<fibers::fiber> parties;
    parties.reserve(p->parties);
    for (int i = 0; i < p->parties; i++)
        parties.emplace_back(p->party, p, i);
    for (fibers::fiber &party : parties)
        party.join();
}

void fiber_yield()
{
    boost::this_fiber::yield();
}

// Polls where the default algorithm sleeps, as work_stealing does, but moves no fiber.
struct never_sleep : fibers::algo::round_robin {
    void suspend_until(const std::chrono::steady_clock::time_point &) noexcept override {}
    void notify() noexcept override {}
};

party_fn *spinning_party;

void enter_spinning(probe *p)
{
    spinning_party = std::exchange(p->party, [](probe *self, int party) {
        fibers::use_scheduling_algorithm<never_sleep>();
        spinning_party(self, party);
    });
    probe_measure(p);
}

void steal_work()
{
    fibers::use_scheduling_algorithm<fibers::algo::work_stealing>(2);
}

// With work_stealing a new fiber is stranded while its creator computes: it lies behind the
// dispatcher, which cannot be stolen.
void share_work()
{
    fibers::use_scheduling_algorithm<fibers::algo::shared_work>();
}

// A second thread takes fibers too, and spins while it finds none.
template <void (*install_algorithm)()> void enter_with_helper(probe *p)
{
    auto help = [](void *) -> void * {
        install_algorithm();
        gates[0].channel.value_pop();
        return nullptr;
    };
    pthread_t helper = probe_thread(p, 1, help, nullptr);
    install_algorithm();
    probe_measure(p);
    gates[0].channel.push(0);
    pthread_join(helper, nullptr);
}

const probe_host one_thread = {nullptr, fibers_together, fiber_yield, nullptr};
// In these a party is the main fiber of its own thread. With plain_threads, an idle thread sleeps.
const probe_host spinning = {enter_spinning, threads_together, threads_yield, nullptr};
const probe_host stealing = {enter_with_helper<steal_work>, threads_together, threads_yield,
                             nullptr};
const probe_host stealing_parties = {enter_with_helper<steal_work>, fibers_together, fiber_yield,
                                     nullptr};
const probe_host sharing = {enter_with_helper<share_work>, threads_together, threads_yield,
                            nullptr};

// ---- Jobs ----

void launch_and_join()
{
    static fibers::pooled_fixedsize_stack stacks;
    fibers::fiber(fibers::launch::dispatch, std::allocator_arg, stacks, empty_job, nullptr).join();
}

// Boost's pool of stacks serves one thread only.
class shared_stacks
{
public:
    static context::stack_context allocate()
    {
        fibers::detail::spinlock_lock hold(lock_);
        if (free_.empty())
            return fibers::fixedsize_stack().allocate();
        context::stack_context stack = free_.back();
        free_.pop_back();
        return stack;
    }

    static void deallocate(const context::stack_context &stack)
    {
        fibers::detail::spinlock_lock hold(lock_);
        free_.push_back(stack);
    }

private:
    static inline fibers::detail::spinlock lock_;
    static inline std::vector<context::stack_context> free_;
};

void launch_stamp()
{
    fibers::fiber(std::allocator_arg, shared_stacks(), stamp_job, nullptr).detach();
}

void launch_batch()
{
    static fibers::fiber batch[BATCH_SIZE];
    for (fibers::fiber &job : batch)
        job = fibers::fiber(std::allocator_arg, shared_stacks(), empty_job, nullptr);
    for (fibers::fiber &job : batch)
        job.join();
}

// ---- Primitives ----

fibers::buffered_channel<uint64_t> long_channel{LONG_CHANNEL_SLOTS};

void send_long(int, uint64_t item)
{
    long_channel.push(item);
}

uint64_t receive_long(int)
{
    return long_channel.value_pop();
}

void send(int gate, uint64_t item)
{
    gates[gate].channel.push(item);
}

uint64_t receive(int gate)
{
    return gates[gate].channel.value_pop();
}

// Boost.Fiber has no counter, event or semaphore. Its fastest signal, a token in a channel, stands
// in for all three.
void release(int gate)
{
    send(gate, 0);
}

void release_second()
{
    release(1);
}

void acquire(int gate)
{
    receive(gate);
}

void acquire_in_time(int gate)
{
    static constexpr std::chrono::steady_clock::time_point deadline{
        std::chrono::nanoseconds(FAR_DEADLINE_NS)};
    uint64_t token;
    gates[gate].channel.pop_wait_until(token, deadline);
}

void lock(int gate)
{
    gates[gate].mutex.lock();
}

void unlock(int gate)
{
    gates[gate].mutex.unlock();
}

void cond_signal(int index)
{
    lock(index);
    gates[index].open = true;
    unlock(index);
    gates[index].cond.notify_one();
}

void cond_wait(int index)
{
    gate &g = gates[index];
    std::unique_lock hold(g.mutex);
    g.cond.wait(hold, [&g] { return g.open; });
    g.open = false;
}

void signal_nobody()
{
    gates[0].cond.notify_one();
}

void arrive()
{
    barrier.wait();
}

void sleep_for(int64_t ns)
{
    boost::this_fiber::sleep_for(std::chrono::nanoseconds(ns));
}

boost::pool<> blocks(SCRATCH_BYTES);

void use_pool()
{
    allocate_and_free([](size_t) { return blocks.malloc(); },
                      [](void *block) { blocks.free(block); });
}

PAIR(fan_in, channel_fan_in, 0, send_long, receive_long)
SOLO(kick_wait, repeat, 1, launch_and_join)
SOLO(start, start_delay, launch_stamp)
SOLO(batches, repeat, BATCH_SIZE, launch_batch)
SOLO(yields, repeat, 1, fiber_yield)
PAIR(by_token, ping_pong, release, acquire)
PAIR(by_mutex, lock_relay, lock, unlock)
PAIR(by_cond, ping_pong, cond_signal, cond_wait)
PAIR(by_barrier, barrier_rounds, arrive)
PAIR(by_channel, channel_ping_pong, send, receive)
PAIR(by_deadline, ping_pong, release, acquire_in_time)
PAIR(wake, wake_delay, release_second, acquire)
SOLO(mutex_free, pair_alone, lock, unlock)
PAIR(mutex_contended, lock_contended, lock, unlock)
SOLO(cond_free, repeat, 1, signal_nobody)
SOLO(semaphore_free, pair_alone, release, acquire)
SOLO(channel_free, channel_alone, send, receive)
PAIR(stream, channel_stream, send, receive)
SOLO(timer, sleep_lateness, sleep_for)
SOLO(scratch, repeat, SCRATCH_BLOCKS, use_pool)

} // namespace

extern const probe_row boost_rows[] = {
    {"switch", "boost", &plain_threads, switches},
    {"deep-switch", "boost", &plain_threads, switches},
    {"kick-wait", "boost", &one_thread, kick_wait},
    {"start", "boost-spin", &sharing, start},
    {"batch", "boost-spin", &stealing, batches},
    {"yield", "boost", &one_thread, yields},
    {"handoff-counter", "boost", &one_thread, by_token},
    {"handoff-event", "boost", &one_thread, by_token},
    {"handoff-semaphore", "boost", &one_thread, by_token},
    {"handoff-mutex", "boost", &one_thread, by_mutex},
    {"handoff-cond", "boost", &one_thread, by_cond},
    {"handoff-barrier", "boost", &one_thread, by_barrier},
    {"handoff-channel", "boost", &one_thread, by_channel},
    {"handoff-deadline", "boost", &one_thread, by_deadline},
    {"handoff-cross-core", "boost", &plain_threads, by_token},
    {"handoff-cross-core", "boost-spin", &spinning, by_token},
    {"wake", "boost", &plain_threads, wake},
    {"mutex-free", "boost", &one_thread, mutex_free},
    {"mutex-contended", "boost-spin", &spinning, mutex_contended},
    {"cond-free", "boost", &one_thread, cond_free},
    {"semaphore-free", "boost", &one_thread, semaphore_free},
    {"channel-free", "boost", &one_thread, channel_free},
    {"channel-stream", "boost-spin", &spinning, stream},
    {"timer", "boost", &one_thread, timer},
    {"scratch", "boost", &one_thread, scratch},
    {"senders", "boost-spin", &stealing_parties, fan_in},
    {},
};
