// A task_signal for any number of waiters, for runtimes that have no such thing of their own.
#ifndef BENCH_RUNNER_SHARED_SIGNAL_HPP
#define BENCH_RUNNER_SHARED_SIGNAL_HPP

#include <atomic>
#include <utility>

#include "runner/placement.h"
#include "tasks.h"

// A Waiter has the members `Waiter *next` and `void wake()`.
template <class Waiter> class SharedSignal
{
public:
    static SharedSignal &in(void *task_signal)
    {
        static_assert(sizeof(SharedSignal) <= sizeof(struct task_signal));
        return *static_cast<SharedSignal *>(task_signal);
    }

    bool reached(uint64_t n) const
    {
        return posted.load(std::memory_order_acquire) >= n;
    }

    // False if event n has come meanwhile. Otherwise the next post wakes the waiter.
    bool enlist(Waiter *waiter, uint64_t n)
    {
        lock();
        bool waits = !reached(n);
        if (waits)
            waiter->next = std::exchange(waiters, waiter);
        locked.store(false, std::memory_order_release);
        return waits;
    }

    void post(uint64_t n)
    {
        lock();
        posted.store(n, std::memory_order_release);
        Waiter *waiter = std::exchange(waiters, nullptr);
        locked.store(false, std::memory_order_release);
        while (waiter)
            std::exchange(waiter, waiter->next)->wake();
    }

private:
    void lock()
    {
        while (locked.exchange(true, std::memory_order_acquire))
            spin_pause();
    }

    std::atomic<uint64_t> posted;
    std::atomic<bool> locked;
    Waiter *waiters;
};

#endif
