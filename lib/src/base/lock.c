#include "base/lock.h"

#include "base/atomic.h"
#include "os/os.h"

enum { FREE, HELD, CONTENDED };

bool wf_try_lock(struct lock *lock)
{
    return compare_and_swap(&lock->state, FREE, HELD);
}

void wf_lock(struct lock *lock)
{
    if (!wf_try_lock(lock))
        while (exchange(&lock->state, CONTENDED) != FREE)
            wf_futex_wait(&lock->state, CONTENDED, INT64_MAX);
}

void wf_unlock(struct lock *lock)
{
    if (exchange(&lock->state, FREE) == CONTENDED)
        wf_futex_wake(&lock->state);
}

void wf_condition_wait(struct condition *condition, struct lock *lock, int64_t deadline)
{
    store_relaxed(&condition->signalled, false);
    wf_unlock(lock);
    wf_futex_wait(&condition->signalled, false, deadline);
    wf_lock(lock);
}

void wf_condition_signal(struct condition *condition)
{
    if (!exchange(&condition->signalled, true))
        wf_futex_wake(&condition->signalled);
}
