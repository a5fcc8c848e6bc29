#include "runtimes/threads/futex_signal.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "kernel.h"
#include "runner/placement.h"
#include "runner/tally.h"

#define SPINS_PER_CLOCK_READ 64

/* A waiter writes `wanted` and then reads `posted`; a poster does the reverse. With
 * a fence between on both sides, at least one of them sees the other. */
struct futex_signal {
    uint32_t posted; /* the low bits of the last event */
    uint64_t wanted;
} __attribute__((may_alias));

_Static_assert(sizeof(struct futex_signal) <= FUTEX_SIGNAL_BYTES, "as the header says");

static int64_t spin_limit_ns;
static bool spin_yields;

static bool reached(uint32_t posted, uint64_t n)
{
    return (int32_t)(posted - (uint32_t)n) >= 0;
}

bool signal_posted(const struct task_signal *signal, uint64_t n)
{
    const struct futex_signal *futex = (const struct futex_signal *)signal;
    return reached(__atomic_load_n(&futex->posted, __ATOMIC_ACQUIRE), n);
}

static void wake(struct futex_signal *futex)
{
    tally_add(TALLY_FUTEX_CALLS);
    syscall(SYS_futex, &futex->posted, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* True if the thread did sleep. */
static bool sleep_until(struct task_signal *signal, uint64_t n, const struct timespec *recheck)
{
    struct futex_signal *futex = (struct futex_signal *)signal;
    bool slept = false;
    /* Never lowered: a waiter that is late for one event must not hide those for the next. */
    uint64_t wanted = __atomic_load_n(&futex->wanted, __ATOMIC_SEQ_CST);
    while (wanted < n && !__atomic_compare_exchange_n(&futex->wanted, &wanted, n, true,
                                                      __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
        continue;
    for (uint32_t seen; !reached(seen = __atomic_load_n(&futex->posted, __ATOMIC_SEQ_CST), n);) {
        tally_add(TALLY_FUTEX_CALLS);
        slept |= syscall(SYS_futex, &futex->posted, FUTEX_WAIT_PRIVATE, seen, recheck) == 0;
    }
    return slept;
}

void sleeping_post(struct task_signal *signal, uint64_t n)
{
    struct futex_signal *futex = (struct futex_signal *)signal;
    __atomic_store_n(&futex->posted, (uint32_t)n, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&futex->wanted, __ATOMIC_SEQ_CST) == n)
        wake(futex);
}

void sleeping_wait(struct task_signal *signal, uint64_t n)
{
    tally_add(TALLY_WAITS);
    if (!signal_posted(signal, n) && sleep_until(signal, n, NULL))
        tally_add(TALLY_SUSPENSIONS);
}

void sleeping_idle(struct task_signal *signal, uint64_t n)
{
    if (!signal_posted(signal, n))
        sleep_until(signal, n, NULL);
}

void spinning_set_policy(int64_t limit_ns, bool yields)
{
    spin_limit_ns = limit_ns;
    spin_yields = yields;
}

/* No fence here, so the poster never stalls for the line that a waiter spins on. In
 * return it can miss a waiter that falls asleep at this very moment, which is why
 * that waiter looks again by itself. */
void spinning_post(struct task_signal *signal, uint64_t n)
{
    struct futex_signal *futex = (struct futex_signal *)signal;
    __atomic_store_n(&futex->posted, (uint32_t)n, __ATOMIC_RELEASE);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (__atomic_load_n(&futex->wanted, __ATOMIC_RELAXED) == n)
        wake(futex);
}

/* True if the thread did sleep. */
static bool spin_then_sleep(struct task_signal *signal, uint64_t n)
{
    int64_t deadline = 0;
    int spins = spin_yields ? 1 : SPINS_PER_CLOCK_READ;
    for (;;) {
        for (int spin = 0; spin < spins; spin++) {
            if (signal_posted(signal, n))
                return false;
            spin_pause();
        }
        if (spin_yields)
            sched_yield();
        if (spin_limit_ns < 0)
            continue;
        int64_t now = clock_ns();
        if (deadline == 0)
            deadline = now + spin_limit_ns;
        if (now >= deadline)
            return sleep_until(signal, n, &(struct timespec){.tv_nsec = 5000000});
    }
}

void spinning_wait(struct task_signal *signal, uint64_t n)
{
    tally_add(TALLY_WAITS);
    if (!signal_posted(signal, n) && spin_then_sleep(signal, n))
        tally_add(TALLY_SUSPENSIONS);
}

void spinning_idle(struct task_signal *signal, uint64_t n)
{
    spin_then_sleep(signal, n);
}
